"""The vault as it will be after a merge. Nothing is stored until all of it has been worked out."""

from collections.abc import Iterable, Sequence
from typing import cast

from assistant.records import Cause, Embedding, Record
from assistant.vault.access import R, RecordMerger
from assistant.vault.record_index import RecordIndex
from assistant.vault.versions import Copy, Tombs

_GRAVEST_LAST: tuple[Cause, ...] = ("discarded", "expired", "erased")


class Outcome(RecordIndex):
    """It holds what changes, and shows the store's own records through the gaps."""

    def __init__(self, store: RecordMerger) -> None:
        super().__init__()
        self.store = store
        self.tombs = Tombs((), store.tombs)
        self.given: dict[str, Copy] = {}
        self.gone: dict[str, Record] = {}
        self.cause: Cause = "discarded"  # Of what the merge itself removes.

    @property
    def changed(self) -> list[Record]:
        return list(self._records.values())

    def changed_of(self, kind: type[R]) -> list[R]:
        return super().all(kind)

    def get(self, record_id: str | None, kind: type[R]) -> R | None:
        if record_id in self._records or record_id in self.gone:
            return super().get(record_id, kind)
        return self.store.get(record_id, kind)

    def all(self, kind: type[R]) -> list[R]:
        return super().all(kind) + self._untouched(self.store.all(kind))

    def count(self, kind: type[Record]) -> int:
        touched = (*super().all(kind), *self.gone.values())
        return super().count(kind) + self.store.count(kind) - sum(bool(self.store.get(r.id, kind)) for r in touched)

    def derived(self, source_id: str, kind: type[R]) -> list[R]:
        return super().derived(source_id, kind) + self._untouched(self.store.derived(source_id, kind))

    def is_unsaved(self, record_id: str) -> bool:
        return self.store.is_unsaved(record_id)

    def put(self, *records: Record) -> None:
        changed = [record for record in records if self.get(record.id, Record) is not record]
        for record in changed:
            self.gone.pop(record.id, None)
        self._apply(changed, ())

    def drop(self, records: Sequence[Record]) -> None:
        """These alone."""
        self._apply((), [self._records[record.id] for record in records if record.id in self._records])
        self.gone.update((record.id, record) for record in records)

    def remove(self, ids: Iterable[str], cause: Cause) -> list[Record]:
        """With what was derived from them. Returns all that goes."""
        gone, trimmed = self.cascade(ids)
        self.put(*trimmed)
        self.drop(gone)
        if gone or trimmed:
            self.blame(cause)
        return gone

    def blame(self, cause: Cause) -> None:
        self.cause = max(self.cause, cause if cause in _GRAVEST_LAST else "erased", key=_GRAVEST_LAST.index)

    def drop_vectors(self, record_id: str) -> None:
        self.drop(cast(list[Record], self.derived(record_id, Embedding)))

    def _untouched(self, records: list[R]) -> list[R]:
        return [record for record in records if record.id not in self._records and record.id not in self.gone]
