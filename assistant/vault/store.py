"""The one path by which records change. Only the service holds it whole: others ask for a view in `access`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from assistant.errors import StorageError
from assistant.heap import uncollected
from assistant.records import Cause, Conversation, Heard, Message, Record, Removal, SyncState, Version
from assistant.vault.access import Merge
from assistant.vault.codec import LedgerEntry
from assistant.vault.record_index import RecordIndex
from assistant.vault.vault import Vault
from assistant.vault.versions import FIRST, Copy, Tombs, next_versions, removal_of, travels


class Store(RecordIndex):
    """Memory changes only after the vault has, so whatever can be read here is durable."""

    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self.tombs = Tombs()
        self.turn = 0
        self._vault = vault
        self._unsaved: set[str] = set()
        self._removed: set[str] = set()
        self._versions: dict[str, Version] = {}
        self._turns: dict[str, int] = {}

    def load(self) -> None:
        with uncollected():
            for batch in self._vault.read(self._note_entry):
                self._apply(batch, ())
        self.tombs.note(self.all(Removal))
        self.turn = max([0, *self._turns.values(), *(state.sent or 0 for state in self.all(SyncState))])
        # A chat whose own row was damaged must not hide its messages.
        orphans = {m.conversation: m.at for m in self.all(Message) if m.conversation not in self._records}
        self._apply([Conversation(id=key, at=at) for key, at in orphans.items()], ())

    def is_unsaved(self, record_id: str) -> bool:
        return record_id in self._unsaved

    def put(self, *records: Record, unsaved: bool = False) -> None:
        self._change(records, (), "discarded", unsaved=unsaved)

    def discard(self, ids: Iterable[str], put: Sequence[Record] = ()) -> None:
        self._change(put, ids, "discarded")

    def erase(
        self, ids: Iterable[str], put: Sequence[Record] = (), sparing: Set[str] = frozenset(), cause: Cause = "erased"
    ) -> None:
        self._change(put, ids, cause, sparing=sparing)

    def erase_everything(self) -> None:
        with self.lock:
            self.require_open()
            news: list[Record] = []
            if self.count(SyncState):
                news += [*self.all(SyncState), *self.all(Heard), *self.all(Removal)]
                news.append(removal_of("wiped", [c for c in self.copies() if not isinstance(c.record, Removal)]))
            self._vault.empty()
            self.tombs, self._versions, self._turns = Tombs(), {}, {}
            self._follow([], list(self._records.values()), self._unsaved)
            try:
                self.put(*news)
            except StorageError:
                raise StorageError(
                    "Everything was erased here, but the disk would not take the news for your other computers. "
                    "This one no longer syncs: erase everything on one of those too."
                ) from None

    def copy(self, record_id: str) -> Copy | None:
        record = self._records.get(record_id)
        return None if record is None else Copy(record, self._versions.get(record_id, FIRST))

    def copies(self) -> list[Copy]:
        with self.lock:
            saved = (record for key, record in self._records.items() if travels(record) and key not in self._unsaved)
            return [Copy(record, self._versions.get(record.id, FIRST)) for record in saved]

    def ids(self) -> list[str]:
        with self.lock:
            return [
                key for kind in self._by_kind.values() if kind and travels(next(iter(kind.values()))) for key in kind
            ]

    def changed_since(self, turn: int) -> list[Copy]:
        with self.lock:
            self._turns = {key: later for key, later in self._turns.items() if later > turn}
            return list(filter(None, map(self.copy, self._turns)))

    def take(self, merge: Merge) -> None:
        with self.lock:
            self.require_open()
            self._commit(merge, self._off_disk(merge.put, unsaved=False))

    def keyed_hash(self, data: bytes) -> str:
        return self._vault.keyed_hash(data)

    def close(self) -> None:
        with self.lock:
            super().close()
            for held in (self._unsaved, self._removed, self._versions, self._turns):
                held.clear()

    def _change(
        self,
        put: Sequence[Record],
        remove: Iterable[str],
        cause: Cause,
        *,
        unsaved: bool = False,
        sparing: Set[str] = frozenset(),
    ) -> None:
        with self.lock:
            self.require_open()
            gone, trimmed = self.cascade(remove, sparing)
            records = list({record.id: record for record in (*trimmed, *self._still_valid(put))}.values())
            self._commit(Merge(records, gone, cause, erases=cause != "discarded"), self._off_disk(records, unsaved))

    def _off_disk(self, records: Sequence[Record], unsaved: bool) -> set[str]:
        off_disk = set(self._unsaved)
        for record in records:
            if unsaved or not off_disk.isdisjoint(record.sources):
                off_disk.add(record.id)
        return off_disk

    def _commit(self, change: Merge, off_disk: set[str]) -> None:
        put = list(change.put)
        saved = [record for record in put if record.id not in off_disk]
        going = [record for record in change.gone if record.id not in off_disk]
        before = {r.id: copy for r in (*saved, *going) if (copy := change.given.get(r.id) or self.copy(r.id))}
        tombs = Tombs((record for record in saved if record.id not in self._records), self.tombs)
        back = {record.id for record in saved}
        ended = [before[r.id] for r in going if travels(r) and r.id not in back and not tombs.ending(before[r.id])]
        if ended or (change.cause != "discarded" and (saved or going)):
            put.append(removal := removal_of(change.cause, ended))
            saved.append(removal)
        deleted = [record.id for record in going if record.id in self._records]
        labels = self._labels(saved, before, tombs, change)
        if saved or deleted:
            self._vault.commit(saved, deleted, erase=change.erases, labels=labels)
        self.tombs.note(record for record in saved if record.id not in self._records)
        for record_id in (*deleted, *back):
            self._versions.pop(record_id, None)
            self._turns.pop(record_id, None)
        for record_id, (turn, version) in labels.items():
            self._note_label(record_id, turn, version)
            self.turn = max(self.turn, turn)
        self._follow(put, [self._records[r.id] for r in change.gone if r.id in self._records], off_disk)

    def _labels(
        self, saved: Sequence[Record], before: Mapping[str, Copy], tombs: Tombs, change: Merge
    ) -> dict[str, tuple[int, Version | None]]:
        changed, labels = next_versions(saved, before, tombs), {}
        for key in (record.id for record in saved):
            version = changed.get(key) or (before[key].version if key in before else FIRST)
            is_news = key in changed or (key in change.given and not change.is_in_the_folder)
            turn = self.turn + 1 if is_news and self.count(SyncState) else self._turns.get(key, 0)
            if turn or version != FIRST:
                labels[key] = turn, None if version == FIRST else version
        return labels

    def _note_entry(self, entry: LedgerEntry) -> None:
        self._note_label(entry.id, entry.turn, entry.version)

    def _note_label(self, record_id: str, turn: int, version: Version | None) -> None:
        if turn:
            self._turns[record_id] = turn
        if version:
            self._versions[record_id] = version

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
