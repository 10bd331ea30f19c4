"""Finds the facts that a new one may bear on, including those that are not stored yet."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from assistant.inference.classifiers.fact_labels import SENSE_BYTES, senses_of
from assistant.memory.people import Person, introduced_by
from assistant.records import LEARNER, Fact, Record
from assistant.text.words import stems
from assistant.vault.access import RecordReader

_Key = tuple[str, str]


class Timelines:
    """It gives ids, of which some may be out of date. It is filled on first use, so that unlocking doesn't wait."""

    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._ids: defaultdict[_Key, set[str]] = defaultdict(set)
        self._keys: dict[str, list[_Key]] = {}
        self._senses: dict[str, bytes] = {}
        with store.lock:
            self._waiting = {fact.id: fact for fact in store.all(Fact)}
            store.subscribe(self._follow)

    def add(self, fact: Fact) -> None:
        with self._store.lock:
            self._waiting[fact.id] = fact

    def remove(self, fact_id: str) -> None:
        with self._store.lock:
            self._waiting.pop(fact_id, None)
            self._senses.pop(fact_id, None)
            for key in self._keys.pop(fact_id, ()):
                self._ids[key].discard(fact_id)
                if not self._ids[key]:
                    del self._ids[key]

    def alike(self, fact: Fact, least: float) -> dict[str, float]:
        """Those with its attribute, or with a sense this close to its own, and how close."""
        with self._store.lock:
            same = self._with([("attribute", fact.attribute)] if fact.attribute else [])
            senses = dict(self._senses) if fact.sense else {}
        if not senses:
            return dict.fromkeys(same, 1.0)
        closeness = senses_of(senses.values()) @ senses_of([fact.sense])[0]
        ids = list(senses)
        return {ids[n]: float(closeness[n]) for n in np.flatnonzero(closeness >= least)} | dict.fromkeys(same, 1.0)

    def named_in(self, text: str) -> set[str]:
        """Those with a word of this text in their value."""
        return self._with(("word", stem) for stem in stems(text))

    def introducing(self, someone: Person) -> set[str]:
        return self._with([("relation", someone.sort), *(("name", part) for part in someone.name)])

    def _with(self, keys: Iterable[_Key]) -> set[str]:
        with self._store.lock:
            while self._waiting:
                self._file(self._waiting.popitem()[1])
            return {fact_id for key in keys for fact_id in self._ids.get(key, ())}

    def _file(self, fact: Fact) -> None:
        self.remove(fact.id)
        keys = {("attribute", fact.attribute or ""), *(("word", stem) for stem in value_stems(fact))}
        for someone in introduced_by(fact):
            keys |= {("relation", someone.sort), *(("name", part) for part in someone.name)}
        self._keys[fact.id] = list(keys)
        for key in keys:
            self._ids[key].add(fact.id)
        if len(fact.sense) == SENSE_BYTES and fact.learner == LEARNER:
            self._senses[fact.id] = fact.sense

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in removed:
            self.remove(record.id)
        self._waiting.update((record.id, record) for record in put if isinstance(record, Fact))


def value_stems(fact: Fact) -> set[str]:
    """The words by which a later message would name it."""
    return stems(f"{fact.value} {fact.names or ''}" if fact.attribute and fact.value else fact.text[:300])
