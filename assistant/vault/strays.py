"""Data files that the table does not list. A crash leaves some, and so does a sync with a copy that has diverged."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from assistant.vault import files
from assistant.vault.lance_table import Column
from assistant.vault.seals import ROW_ID, RowSealer
from assistant.vault.table import Table, unlisted_files

_UNDER_WAY = "appending"


class Strays:
    def __init__(self, folder: Path, sealers: Mapping[Column, RowSealer]) -> None:
        self._folder = folder
        self._sealers = sealers
        self._place = files.place_of(folder.parent)
        self._holds_news: dict[Path, bool] = {}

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

    def hold_news(self) -> bool:
        """Whether any may hold a row that the table lacks. Nothing may delete those unasked."""
        with suppress(OSError):
            self.drop_failed_append()
        unlisted = unlisted_files(self._folder)
        if unread := [file for file in unlisted if file not in self._holds_news]:
            table = Table(self._folder)
            known = {row[ROW_ID] for column in self._sealers for page in table.scan(column) for row in page}
            for file in unread:
                content = file.read_bytes()
                rows = {row[ROW_ID] for sealer in self._sealers.values() for row in sealer.carve(content)}
                self._holds_news[file] = not (rows and rows <= known)
        return any(self._holds_news[file] for file in unlisted)
