"""Sealed rows in plain Arrow files, for a disk without the hard links that Lance commits by."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from assistant.vault import files
from assistant.vault.lance_table import ROWS_PER_FILE, Column, TableError, as_columns

FOLDER = "rows"

_NAME = re.compile(r"(\d{12})-(\d{12})\.arrow")


class _File(NamedTuple):
    """Named for the numbers of the rows that it holds."""

    start: int
    end: int
    path: Path


def data_files(folder: Path) -> list[Path]:
    return sorted((folder / FOLDER).glob("*.arrow"))


def unlisted_files(folder: Path) -> list[Path]:
    return sorted(set(data_files(folder)) - {file.path for file in _listed(folder)})


def small_files(folder: Path) -> list[_File]:
    """Those after the last that is full."""
    return list(takewhile(lambda file: file.end - file.start < ROWS_PER_FILE, reversed(_listed(folder))))[::-1]


class ArrowTable:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._at_opening = _listed(folder)
        self.rows_at_opening = sum(file.end - file.start for file in self._at_opening)

    def append(self, records: Sequence[bytes], ledgers: Sequence[bytes]) -> None:
        self.make_folder()
        self._write(max((file.end for file in _listed(self._folder)), default=0), as_columns(records, ledgers))

    def make_folder(self) -> None:
        if not (self._folder / FOLDER).exists():
            (self._folder / FOLDER).mkdir()
            files.sync_folder(self._folder)

    def scan(self, column: Column) -> Iterator[list[bytes]]:
        return (list(filter(None, _read(file)[column].to_pylist())) for file in self._at_opening)

    def compact(self) -> None:
        """The merged file hides its parts from the moment that it appears."""
        import pyarrow

        if len(small := small_files(self._folder)) > 1:
            self._write(small[0].start, pyarrow.concat_tables(map(_read, small)).combine_chunks())
            for file in small:
                file.path.unlink()

    def _write(self, start: int, table: Any) -> None:
        import pyarrow

        content = pyarrow.BufferOutputStream()
        with pyarrow.ipc.new_file(content, table.schema) as writer:
            writer.write_table(table)
        name = f"{start:012}-{start + len(table):012}.arrow"
        files.write_durably(self._folder / FOLDER / name, content.getvalue().to_pybytes())


def _listed(folder: Path) -> list[_File]:
    named = (
        _File(int(name[1]), int(name[2]), path) for path in data_files(folder) if (name := _NAME.fullmatch(path.name))
    )
    listed: list[_File] = []
    for file in sorted(named, key=lambda file: (file.start, -file.end)):
        if not listed or file.start >= listed[-1].end:
            listed.append(file)
    return listed


def _read(file: _File) -> Any:
    import pyarrow

    try:
        table = pyarrow.ipc.open_file(file.path.read_bytes()).read_all()
        table.validate(full=True)  # Offsets from a damaged file could point outside the buffer.
        return table.select(as_columns([], []).column_names)
    except (pyarrow.ArrowException, OSError, KeyError, UnicodeDecodeError) as error:
        raise TableError("a file of rows can't be read") from error
