"""Data files that the table does not list. A crash leaves some, and so does a sync with a copy that has diverged."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from assistant.vault import files
from assistant.vault.codec import Item, decode_ledger
from assistant.vault.lance_table import Column
from assistant.vault.seals import ROW_ID, RowSealer
from assistant.vault.table import Table, unlisted_files

_UNDER_WAY = "appending"


@dataclass
class Branch:
    """Whole changes that the table lacks."""

    marks: list[str]  # The ids of the Joined records that say that they have been taken in.
    items: list[Item]  # The latest of each record.
    changes: range = range(0)


def joined_id(contents: Iterable[bytes]) -> str:
    return "joined-" + sha256(b"".join(sorted(contents))).hexdigest()[:32]


class Strays:
    def __init__(self, folder: Path, sealers: Mapping[Column, RowSealer]) -> None:
        self._folder = folder
        self._sealers = sealers
        self._place = files.place_of(folder.parent)
        self._marks: dict[tuple[Path, int], str | None] = {}  # By path and size. None if the table has all its rows.

    @contextmanager
    def appending(self, row: bytes) -> Iterator[None]:
        """Leaves proof, should the append not end, that the file with this row is ours and was never acknowledged."""
        self.drop_failed_append()
        (self._folder / _UNDER_WAY).write_bytes(self._place + row[ROW_ID])
        yield
        with suppress(OSError):
            (self._folder / _UNDER_WAY).unlink()

    def drop_failed_append(self) -> None:
        with suppress(FileNotFoundError):
            proof = (self._folder / _UNDER_WAY).read_bytes()
            if proof.startswith(self._place) and (row_id := proof.removeprefix(self._place)):
                for file in unlisted_files(self._folder):
                    if row_id in file.read_bytes():
                        file.unlink()
                (self._folder / _UNDER_WAY).unlink()

    def with_news(self, joined: Container[str]) -> dict[Path, str]:
        """Those that may hold a change which the vault lacks, each with its mark. Nothing may delete them unasked."""
        with suppress(OSError):
            self.drop_failed_append()
        unlisted = [(file, file.stat().st_size) for file in unlisted_files(self._folder)]
        if unread := [key for key in unlisted if key not in self._marks]:
            known = self._listed_rows()
            for key in unread:
                content = key[0].read_bytes()
                rows = {row[ROW_ID] for sealer in self._sealers.values() for row in sealer.carve(content)}
                self._marks[key] = None if rows and rows <= known else joined_id(rows or [content])
        return {key[0]: mark for key in unlisted if (mark := self._marks[key]) and mark not in joined}

    def branch(self, joined: Container[str]) -> Branch | None:
        """None while part of a change has yet to arrive."""
        opened: dict[Column, dict[bytes, tuple[int, bytes]]] = {"record": {}, "ledger": {}}
        marks = []
        for file, mark in self.with_news(joined).items():
            content = file.read_bytes()
            rows = [(column, row) for column, sealer in self._sealers.items() for row in sealer.carve(content)]
            marks += [mark] * bool(rows)
            for column, row in rows:
                opened[column][row[ROW_ID]] = self._sealers[column].unseal(row) or (0, b"")
        if not marks:
            return None
        known, records = self._listed_rows(), opened["record"]
        new = [(change, decode_ledger(json)) for row, (change, json) in opened["ledger"].items() if row not in known]
        latest: dict[str, Item] = {}
        for _, ledger in sorted(new, key=lambda pair: pair[1].stamp):
            for record_id in ledger.deleted:
                latest.pop(record_id, None)
            for entry in ledger.put():
                if entry.row not in records:
                    return None
                latest[entry.id] = entry, records[entry.row][1]
        changes = {change for change, _ in new}
        if not changes.issuperset(change for row, (change, _) in records.items() if row not in known):
            return None
        return Branch(marks, list(latest.values()), range(min(changes, default=0), max(changes, default=-1) + 1))

    def _listed_rows(self) -> set[bytes]:
        table = Table(self._folder)
        return {row[ROW_ID] for column in self._sealers for page in table.scan(column) for row in page}
