"""The LanceDB table. It is only appended to, and is handed nothing but sealed rows."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal

from assistant.heap import release_freed_memory, uncollected
from assistant.vault.files import sync_folder

Column = Literal["record", "ledger"]

ROWS_PER_FILE = 4096
_NAME = "records"
FOLDER = f"{_NAME}.lance"
# Lance never calls fsync without this, and `connect` ignores it.
_DURABLE = {"local_fsync": "true"}
# Or an update of LanceDB would change what is written.
_FORMAT = {"new_table_data_storage_version": "2.2", "new_table_enable_v2_manifest_paths": "true"}
_PAGES_BETWEEN_RELEASES = 6
_CACHE_BYTES = 8 * 2**20
# The ledger comes first in each file, so that a truncated one can still tell what it held.
_PAGE_ROWS = {"ledger": 4 * ROWS_PER_FILE, "record": ROWS_PER_FILE}


class TableError(OSError):
    """The rows could not be read or written."""


@contextmanager
def _lance_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Lance raises many types, and its messages are mostly paths in its own source.
        code = re.search(r"os error (\d+)", str(error))
        raise TableError(os.strerror(int(code[1])) if code else "LanceDB could not use the table") from error


@cache
@uncollected()
def import_lancedb() -> Any:
    """It takes over a second, so it waits until a vault is opened."""
    os.environ.setdefault("LANCEDB_LOG", "off")  # It would write over the chat screen.
    import lancedb

    return lancedb


def as_columns(records: Sequence[bytes], ledgers: Sequence[bytes]) -> Any:
    import pyarrow

    # Uncompressed, a row lies whole in its file, where repair can find it.
    plain = {"lance-encoding:compression": "none"}
    schema = pyarrow.schema([pyarrow.field(name, pyarrow.binary(), metadata=plain) for name in _PAGE_ROWS])
    return pyarrow.table([[*ledgers, *[None] * len(records)], [*[None] * len(ledgers), *records]], schema=schema)


def data_files(folder: Path) -> list[Path]:
    return sorted((folder / FOLDER / "data").glob("*.lance"))


def manifests(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted((folder / FOLDER / "_versions").glob("[0-9]" * 20 + ".manifest"))


def unlisted_files(folder: Path) -> list[Path]:
    listed = b"".join(manifest.read_bytes() for manifest in manifests(folder)[:1])
    return [file for file in data_files(folder) if os.fsencode(file.name) not in listed]


class LanceTable:
    """A scan sees the rows that were there when it was opened."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        lancedb = import_lancedb()
        with _lance_errors():
            session = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES)
            database = lancedb.connect(folder, session=session, storage_options=_FORMAT)
            self._table: Any
            if create:
                self._table = database.create_table(_NAME, schema=as_columns([], []).schema, storage_options=_DURABLE)
                sync_folder(folder)
            else:
                self._table = database.open_table(_NAME, storage_options=_DURABLE)
            self.rows_at_opening: int = self._table.count_rows()

    def append(self, records: Sequence[bytes], ledgers: Sequence[bytes]) -> None:
        """Atomic, and on the disk when it returns."""
        with _lance_errors():
            self._table.add(as_columns(records, ledgers))

    def scan(self, column: Column) -> Iterator[list[bytes]]:
        # By pages, as one query would read ahead without bound. The next is read while this one is used.
        step = _PAGE_ROWS[column]
        with ThreadPoolExecutor(1) as reader:
            ahead = None
            for offset in range(0, self.rows_at_opening, step):
                rows = list(filter(None, (ahead.result() if ahead else self._page(column, offset)).to_pylist()))
                if offset + step < self.rows_at_opening:
                    ahead = reader.submit(self._page, column, offset + step)
                if (offset // step + 1) % _PAGES_BETWEEN_RELEASES == 0:
                    release_freed_memory()
                yield rows
        if ahead:
            release_freed_memory()

    def _page(self, column: Column, offset: int) -> Any:
        with _lance_errors():
            values = self._table.search().select([column]).offset(offset).limit(_PAGE_ROWS[column]).to_arrow()[column]
            values.validate(full=True)  # Offsets from a damaged file could point outside the buffer.
            return values

    def compact(self) -> None:
        """Merge small files and drop old versions. No other table on this folder may be in use."""
        warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")  # It warns of just that.
        with _lance_errors():
            self._table.optimize(
                cleanup_older_than=timedelta(0),
                compaction_options={"target_rows_per_fragment": ROWS_PER_FILE},
            )
