"""How new facts bear on old ones: they repeat, replace or end them, or stand beside them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from assistant.inference.classifiers import shared_encoder
from assistant.inference.encoders import Floats
from assistant.inference.protocol import Stopped
from assistant.memory.fact_dates import timed
from assistant.memory.neighbours import Neighbours
from assistant.memory.words import stems
from assistant.records import Change, Fact, Record
from assistant.text.words import words
from assistant.vault.access import RecordReader, RecordWriter

CHANGES_FROM = 0.55
_PLANS_CHANGE_SOONER = 0.2  # They fade anyway, and asking after one that is off is the worse mistake.
_CHANGES_UNAIDED_FROM = 0.8  # Where the write gate saw no fact.
_REPEATS_FROM = 0.7
_COMPARED = 5
_CLOSE_ENOUGH = -0.05
_CLOSE_BETWEEN_PEOPLE = 0.45
_MOST_COMPARED_CHARACTERS = 260
_HOW: tuple[Literal["replaces", "ends", "reports"], ...] = ("replaces", "ends", "reports")


@dataclass(frozen=True)
class News:
    """A stretch of one message, and the facts in it."""

    text: str
    vector: Floats
    facts: Sequence[tuple[Fact, Floats]]
    unaided: bool = False  # Its one fact is worth keeping only if it changes another.
    at_hand: Sequence[str] = ()  # Facts that it may mean without naming them.


class Revision:
    """Changes to facts, which later statements of the same batch can see before they are stored."""

    def __init__(self, store: RecordWriter, neighbours: Neighbours, caution: float) -> None:
        self._store = store
        self._neighbours = neighbours
        self._caution = caution
        self._as_read: dict[str, Fact | None] = {}
        self.facts: dict[str, Fact] = {}
        self.changes: list[Change] = []

    def take(self, news: News, stopped: Stopped = bool) -> list[Fact]:
        """Return the facts that now hold these words."""
        lead = news.facts[0][0]
        others = self._compared_with(news, lead)
        text = news.text[:_MOST_COMPARED_CHARACTERS]
        pairs = [(_said(o), text) if o.quotes[0].at <= lead.at else (text, _said(o)) for o in others]
        relations = shared_encoder.relate(pairs, stopped)
        new = {fact.id: fact for fact, _ in news.facts}
        held = []
        for other, relation in zip(others, relations, strict=True):
            if not new:
                break
            fact = max(new.values(), key=lambda f: (len(stems(f.text) & stems(other.text)), f.confidence))
            if not news.unaided and _repeats(fact, other, relation) and not self._has_changed_any(fact):
                held.append(self._write(_merged(other, new.pop(fact.id))))
            elif fact.status == "kept" and (how := self._how(other, relation, news.unaided)):
                new[fact.id] = self._change(other, fact, how)
        for fact, vector in news.facts:
            if fact.id in new and (not news.unaided or self._has_changed_any(fact)):
                held.append(self._write(new[fact.id]))
                self._neighbours.add(held[-1], vector)
        return held

    def store(self, *records: Record) -> bool:
        """Store nothing if the user has meanwhile changed one of these facts."""
        with self._store.lock:
            try:
                if any(self._store.get(fact_id, Fact) is not fact for fact_id, fact in self._as_read.items()):
                    return False
                self._store.put(*self.facts.values(), *self.changes, *records)
                return True
            finally:
                for fact_id in self.facts:
                    if not self._store.get(fact_id, Fact):
                        self._neighbours.remove(fact_id)

    def _get(self, fact_id: str) -> Fact | None:
        return self.facts.get(fact_id) or self._as_read.setdefault(fact_id, self._store.get(fact_id, Fact))

    def _write(self, fact: Fact) -> Fact:
        self.facts[fact.id] = fact
        return fact

    def _has_changed_any(self, fact: Fact) -> bool:
        return any(change.by == fact.id for change in self.changes)

    def _compared_with(self, news: News, lead: Fact) -> list[Fact]:
        own = {fact.id for fact, _ in news.facts}

        def open_to_change(ids: Iterable[str]) -> Iterator[Fact]:
            for fact in map(self._get, ids):
                if (
                    fact
                    and fact.id not in own
                    and fact.status == "kept"
                    and fact.holds(lead.at)
                    and fact.speaker == lead.speaker
                    and fact.project in ("", lead.project)
                    # Within one message, only the same words can be a repeat, and nothing is a change.
                    and (set(fact.message_ids).isdisjoint(lead.message_ids) or _same_words(fact, lead))
                ):
                    yield fact

        floor = _CLOSE_BETWEEN_PEOPLE if lead.speaker else _CLOSE_ENOUGH
        near = (i for i, closeness in self._neighbours.nearest(news.text, news.vector) if closeness >= floor)
        count = 2 if lead.speaker else 3 if news.unaided else _COMPARED
        # Tastes are many, and seldom changed by anything but another taste.
        closest = enumerate(islice(open_to_change(near), 8 * count))
        likely = (fact for n, fact in closest if n == 0 or fact.kind != "preference" or lead.kind == "preference")
        chosen = (*islice(likely, count), *islice(open_to_change(news.at_hand), 3))
        return list({fact.id: fact for fact in chosen}.values())

    def _how(
        self, other: Fact, relation: Mapping[str, float], unaided: bool
    ) -> Literal["replaces", "ends", "reports"] | None:
        is_plan = other.kind == "plan" or other.over_on is not None
        possible = _HOW if is_plan else _HOW[:2]
        needed = (_CHANGES_UNAIDED_FROM if unaided else CHANGES_FROM) - _PLANS_CHANGE_SOONER * is_plan
        needed += (1 - needed) * 2 * self._caution
        if sum(relation[how] for how in possible) < needed:
            return None
        return max(possible, key=relation.__getitem__)

    def _change(self, other: Fact, fact: Fact, how: Literal["replaces", "ends", "reports"]) -> Fact:
        """An import may bring news that is older than what is known, and so is history at once."""
        if other.quotes[0].at > fact.at:
            first = other.quotes[0]
            self.changes.append(Change(fact=fact.id, how=how, by=other.id, at=first.at, message_id=first.message_id))
            return _retired(fact, first.at)
        if other.at > fact.at:
            return fact  # The old fact was said again since.
        quote = fact.quotes[0]
        self.changes.append(Change(fact=other.id, how=how, by=fact.id, at=quote.at, message_id=quote.message_id))
        self._write(_retired(other, quote.at))
        return _successor(fact, other) if how == "replaces" else _without_follow_up(fact, other)


def reinstated(
    store: RecordReader, gone: Sequence[Record], rewritten: Mapping[str, Record] | None = None
) -> list[Fact | Change]:
    """The facts that these records had retired, as they stand without them. History stays so while anything ends it."""
    ids = {record.id for record in gone}
    records: list[Fact | Change] = []
    for fact_id in {record.fact for record in gone if isinstance(record, Change)} - ids:
        fact = (rewritten or {}).get(fact_id) or store.get(fact_id, Fact)
        if isinstance(fact, Fact) and (fact := fact if ids.isdisjoint(fact.sources) else fact.without(ids)):
            changes = _changes_to(store, fact_id)
            outcomes = [_outcome(store, change, ids) if change.id in ids else change for change in changes]
            ends = [outcome.at if isinstance(outcome, Change) else outcome for outcome in outcomes if outcome]
            if fact.valid_until and all(fact.valid_until < change.at for change in changes):
                ends.append(fact.valid_until)
            records.append(replace(fact, valid_until=min(ends, default=None)))
            records += (outcome for outcome in outcomes if isinstance(outcome, Change) and outcome not in changes)
    return records


def _outcome(store: RecordReader, lost: Change, gone: Set[str]) -> Change | datetime | None:
    """What takes a lost change's place: one by the next fact in line that stays, or a time if only that is known."""
    line, seen = [lost], {lost.by}
    for change in line:
        if (by := store.get(change.by, Fact)) is None:
            continue
        if by.id not in gone:
            quote = next((q for q in by.quotes if q.message_id not in gone), replace(by.quotes[0], message_id=None))
            return Change(fact=lost.fact, how=change.how, by=by.id, at=quote.at, message_id=quote.message_id)
        later = _changes_to(store, by.id)
        if by.valid_until and not later:  # What ended it has gone with retention.
            return by.valid_until
        line += (next_one for next_one in later if next_one.by not in seen)
        seen.update(next_one.by for next_one in later)
    return None


