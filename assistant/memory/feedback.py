"""What this user kept and rejected, and how it bears on learning."""

from collections.abc import Sequence
from math import exp, log

import numpy as np
from msgspec.structs import replace

from assistant.inference.classifiers import facts as reader
from assistant.inference.classifiers.fact_reading import SentenceReading
from assistant.inference.encoders import Floats
from assistant.records import LEARNER, Fact, Feedback, Record, Verdict
from assistant.vault.access import RecordReader, RecordWriter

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

    def keep_probability(self, reading: SentenceReading, odds: float) -> float:
        """The odds, moved towards what the user said of sentences like this one."""
        features, votes = self._judged()
        if not len(votes):
            return odds
        likeness = np.clip((features @ _unit(reading.features) - _ALIKE_FROM) / (1 - _ALIKE_FROM), 0, 1)
        shift = np.clip(_WEIGHT_OF_A_TWIN * likeness @ votes, -8, 8) + np.clip(_WEIGHT_OF_ANY * votes.sum(), -1, 1)
        keep = min(max(odds, 0.01), 0.99)
        return 1 / (1 + exp(log((1 - keep) / keep) - float(shift)))

    def caution(self) -> float:
        """How much surer the change judge must be, for the changes that the user undid."""
        return min(_MOST_CAUTION, 0.03 * sum(feedback.undid_change for feedback in self._store.all(Feedback)))

    def step(self) -> bool:
        if not self._unread:
            return False
        with self._store.lock:
            unread = [f for f in self._store.all(Feedback) if f.text and f.learner != LEARNER][:8]
            self._unread = bool(unread)
        features = [_unit(reader.read_as_one(f.text).features).astype(np.float16).tobytes() for f in unread]
        if unread:
            self._store.put(
                *(replace(f, features=own, learner=LEARNER) for f, own in zip(unread, features, strict=True))
            )
        return bool(unread)

    def _judged(self) -> tuple[Floats, Floats]:
        with self._store.lock:
            if self._votes is None:
                judged = [feedback for feedback in self._store.all(Feedback) if feedback.learner == LEARNER]
                features = np.array([np.frombuffer(f.features, np.float16) for f in judged], np.float32)
                self._votes = features, np.array([1 if f.kept else -1 for f in judged], np.float32)
            return self._votes

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        if any(isinstance(record, Feedback) for record in (*put, *removed)):
            self._votes, self._unread = None, True


def disputes(store: RecordReader, fact: Fact) -> list[Verdict]:
    """The marks that call it, or a message of its, wrong."""
    ids = (fact.id, *fact.message_ids)
    return [mark for key in ids for mark in store.derived(key, Verdict) if mark.wrong and mark.memory == key]


def _unit(features: Floats) -> Floats:
    unit: Floats = features / np.linalg.norm(features)
    return unit
