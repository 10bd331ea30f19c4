"""Every change to an unlocked vault's files: commits, upkeep, and the rewrite under a new key."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from threading import RLock

from msgspec.structs import replace

from assistant.errors import StorageError, VaultDamaged, VaultLocked
from assistant.pacing import giving_way
from assistant.vault import divergence, files
from assistant.vault.codec import Item
from assistant.vault.folder import Folder, kept_folders
from assistant.vault.generation import Generation
from assistant.vault.header import Header, current_format
from assistant.vault.keys import Keys, SecretSlot
from assistant.vault.lance_table import TableError
from assistant.vault.scan import Scan
from assistant.vault.strays import Branch

# Idle time does the upkeep early. A commit does it only if there has been no idle time.
COMPACT_AFTER_COMMITS = 100
_COMPACT_WHEN_IDLE_AFTER = 20
_REWRITE_BESIDE_STRAYS_AFTER = 1000  # Commits. Compaction could delete them, and a sync may yet finish.
_TOLERATED_WASTE_BYTES = 2**20
_REWRITE_WHEN_IDLE_AFTER_CHANGES = 10_000  # Each adds a ledger row for unlocking to read.

Rekeying = Callable[[Header, Keys], tuple[Header, Keys]]


class _Meanwhile:
    """The net effect of the commits made while a rewrite was copying."""

    def __init__(self) -> None:
        self.put: dict[str, Item] = {}
        self.deleted: set[str] = set()
        self.erased = False

    def note(self, put: Sequence[Item], delete: Sequence[str], erase: bool) -> None:
        for record_id in delete:
            self.put.pop(record_id, None)
        self.deleted.update(delete)
        self.put.update((item[0].id, item) for item in put)
        self.erased |= erase


class Writer:
    def __init__(self, folder: Folder, generation: Generation) -> None:
        self.folder = folder
        self.long_work = RLock()  # One rewrite, compaction or backup at a time. Taken before `_lock`.
        self._lock = RLock()
        self._generation: Generation | None = generation
        self._meanwhile: _Meanwhile | None = None
        self._readers = 0
        self._unswept = folder.has_leftovers(generation)
        self._commits_before_retry = 0
        self._has_erased = False
        self.purge_failure = ""

    @property
    def generation(self) -> Generation:
        if (generation := self._generation) is None:
            raise VaultLocked("The vault is locked. Open it again.")
        return generation

    @property
    def is_open(self) -> bool:
        return self._generation is not None

    @property
    def purge_pending(self) -> bool:
        return (generation := self._generation) is not None and (self._unswept or generation.erasure_due)

    @contextmanager
    def reading(self) -> Iterator[tuple[Generation, Scan]]:
        with self._lock:
            generation = self.generation
            reading = generation.reading()
            self._readers += 1
        try:
            yield generation, reading
        finally:
            with self._lock:
                self._readers -= 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No file changes meanwhile."""
        with self.long_work, self._lock:
            if not self.is_open:
                raise VaultLocked
            yield

    def commit(self, put: Sequence[Item], delete: Sequence[str], erase: bool) -> None:
        failing = partial(
            files.storage_errors, "Nothing was erased" if erase else "Nothing was saved", self.folder.path
        )
        if self.generation.is_void or self.generation.header.format < current_format():
            with failing():
                self.rewrite()
        with self._lock, failing():
            with self.generation.erasing() if erase else nullcontext():
                if put or delete:
                    self.generation.append(put, delete)
            if self._meanwhile is not None:
                self._meanwhile.note(put, delete, erase)
            self._commits_before_retry -= 1
            self._has_erased |= erase
        self.upkeep(idle=False)

    def empty(self) -> None:
        with self.long_work, self._lock:
            with suppress(OSError):
                self.sweep()
            with files.storage_errors("Nothing was erased", self.folder.path):
                for other in self._joined():
                    files.destroy(other)
                self._generation = self.generation.emptied()
            with suppress(OSError):  # The next commit does it.
                self.rewrite()

    def copies(self) -> list[Path]:
        """The folders with sealed data that no erasure reaches, and that nothing deletes unasked."""
        with self._lock:
            current = [self.generation.folder] if self._has_strays() else []
            others = (*kept_folders(self.folder.path), *self.folder.foreign(self.generation))
            return [*(other for other in others if other not in self._joined()), *current]

    def branches(self) -> list[Branch]:
        with self.paused():
            return list(divergence.branches(self.folder, self.generation, self.generation.tally.sizes))

    def _joined(self) -> list[Path]:
        """The generations whose changes have all been taken in. They go at the next rewrite."""
        with suppress(OSError):
            others = divergence.others(self.folder, self.generation)
            return [other for other in others if divergence.mark_of(other) in self.generation.tally.sizes]
        return []

    def discard(self, copies: Sequence[Path]) -> None:
        with self.long_work, files.storage_errors("It was not wholly destroyed", self.folder.path):
            for copy in set(copies) & set(self.copies()):
                if copy == self.generation.folder:
                    self.rewrite(keep_strays=False)
                else:
                    self.folder.discard(copy, self.generation.header)

    def _has_strays(self) -> bool:
        try:
            return not self.generation.is_void and bool(self.generation.strays.with_news(self.generation.tally.sizes))
        except TableError:  # Only a repair replaces a damaged table, and that keeps all.
            return False
        except OSError:  # What can't be read can't be shown to be ours.
            return True

    def upkeep(self, *, idle: bool) -> None:
        """Never fails: nothing is lost by leaving it for later."""
        if not self.long_work.acquire(blocking=False):
            return
        try:
            self._upkeep(idle)
        except (OSError, VaultDamaged):
            self._commits_before_retry = COMPACT_AFTER_COMMITS
        finally:
            self.long_work.release()

    def _upkeep(self, idle: bool) -> None:
        with self._lock:
            generation = self._generation
            # Compaction deletes files that a reader, or a repair, may need.
            if not generation or generation.is_void or not generation.is_loaded or generation.damage or self._readers:
                return
            if self._commits_before_retry > 0:
                return
            tally = generation.tally
            wasteful = tally.waste_bytes > tally.live_bytes * (0.5 if idle else 1) + _TOLERATED_WASTE_BYTES
            slow_to_open = idle and tally.changes > _REWRITE_WHEN_IDLE_AFTER_CHANGES
            if not wasteful and not slow_to_open:
                if tally.versions <= (_COMPACT_WHEN_IDLE_AFTER if idle else COMPACT_AFTER_COMMITS):
                    return
                if not self._has_strays():
                    with suppress(OSError):  # A damaged old manifest would stop it for ever, but not a rewrite.
                        generation.compact()
                        return
                elif tally.versions < _REWRITE_BESIDE_STRAYS_AFTER:
                    return
        self.rewrite()

    def purge(self) -> None:
        outcome = "What you forgot is out of use, but its sealed copy is still on the disk until a rewrite succeeds"
        try:
            with self.long_work, files.storage_errors(outcome, self.folder.path):
                if self._unswept:
                    self.sweep()
                while self.purge_pending:
                    self.rewrite()
        except StorageError as error:
            self.purge_failure = str(error)
            raise

    def rewrite(self, rekeying: Rekeying | None = None, *, keep_strays: bool = True) -> None:
        """Move to a new generation. Commits wait only for the swap."""
        with self.long_work:
            self.sweep()
            old = self.generation
            header, keys = rekeying(old.header, old.keys) if rekeying else (old.header, old.keys)
            with self._lock, giving_way(bool):
                read = old.reading_later()
                files.require_space(self.folder.path, old.tally.live_bytes)
                meanwhile = self._meanwhile = _Meanwhile()
            try:
                (reading := read()).live.clear()  # Copying does not need it, and this is when memory peaks.
                with self.folder.building(header, keys) as new:
                    new.fill(old.intact_batches(reading))
                    with self._lock, giving_way(bool):
                        if keep_strays and self._has_strays():
                            files.write_durably(old.folder / divergence.DIVERGED, b"")
                            self.folder.mark_to_keep(old.folder)
                        self._swap(new, meanwhile)
            finally:
                with self._lock:
                    self._meanwhile = None
            self.sweep()
            for other in self._joined():
                files.destroy(other)

    def _swap(self, new: Generation, meanwhile: _Meanwhile) -> None:
        if meanwhile.erased:
            new.mark_erasure_due()
        if meanwhile.put or meanwhile.deleted:
            new.append(list(meanwhile.put.values()), list(meanwhile.deleted))
        try:
            self.folder.install(new)
        finally:
            # Even after an error, later commits must go where the header on the disk points.
            if new.is_installed():
                self._unswept = True
                self._generation = new

    def sweep(self) -> None:
        self.folder.sweep(self.generation)
        self._unswept = False

    def set_keyring_slot(self, slot: SecretSlot | None) -> None:
        with self.long_work, self._lock, files.storage_errors("The keyring setting was not saved", self.folder.path):
            generation, before = self.generation, self.generation.header
            generation.header = replace(before, keyring=slot)
            try:
                self.folder.install(generation)
            except OSError:
                generation.header = before
                raise

    def close(self) -> None:
        with self.long_work, self._lock:
            if self._generation is None:
                return
            try:
                self.purge()
            except (StorageError, VaultDamaged):
                if self._has_erased:  # Otherwise it was owed from before, and must not fail unrelated work.
                    raise
            finally:
                generation, self._generation = self._generation, None
                try:
                    if not generation.is_void and generation.stamped_header() != generation.header:
                        with suppress(OSError):  # The count only helps to notice a table that was cut short.
                            self.folder.install(generation)
                finally:
                    self.folder.release()
