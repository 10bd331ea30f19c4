"""Words that show a life in danger stay in their chat. Whatever memory had made of them is undone."""

from collections.abc import Sequence

from msgspec.structs import replace

from assistant.errors import BadInput
from assistant.inference.classifiers.triage import triage_all
from assistant.inference.protocol import Stopped
from assistant.memory.backlog import studied_record
from assistant.memory.reinstating import reinstated
from assistant.recall.danger_screen import DangerScreen
from assistant.records import Change, Conversation, Embedding, Episode, Fact, Feedback, Message, Reflection, Title
from assistant.vault.access import RecordEraser

_LEARNED = (Fact, Change, Episode, Title, Reflection, Feedback)


def refuse_danger(text: str) -> None:
    if triage_all([(text, "")])[0].danger:
        raise BadInput(
            "That sounds as if someone may be in danger, so I haven't kept it as a fact. If so, please call your local "
            "emergency number, or find a helpline at findahelpline.com. You can talk about it in a chat. "
            "If I misread it, try other words."
        )


def set_apart(
    store: RecordEraser, screen: DangerScreen, batch: Sequence[Message | Fact], stopped: Stopped = bool
) -> set[str]:
    """Read these, take those that show danger out of memory, and return their ids."""
    found = {words.id: kind for words, kind in zip(batch, screen.read(batch, stopped), strict=True) if kind}
    with store.lock:
        for record_id, kind in found.items():
            if message := store.get(record_id, Message):
                _withdraw_message(store, message, kind)
            elif fact := store.get(record_id, Fact):
                _withdraw_fact(store, fact, kind)
    return set(found)


def reread(store: RecordEraser, screen: DangerScreen, batch: Sequence[Message | Fact], stopped: Stopped) -> None:
    """For what was learned before anything was read for danger. The vault records that it now has been."""
    set_apart(store, screen, batch, stopped)
    with store.lock:
        studied = (studied_record(store, words.id) for words in batch if isinstance(words, Message))
        facts = (words for words in batch if store.get(words.id, Fact) is words and isinstance(words, Fact))
        store.put(*(replace(record, screened=True) for record in (*studied, *facts) if record and not record.screened))


def _withdraw_message(store: RecordEraser, message: Message, kind: str) -> None:
    replies = [m for m in store.derived(message.conversation, Message) if m.parent == message.id and m.role != "user"]
    marked = [] if message.danger else [replace(message, danger=kind)]
    _withdraw(store, [message.id, *(reply.id for reply in replies)], kind, marked)


def _withdraw_fact(store: RecordEraser, fact: Fact, kind: str) -> None:
    """No chat holds these words, so they are given one: a false alarm must not lose them."""
    chat = Conversation(at=fact.at, project=fact.project)
    message = Message(conversation=chat.id, text=fact.text, role="user", at=fact.at, position=0, danger=kind)
    _withdraw(store, [fact.id], kind, [chat, message])


def _withdraw(store: RecordEraser, ids: Sequence[str], kind: str, put: Sequence[Conversation | Message]) -> None:
    """Like an erasure, but every message stays."""
    gone, _ = store.cascade(ids)
    gone_ids = {record.id for record in gone}
    echoes = [m for m in store.all(Message) if m.recalled and not m.danger and not gone_ids.isdisjoint(m.recalled)]
    gone, trimmed = store.cascade([*ids, *(echo.id for echo in echoes)])
    stale = [r.id for r in gone if isinstance(r, _LEARNED) or (isinstance(r, Embedding) and store.get(r.of, Fact))]
    store.discard(stale, put=[*put, *(replace(m, danger=kind) for m in echoes), *trimmed, *reinstated(store, gone)])