def _changes_to(store: RecordReader, fact_id: str) -> list[Change]:
    return sorted((c for c in store.derived(fact_id, Change) if c.fact == fact_id), key=lambda change: change.at)


def _said(fact: Fact) -> str:
    return fact.text[:_MOST_COMPARED_CHARACTERS]


def _same_words(one: Fact, other: Fact) -> bool:
    return words(one.text) == words(other.text)


def _repeats(fact: Fact, other: Fact, relation: Mapping[str, float]) -> bool:
    """Only the first wording is recalled, so a repeat must add next to nothing."""
    if (fact.on, fact.project) != (other.on, other.project) or fact.status != "kept":
        return False
    added = stems(fact.text) - stems(other.text)
    adds_little = len(added) <= len(stems(fact.text)) // 3 and not any(c.isdigit() for stem in added for c in stem)
    return _same_words(fact, other) or (relation["repeats"] >= _REPEATS_FROM and adds_little)


def _merged(old: Fact, repeat: Fact) -> Fact:
    quote = repeat.quotes[0]
    known = quote.message_id in old.message_ids
    return replace(
        old,
        quotes=old.quotes if known else tuple(sorted((*old.quotes, quote), key=lambda q: q.at)),
        confidence=max(old.confidence, repeat.confidence),
        fades_at=old.fades_at and repeat.fades_at and max(old.fades_at, repeat.fades_at),
        pinned=old.pinned or repeat.pinned,
        added=old.added or repeat.added,
    )


def _retired(fact: Fact, at: datetime) -> Fact:
    return replace(fact, valid_until=min(at, fact.valid_until or at))


def _successor(fact: Fact, old: Fact) -> Fact:
    """What replaces a fact is of its sort, however it was put: a new date for a plan, a new name for a name."""
    fact = replace(fact, pinned=fact.pinned or old.pinned, muted=old.muted, delicate=fact.delicate or old.delicate)
    first = old.quotes[0]
    if first.message_id and fact.at - old.at < timedelta(hours=1) and len(stems(fact.text)) <= 4:
        fact = replace(fact, about=replace(first, codes=()))
    if old.over_on:
        return timed(replace(fact, kind="plan"), {"plan": 1}, near=old.on)
    if old.kind == "name" or (old.fades_at is None and fact.kind == "event"):
        return replace(fact, kind=old.kind, subject=old.subject, fades_at=None)
    return fact


def _without_follow_up(fact: Fact, old: Fact) -> Fact:
    """ "Friday is off" names a day, but is no plan for it."""
    return replace(fact, over_on=None, kind="event") if old.over_on and fact.on in (old.on, None) else fact
