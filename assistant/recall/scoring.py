"""Scoring: a closer look at the best of the pool, which gives each the odds that it is wanted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from math import log

import numpy as np

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.inference.classifiers.answers import answer_odds, as_passage
from assistant.inference.classifiers.fact_labels import senses_of
from assistant.inference.classifiers.question import centre, offers
from assistant.inference.encoders import Encoder, Floats
from assistant.recall.excerpts import excerpt
from assistant.recall.gathering import Pool
from assistant.recall.index import Index, Indexed
from assistant.recall.passages import WHOLE_CHARACTERS
from assistant.recall.query import Query
from assistant.recall.vectors import unit
from assistant.recall.weights import Signals, judged, weighed
from assistant.records import Fact, Feedback, Message, Studied, studied_id
from assistant.text.language import in_other_script
from assistant.text.relatives import relatives_in
from assistant.text.words import stems
from assistant.vault.access import RecordReader, facts_from

SCORED, READ = 28, 13
_READ_CHARACTERS = 260
_WORTH_READING_FROM = 0.1  # The share of a message that is not a plain request for help.


@dataclass(eq=False)
class Candidate:
    record: Indexed
    signals: dict[str, float] = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)  # Those that it states, the closest to the query first.
    odds: float = 0
    query: Query | None = None  # What those are the odds for.
    lacks_someone: bool = False  # The query names a person, and this does not.
    was_undone: bool = False  # It retired a fact, and the user brought that back.

    @property
    def fact(self) -> Fact | None:
        return next(iter(self.facts), None)

    @property
    def chat(self) -> str:
        return self.record.id if isinstance(self.record, Fact) else self.record.conversation

    def is_retired(self, query: Query) -> bool:
        return bool(self.fact and self.fact.outdated(query.now))

    def is_named(self, query: Query) -> bool:
        return bool(self.fact and not self.fact.former and stems(self.fact.value) & stems(query.text))


def candidates_of(pool: Pool) -> list[Candidate]:
    if not pool.records:
        return []
    shares = pool.scores - np.logaddexp.reduce(pool.scores)
    signals = {name: values.tolist() for name, values in (pool.signals | {"gathered": shares}).items()}
    return [Candidate(record, {name: signals[name][n] for name in signals}) for n, record in enumerate(pool.records)]


class Scorer:
    def __init__(self, store: RecordReader, index: Index, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._encoder = encoder
        self.read = lru_cache(4)(answer_odds)  # A message is often sent just as it was last prepared.

    def score(self, query: Query, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Best first."""
        if candidates:
            logits = judged(self.together(query, candidates, self.alone(query, candidates)))
            for one, odds in zip(candidates, _odds(logits).tolist(), strict=True):
                one.odds, one.query = odds, query
        return sorted(candidates, key=lambda one: -one.odds)

    def together(self, query: Query, candidates: Sequence[Candidate], signals: Signals) -> Signals:
        """What is like a sure answer is likelier to be one too."""
        logits = weighed("alone", signals, query.modes)
        with self._store.lock:
            rows = np.array([self._index.rows.get(one.record.id, 0) for one in candidates], np.intp)
            offered, previous = offers(self._index.whole_vectors(rows)), self._index["previous"]
        chats = np.array([one.chat for one in candidates])
        times = np.array([one.record.at.timestamp() for one in candidates])
        sure, others, elsewhere = _odds(logits), 1 - np.eye(len(candidates)), chats[:, None] != chats
        trust = logits + 3 * signals["value_named"] * query.reading.asks["premise"]
        trust = np.exp(trust - trust.max()) * elsewhere
        senses = senses_of(one.fact.sense if one.fact else b"" for one in candidates)
        found = {
            "alone": logits,
            "best": logits.max(),
            "rank": np.log1p((-logits).argsort().argsort()),
            "answered_in_chat": (sure * ~elsewhere * others).max(axis=1),
            "follows_an_answer": (sure * (previous[previous[rows]][:, None] == rows)).max(axis=1),
            "answered_earlier": (sure * elsewhere * (times[:, None] > times)).max(axis=1),
            "answered_later": (sure * elsewhere * (times[:, None] < times)).max(axis=1),
            **{f"asks_{ask}": odds for ask, odds in query.reading.asks.items()},
        }
        worded = _overlap([stems(one.record.text[:600]) - stems(query.text) for one in candidates])
        for name, likeness in (("offer", offered @ offered.T), ("sense", senses @ senses.T), ("words", worded)):
            found[f"same_{name}"] = (trust * likeness).sum(axis=1) / (trust.sum(axis=1) + 0.05)
            found[f"nearest_{name}"] = (sure * likeness * elsewhere).max(axis=1)
        return signals | {name: np.full(len(candidates), values, np.float32) for name, values in found.items()}

    def alone(self, query: Query, candidates: Sequence[Candidate]) -> Signals:
        with self._store.lock:
            for one in candidates:
                one.facts = self._facts_of(one.record, query)
                one.was_undone = any(f.undid_change for f in self._store.derived(one.record.id, Feedback))
            vectors = [self._vectors_of(one.record, *one.facts) for one in candidates]
            passages = [self._passage(one.record, query) for one in candidates]
            is_studied = [bool(self._store.get(studied_id(one.record.id), Studied)) for one in candidates]
        for one, lacks in zip(candidates, _lacking_someone(query, candidates, passages), strict=True):
            one.lacks_someone = lacks
        for n in (n for n, own in enumerate(vectors) if not len(own)):
            vectors[n] = self._encoder.encode([passages[n][:WHOLE_CHARACTERS]])
        every, starts = np.vstack(vectors), np.cumsum([0, *map(len, vectors[:-1])])
        rows = [one.signals | _by_its_facts(query, one) for one in candidates]
        signals = {name: np.array([row.get(name, 0) for row in rows], np.float32) for name in rows[0]}
        bearing = np.maximum.reduceat(offers(every) @ query.reading.need, starts)
        signals |= {
            "meaning": np.maximum.reduceat(unit(every - centre()) @ query.directions[0], starts),
            "bearing": bearing,
            "bearing_behind": bearing - bearing.max(),
            "passed_over": np.array(is_studied) * (signals["confidence"] == 0) * signals["bias"],
        }
        return signals | self._by_reading(query, signals, passages)

    def _by_reading(self, query: Query, signals: Signals, passages: Sequence[str]) -> Signals:
        """The cross-encoder takes most of a recall's time, and reads only English."""
        is_worth_it = not query.foreign and query.modes[-1] < 1 - _WORTH_READING_FROM
        likeliest = np.argsort(-weighed("alone", signals | {"bearing_unread": signals["bearing"]}, query.modes))[
            : READ * is_worth_it
        ]
        chosen = [n for n in likeliest if not in_other_script(passages[n])]
        answers, is_read = np.zeros((2, len(passages)), np.float32)
        answers[chosen], is_read[chosen] = self.read(query.text, tuple(passages[n] for n in chosen)), 1
        return {
            "is_read": is_read,
            "answers": answers,
            "answers_behind": (answers - max(answers[chosen], default=0)) * is_read,
            "bearing_unread": signals["bearing"] * (1 - is_read),
        }

    def _facts_of(self, record: Indexed, query: Query) -> list[Fact]:
        if isinstance(record, Fact):
            return [record]
        facts = [fact for fact in facts_from(self._store, record.id) if fact.status == "kept"]
        rows = np.array([self._index.rows.get(fact.id, 0) for fact in facts], np.intp)
        closeness = unit(self._index.whole_vectors(rows) - centre()) @ query.directions.sum(axis=0)
        closeness += [query.reading.attributes.get(fact.attribute or "", 0) - 0.3 * fact.former for fact in facts]
        return [facts[n] for n in np.argsort(-closeness)]

    def _vectors_of(self, *records: Indexed) -> Floats:
        return np.vstack([self._index.vectors_of(self._index.rows.get(record.id, 0)) for record in records])

    def _passage(self, record: Indexed, query: Query) -> str:
        if not isinstance(record, Message):
            return record.text[:_READ_CHARACTERS]
        before = self._store.get(record.parent, Message)
        said = excerpt(self._index, record, query, _READ_CHARACTERS)
        return as_passage(f"{record.speaker}: {said}" if record.speaker else said, before.text if before else "")


