"""Keywords for the passages of documents and vectors for their sentences, apart from those of memories."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from assistant.inference.classifiers.question import centre
from assistant.inference.encoders import Encoder, Floats
from assistant.recall.document_sentences import sentences_of
from assistant.recall.keywords import Keywords, Rows
from assistant.recall.vectors import Vectors, pack, unit
from assistant.records import Document, Embedding, Passage, Record
from assistant.vault.access import RecordWriter

_EMBEDDED_AT_ONCE = 32
_EMBEDDED_A_STEP = 4
_STORED_AT_ONCE = 256


class DocumentIndex:
    """It lives in memory, and follows the store under its lock."""

    def __init__(self, store: RecordWriter, encoder: Encoder) -> None:
        self._store = store
        self._encoder = encoder
        # Under a name of their own, these vectors are passed over by the index of memories.
        self._label = f"{encoder.name} for sentences of documents"
        self.keywords = Keywords()
        self.passages: list[Passage | None] = []
        self._unembedded: dict[str, Passage] = {}
        self._vectors = Vectors()
        self._rows: dict[str, int] = {}
        self._places: list[tuple[int, int]] = []  # Where each row's vectors start, and how many they are.
        self._rows_of: dict[str, set[int]] = {}
        store.subscribe(self._follow)

    def rows_of(self, documents: Sequence[Document]) -> Rows:
        return np.array([row for document in documents for row in self._rows_of.get(document.id, ())], np.intp)

    def closeness(self, direction: Floats, rows: Rows) -> Floats:
        """That of each passage's closest sentence, or NaN if it has no vectors yet."""
        starts, counts = np.array(self._places, np.intp)[rows].T
        each = np.append(self._vectors.similarities(direction[None])[:, 0], np.float32(0))
        order = np.argsort(starts)  # Or the gaps between passages would be searched many times over.
        best = np.empty(len(rows), np.float32)
        best[order] = np.maximum.reduceat(each, np.column_stack([starts, starts + counts])[order].ravel())[::2]
        return np.where(counts > 0, best, np.float32("nan"))

    def vectors_of(self, passage: Passage) -> Floats:
        """One for each sentence. If idle work has not made them yet, they are made now."""
        with self._store.lock:
            start, count = self._places[self._rows[passage.id]] if passage.id in self._rows else (0, 0)
            if count == len(sentences_of(passage)):
                return self._vectors.take(np.arange(start, start + count))
        return self._encoded([passage])[0]

    def embedding(self, *document_ids: str, most: int | None = None) -> Iterator[float]:
        """Embed these documents' new passages, yielding the share that is done."""
        wanted = set(document_ids)
        with self._store.lock:
            waiting = [passage for passage in self._unembedded.values() if passage.document in wanted][:most]
        made: list[Embedding] = []
        for start in range(0, len(waiting), _EMBEDDED_AT_ONCE):
            yield start / len(waiting)
            made += self._embeddings(waiting[start : start + _EMBEDDED_AT_ONCE])
            if len(made) >= _STORED_AT_ONCE or start + _EMBEDDED_AT_ONCE >= len(waiting):
                self._keep(made)
                made = []

    def step(self) -> bool:
        """Do a little of what an import, an interruption or a change of encoder left. Keywords serve meanwhile."""
        with self._store.lock:
            waiting = list(islice(self._unembedded.values(), _EMBEDDED_A_STEP))
        if waiting:
            self._keep(self._embeddings(waiting))
        return bool(waiting)

    def close(self) -> None:
        self.keywords.close()
        self._vectors = Vectors()
        for held in (self.passages, self._unembedded, self._rows, self._places, self._rows_of):
            held.clear()

    def _encoded(self, passages: Sequence[Passage]) -> list[Floats]:
        """A sentence is read under its heading, or else its file's name, which often says what it is about."""
        texts = []
        for passage in passages:
            document = self._store.get(passage.document, Document)
            title = passage.heading or (document.name if document else "")
            texts.append([f"{title}: {sentence.in_full}" for sentence in sentences_of(passage)])
        vectors = unit(self._encoder.encode([text for own in texts for text in own]) - centre())
        return np.split(vectors, np.cumsum([len(own) for own in texts[:-1]], dtype=np.intp))

    def _embeddings(self, passages: Sequence[Passage]) -> list[Embedding]:
        pairs = zip(passages, self._encoded(passages), strict=True)
        return [Embedding(of=passage.id, encoder=self._label, vectors=pack(vectors)) for passage, vectors in pairs]

    def _keep(self, embeddings: Sequence[Embedding]) -> None:
        with self._store.lock:
            fresh = [embedding for embedding in embeddings if embedding.of in self._unembedded]
            stale = [old.id for embedding in fresh for old in self._store.derived(embedding.of, Embedding)]
            self._store.discard(stale, put=fresh)

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        if dropped := [self._drop(record) for record in removed if isinstance(record, Passage)]:
            self.keywords.remove(dropped)
        texts = []
        for record in put:
            if isinstance(record, Embedding) and record.encoder == self._label:
                self._places[self._row(record.of)] = self._vectors.append(record.vectors)
                self._unembedded.pop(record.of, None)
            elif isinstance(record, Passage):
                row = self._row(record.id)
                self.passages[row] = record
                self._rows_of.setdefault(record.document, set()).add(row)
                texts.append((row, f"{record.heading}\n{record.text}"))
                if not self._places[row][1]:
                    self._unembedded[record.id] = record
        if texts:
            self.keywords.put(texts)

    def _drop(self, passage: Passage) -> int:
        row = self._rows.pop(passage.id)
        self._vectors.wipe(*self._places[row])
        self.passages[row] = None
        self._unembedded.pop(passage.id, None)
        self._rows_of[passage.document].discard(row)
        return row

    def _row(self, passage_id: str) -> int:
        row = self._rows.setdefault(passage_id, len(self.passages))
        if row == len(self.passages):
            self.passages.append(None)
            self._places.append((0, 0))
        return row
