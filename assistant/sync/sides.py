"""The copies that meet in a merge, and what each knew."""

from collections.abc import Iterable
from typing import Protocol

from assistant.records import Record
from assistant.vault.access import RecordMerger
from assistant.vault.versions import Copy, Tombs


class Side(Protocol):
    erasures: int  # How many it knew of.

    def get(self, record_id: str) -> Record | None: ...

    def knows_gone(self, record_id: str, tombs: Tombs) -> bool:
        """Whether it had heard of this erasure, and so has no echo of it but those that the user spared."""


class Theirs:
    """A file of the shared folder, a backup, an export or a diverged branch."""

    def __init__(self, copies: Iterable[Copy], erasures: int | None = None, studied: int | None = None) -> None:
        """The numbers are its writer's, where it holds only a part of what that had."""
        self.copies = list(copies)
        self.studied = studied
        self._by_id = {copy.record.id: copy.record for copy in self.copies}
        self._tombs = Tombs(self._by_id.values())
        self.erasures = self._tombs.erasures if erasures is None else erasures

    def get(self, record_id: str) -> Record | None:
        return self._by_id.get(record_id)

    def knows_gone(self, record_id: str, tombs: Tombs) -> bool:
        return self.erasures == tombs.erasures or self._tombs.of(record_id) is not None


class Ours:
    def __init__(self, store: RecordMerger) -> None:
        self._store = store
        self.erasures = store.tombs.erasures

    def get(self, record_id: str) -> Record | None:
        return self._store.get(record_id, Record)

    def knows_gone(self, record_id: str, tombs: Tombs) -> bool:
        return self._store.tombs.of(record_id) is not None