def _lacking_someone(query: Query, candidates: Sequence[Candidate], passages: Sequence[str]) -> list[bool]:
    """A near miss is often the right thing about the wrong person."""
    people = [[p for fact in one.facts for p in (fact.who, fact.names) if p] for one in candidates]
    names = stems(query.text) & stems(" ".join(someone.name for own in people for someone in own))
    relatives = relatives_in(query.text)
    texts = (" ".join([passage, *map(str, own)]) for passage, own in zip(passages, people, strict=True))
    return [bool(names or relatives) and not (names & stems(text) or relatives & relatives_in(text)) for text in texts]


def _by_its_facts(query: Query, one: Candidate) -> dict[str, float]:
    fact, odds = one.fact, query.reading.attributes
    own = [odds[fact.attribute] for fact in one.facts if fact.attribute and fact.attribute in odds]
    heading = traits_of(fact.attribute if fact else None).heading
    return {
        "bias": 1,
        "personal": query.role == "user",
        "wordy": log(len(query.words) + 1),
        "lacks_someone": one.lacks_someone,
        "value_named": one.is_named(query),
        "confidence": fact.confidence if fact else 0,
        "former": bool(fact and fact.former),
        "of_another": bool(fact and fact.who and stems(str(fact.who)).isdisjoint(stems(query.text))),
        "other_attribute": max(odds.values()) - max(own) if own else 0,
        "heading": sum(odds[name] for name in odds if ATTRIBUTES[name].heading == heading),
        "passing": bool(fact and (fact.fades_at or fact.kind == "event")),
        "health": any(fact.kind == "health" or fact.pinned for fact in one.facts),
    }


def _overlap(sets: Sequence[set[str]]) -> Floats:
    """For each pair, what they share. A thing counts for less, the more of them have it."""
    holders = Counter(chain(*sets))
    return np.array([[sum(1 / holders[thing] for thing in one & other) for other in sets] for one in sets], np.float32)


def _odds(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
