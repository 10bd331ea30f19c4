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
# Lance never calls fsync without this, and `connect` ignores it.
_DURABLE = {"local_fsync": "true"}
_PAGES_BETWEEN_RELEASES = 6
_CACHE_BYTES = 8 * 2**20
# The ledger comes first in each file, so that a truncated one can still tell what it held.
_PAGE_ROWS = {"ledger": 4 * ROWS_PER_FILE, "record": ROWS_PER_FILE}


class TableError(OSError):
    """Lance could not do what was asked."""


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


def data_files(folder: Path) -> list[Path]:
    return sorted((folder / f"{_NAME}.lance" / "data").glob("*.lance"))


def versions(folder: Path) -> int:
    """How many commits there have been since the last compaction."""
    return len(list((folder / f"{_NAME}.lance" / "_versions").glob("*.manifest")))


class Table:
    """A scan sees the rows that were there when it was opened."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        lancedb = import_lancedb()
        import pyarrow

        # Uncompressed, a row lies whole in its file, where repair can find it.
        plain = {"lance-encoding:compression": "none"}
        self._schema = pyarrow.schema([pyarrow.field(name, pyarrow.binary(), metadata=plain) for name in _PAGE_ROWS])
        with _lance_errors():
            session = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_CACHE_BYTES)
            database = lancedb.connect(folder, session=session)
            self._table: Any
            if create:
                self._table = database.create_table(_NAME, schema=self._schema, storage_options=_DURABLE)
                sync_folder(folder)
            else:
                self._table = database.open_table(_NAME, storage_options=_DURABLE)
            self.rows_at_opening: int = self._table.count_rows()

    def append(self, records: Sequence[bytes], ledgers: Sequence[bytes]) -> None:
        """Atomic, and on the disk when it returns."""
        import pyarrow

        columns = [[*ledgers, *[None] * len(records)], [*[None] * len(ledgers), *records]]
        with _lance_errors():
            self._table.add(pyarrow.table(columns, schema=self._schema))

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
        """Merge small files and drop old versions. No other `Table` on this folder may be in use."""
        warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")  # It warns of just that.
        with _lance_errors():
            self._table.optimize(
                cleanup_older_than=timedelta(0),
                delete_unverified=True,
                compaction_options={"target_rows_per_fragment": ROWS_PER_FILE},
            )
