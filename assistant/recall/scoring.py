"""Scoring: a closer look at the best of the pool, which gives each the odds that it is wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import log

import numpy as np

from assistant.inference.classifiers.answers import answer_odds, as_passage
from assistant.inference.classifiers.fact_labels import SENSE_BYTES
from assistant.inference.classifiers.question import centre, offers
from assistant.inference.encoders import Encoder, Floats
from assistant.recall.excerpts import excerpt
from assistant.recall.gathering import Pool, in_their_setting
from assistant.recall.index import Index, Indexed
from assistant.recall.passages import WHOLE_CHARACTERS
from assistant.recall.query import Query
from assistant.recall.vectors import unit
from assistant.recall.weights import Signals, weighed
from assistant.records import Change, Fact, Feedback, Message, Studied, studied_id
from assistant.text.language import in_other_script
from assistant.text.relatives import relatives_in
from assistant.text.words import stems
from assistant.vault.access import RecordReader, facts_from

SCORED = 28
_READ_CHARACTERS = 260
_WORTH_READING_FROM = 0.1  # The share of a message that is not a plain request for help.


@dataclass(eq=False)
class Candidate:
    record: Indexed
    signals: dict[str, float] = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)  # Those that it states, the closest to the query first.
    odds: float = 0
    lacks_someone: bool = False  # The query names a person, and this does not.
    was_undone: bool = False  # It retired a fact, and the user brought that back.

    @property
    def fact(self) -> Fact | None:
        return next(iter(self.facts), None)

    @property
    def chat(self) -> str:
        return self.record.id if isinstance(self.record, Fact) else self.record.conversation

    @property
    def sense(self) -> Floats:
        known = self.fact.sense if self.fact else b""
        packed = np.frombuffer(known if len(known) == SENSE_BYTES else bytes(SENSE_BYTES), np.int8)
        return (packed / 127).astype(np.float32)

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
        if not candidates:
            return []
        logits = weighed("together", self.together(query, candidates), query.modes)
        for one, odds in zip(candidates, _odds(logits).tolist(), strict=True):
            one.odds = odds
        return sorted(candidates, key=lambda one: -one.odds)

    def together(self, query: Query, candidates: Sequence[Candidate]) -> Signals:
        """What is like a sure answer, or replaced one, is likelier to be one too."""
        signals = self.alone(query, candidates)
        logits = weighed("alone" if "answers" in signals else "unread", signals, query.modes)
        with self._store.lock:
            rows = np.array([self._index.rows.get(one.record.id, 0) for one in candidates], np.intp)
            offered, settings = offers(self._index.whole_vectors(rows)), in_their_setting(self._index, rows)
            changes = [{c.id for fact in one.facts for c in self._store.derived(fact.id, Change)} for one in candidates]
        senses = np.array([one.sense for one in candidates])
        chats = np.array([one.chat for one in candidates])
        same_chat, others = chats[:, None] == chats, 1 - np.eye(len(candidates))
        sure, trust = _odds(logits), logits + 3 * signals["value_named"] * query.reading.asks["premise"]
        trust = np.exp(trust - trust.max()) * ~same_chat
        found = {
            "bias": signals["bias"],
            "alone": logits,
            "behind": logits - logits.max(),
            "behind_in_chat": logits - np.where(same_chat, logits, -99).max(axis=1),
            "answered_in_chat": (sure * same_chat * others).max(axis=1),
            "linked": (sure * others * [[not own.isdisjoint(other) for other in changes] for own in changes]).max(
                axis=1
            ),
            "has_sense": senses.any(axis=1),
        }
        for name, vectors in (("offer", offered), ("setting", settings), ("sense", senses)):
            likeness = vectors @ vectors.T
            found[f"same_{name}"] = (trust * likeness).sum(axis=1) / (trust.sum(axis=1) + 0.05)
            found[f"nearest_{name}"] = (sure * likeness * ~same_chat).max(axis=1)
        return {name: values.astype(np.float32) for name, values in found.items()}

    def alone(self, query: Query, candidates: Sequence[Candidate]) -> Signals:
        with self._store.lock:
            for one in candidates:
                one.facts = self._facts_of(one.record, query)
                one.was_undone = any(f.undid_change for f in self._store.derived(one.record.id, Feedback))
            vectors = [self._vectors_of(one.record, *one.facts) for one in candidates]
            passages = tuple(self._passage(one.record, query) for one in candidates)
            is_studied = [bool(self._store.get(studied_id(one.record.id), Studied)) for one in candidates]
        for one, lacks in zip(candidates, _lacking_someone(query, candidates, passages), strict=True):
            one.lacks_someone = lacks
        for n in (n for n, own in enumerate(vectors) if not len(own)):
            vectors[n] = self._encoder.encode([passages[n][:WHOLE_CHARACTERS]])
        every, starts = np.vstack(vectors), np.cumsum([0, *map(len, vectors[:-1])])
        impersonal = min(max(query.reading.share("general", "social"), 1e-3), 0.999)
        asked = stems(query.text)
        given = {name: [one.signals.get(name, 0) for one in candidates] for name in candidates[0].signals}
        columns = given | {
            "bias": [1] * len(candidates),
            "impersonal": [log(impersonal / (1 - impersonal))] * len(candidates),
            "personal": [query.role == "user"] * len(candidates),
            "wordy": [log(len(query.words) + 1)] * len(candidates),
            "value_named": [one.is_named(query) for one in candidates],
            "meaning": np.maximum.reduceat(unit(every - centre()) @ query.directions[0], starts),
            "bearing": np.maximum.reduceat(offers(every) @ query.reading.need, starts),
            "passed_over": [studied and not one.facts for one, studied in zip(candidates, is_studied, strict=True)],
            "of_another": [
                bool(one.fact and one.fact.who and not stems(str(one.fact.who)) & asked) for one in candidates
            ],
            "lacks_someone": [one.lacks_someone for one in candidates],
            "other_attribute": [_of_another_attribute(query, one) for one in candidates],
            "passing": [bool(one.fact and (one.fact.fades_at or one.fact.kind == "event")) for one in candidates],
            "health": [any(fact.kind == "health" or fact.pinned for fact in one.facts) for one in candidates],
        }
        signals = {name: np.array(values, np.float32) for name, values in columns.items()}
        signals["bearing_behind"] = signals["bearing"] - signals["bearing"].max()
        if query.foreign or query.modes[-1] > 1 - _WORTH_READING_FROM:
            return signals
        answers = self.read(query.text, passages)
        # The cross-encoder reads only English, so what is in another script gets the benefit of its likeness.
        answers = np.where(list(map(in_other_script, passages)), 16 * signals["bearing"] - 9, answers)
        return signals | {"answers": answers, "answers_behind": answers - answers.max()}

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


def _of_another_attribute(query: Query, one: Candidate) -> float:
    odds = query.reading.attributes
    own = [odds[fact.attribute] for fact in one.facts if fact.attribute and fact.attribute in odds]
    return max(odds.values()) - max(own) if own else 0


def _odds(logits: Floats) -> Floats:
    odds: Floats = np.exp(-np.logaddexp(0, -logits))
    return odds
