"""BM25 over an SQLite FTS5 table that never leaves memory."""

import re
import sqlite3
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from math import log

import msgspec
import numpy as np
from numpy.typing import NDArray

from assistant.inference.encoders import Floats
from assistant.text.words import words

Rows = NDArray[np.intp]

_MOST_ROWS_SCORED = 5000  # For speed, a commoner word scores in each as in one of average length.
_LEAST_RARITY = 1e-6  # As FTS5 has it, for a word that is in most rows.
_MAY_HOLD_A_CODE = re.compile(r"[0-9](?:(?<=[-_/.].)|[-_/.]\w)")
_ROWS_WORTH_A_THREAD = 200
_INSERT = "INSERT OR REPLACE INTO texts (rowid, text) SELECT key, value FROM json_each(?)"


class Keywords:
    def __init__(self) -> None:
        self._connection = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._indexer = ThreadPoolExecutor(1, "keywords")
        self._indexing: deque[Future[object]] = deque()
        self._db.execute("PRAGMA temp_store=MEMORY")
        self._db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=\"porter unicode61 categories 'L* N* Co M*'\")"
        )

    def put(self, rows: Iterable[tuple[int, str]]) -> None:
        """Many rows are indexed on another core: as one statement, they don't wait for Python's lock."""
        # FTS5 is much quicker with rows in rising order.
        if not (texts := {row: _indexed(text) for row, text in sorted(dict(rows).items())}):
            return
        arguments = (msgspec.json.encode(texts).decode(),)
        if len(texts) < _ROWS_WORTH_A_THREAD and not self._indexing:
            self._db.execute(_INSERT, arguments)
        else:
            self._indexing.append(self._indexer.submit(self._connection.execute, _INSERT, arguments))

    def remove(self, rows: Iterable[int]) -> None:
        """Only rows that were put, since this waits for the indexing."""
        if listed := list(map(int, rows)):
            statement = "DELETE FROM texts WHERE rowid IN (SELECT value FROM json_each(?))"
            self._db.execute(statement, (msgspec.json.encode(listed).decode(),))

    @property
    def _db(self) -> sqlite3.Connection:
        while self._indexing:
            self._indexing.popleft().result()
        return self._connection

    def matches(self, word: str) -> tuple[Rows, Floats]:
        """The rows that hold a word or another form of it, with their scores."""
        query = _quoted(word)
        if len(rows := self._rows(query)) > _MOST_ROWS_SCORED:
            (last,) = self._db.execute("SELECT rowid FROM texts ORDER BY rowid DESC LIMIT 1").fetchone()
            rarity = log((last - len(rows) + 1.5) / (len(rows) + 0.5))
            return rows, np.full(len(rows), max(rarity, _LEAST_RARITY), np.float32)
        found = self._db.execute("SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ?", (query,)).fetchall()
        table = np.array(found, np.float64).reshape(-1, 2)
        return table[:, 0].astype(np.intp), table[:, 1].astype(np.float32)

    def with_all(self, typed: list[str], *, unfinished: bool) -> Rows:
        """The rows that hold every word, the last of which may be `unfinished`."""
        return self._rows(" ".join(map(_quoted, typed)) + "*" * unfinished)

    def with_any(self, phrases: Iterable[str]) -> Rows:
        return self._rows(" OR ".join(map(_quoted, phrases)))

    def _rows(self, query: str) -> Rows:
        (listed,) = self._db.execute("SELECT json_group_array(rowid) FROM texts(?)", (query,)).fetchone()
        return np.array(msgspec.json.decode(listed), np.intp)

    def close(self) -> None:
        self._indexer.shutdown(cancel_futures=True)
        self._indexing.clear()
        self._connection.close()


def _indexed(text: str) -> str:
    # FTS5 splits plain text as we would, several times faster.
    is_plain = text.isascii() and "\0" not in text and not _MAY_HOLD_A_CODE.search(text)
    return text if is_plain else " ".join(words(text))


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
