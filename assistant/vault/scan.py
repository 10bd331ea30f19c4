"""One checked pass over a generation: which records count, which rows are wrong, and what is lost."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec

from assistant.pacing import give_way
from assistant.vault.codec import Item, Ledger, LedgerEntry, decode_ledger, decode_record, entry_for
from assistant.vault.header import Header
from assistant.vault.lance_table import Column, TableError
from assistant.vault.seals import ROW_ID, RowSealer, shared_size
from assistant.vault.table import Table, data_files

_ALTERED = "Rows that fail their check, as after a flipped bit"
_REPLAYED = "Rows that were replayed, or don't belong here"
_MISSING = "Rows that are missing"


class Scan:
    """Making one reads the ledger. `batches` then reads the records, once.

    Where Lance can't read the table, or with `carve`, rows are picked straight out of the data files.
    """

    def __init__(
        self,
        folder: Path,
        header: Header,
        sealers: dict[Column, RowSealer],
        *,
        carve: bool = False,
        table: Table | None = None,
    ) -> None:
        self.live: dict[str, int] = {}  # The size of each record's row.
        self.lost: list[LedgerEntry] = []
        self.changes = header.changes
        self.last_listed = 0  # The number of the last change that the table holds.
        self.stamp = 0
        self.retired_bytes = 0
        self.unknown_changes: list[str] = []  # Each tells of a run of changes whose ledger is lost.
        self._folder = folder
        self._header = header
        self._sealers = sealers
        self._faults: Counter[str] = Counter()
        self._broken_files: list[str] = []
        self._retired: set[bytes] = set()  # Rows that no longer count.
        self._table = table
        if not (carve or table):
            try:
                self._table = Table(folder)
            except TableError:
                self._broken_files.append("The table's manifest is damaged or missing.")
        self._ledgers = self._read_ledgers()
        self._apply()

    @property
    def problems(self) -> list[str]:
        found = self._broken_files + [f"{fault}: {count:,}." for fault, count in self._faults.items() if count]
        return found + self.unknown_changes

    def batches(self) -> Iterator[list[Item]]:
        unseal, unopened, retired = self._sealers["record"].unseal, self._ledgers, self._retired
        awaited: dict[bytes, LedgerEntry] = {}  # Rows come in about the order of their changes, so this stays small.
        altered: list[bytes] = []

        def expect(change: int) -> None:
            for ledger in unopened.pop(change):
                awaited.update({entry.row: entry for entry in ledger.put()})

        for rows in self._scan("record"):
            batch = []
            for row in rows:
                if (opened := unseal(row)) is None:
                    altered.append(row[ROW_ID])
                    continue
                change, json = opened
                if change in unopened:
                    expect(change)
                if (entry := awaited.pop(row[ROW_ID], None)) is None:
                    self._faults[_REPLAYED] += self._table is not None
                elif entry.row not in retired:
                    batch.append((entry, self._header.migrated(json)))
            if batch:
                yield batch
        for change in list(unopened):
            expect(change)
        self._faults[_ALTERED] += len(altered)
        self._faults[_MISSING] += max(0, len(awaited) - len(altered))
        self.lost = [entry for entry in awaited.values() if entry.row not in retired]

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
        expected = len(seen) + sum(found[0].count for found in ledgers.values())
        gaps = len(ledgers) < max([self.changes, *ledgers])
        if gaps or altered or self._table is None or self._table.rows_at_opening != expected:
            ledgers.update(self._ledgers_from_rows(set(ledgers)))
        for change, found in ledgers.items():
            if len(found) > 1:  # Of each spare copy, one is enough.
                ledgers[change] = list({ledger.stamp: ledger for ledger in found}.values())
        return dict(ledgers)

    def _ledgers_from_rows(self, known: set[int]) -> dict[int, list[Ledger]]:
        """Stand-ins, without a stamp, so that a lost ledger row does not hide the records that it listed."""
        found: defaultdict[int, dict[bytes, LedgerEntry]] = defaultdict(dict)
        for row in chain.from_iterable(self._scan("record")):
            if (opened := self._sealers["record"].unseal(row)) and opened[0] not in known:
                with suppress(msgspec.DecodeError):
                    record = decode_record(self._header.migrated(opened[1]))
                    found[opened[0]][row[ROW_ID]] = entry_for(record, row[ROW_ID], len(row))
        return {change: [Ledger.of(0, [], list(entries.values()))] for change, entries in found.items()}

    def _apply(self) -> None:
        """Newest first, so that the first word on each id is the one that counts."""
        live, deleted = self.live, set[str]()
        counting = self._counting()
        for change in sorted(self._ledgers, reverse=True):
            give_way()
            for ledger in self._ledgers[change]:
                counts = counting.get(change) is ledger
                for entry in ledger.put():
                    if counts and entry.id not in live and entry.id not in deleted:
                        live[entry.id] = shared_size(entry.size)
                    else:
                        self._retired.add(entry.row)
                        self.retired_bytes += entry.size
                if counts:
                    deleted.update(ledger.deleted)

    def _counting(self) -> dict[int, Ledger]:
        """For each change, the ledger that took effect. Any other is the rest of a write that failed."""
        counting, last_known = {}, 0
        for change in sorted(self._ledgers):
            candidates = self._ledgers[change]
            ledger = max(candidates, key=lambda candidate: candidate.stamp) if len(candidates) > 1 else candidates[0]
            if 0 < ledger.stamp <= self.stamp:
                continue
            if ledger.stamp:
                self._note_gap(change - last_known - 1, ledger.stamp)
                last_known = change
            self.changes = max(self.changes, change)
            self.stamp = max(self.stamp, ledger.stamp)
            counting[change] = ledger
        self._note_gap(self.changes - last_known, 0)
        self.last_listed = last_known
        return counting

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
                for page in self._table.scan(column):
                    give_way()
                    yield page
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
