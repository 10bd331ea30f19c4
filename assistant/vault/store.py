"""The unlocked vault's records in memory, and the one path by which they change."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import RLock
from typing import TYPE_CHECKING, TypeVar, cast

from assistant.errors import FiresideError, NotFound
from assistant.heap import uncollected
from assistant.records import Conversation, Embedding, Message, Record

if TYPE_CHECKING:
    from assistant.vault.vault import Vault

R = TypeVar("R", bound=Record)
Listener = Callable[[Sequence[Record], Sequence[Record]], None]


class Store:
    """Memory changes only after the vault has, so whatever can be read here is durable."""

    def __init__(self, vault: "Vault") -> None:
        self.vault = vault
        self.lock = RLock()
        self.closed = False
        self._records: dict[str, Record] = {}
        self._by_kind: defaultdict[type[Record], dict[str, Record]] = defaultdict(dict)
        self._derived: defaultdict[str, list[str]] = defaultdict(list)
        self._unsaved: set[str] = set()
        self._removed: set[str] = set()
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> None:
        """Call `listener(put, removed)` under the lock after each change. Only listeners see an Embedding's vectors."""
        self._listeners.append(listener)

    def load(self) -> None:
        with uncollected():
            for batch in self.vault.read():
                self._apply(batch, ())
        # A chat whose own row was damaged must not hide its messages.
        orphans = {m.conversation: m.at for m in self.all(Message) if m.conversation not in self._records}
        self._apply([Conversation(id=key, at=at) for key, at in orphans.items()], ())

    def get(self, record_id: str | None, kind: type[R]) -> R | None:
        record = self._records.get(record_id) if record_id is not None else None
        return record if isinstance(record, kind) else None

    def require(self, record_id: str, kind: type[R]) -> R:
        if (record := self.get(record_id, kind)) is None:
            noun = {"Record": "item", "Conversation": "chat"}.get(kind.__name__, kind.__name__.lower())
            raise NotFound(f"No {noun} has that id. List them to see their ids.")
        return record

    def all(self, kind: type[R]) -> list[R]:
        with self.lock:
            self.require_open()
            return cast(list[R], list(self._by_kind[kind].values()))

    def count(self, kind: type[Record]) -> int:
        return len(self._by_kind[kind])

    def ids(self) -> list[str]:
        with self.lock:
            return list(self._records)

    def derived(self, source_id: str, kind: type[R]) -> list[R]:
        """The records of a kind that name this source."""
        with self.lock:
            self.require_open()
            records = (self._records[record_id] for record_id in self._derived.get(source_id, ()))
            return [record for record in records if isinstance(record, kind)]

    def messages(self, conversation: str) -> list[Message]:
        """A chat's chosen messages, in order."""
        return sorted((m for m in self.derived(conversation, Message) if m.chosen), key=lambda m: m.position)

    def is_unsaved(self, record_id: str) -> bool:
        """Whether the record belongs to an incognito chat, and so must never feed memory."""
        return record_id in self._unsaved

    def put(self, *records: Record, unsaved: bool = False) -> None:
        """Add or replace records, all or none. What derives from an unsaved record stays off the disk too."""
        self._change(records, (), erase=False, unsaved=unsaved)

    def discard(self, ids: Iterable[str], put: Sequence[Record] = ()) -> None:
        """Remove records that hold no secret worth a rewrite, with what was derived from them."""
        self._change(put, ids, erase=False)

    def erase(self, ids: Iterable[str], put: Sequence[Record] = ()) -> None:
        """Remove records with what was derived from them. The vault's next `purge` takes them off the disk."""
        self._change(put, ids, erase=True)

    def cascade(self, ids: Iterable[str]) -> tuple[list[Record], list[Record]]:
        """The one rule of erasure: what goes with these records, and what stays with their part taken out."""
        with self.lock:
            gone = {record_id: self._records[record_id] for record_id in ids if record_id in self._records}
            trimmed: dict[str, Record] = {}
            pending = list(gone)
            while pending:
                for record in self.derived(pending.pop(), Record):
                    if record.id in gone:
                        continue
                    if (rest := record.without(gone.keys())) is None:
                        gone[record.id] = record
                        trimmed.pop(record.id, None)
                        pending.append(record.id)
                    else:
                        trimmed[record.id] = rest
            # A trimmed record's vectors were made from words that may just have gone.
            gone.update((e.id, e) for record_id in trimmed for e in self.derived(record_id, Embedding))
            return list(gone.values()), list(trimmed.values())

    def require_open(self) -> None:
        if self.closed:
            raise FiresideError("This vault was closed. Open it again.")

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for held in (self._records, self._by_kind, self._derived, self._unsaved, self._removed, self._listeners):
                held.clear()
            self.vault.close()

    def _change(self, put: Sequence[Record], remove: Iterable[str], *, erase: bool, unsaved: bool = False) -> None:
        with self.lock:
            self.require_open()
            gone, trimmed = self.cascade(remove)
            records = list({record.id: record for record in (*trimmed, *self._still_valid(put))}.values())
            off_disk = set(self._unsaved)
            for record in records:
                if unsaved or not off_disk.isdisjoint(record.sources):
                    off_disk.add(record.id)
            saved = [record for record in records if record.id not in off_disk]
            deleted = [record.id for record in gone if record.id not in off_disk]
            if saved or deleted:
                self.vault.commit(saved, deleted, erase=erase and bool(deleted))
            self._unsaved = off_disk - {record.id for record in gone}
            self._removed.update(record.id for record in gone)
            self._removed.difference_update(record.id for record in records)
            self._apply(records, gone)

    def _still_valid(self, put: Sequence[Record]) -> Iterator[Record]:
        """Slow work may finish after its source was erased, and must not bring the words back."""
        revived = {record.id for record in put}
        refused: set[str] = set()
        for record in put:
            missing = {s for s in record.sources if s in refused or (s in self._removed and s not in revived)}
            rest = record.without(missing) if missing else record
            if rest is None:
                refused.add(record.id)
            else:
                yield rest

    def _apply(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        self._unlink(removed)
        for record in removed:
            del self._records[record.id], self._by_kind[type(record)][record.id]
        records, derived, by_kind = self._records, self._derived, self._by_kind
        for record in put:
            record_id, sources = record.id, record.sources
            earlier = records.get(record_id)
            if earlier is None or earlier.sources != sources:
                if earlier is not None:
                    self._unlink([earlier])
                for source in sources if len(sources) < 2 else dict.fromkeys(sources):
                    derived[source].append(record_id)
            if type(record) is Embedding:
                record = Embedding(id=record_id, of=record.of, encoder=sys.intern(record.encoder), vectors=b"")
            records[record_id] = by_kind[type(record)][record_id] = record
        for listener in self._listeners:
            listener(put, removed)

    def _unlink(self, records: Sequence[Record]) -> None:
        ids = {record.id for record in records}
        for source in {source for record in records for source in record.sources}:
            if rest := [record_id for record_id in self._derived[source] if record_id not in ids]:
                self._derived[source] = rest
            else:
                del self._derived[source]
