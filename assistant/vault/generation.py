"""One generation: a data key, and a table of rows sealed with it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from assistant.errors import VaultDamaged
from assistant.heap import release_freed_memory
from assistant.pacing import give_way
from assistant.vault import files
from assistant.vault.codec import Item, Ledger, encode_json, in_new_rows
from assistant.vault.header import HEADER, LET_IT_SYNC, RUN_REPAIR, Header
from assistant.vault.keys import Keys, digest
from assistant.vault.lance_table import ROWS_PER_FILE, Column, TableError
from assistant.vault.scan import Scan
from assistant.vault.seals import RowSealer, new_key, row_size, seal, shared_size, unseal
from assistant.vault.strays import Strays
from assistant.vault.table import Table, delete_table, versions

KEY_FILES = ("key", "key-spare")
_ENTRIES_PER_LEDGER = 512
_ERASURE_MARK = "erasure-due"
_NOWHERE = "void"  # A folder that never exists, and so has no rows.


@dataclass
class Tally:
    """All that appending needs to know of what is there."""

    changes: int
    stamp: int
    sizes: dict[str, int]
    live_bytes: int
    retired_bytes: int
    versions: int

    @property
    def waste_bytes(self) -> int:
        return self.retired_bytes + self.changes * row_size(0)

    def note(self, ledger: Ledger) -> None:
        put = ledger.put()
        for record_id in (*ledger.deleted, *(entry.id for entry in put if entry.id in self.sizes)):
            size = self.sizes.pop(record_id, 0)
            self.live_bytes -= size
            self.retired_bytes += size
        for entry in put:
            self.sizes[entry.id] = shared_size(entry.size)
            self.live_bytes += entry.size
        self.changes += 1
        self.stamp = ledger.stamp


class Generation:
    """Not thread-safe, but a `Scan` may go on while rows are appended."""

    def __init__(self, folder: Path, header: Header, keys: Keys, data_key: bytes) -> None:
        self.folder = folder
        self.header = header
        self.keys = keys
        self.damage: list[str] = []
        self.data_key = data_key
        self._sealers: dict[Column, RowSealer] = {
            "record": RowSealer(data_key, header.purpose("record")),
            "ledger": RowSealer(data_key, header.purpose("ledger")),
        }
        self.is_void = False  # It has been emptied, and has neither key nor table.
        self.strays = Strays(self.folder, self._sealers)
        self._table: Table | None = None
        self._tally: Tally | None = None

    @classmethod
    def open(cls, root: Path, header: Header, keys: Keys) -> Self:
        for name in KEY_FILES:
            if data_key := read_key(root / header.generation / name, header, keys):
                generation = cls(root / header.generation, header, keys, data_key)
                if name != "key":
                    generation.damage.append("The data key's file is damaged or missing. Its spare was used.")
                return generation
        if (void := cls._void(root, header, keys))._emptied_mark.exists():
            return void
        raise VaultDamaged(f"The data key that vault.json names is damaged or missing. {LET_IT_SYNC} {RUN_REPAIR}")

    @classmethod
    def _void(cls, root: Path, header: Header, keys: Keys) -> Self:
        void = cls(root / header.generation, replace(header, changes=0), keys, new_key())
        void.is_void = True
        return void

    @classmethod
    @contextmanager
    def building(cls, root: Path, header: Header, keys: Keys) -> Iterator[Self]:
        """An empty one under a new key. If the block fails before installing it, it is removed."""
        generation = cls(root / header.generation, header, keys, new_key())
        generation.folder.mkdir(mode=0o700)
        try:
            wrapped = seal(digest(keys.master, "data key"), generation.data_key, generation.header.purpose("key"))
            for name in KEY_FILES:
                files.write_durably(generation.folder / name, wrapped)
            generation._table = Table(generation.folder, create=True)
            generation._tally = Tally(0, 0, {}, 0, 0, 1)
            files.sync_folder(root)
            yield generation
        except BaseException:
            with suppress(OSError):
                if not generation.is_installed():
                    files.destroy(generation.folder)
            raise

    def is_installed(self) -> bool:
        try:
            return self.header.generation.encode() in (self.folder.parent / HEADER).read_bytes()
        except FileNotFoundError:
            return False

    @property
    def tally(self) -> Tally:
        if self._tally is None:
            self.reading()
        assert self._tally is not None
        return self._tally

    @property
    def is_loaded(self) -> bool:
        return self._tally is not None

    @property
    def erasure_due(self) -> bool:
        return (self.folder / _ERASURE_MARK).exists()

    def mark_erasure_due(self) -> None:
        if not self.erasure_due:
            files.write_durably(self.folder / _ERASURE_MARK, b"")

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """The mark comes first, so that no crash leaves a deletion without it."""
        was_due, changes = self.erasure_due, self.tally.changes
        try:
            self.mark_erasure_due()
            yield
        except OSError:
            with suppress(OSError):
                if not was_due and self.tally.changes == changes:
                    (self.folder / _ERASURE_MARK).unlink()
            raise

    def emptied(self) -> Self:
        """Destroy every record without writing a byte, as a full disk takes none."""
        self._emptied_mark.touch()
        files.sync_folder(self.folder)
        files.destroy_keys(self.folder)
        with suppress(OSError):  # Without the key it is noise, and the next rewrite deletes it.
            files.sync_folder(self.folder)
            delete_table(self.folder)
            (self.folder / _ERASURE_MARK).unlink()
        return self._void(self.folder.parent, self.header, self.keys)

    @property
    def _emptied_mark(self) -> Path:
        """Keyed, so that nobody else can pass a vault's destruction off as its owner's wish."""
        return self.folder / f"emptied-{digest(self.keys.master, self.header.purpose('emptied')).hex()[:32]}"

    def reading(self, *, carve: bool = False) -> Scan:
        reading = Scan(
            self.folder / _NOWHERE if self.is_void else self.folder,
            self.header,
            self._sealers,
            carve=carve or self.is_void,
        )
        if reading.unknown_changes and not carve and self._was_counted_elsewhere(reading):
            self.header = replace(self.header, changes=0)
            return self.reading()
        if self._tally is None:
            sizes = dict(reading.live)
            self._tally = Tally(
                reading.changes, reading.stamp, sizes, sum(sizes.values()), reading.retired_bytes, versions(self.folder)
            )
            self.note_damage(reading.problems)
        return reading

    def reading_later(self) -> Callable[[], Scan]:
        """Of the rows as they are now. Reading a large ledger takes a second, in which commits can then go on."""
        if self.is_loaded and not (self.is_void or self.damage):
            with suppress(TableError):
                return partial(Scan, self.folder, self.header, self._sealers, table=Table(self.folder))
        reading = self.reading()
        return lambda: reading

    def _was_counted_elsewhere(self, reading: Scan) -> bool:
        """Whether the header is that of a copy which diverged from this table, and went on for longer."""
        with suppress(OSError):
            changes = branch.changes if (branch := self.strays.branch(())) else range(0)
            return self.header.changes in changes and changes.start <= reading.last_listed < self.header.changes
        return False

    def note_damage(self, problems: Iterable[str]) -> None:
        self.damage = list(dict.fromkeys((*self.damage, *problems)))

    def intact_batches(self, reading: Scan) -> Iterator[list[Item]]:
        """For copying: ends in an error if the copy would quietly lack something."""
        yield from reading.batches()
        if reading.problems:
            self.note_damage(reading.problems)
            raise VaultDamaged(f"The vault is damaged, so this can't be finished. {reading.problems[0]} {RUN_REPAIR}")

    def append(self, put: Sequence[Item], delete: Sequence[str] = ()) -> None:
        """One atomic change. No two of `put` may share an id."""
        tally = self.tally
        stamp = max(time.time_ns(), tally.stamp + 1)
        records: list[bytes] = []
        ledger_rows: list[bytes] = []
        ledgers: list[Ledger] = []
        for start in range(0, len(put) or 1, _ENTRIES_PER_LEDGER):
            change = tally.changes + len(ledgers) + 1
            items = put[start : start + _ENTRIES_PER_LEDGER]
            entries, seal_record = in_new_rows(items), self._sealers["record"].seal
            records += [seal_record(entry.row, change, json) for entry, (_, json) in zip(entries, items, strict=True)]
            ledger = Ledger.of(stamp + len(ledgers), [] if ledgers else list(delete), entries)
            for _ in range(ledger.copies):
                ledger_rows.append(self._sealers["ledger"].seal(os.urandom(16), change, encode_json(ledger)))
            ledgers.append(ledger)
        table = self._writer()
        try:
            with self.strays.appending(ledger_rows[0]):
                table.append(records, ledger_rows)
            for ledger in ledgers:
                tally.note(ledger)
        except BaseException:
            self._table = self._tally = None  # Only the disk knows how far it got.
            raise
        tally.versions += 1

    def fill(self, batches: Iterable[Sequence[Item]]) -> None:
        """Copy records in, and read them back."""
        held: dict[str, Item] = {}
        for batch in batches:
            held.update((item[0].id, item) for item in batch)
            if len(held) >= ROWS_PER_FILE:
                give_way()
                self.append(list(held.values()))
                held.clear()
                release_freed_memory()
        if held:
            self.append(list(held.values()))
        written, self._tally = (len(self.tally.sizes), self.tally.live_bytes), None  # The check counts afresh.
        check = self.reading()
        if (sum(map(len, check.batches())), self.tally.live_bytes) != written or check.problems:
            raise OSError("the new copy did not read back as it was written, so the disk may be failing")

    def compact(self) -> None:
        self._writer().compact()
        self.tally.versions = 1

    def stamped_header(self) -> Header:
        return replace(self.header, changes=self._tally.changes) if self._tally else self.header

    def _writer(self) -> Table:
        if self._table is None:
            try:
                self._table = Table(self.folder)
            except TableError:
                raise VaultDamaged(f"Nothing was saved, as the table's manifest is damaged. {RUN_REPAIR}") from None
        return self._table


def read_key(path: Path, header: Header, keys: Keys) -> bytes | None:
    try:
        return unseal(digest(keys.master, "data key"), path.read_bytes(), header.purpose("key"))
    except FileNotFoundError:
        return None
