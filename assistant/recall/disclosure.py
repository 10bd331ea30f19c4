"""Recall and search for another app, within one project and without what is withheld."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from assistant.inference.encoders import Encoder
from assistant.recall.confidences import Confidences
from assistant.recall.embedder import Embedder
from assistant.recall.excerpts import MEMORY_CHARACTERS
from assistant.recall.gathering import gather
from assistant.recall.index import Index, Indexed, Kind, Mask
from assistant.recall.memories import Recollection
from assistant.recall.over_time import ON_THE_LINE
from assistant.recall.pipeline import Pipeline
from assistant.recall.query import Query
from assistant.recall.scoring import SCORED, Candidate, candidates_of
from assistant.recall.selection import ANSWERS, Selection
from assistant.recall.walls import Sight
from assistant.records import Conversation, Fact, Message, Record
from assistant.text.words import stem, stems
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled

MOST_FOUND = SCORED
_MOST_SIFTINGS = 6
# An app tends to speak of "the user", and the encoders were tuned on people who speak of themselves.
_FIRST_PERSON = {
    r"(?:the )?user['’]s": "my",
    "does the user": "do I",
    "is the user": "am I",
    "has the user": "have I",
    r"(did|was|will|would|can|should) the user": r"\1 I",
    "about the user": "about me",
}


@dataclass(frozen=True)
class Leave:
    project: str
    written: Set[str]  # The ids of the facts that this app wrote.


class Disclosure:
    def __init__(self, store: RecordReader, index: Index, pipeline: Pipeline, embedder: Embedder) -> None:
        self._store = store
        self._index = index
        self._pipeline = pipeline
        self._embedder = embedder
        self.confidences = Confidences(store, index, pipeline.silence)

    def recall(self, text: str, leave: Leave, now: datetime) -> list[Recalled]:
        def choose(query: Query, allowed: Mask) -> Selection:
            chosen = self._pipeline.choose(query, self._sifted(query, allowed, leave))
            # A prompt may have the long shots. These leave the vault, and would fill the place of what is withheld.
            chosen.shown = [one for one in chosen.shown if one.odds > ON_THE_LINE or one.signals.get("in_period")]
            return chosen

        for words, own in _FIRST_PERSON.items():
            text = re.sub(rf"\b{words}\b", own, text, flags=re.I)
        query, allowed = self._begin(text, leave, now)
        if query.reading.share("general", "social", "telling") > 0.5:  # An app may ask with a bare word or two.
            query = query.as_a_search()
        chosen = self._pipeline.portrait(query, allowed, choose) or choose(query, allowed)
        with self._store.lock:
            chosen.shown = [one for one in chosen.shown if self._may_show(one, leave)]
            return list(self._pipeline.presenter.recollection(Recollection(), query, chosen).memories)

    def search(self, text: str, limit: int, leave: Leave, now: datetime) -> list[Recalled]:
        """Only what has a word of the query, is of its time or may answer it, so that a miss gives nothing."""
        query, allowed = self._begin(text, leave, now)
        query, asked = query.as_a_search(), set(map(stem, query.words))
        with self._store.lock:
            pool = candidates_of(gather(self._index, query, self._sifted(query, allowed, leave)))
        scored = self._pipeline.scorer.score(query, pool[:SCORED])
        fitting = (o for o in scored if o.odds > ANSWERS or o.signals["in_period"] or asked & stems(o.record.text))
        with self._store.lock:
            shown = [one.record for one in fitting if self._may_show(one, leave)][:limit]
            return [self._pipeline.presenter.present(record, now, query, MEMORY_CHARACTERS) for record in shown]

    def fit_to_give(self, texts: Sequence[str]) -> list[bool]:
        """For words that are in no index, such as a plan's."""
        vectors = Encoder().encode(texts)
        with self._store.lock:
            return [not self.confidences.tells(text, own[None]) for text, own in zip(texts, vectors, strict=True)]

    def may_give(self, record: Indexed, leave: Leave) -> bool:
        """Under the store's lock. Unlike a chat, an app gets no pinned fact or name from beyond its project."""
        if self._store.get(record.id, Record) != record:
            return False
        if isinstance(record, Fact) and record.project != leave.project:
            return False
        if record.id in leave.written:  # Or an app could write its guesses at a secret, and see which are withheld.
            return not self._pipeline.silence.covers(record)
        if self.confidences.withholds(record):
            return False
        messages = (self._store.get(key, Message) for key in (record.id, *record.sources))
        return all(self._store.require(m.conversation, Conversation).project == leave.project for m in messages if m)

    def _may_show(self, one: Candidate, leave: Leave) -> bool:
        """A message may be worded as one of its facts."""
        return all(self.may_give(record, leave) for record in (one.record, *one.facts))

    def _begin(self, text: str, leave: Leave, now: datetime) -> tuple[Query, Mask]:
        self._store.require_open()
        self._embedder.catch_up()
        query = self._pipeline.understand(text, now)
        with self._store.lock:
            is_own = (self._index["kind"] == Kind.FACT) | (self._index["by_user"] > 0)
            return query, is_own & self._index.visible(Sight(leave.project, walled=True))

    def _sifted(self, query: Query, allowed: Mask, leave: Leave) -> Mask:
        """What is withheld leaves before the search that counts, or it would lift its neighbours and so show itself."""
        with self._store.lock:
            allowed = np.pad(allowed, (0, len(self._index) - len(allowed)))
            for _ in range(_MOST_SIFTINGS):
                best = gather(self._index, query, allowed).records[: 2 * SCORED]
                if not (out := [self._index.rows[r.id] for r in best if not self.may_give(r, leave)]):
                    break
                allowed[out] = False
            return allowed
