"""The one path by which records change. Only the service holds it whole: others ask for a view in `access`."""

from collections.abc import Iterable, Iterator, Sequence, Set

from assistant.heap import uncollected
from assistant.records import Conversation, Message, Record
from assistant.vault.record_index import RecordIndex
from assistant.vault.vault import Vault


class Store(RecordIndex):
    """Memory changes only after the vault has, so whatever can be read here is durable."""

    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self._vault = vault
        self._unsaved: set[str] = set()
        self._removed: set[str] = set()

    def load(self) -> None:
        with uncollected():
            for batch in self._vault.read():
                self._apply(batch, ())
        # A chat whose own row was damaged must not hide its messages.
        orphans = {m.conversation: m.at for m in self.all(Message) if m.conversation not in self._records}
        self._apply([Conversation(id=key, at=at) for key, at in orphans.items()], ())

    def is_unsaved(self, record_id: str) -> bool:
        return record_id in self._unsaved

    def put(self, *records: Record, unsaved: bool = False) -> None:
        self._change(records, (), erase=False, unsaved=unsaved)

    def discard(self, ids: Iterable[str], put: Sequence[Record] = ()) -> None:
        self._change(put, ids, erase=False)

    def erase(self, ids: Iterable[str], put: Sequence[Record] = (), sparing: Set[str] = frozenset()) -> None:
        self._change(put, ids, erase=True, sparing=sparing)

    def erase_everything(self) -> None:
        with self.lock:
            self.require_open()
            self._vault.empty()
            self._follow([], list(self._records.values()), self._unsaved)

    def keyed_hash(self, data: bytes) -> str:
        return self._vault.keyed_hash(data)

    def close(self) -> None:
        with self.lock:
            super().close()
            self._unsaved.clear()
            self._removed.clear()

    def _change(
        self,
        put: Sequence[Record],
        remove: Iterable[str],
        *,
        erase: bool,
        unsaved: bool = False,
        sparing: Set[str] = frozenset(),
    ) -> None:
        with self.lock:
            self.require_open()
            gone, trimmed = self.cascade(remove, sparing)
            records = list({record.id: record for record in (*trimmed, *self._still_valid(put))}.values())
            off_disk = set(self._unsaved)
            for record in records:
                if unsaved or not off_disk.isdisjoint(record.sources):
                    off_disk.add(record.id)
            saved = [record for record in records if record.id not in off_disk]
            deleted = [record.id for record in gone if record.id not in off_disk]
            if saved or deleted:
                self._vault.commit(saved, deleted, erase=erase)
            self._follow(records, gone, off_disk)

    def _follow(self, put: Sequence[Record], gone: Sequence[Record], off_disk: set[str]) -> None:
        removed = {record.id for record in gone} - {record.id for record in put}
        # An incognito chat's key stays so, as a write that was under way may bring the chat back.
        self._unsaved = off_disk - (removed - {record.id for record in gone if isinstance(record, Conversation)})
        self._removed.update(removed)
        self._removed.difference_update(record.id for record in put)
        self._apply(put, gone)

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
