"""Keeps every indexed record's vectors up to date, in the index and in the vault."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from assistant.inference.encoders import Encoder
from assistant.recall.index import Index, Indexed, checksum_of
from assistant.recall.passages import LONG, passage_at, texts_to_embed
from assistant.recall.vectors import pack
from assistant.records import Embedding, Message, Record
from assistant.vault.access import RecordWriter

_RECORDS_AT_ONCE = 512
_CHARACTERS_A_STEP = 1500  # Little enough that a turn hardly waits for a step to end.
_CHARACTERS_IN_BULK = 100_000  # Enough texts to fill batches of like length, which waste little on padding.
_CHARACTERS_BEFORE_A_SEARCH = 4000
_HELD_BEFORE_STORING = 256


@dataclass
class _LongText:
    record: Indexed
    texts: list[str]
    vectors: list[bytes] = field(default_factory=list)
    done: int = 0


class Embedder:
    def __init__(self, store: RecordWriter, index: Index, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._encoder = encoder
        self._unstored: list[Embedding] = []
        self._long: _LongText | None = None

    def embeddings_for(self, records: Sequence[Indexed]) -> list[Embedding]:
        embeddings = []
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            batch = records[start : start + _RECORDS_AT_ONCE]
            pieces = list(map(_texts, batch))
            vectors = self._encoder.encode([text for texts in pieces for text in texts])
            for record, texts in zip(batch, pieces, strict=True):
                own, vectors = vectors[: len(texts)], vectors[len(texts) :]
                embeddings.append(self._embedding(record, pack(own)))
        return embeddings

    def catch_up(self, characters: int = _CHARACTERS_BEFORE_A_SEARCH, but: str | None = None) -> bool:
        """Embed the newest records that lack vectors, in memory only. Keywords find the rest of a backlog meanwhile."""
        with self._store.lock:
            batch = []
            for record_id in islice(reversed(self._index.unembedded), _RECORDS_AT_ONCE):
                if (
                    characters > 0
                    and (record := self._index.records[self._index.rows[record_id]])
                    and record.text != but
                    and len(record.text) <= LONG
                ):
                    batch.append(record)
                    characters -= len(record.text)
        for record, embedding in zip(batch, self.embeddings_for(batch), strict=True):
            self._attach(record, embedding)
        return bool(batch)

    def step(self, *, in_bulk: bool = False) -> bool:
        """Do a little of the backlog. An interruption loses only what was not stored yet."""
        if not self._index.unembedded and not self._unstored:
            return False
        characters = _CHARACTERS_IN_BULK if in_bulk else _CHARACTERS_A_STEP
        if not self.catch_up(characters):
            self._go_on_with_a_long_one(characters)
        if not self._index.unembedded or len(self._unstored) >= _HELD_BEFORE_STORING:
            self.store()
        return True

    def store(self) -> None:
        with self._store.lock:
            fresh = [embedding for embedding in self._unstored if self._index.is_attached(embedding)]
            stale = [old.id for embedding in fresh for old in self._store.derived(embedding.of, Embedding)]
            self._store.discard(stale, put=fresh)
            self._unstored = []

    def drop_words(self) -> None:
        if (long := self._long) and self._store.get(long.record.id, Record) is not long.record:
            self._long = None

    def _go_on_with_a_long_one(self, characters: int) -> None:
        """It takes minutes, so it is done in steps, and after all else."""
        self.drop_words()
        with self._store.lock:
            waiting = (self._index.records[self._index.rows[i]] for i in reversed(self._index.unembedded))
            if self._long is None and (record := next(waiting, None)):
                self._long = _LongText(record, _texts(record))
        if long := self._long:
            texts = long.texts[long.done : long.done + passage_at(characters)]
            long.vectors.append(pack(self._encoder.encode(texts)))
            long.done += len(texts)
            if long.done == len(long.texts):
                self._long = None
                self._attach(long.record, self._embedding(long.record, b"".join(long.vectors)))

    def _attach(self, record: Indexed, embedding: Embedding) -> None:
        with self._store.lock:
            latest = self._index.records[self._index.rows[record.id]]
            if latest and latest.text == record.text:
                self._index.attach(embedding)
                self._unstored.append(embedding)

    def _embedding(self, record: Indexed, vectors: bytes) -> Embedding:
        return Embedding(of=record.id, encoder=self._encoder.name, vectors=vectors, checksum=checksum_of(record))


def _texts(record: Indexed) -> list[str]:
    return texts_to_embed(record.text, record.speaker if isinstance(record, Message) else None)
