"""Views of the unlocked records. Each part of the app asks for the narrowest that it needs."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from assistant.records import Cause, Conversation, Document, Draft, Fact, Message, Record
from assistant.vault.versions import Copy, Tombs

R = TypeVar("R", bound=Record)
Listener = Callable[[Sequence[Record], Sequence[Record]], None]


class RecordReader(Protocol):
    @property
    def lock(self) -> AbstractContextManager[bool]:
        """Nothing changes while this is held."""

    def get(self, record_id: str | None, kind: type[R]) -> R | None: ...

    def require(self, record_id: str, kind: type[R]) -> R: ...

    def all(self, kind: type[R]) -> list[R]: ...

    def count(self, kind: type[Record]) -> int: ...

    def derived(self, source_id: str, kind: type[R]) -> list[R]:
        """The records of a kind that name this source."""

    def messages(self, conversation: str) -> list[Message]:
        """A chat's chosen messages, in order."""

    def is_unsaved(self, record_id: str) -> bool:
        """Whether the record belongs to an incognito chat, and so must never feed memory."""

    def subscribe(self, listener: Listener) -> None:
        """Call `listener(put, removed)` under the lock after each change. Only listeners see an Embedding's vectors."""

    def require_open(self) -> None: ...


class RecordWriter(RecordReader, Protocol):
    def put(self, *records: Record, unsaved: bool = False) -> None:
        """Add or replace records, all or none. What derives from an unsaved record stays off the disk too."""

    def discard(self, ids: Iterable[str], put: Sequence[Record] = ()) -> None:
        """Remove records that hold no secret worth a rewrite, with what was derived from them."""

    def keyed_hash(self, data: bytes) -> str:
        """For ids that stand for words without holding them."""


class RecordEraser(RecordWriter, Protocol):
    def cascade(self, ids: Iterable[str], sparing: Set[str] = frozenset()) -> tuple[list[Record], list[Record]]:
        """What would go with these records, and what would stay with their part taken out."""

    def erase(
        self, ids: Iterable[str], put: Sequence[Record] = (), sparing: Set[str] = frozenset(), cause: Cause = "erased"
    ) -> None:
        """Remove records with what was derived from them. The next `purge` takes all old words off the disk."""

    def erase_everything(self) -> None:
        """At once, and on a full disk too."""


@dataclass(frozen=True)
class Merge:
    """One change, worked out in full: nothing more follows from it."""

    put: Sequence[Record]
    gone: Sequence[Record]
    cause: Cause  # Of what goes that no Removal tells of yet.
    erases: bool
    given: Mapping[str, Copy] = field(default_factory=dict)  # As other copies had them. The rest is our own doing.
    is_in_the_folder: bool = False  # So what was given need not be sent on.


class RecordMerger(RecordEraser, Protocol):
    tombs: Tombs
    turn: int  # It rises with each change that a syncing vault has yet to send.

    def copy(self, record_id: str) -> Copy | None: ...

    def copies(self) -> list[Copy]:
        """Of all that travels between computers."""

    def ids(self) -> list[str]:
        """Of the kinds that travel."""

    def changed_since(self, turn: int) -> list[Copy]:
        """Earlier turns are then forgotten."""

    def take(self, merge: Merge) -> None: ...


def facts_from(store: RecordReader, message_id: str) -> list[Fact]:
    """Those that the message states, and not those that only borrow a name or a question from it."""
    return [fact for fact in store.derived(message_id, Fact) if message_id in fact.message_ids]


def facts_behind(store: RecordReader, memory_id: str) -> list[Fact]:
    """For a memory, which is a fact or a message."""
    return [fact] if (fact := store.get(memory_id, Fact)) else facts_from(store, memory_id)


def is_blank(store: RecordReader, chat: Conversation) -> bool:
    """It only holds a place in a project or the journal, for what may yet be written."""
    is_plain = chat == Conversation(id=chat.id, at=chat.at, project=chat.project, day=chat.day)
    holds = is_plain and any(store.derived(chat.id, kind) for kind in (Message, Draft, Document))
    return is_plain and not holds and not store.is_unsaved(chat.id)
