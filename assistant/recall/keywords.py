"""BM25 over an SQLite FTS5 table that never leaves memory."""

import re
import sqlite3
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from assistant.inference.encoders import Floats
from assistant.text.words import words

Rows = NDArray[np.intp]

# A word in more rows than this says too little to be worth its time.
_MOST_ROWS_FOR_A_WORD = 5000
_MAY_HOLD_A_CODE = re.compile(r"[-_/.]\d|\d[-_/.]\w")


class Keywords:
    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("PRAGMA temp_store=MEMORY")
        self._db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=\"porter unicode61 categories 'L* N* Co M*'\")"
        )

    def put(self, rows: Iterable[tuple[int, str]]) -> None:
        with self._db:
            self._db.executemany(
                "INSERT OR REPLACE INTO texts (rowid, text) VALUES (?, ?)", ((row, _indexed(t)) for row, t in rows)
            )

    def remove(self, rows: Iterable[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM texts WHERE rowid = ?", ((row,) for row in rows))

    def matches(self, word: str) -> tuple[Rows, Floats] | None:
        """The rows that hold a word or another form of it, with their scores. None if it is too common."""
        arguments = (_quoted(word), _MOST_ROWS_FOR_A_WORD)
        if self._db.execute("SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1 OFFSET ?", arguments).fetchone():
            return None
        found = self._db.execute("SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ?", arguments[:1]).fetchall()
        table = np.array(found, np.float64).reshape(-1, 2)
        return table[:, 0].astype(np.intp), table[:, 1].astype(np.float32)

    def with_all(self, typed: list[str]) -> Rows:
        """The rows that hold every word, the last of which may be unfinished."""
        query = " ".join(map(_quoted, typed)) + "*"
        return np.array([row for (row,) in self._db.execute("SELECT rowid FROM texts(?)", (query,))], np.intp)

    def close(self) -> None:
        self._db.close()


def _indexed(text: str) -> str:
    # FTS5 splits plain text as we would, several times faster.
    return text if text.isascii() and not _MAY_HOLD_A_CODE.search(text) else " ".join(words(text))


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
