"""The unlocked vault's records in memory: by id, by kind and by source."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from threading import RLock
from typing import cast

from assistant.errors import NotFound, VaultLocked
from assistant.records import Embedding, Message, Record
from assistant.vault.access import Listener, R


class RecordIndex:
    def __init__(self) -> None:
        self.lock = RLock()
        self.closed = False
        self._records: dict[str, Record] = {}
        self._by_kind: defaultdict[type[Record], dict[str, Record]] = defaultdict(dict)
        self._derived: defaultdict[str, list[str]] = defaultdict(list)
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> None:
        self._listeners.append(listener)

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

    def derived(self, source_id: str, kind: type[R]) -> list[R]:
        with self.lock:
            self.require_open()
            records = (self._records[record_id] for record_id in self._derived.get(source_id, ()))
            return [record for record in records if isinstance(record, kind)]

    def messages(self, conversation: str) -> list[Message]:
        return sorted((m for m in self.derived(conversation, Message) if m.chosen), key=lambda m: m.position)

    def cascade(self, ids: Iterable[str], sparing: Set[str] = frozenset()) -> tuple[list[Record], list[Record]]:
        """The one rule of erasure: what goes with these records, and what stays with their part taken out."""
        with self.lock:
            gone = {record_id: record for record_id in ids if (record := self.get(record_id, Record))}
            trimmed: dict[str, Record] = {}
            pending = list(gone)
            while pending:
                for record in self.derived(pending.pop(), Record):
                    if record.id in gone or record.id in sparing:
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
            raise VaultLocked

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for held in (self._records, self._by_kind, self._derived, self._listeners):
                held.clear()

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
