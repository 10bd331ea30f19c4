"""Finds chats for someone who types what they remember of one: its words, its subject or its time."""

from datetime import datetime

from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Conversation, Message
from assistant.text.periods import Period
from assistant.text.words import content_words
from assistant.vault.access import RecordReader
from assistant.views.memories import Hit

_MOST = 50
_MOST_BY_MEANING = 10
_LIKELY_FROM, _SHARE_OF_THE_BEST = 0.1, 0.3


def look_up(store: RecordReader, recall: Recall, typed: str, project: str, now: datetime, *, quick: bool) -> list[Hit]:
    """From inside a project, only in it. A `quick` look uses no model, and so can follow each key press."""
    sight = Sight(project, walled=True) if project else None
    by_words = recall.find(typed, _MOST, sight)
    if quick or not typed.strip():
        return by_words
    if (period := recall.pipeline.understand(typed, now).period) is None:
        found = [*by_words, *_likely(recall.search(typed, _MOST_BY_MEANING, now, sight))]
    elif subject := " ".join(content_words(period.rest)):
        close = _likely(recall.search(typed, _MOST_BY_MEANING, now, sight))
        hits = [*recall.find(f"{subject} ", 20 * _MOST, sight), *close]
        found = [*(hit for hit in hits if period.start <= hit.at < period.end), *by_words]
    else:
        found = [*_openings(store, period, project), *by_words]
    first: dict[str, Hit] = {}
    return [hit for hit in found if first.setdefault(hit.message_id, hit) is hit]


def _likely(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.score > max(_LIKELY_FROM, _SHARE_OF_THE_BEST * hits[0].score)]


def _openings(store: RecordReader, period: Period, project: str) -> list[Hit]:
    """Of each chat, its first message in the period."""
    chats = (c for c in store.all(Conversation) if project in ("", c.project) and not store.is_unsaved(c.id))
    firsts: list[Message] = []
    for chat in chats:
        firsts += [message for message in store.messages(chat.id) if period.start <= message.at < period.end][:1]
    return [Hit.of(message, 1) for message in sorted(firsts, key=lambda message: message.at)]
