"""One checked pass over a generation: which records count, which rows are wrong, and what is lost."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec

from assistant.vault.codec import Entry, Item, Ledger, decode_ledger, decode_record, entry_for
from assistant.vault.header import MIGRATIONS, Header
from assistant.vault.sealing import ROW_ID, RowSealer
from assistant.vault.table import Column, Table, TableError, data_files

_ALTERED = "Rows that fail their check, as after a flipped bit"
_REPLAYED = "Rows that were replayed, or don't belong here"
_MISSING = "Rows that are missing"


class Reading:
    """Making one reads the ledger. `batches` then reads the records, once.

    Where Lance can't read the table, or with `carve`, rows are picked straight out of the data files.
    """

    def __init__(self, folder: Path, header: Header, sealers: dict[Column, RowSealer], *, carve: bool = False) -> None:
        self.live: dict[str, Entry] = {}
        self.lost: list[Entry] = []
        self.changes = header.changes
        self.stamp = 0
        self.retired_bytes = 0
        self.unknown_changes: list[str] = []  # Each tells of a run of changes whose ledger is lost.
        self._folder = folder
        self._migrations = MIGRATIONS[header.format - 1 :]
        self._sealers = sealers
        self._faults: Counter[str] = Counter()
        self._broken_files: list[str] = []
        self._listed: dict[bytes, Entry | None] = {}  # None for a row that no longer counts.
        self._table: Table | None = None
        if not carve:
            try:
                self._table = Table(folder)
            except TableError:
                self._broken_files.append("The table's manifest is damaged or missing.")
        self._apply(self._read_ledgers())

    @property
    def problems(self) -> list[str]:
        found = self._broken_files + [f"{fault}: {count:,}." for fault, count in self._faults.items() if count]
        return found + self.unknown_changes

    def batches(self) -> Iterator[list[Item]]:
        listed, unseal = self._listed, self._sealers["record"].unseal
        altered: set[bytes] = set()
        nameless = 0  # Damaged in the id itself, so they would be counted again as missing.
        for rows in self._scan("record"):
            batch = []
            for row in rows:
                row_id = row[ROW_ID]
                if (opened := unseal(row)) is None:
                    self._faults[_ALTERED] += 1
                    altered.add(row_id)
                    nameless += row_id not in listed
                elif row_id not in listed:
                    self._faults[_REPLAYED] += self._table is not None
                elif (entry := listed.pop(row_id)) is not None:
                    batch.append((entry, self._migrated(opened[1]) if self._migrations else opened[1]))
            if batch:
                yield batch
        self._faults[_MISSING] += max(0, len(listed.keys() - altered) - nameless)
        self.lost = [entry for entry in listed.values() if entry is not None]

    def _read_ledgers(self) -> dict[int, list[Ledger]]:
        ledgers: defaultdict[int, list[Ledger]] = defaultdict(list)
        seen: set[bytes] = set()
        altered = 0
        for row in chain.from_iterable(self._scan("ledger")):
            if (opened := self._sealers["ledger"].unseal(row)) is None:
                altered += 1
            elif row[ROW_ID] in seen:
                self._faults[_REPLAYED] += self._table is not None
            else:
                seen.add(row[ROW_ID])
                ledgers[opened[0]].append(decode_ledger(opened[1]))
        self._faults[_ALTERED] += altered
        self._faults[_MISSING] += max(0, sum(len(found) < found[0].copies for found in ledgers.values()) - altered)
        expected = len(seen) + sum(len(found[0].put) for found in ledgers.values())
        gaps = len(ledgers) < max([self.changes, *ledgers])
        if gaps or altered or self._table is None or self._table.rows_at_opening != expected:
            ledgers.update(self._ledgers_from_rows(set(ledgers)))
        return ledgers

    def _ledgers_from_rows(self, known: set[int]) -> dict[int, list[Ledger]]:
        """Stand-ins, without a stamp, so that a lost ledger row does not hide the records that it listed."""
        found: defaultdict[int, dict[bytes, Entry]] = defaultdict(dict)
        for row in chain.from_iterable(self._scan("record")):
            if (opened := self._sealers["record"].unseal(row)) and opened[0] not in known:
                with suppress(msgspec.DecodeError):
                    record = decode_record(self._migrated(opened[1]))
                    found[opened[0]][row[ROW_ID]] = entry_for(record, row[ROW_ID], len(row))
        return {change: [Ledger(0, [], list(entries.values()))] for change, entries in found.items()}

    def _apply(self, ledgers: dict[int, list[Ledger]]) -> None:
        live, listed = self.live, self._listed
        last_known = 0
        for change in sorted(ledgers):
            candidates = ledgers[change]
            ledger = max(candidates, key=lambda candidate: candidate.stamp) if len(candidates) > 1 else candidates[0]
            for candidate in candidates:
                for entry in candidate.put:
                    listed[entry.row] = None
                    self.retired_bytes += entry.size
            if 0 < ledger.stamp <= self.stamp:
                continue  # The rest of a write that failed.
            if ledger.stamp:
                self._note_gap(change - last_known - 1, ledger.stamp)
                last_known = change
            self.changes = max(self.changes, change)
            self.stamp = max(self.stamp, ledger.stamp)
            for record_id in ledger.deleted:
                live.pop(record_id, None)
            for entry in ledger.put:
                live[entry.id] = entry
        for entry in live.values():
            listed[entry.row] = entry
            self.retired_bytes -= entry.size
        self._note_gap(self.changes - last_known, 0)

    def _note_gap(self, changes: int, next_stamp: int) -> None:
        if changes:
            when = "".join(
                f", {word} {datetime.fromtimestamp(stamp // 10**9, UTC):%Y-%m-%d %H:%M} UTC"
                for word, stamp in (("after", self.stamp), ("before", next_stamp))
                if stamp
            )
            self.unknown_changes.append(
                f"Changes missing from the ledger: {changes:,}{when}. "
                "What they stored may be gone, and what they deleted may be back."
            )

    def _scan(self, column: Column) -> Iterator[list[bytes]]:
        """May repeat rows once it has turned to the files."""
        if self._table is not None:
            try:
                yield from self._table.scan(column)
                return
            except TableError:
                self._table = None
                self._broken_files.append("A data file is truncated, damaged or missing.")
        for path in data_files(self._folder):
            try:
                content = path.read_bytes()
            except OSError:
                continue  # Its rows are reported as missing.
            yield list(self._sealers[column].carve(content))

    def _migrated(self, json: bytes) -> bytes:
        for migrate in self._migrations:
            json = migrate(json)
        return json
