"""Chats cut into stretches on one topic, each with a title and a summary in the words that were used."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from hashlib import blake2b

from msgspec.structs import replace

from assistant.inference.encoders import Floats
from assistant.memory.reinstating import across_walls
from assistant.memory.titles import EDITION, title_for
from assistant.memory.words import masked
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.recall import Recall
from assistant.records import Change, Conversation, Episode, Fact, Message, Outlined, Record, Title, derived_id
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import stems
from assistant.vault.access import RecordReader, facts_from

SUMMARY_CHARACTERS = 330
_EARLIER_CHARACTERS = 700
_HEADING_CHARACTERS = 48
_LONGEST = 24  # Messages in an episode.
_AT_ONCE = 4 * _LONGEST
_PAUSE = timedelta(hours=6)
_SAME_TOPIC_FROM = 0.81
_LEAD_IN = re.compile(
    r"^(?:\W|(?:hi|hello|hey|ok|okay|so|well|please|(?:can|could|would) (?:you|u)|help me(?: with| to)?|tell me about"
    r"|i (?:need|want|would like)(?: some)? help with|quick question|by the way|btw|anyway|also)\b)+",
    re.I,
)
_FOLLOWS_ON = re.compile(
    r"^(?:and|but|yes|no|(?:what|how) about)\b|\b(?:it|that|those|they|them|he|she|instead)\b", re.I
)
_PLEASANTRIES = stems(
    "hi hello hey thanks thank ok okay good great morning evening well fine bye today going help hoping"
)


class Episodes:
    def __init__(self, store: RecordReader, recall: Recall, screen: DangerScreen) -> None:
        self._store = store
        self._recall = recall
        self._screen = screen

    def outline(self, chat: Conversation) -> tuple[list[str], list[Record], bool]:
        """The ids to discard and the records to put, and whether that brings the chat up to date."""
        chosen = self._store.messages(chat.id)
        self._screen.read(chosen)  # Studying has, unless some came in since.
        chosen = [message for message in chosen if not message.is_aside]
        shown = self._screen.fit(chosen)
        digest = blake2b(f"{chat.teaches}{[message.id for message in shown]}".encode(), digest_size=8).hexdigest()
        crossing, moved = self.moved(chat, shown)
        outlined = Outlined(id=f"outlined-{chat.id}", conversation=chat.id, digest=f"{digest}-{EDITION}")
        earlier = [record.digest for record in self._store.derived(chat.id, Outlined)]
        if not shown or outlined.digest in earlier:
            return crossing, [*moved], True
        everything = self._store.derived(chat.id, Message)
        is_unchanged = any(mark.startswith(digest) for mark in earlier)  # Only its title is of an older edition.
        stale, new, done = ([], [], True) if is_unchanged else self._recut(chat, everything, shown)
        if done:
            titles = {title.id: title for message in everything for title in self._store.derived(message.id, Title)}
            title = title_for(self._screen.fit(chosen[:8]))
            if not any(title and (t.text, t.message_ids) == (title.text, title.message_ids) for t in titles.values()):
                stale += titles
                new += [title] if title else []
            new.append(outlined)
        return [*crossing, *stale], [*moved, *new], done

    def moved(self, chat: Conversation, shown: Sequence[Message]) -> tuple[list[str], list[Fact]]:
        """Facts follow their chat into a project, and out of it. A correction stays beside what it corrects.

        Returns the ids to discard and the facts to put.
        """
        facts = (f for m in shown for f in self._store.derived(m.id, Fact) if f.message_ids[:1] == (m.id,))
        strayed = (fact for fact in facts if fact.project != chat.project and not fact.is_own_name)
        free = (f for f in strayed if not any(c.asked_for and c.by == f.id for c in self._store.derived(f.id, Change)))
        return across_walls(self._store, [replace(fact, project=chat.project) for fact in free])

    def summary_before(self, key: str, position: int) -> str:
        """Of the turns that have left the window, the latest that fit."""
        left = self._screen.fit(m for m in self._store.messages(key) if m.position < position and not m.is_aside)
        lines: list[str] = []
        while left and sum(map(len, lines)) < _EARLIER_CHARACTERS - SUMMARY_CHARACTERS:
            episode = next(iter(self._store.derived(left[-1].id, Episode)), None)
            own = set(episode.message_ids) if episode else {message.id for message in left[-_LONGEST // 2 :]}
            stretch = [message for message in left[-_LONGEST:] if message.id in own]
            del left[-len(stretch) :]
            whole = episode and len(stretch) == len(own) and not any(self._is_overtaken(m) for m in stretch)
            lines.append(episode.summary if episode and whole else self._summary(stretch))
        return "\n".join(line for line in reversed(lines) if line)

    def _recut(
        self, chat: Conversation, everything: Sequence[Message], shown: Sequence[Message]
    ) -> tuple[list[str], list[Record], bool]:
        old = {e.message_ids[0]: e for message in everything for e in self._store.derived(message.id, Episode)}
        kept, start = _settled(old, shown) if chat.teaches else ([], len(shown))
        rest = shown[start : start + _AT_ONCE]
        done = start + len(rest) == len(shown)
        stretches = list(self._stretches(rest))
        new: list[Record] = []
        for stretch in stretches if done else stretches[:-1]:
            same = old.get(stretch[0].id)
            if same and same.message_ids == tuple(message.id for message in stretch):
                kept.append(same)
            elif len(stretch) > 1:
                new.append(self._episode(stretch))
        return [episode.id for episode in old.values() if episode not in kept], new, done

    def _stretches(self, messages: Sequence[Message]) -> Iterator[list[Message]]:
        if len(messages) <= 2:
            yield from [list(messages)] if messages else []
            return
        vectors = self._recall.vectors([message.id for message in messages])
        words = [stems(message.text[:1500]) - _PLEASANTRIES for message in messages]
        start = 0
        for n, message in enumerate(messages):
            length = n - start
            paused = length >= 2 and message.at - messages[n - 1].at > _PAUSE
            follows_on = len(message.text) < 80 and _FOLLOWS_ON.search(message.text)
            may_turn = message.role == "user" and length >= (8 if message.speaker else 2) and not follows_on
            if length == _LONGEST or paused or (may_turn and _turns(words, vectors, max(start, n - 6), n)):
                yield list(messages[start:n])
                start = n
        yield list(messages[start:])

    def _episode(self, stretch: Sequence[Message]) -> Episode:
        return Episode(
            id=derived_id("episode", stretch[0].id),
            conversation=stretch[0].conversation,
            message_ids=tuple(message.id for message in stretch),
            title=_heading(stretch),
            summary=self._summary(stretch),
            at=stretch[0].at,
        )

    def _is_overtaken(self, message: Message) -> bool:
        return any(f.muted or f.edited or f.valid_until for f in facts_from(self._store, message.id))

    def _summary(self, stretch: Sequence[Message]) -> str:
        """Decisions first, then other facts, the opening request and what is most central. In their own order."""
        texts = {n: masked(stretch, n)[:2000] for n, message in enumerate(stretch) if not self._is_overtaken(message)}
        mentions = Counter(stem for text in texts.values() for stem in stems(text) - _PLEASANTRIES)
        scored: list[tuple[float, int, int, str]] = []
        for n, text in texts.items():
            facts = [fact for fact in self._store.derived(stretch[n].id, Fact) if fact.status == "kept"]
            for place, sentence in enumerate(split_sentences(text)):
                if own := stems(sentence) - _PLEASANTRIES:
                    kinds = {fact.kind for fact in facts if any(quote.text[:40] in sentence for quote in fact.quotes)}
                    central = sum(mentions[stem] - 1 for stem in own) / (len(own) + 4) / len(stretch)
                    score = central + 2 * bool(kinds) + 2 * ("decision" in kinds) + (n == 0 and len(own) > 1)
                    scored.append((score + 0.1 * (stretch[n].role == "user"), n, place, shorten(sentence, 150)))
        chosen: list[tuple[int, int, str]] = []
        room = SUMMARY_CHARACTERS - 50
        for _, n, place, sentence in sorted(scored, key=lambda entry: -entry[0]):
            if len(sentence) + 12 <= room and len(chosen) < 5:
                chosen.append((n, place, sentence))
                room -= len(sentence) + 12
        lines = [f"{author(stretch[n])}: {sentence}" for n, _, sentence in sorted(chosen)]
        return dated(self._store, stretch, " ".join(lines)) if lines else ""


def author(message: Message) -> str:
    return message.speaker or message.role.capitalize()


def dated(store: RecordReader, stretch: Sequence[Message], summary: str) -> str:
    """With the day, and with every reference that the summary left out."""
    facts = [fact for message in stretch for fact in store.derived(message.id, Fact)]
    ids = {message.id for message in stretch}
    codes = (code for fact in facts for quote in fact.quotes if quote.message_id in ids for code in quote.codes)
    missing = [(label, code) for label, code in dict.fromkeys(codes) if code not in summary]
    # A fact that was asked for keeps its secret, and a summary must not.
    said = " ".join(masked(stretch, n) for n in range(len(stretch))) if missing else ""
    references = "".join(f", {label} {code}" for label, code in missing if code in said or not _is_added(facts, code))
    at = stretch[0].at
    return f"{at.day} {at:%B %Y}{references}. {summary}"


def _is_added(facts: Sequence[Fact], code: str) -> bool:
    return any(fact.added and code in quote.text for fact in facts for quote in fact.quotes)


def _settled(old: dict[str, Episode], shown: Sequence[Message]) -> tuple[list[Episode], int]:
    """The episodes that still cover the start of the chat, less the last, which may yet grow."""
    kept, start = [], 0
    while start < len(shown) and (episode := old.get(shown[start].id)):
        if episode.message_ids != tuple(message.id for message in shown[start : start + len(episode.message_ids)]):
            break
        kept.append(episode)
        start += len(episode.message_ids)
    return (kept[:-1], start - len(kept[-1].message_ids)) if kept else ([], 0)


def _turns(words: Sequence[set[str]], vectors: Floats, start: int, place: int) -> bool:
    """Whether the exchange at this place has left the topic of the messages since `start`."""
    before, after = set().union(*words[start:place]), set().union(*words[place : place + 2])
    if len(words[place]) < 2 or len(before) < 3 or words[place] & before or len(after & before) > len(after) // 6:
        return False
    return float((vectors[start:place] @ vectors[place : place + 2].T).mean()) < _SAME_TOPIC_FROM


def _heading(stretch: Sequence[Message]) -> str:
    """The first sentence that says something, without its lead-in. It is searched, so it is fuller than a title."""
    for n, message in enumerate(stretch):
        for sentence in split_sentences(masked(stretch, n)[:1000]) if message.role == "user" else ():
            text = _LEAD_IN.sub("", sentence).rstrip(".!")
            if len(stems(text) - _PLEASANTRIES) > 1:
                return shorten(text[0].upper() + text[1:], _HEADING_CHARACTERS)
    return "Small talk"
