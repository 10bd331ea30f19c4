"""A generation's sealed rows: in LanceDB, and in Arrow files for as long as its disk has no hard links."""

import errno
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant.vault import arrow_table, lance_table
from assistant.vault.arrow_table import ArrowTable
from assistant.vault.lance_table import Column, LanceTable


def data_files(folder: Path) -> list[Path]:
    return [*lance_table.data_files(folder), *arrow_table.data_files(folder)]


def unlisted_files(folder: Path) -> list[Path]:
    """The data files that are no part of the table as it stands."""
    return [*lance_table.unlisted_files(folder), *arrow_table.unlisted_files(folder)]


def versions(folder: Path) -> int:
    """How many commits there have been since the last compaction."""
    return max(len(lance_table.manifests(folder)), len(arrow_table.small_files(folder)))


def delete_table(folder: Path) -> None:
    for name in (lance_table.FOLDER, arrow_table.FOLDER):
        shutil.rmtree(folder / name, ignore_errors=True)


class Table:
    """It is only appended to. A scan sees the rows that were there when it was opened."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self._folder = folder
        self._arrow = ArrowTable(folder)
        if create and not _has_hard_links(folder):
            self._arrow.make_folder()
        has_arrow_alone = (folder / arrow_table.FOLDER).exists() and not (folder / lance_table.FOLDER).exists()
        self._lance = None if has_arrow_alone else LanceTable(folder, create=create)
        self._parts = [part for part in (self._lance, self._arrow) if part]
        self.rows_at_opening = sum(part.rows_at_opening for part in self._parts)

    def append(self, records: Sequence[bytes], ledgers: Sequence[bytes]) -> None:
        """Atomic, and on the disk when it returns."""
        self._written.append(records, ledgers)

    def scan(self, column: Column) -> Iterator[list[bytes]]:
        return chain.from_iterable(part.scan(column) for part in self._parts)

    def compact(self) -> None:
        """Merge small files. No other `Table` on this folder may be in use."""
        self._written.compact()

    @cached_property
    def _written(self) -> LanceTable | ArrowTable:
        return self._lance if self._lance and _has_hard_links(self._folder) else self._arrow


def _has_hard_links(folder: Path) -> bool:
    with TemporaryDirectory(dir=folder) as scratch:
        (original := Path(scratch, "original")).touch()
        try:
            Path(scratch, "link").hardlink_to(original)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            return False
    return True
