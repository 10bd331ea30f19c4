"""What this user kept, rejected and had forgotten, and how it bears on learning."""

from collections.abc import Iterable, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from math import exp, log

import numpy as np
from msgspec.structs import replace

from assistant.inference.classifiers import shared_encoder
from assistant.inference.classifiers.shared_encoder import Excerpt, Floats, SentenceReading
from assistant.records import Barred, Feedback, Quote, Record
from assistant.text.sentences import split_sentences
from assistant.text.words import fold
from assistant.vault.access import RecordWriter

_ALIKE_FROM = 0.8  # The cosine at which a judged sentence starts to count.
_WEIGHT_OF_A_TWIN = 5.0  # In log-odds.
_WEIGHT_OF_ANY = 0.05
_MOST_CAUTION = 0.3


class UserFeedback:
    def __init__(self, store: RecordWriter) -> None:
        self._store = store
        self._votes: tuple[Floats, Floats] | None = None
        self._unread = True
        store.subscribe(self._follow)

    def keep_probability(self, reading: SentenceReading) -> float:
        """The gate's own figure, moved towards what the user said of sentences like this one."""
        features, votes = self._judged()
        if not len(votes):
            return reading.keep
        likeness = np.clip((features @ _unit(reading.features) - _ALIKE_FROM) / (1 - _ALIKE_FROM), 0, 1)
        shift = np.clip(_WEIGHT_OF_A_TWIN * likeness @ votes, -8, 8) + np.clip(_WEIGHT_OF_ANY * votes.sum(), -1, 1)
        keep = min(max(reading.keep, 0.01), 0.99)
        return 1 / (1 + exp(log((1 - keep) / keep) - float(shift)))

    def caution(self) -> float:
        """How much surer the change model must be, for the changes that the user undid."""
        return min(_MOST_CAUTION, 0.03 * sum(feedback.undid_change for feedback in self._store.all(Feedback)))

    def step(self) -> bool:
        if not self._unread:
            return False
        with self._store.lock:
            unread = [f for f in self._store.all(Feedback) if f.text and not f.features][:8]
            self._unread = bool(unread)
        readings = shared_encoder.read([Excerpt("", f.text, ((0, len(f.text)),)) for f in unread])
        features = (_unit(reading.features).astype(np.float16).tobytes() for (reading,) in readings)
        if unread:
            self._store.put(*(replace(f, features=own) for f, own in zip(unread, features, strict=True)))
        return bool(unread)

    def bars(self, quotes: Iterable[Quote]) -> list[Barred]:
        """Keyed hashes, which let the same words of the same moment be refused without keeping them."""
        marks = (f"{_in_utc(q.at):%F %T} {fold(s)}" for q in quotes for s in split_sentences(q.text))
        return [Barred(id=self._store.keyed_hash(mark.encode())) for mark in marks]

    def is_barred(self, quote: Quote) -> bool:
        return any(self._store.get(bar.id, Barred) for bar in self.bars([quote]))

    def _judged(self) -> tuple[Floats, Floats]:
        with self._store.lock:
            if self._votes is None:
                judged = [feedback for feedback in self._store.all(Feedback) if feedback.features]
                features = np.array([np.frombuffer(f.features, np.float16) for f in judged], np.float32)
                self._votes = features, np.array([1 if f.kept else -1 for f in judged], np.float32)
            return self._votes

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        if any(isinstance(record, Feedback) for record in (*put, *removed)):
            self._votes, self._unread = None, True


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if MINYEAR < moment.year < MAXYEAR else moment


def _unit(features: Floats) -> Floats:
    unit: Floats = features / np.linalg.norm(features)
    return unit
