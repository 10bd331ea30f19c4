"""The search index over messages, facts and episodes. It lives in memory, and follows the store under its lock."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, get_args
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from assistant.attributes import ATTRIBUTES
from assistant.inference.encoders import Floats
from assistant.recall.keywords import Keywords, Rows
from assistant.recall.vectors import Vectors
from assistant.recall.walls import Sight, project_of
from assistant.records import Conversation, Embedding, Episode, Fact, Message, Record
from assistant.vault.access import RecordReader

Indexed = Message | Fact | Episode
Mask = NDArray[np.bool_]
_ATTRIBUTE_NUMBERS = {name: number for number, name in enumerate(ATTRIBUTES, 1)}
_FOLLOWED = {Embedding, Conversation, *get_args(Indexed)}


class Kind(IntEnum):
    NONE = 0  # Removed, set aside, or not read from the vault yet.
    MESSAGE = 1
    FACT = 2
    EPISODE = 3


def checksum_of(record: Indexed) -> int | None:
    return None if isinstance(record, Message) else crc32(record.text.encode())


def _is_stale(checksum: int | None, record: Indexed) -> bool:
    """Whether vectors were made from an earlier wording. Without a checksum, those of any reworded fact may be."""
    if checksum is None:
        return isinstance(record, Fact) and bool(record.edited or record.reworded)
    return checksum != checksum_of(record)


# Row 0 stands for "no such row", so that a missing neighbour needs no special case.
_COLUMNS = {
    "kind": np.int8,
    "at": np.float64,
    "on": np.int32,  # A fact's event, as an ordinal day.
    "source": np.intp,  # The message that a fact was learned from, unless the user has worded it.
    "attribute": np.int32,  # Its place among those listed, from 1.
    "position": np.int32,
    "chat": np.int32,
    "project": np.int32,
    "speaker": np.int32,
    "by_user": np.bool_,
    "asks": np.bool_,
    "previous": np.intp,
    "next": np.intp,
    "first_vector": np.intp,
    "vectors": np.intp,
}


class Index:
    def __init__(self, store: RecordReader, encoder_name: str) -> None:
        self._store = store
        self._encoder_name = encoder_name
        self.keywords = Keywords()
        self.vectors = Vectors()
        self.records: list[Indexed | None] = [None]
        self.rows: dict[str, int] = {}
        self.chats: dict[str, int] = {}
        self.projects: dict[str, int] = {"": 0}
        self.speakers: dict[str, int] = {"": 0}
        self.unembedded: dict[str, None] = {}
        self._set_columns({name: np.zeros(1024, dtype) for name, dtype in _COLUMNS.items()})
        self._embedded_as: dict[int, str] = {}
        self._checksums: dict[int, int] = {}
        self._block_starts: list[int] = []
        self._block_rows: list[int] = []
        self._changed_chats: set[str] = set()
        store.subscribe(self._follow)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, column: str) -> NDArray[np.int32]:
        while self._changed_chats:
            self._relink(self._changed_chats.pop())
        return self._columns[column][: len(self)]

    def visible(self, sight: Sight | None) -> Mask:
        """With no sight, in every project."""
        mask: Mask = self["kind"] != Kind.NONE
        if sight and not sight.recalls:
            mask &= self["chat"] == self.chats.get(sight.chat or "", -1)
        elif sight and (len(self.projects) > 1 or sight.walled):
            mask &= np.isin(self["project"], [self.projects[name] for name in sight.projects if name in self.projects])
        return mask

    def attach(self, embedding: Embedding) -> None:
        """Take in a record's vectors, which may come before the record or before they are stored."""
        if embedding.encoder != self._encoder_name:
            return
        row = self._row(embedding.of)
        if (record := self.records[row]) and _is_stale(embedding.checksum, record):
            return
        if (earlier := self._embedded_as.get(row)) != embedding.id:
            if earlier:
                self._detach(row)
            self._embedded_as[row] = embedding.id
            if embedding.checksum is not None:
                self._checksums[row] = embedding.checksum
            start, count = self.vectors.append(embedding.vectors)
            self._cells["first_vector"][row], self._cells["vectors"][row] = start, count
            self._block_starts.append(start)
            self._block_rows.append(row)
            self.unembedded.pop(embedding.of, None)

    def is_attached(self, embedding: Embedding) -> bool:
        return self._embedded_as.get(self.rows.get(embedding.of, 0)) == embedding.id

    def likeness(self, directions: Floats, centre: Floats) -> tuple[Floats, Floats]:
        """For each direction and row, the cosine about a centre of the whole text and of its best passage, or NaN."""
        whole, best = np.full((2, len(directions), len(self)), np.nan, np.float32)
        if self._block_starts:
            plain = np.ascontiguousarray(self.vectors.similarities(np.vstack([directions, centre])).T)
            lengths = np.sqrt(np.maximum(1 - 2 * plain[-1] + centre @ centre, 1e-3))
            each = (plain[:-1] - (directions @ centre)[:, None]) / lengths
            starts, rows = np.array(self._block_starts), np.array(self._block_rows)
            current = (self["first_vector"][rows] == starts) & (self["vectors"][rows] > 0)
            embedded, firsts = rows[current], starts[current]
            for n, cosines in enumerate(each):
                whole[n][embedded], best[n][embedded] = cosines[firsts], np.maximum.reduceat(cosines, starts)[current]
        return whole, best

    def whole_vectors(self, rows: Rows) -> Floats:
        """Zero for a row that has none yet."""
        embedded = self["vectors"][rows] > 0
        taken = self.vectors.take(self["first_vector"][rows[embedded]].astype(np.intp))
        vectors = np.zeros((len(rows), taken.shape[1]), np.float32)
        vectors[embedded] = taken
        return vectors

    def vectors_of(self, row: int) -> Floats:
        """The whole text's, and then each passage's. None if it has none yet."""
        start, count = int(self["first_vector"][row]), int(self["vectors"][row])
        return self.vectors.take(np.arange(start, start + count))

    def close(self) -> None:
        self.keywords.close()
        self.vectors = Vectors()
        for held in (self.records, self.rows, self.chats, self.projects, self.speakers):
            held.clear()

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        dropped = []
        for record in removed:
            if isinstance(record, Embedding) and self.is_attached(record):
                self._detach(self.rows[record.of])
            elif isinstance(record, Indexed) and record.id in self.rows:
                self._detach(self.rows[record.id])
                dropped.append(self._drop(record))
        texts = []
        for record in put:
            if type(record) not in _FOLLOWED or self._store.is_unsaved(record.id):
                continue
            if isinstance(record, Embedding):
                self.attach(record)
            elif isinstance(record, Conversation):
                self._changed_chats.add(record.id)
            elif isinstance(record, Message) and not record.chosen:
                was_indexed = self.records[self.rows.get(record.id, 0)] is not None
                dropped += [self._drop(record)] * was_indexed
            elif isinstance(record, Indexed) and self._add(record):
                texts.append((self.rows[record.id], record.text))
        self.keywords.remove(dropped)
        self.keywords.put(texts)

    def _add(self, record: Indexed) -> bool:
        """Return whether its text is new to the index."""
        row = self._row(record.id)
        is_learned = isinstance(record, Fact) and not (record.edited or record.was_asked_for)
        source = self._row(record.message_ids[0]) if isinstance(record, Fact) and is_learned else 0
        earlier, self.records[row] = self.records[row], record
        columns = self._cells
        columns["at"][row] = record.at.timestamp()
        if isinstance(record, Fact):
            columns["kind"][row] = Kind.FACT
            columns["on"][row] = record.on.toordinal() if record.on else 0
            columns["project"][row] = self.projects.setdefault(project_of(record), len(self.projects))
            columns["attribute"][row] = _ATTRIBUTE_NUMBERS.get(record.attribute or "", 0)
            columns["source"][row] = source
        else:
            columns["kind"][row] = Kind.MESSAGE if isinstance(record, Message) else Kind.EPISODE
            columns["chat"][row] = self.chats.setdefault(record.conversation, len(self.chats) + 1)
            self._changed_chats.add(record.conversation)
        if isinstance(record, Message):
            columns["position"][row] = record.position
            columns["by_user"][row] = record.role == "user"
            columns["asks"][row] = "?" in record.text or "？" in record.text
            columns["speaker"][row] = self.speakers.setdefault(record.speaker or "", len(self.speakers))
        if (earlier and earlier.text != record.text) or (not earlier and _is_stale(self._checksums.get(row), record)):
            self._detach(row)
        if row not in self._embedded_as:
            self.unembedded[record.id] = None
        return not earlier or earlier.text != record.text

    def _drop(self, record: Indexed) -> int:
        row = self._row(record.id)
        self.records[row] = None
        self._columns["kind"][row] = Kind.NONE
        self.unembedded.pop(record.id, None)
        if not isinstance(record, Fact):
            self._changed_chats.add(record.conversation)
        return row

    def _detach(self, row: int) -> None:
        self._checksums.pop(row, None)
        if self._embedded_as.pop(row, None):
            self.vectors.wipe(int(self._columns["first_vector"][row]), int(self._columns["vectors"][row]))
            self._columns["vectors"][row] = 0
            if record := self.records[row]:
                self.unembedded[record.id] = None

    def _row(self, record_id: str) -> int:
        if (row := self.rows.get(record_id)) is None:
            row = self.rows[record_id] = len(self.records)
            self.records.append(None)
            if row == len(self._cells["kind"]):
                self._set_columns({name: np.pad(column, (0, row)) for name, column in self._columns.items()})
        return row

    def _set_columns(self, columns: dict[str, NDArray[Any]]) -> None:
        self._columns = columns
        # Setting one cell through numpy is several times slower, which counts when unlocking.
        self._cells: dict[str, Any] = {name: column.data for name, column in columns.items()}

    def _relink(self, key: str) -> None:
        chat = self._store.get(key, Conversation)
        if chat is None or key not in self.chats:
            return
        rows = [self.rows[message.id] for message in self._store.messages(key) if message.id in self.rows]
        self._columns["previous"][rows] = [0, *rows[:-1]][: len(rows)]
        self._columns["next"][rows] = [*rows[1:], 0][: len(rows)]
        if chat.project or len(self.projects) > 1:
            in_chat = self._columns["chat"] == self.chats[key]
            self._columns["project"][in_chat] = self.projects.setdefault(chat.project, len(self.projects))
