"""The reading side's one entrance: search, recall, and the vectors that learning borrows."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from assistant.errors import BadInput, StorageError
from assistant.inference.classifiers import answers
from assistant.inference.classifiers.question import REMINDERS
from assistant.inference.encoders import Encoder, Floats
from assistant.recall.disclosure import Disclosure
from assistant.recall.discretion import unnamed_confidences
from assistant.recall.documents import DocumentRecall, Findings
from assistant.recall.embedder import Embedder
from assistant.recall.index import Index, Indexed, Kind
from assistant.recall.memories import Recollection
from assistant.recall.passages import WHOLE_CHARACTERS
from assistant.recall.pipeline import Pipeline
from assistant.recall.walls import Sight
from assistant.records import DateOrder, Embedding, Message, Record
from assistant.text.language import load_identifier
from assistant.text.words import words
from assistant.vault.access import RecordWriter, facts_behind
from assistant.views.memories import Hit, Recalled

_ONLY_ASKS = 0.8
_MOST_TYPED_WORDS = 32
_MOST_CHOOSINGS = 8  # Each but the last has turned up words of danger that were not yet known.


class Recall:
    def __init__(self, store: RecordWriter, date_order: Callable[[], DateOrder | None]) -> None:
        self.has_models = False
        self._store = store
        self._encoder = Encoder()
        self._index = Index(store, self._encoder.name)
        self._embedder = Embedder(store, self._index, self._encoder)
        self.documents = DocumentRecall(store, self._encoder)
        self.pipeline = Pipeline(store, self._index, date_order)
        self._presenter, self._silence = self.pipeline.presenter, self.pipeline.silence
        self.disclosure = Disclosure(store, self._index, self.pipeline, self._embedder)

    def load_models(self) -> None:
        self.read_ahead("")
        answers.load()
        load_identifier()
        self.has_models = True

    def search(self, text: str, k: int, now: datetime, sight: Sight | None = None) -> list[Hit]:
        if k < 0:
            raise BadInput("The number of results can't be negative.")
        self._store.require_open()
        if not k or not text.strip():
            return []
        self._embedder.catch_up()
        return self.pipeline.search(text, k, now, sight)

    def find(self, typed: str, limit: int, sight: Sight | None = None) -> list[Hit]:
        """The newest messages with every typed word. With no space after it, the last may be a word's start."""
        if not (parts := words(typed)[:_MOST_TYPED_WORDS]):
            return []
        with self._store.lock:
            index, rows = self._index, self._index.keywords.with_all(parts, unfinished=not typed[-1].isspace())
            rows = rows[(index["kind"][rows] == Kind.MESSAGE) & index.visible(sight)[rows]]
            newest = (index.records[row] for row in rows[np.argsort(-index["at"][rows])[:limit]])
            return [Hit.of(message, 1) for message in newest if isinstance(message, Message)]

    def recall(self, text: str, key: str | None, now: datetime, before: int | None = None) -> Recollection:
        """With `before`, the message is already stored at that position of its chat."""
        self._store.require_open()
        self._embedder.catch_up(but=text if before is not None else None)
        for _ in range(_MOST_CHOOSINGS if text.strip() else 0):
            found = self.pipeline.recall(text, key, now, before)
            if self._silence.passes_screen(found.memories):
                return found
        return Recollection()

    def consult(self, text: str, key: str, now: datetime, history: Sequence[Message], room: int) -> Findings:
        """What the chat's documents hold for a message, in `room` characters. With none, no model is run."""
        return self.documents.find(text, key, room, history, lambda: self.pipeline.understand(text, now, history))

    def resolve(self, ids: Iterable[str], now: datetime) -> list[Recalled]:
        with self._store.lock:
            records = (self._store.get(record_id, Record) for record_id in ids)
            return [self._presenter.present(record, now) for record in records if isinstance(record, Indexed)]

    def refreshed(self, memory: Recalled, now: datetime) -> Recalled | None:
        """A memory that was recalled earlier, as it stands now."""
        with self._store.lock:
            record = self._index.records[self._index.rows.get(memory.id, 0)]
            if record is None or self._silence.covers(record):
                return None
            if isinstance(record, Message):
                return replace(
                    memory, outdated=memory.overtaken or self._presenter.is_outdated(record, memory.text, now)
                )
            fresh = self._presenter.present(record, now)
            still = memory.overtaken and fresh.text == memory.text
            return replace(fresh, outdated=fresh.outdated or still, overtaken=still)

    def may_be_told(self, record_id: str, found: Recollection) -> bool:
        """Whether a fact or a message may be in the prompt for which these memories were found."""
        return not (found.for_others and unnamed_confidences(facts_behind(self._store, record_id), found.for_others))

    def unmasked(self, message_id: str) -> Recalled | None:
        with self._store.lock:
            message = self._store.get(message_id, Message)
            return self._presenter.unmasked(message) if message else None

    def embeddings_for(self, records: Sequence[Indexed]) -> list[Embedding]:
        return self._embedder.embeddings_for(records)

    def vectors(self, record_ids: Sequence[str]) -> Floats:
        with self._store.lock:
            rows = np.array([self._index.rows.get(record_id, 0) for record_id in record_ids], np.intp)
            vectors = self._index.whole_vectors(rows)
            lacking = {
                n: r.text[:WHOLE_CHARACTERS]
                for n, row in enumerate(rows)
                if not vectors[n].any() and (r := self._index.records[row])
            }
        vectors[list(lacking)] = self._encoder.encode(list(lacking.values()))
        return vectors

    def only_asks(self, text: str) -> bool:
        """A quick guess that the text tells nothing about its writer."""
        reading = self.pipeline.understanding.read(text)[1]
        return reading.share(*REMINDERS, "general", "social") > _ONLY_ASKS

    def read_ahead(self, text: str) -> None:
        """Do the part of a recall that does not need the store."""
        self.pipeline.understanding.read(text)

    def step(self, *, in_bulk: bool = False) -> bool:
        return self._embedder.step(in_bulk=in_bulk) or self.documents.step()

    def progress(self) -> tuple[int, int]:
        with self._store.lock:
            total = int(np.count_nonzero(self._index["kind"]))
            return total - len(self._index.unembedded), total

    def clear_cache(self) -> None:
        self.pipeline.understanding.read.cache_clear()
        self.pipeline.scorer.read.cache_clear()
        self.documents.ranker.read.cache_clear()
        self._embedder.drop_words()
        with self._store.lock:
            self.disclosure.confidences.clear()

    def close(self) -> None:
        with self._store.lock:
            with suppress(StorageError):  # Vectors can be made again.
                self._embedder.store()
            self._index.close()
            self.documents.close()
