"""The few facts that a new one may repeat, replace or end, and how sure the judge must be of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.inference.classifiers.fact_labels import likeness
from assistant.memory.people import People, Person
from assistant.memory.timelines import Timelines, value_stems
from assistant.records import LEARNER, Fact
from assistant.text.words import stems, words

# The odds of a change that retire a fact. They are chosen on whole lives: see docs/learning.md.
ONE_AT_A_TIME = 0.7
SIDE_BY_SIDE = 0.85
OF_THE_SAME_VALUE = 0.6  # There is no doubt which fact is meant.
ON_ANOTHER_TIMELINE = 0.95
A_PLAN = 0.5  # It fades anyway, and asking after one that is off is the worse mistake.
# An attribute may be misread, and then the senses differ. So the first two move with the cosine of the two senses.
USUAL_LIKENESS, LESS_FOR_LIKENESS, LEAST, MOST = 0.5, 2, 0.2, 0.85
AKIN_FROM = 0.35  # The cosine of two senses.
_ON_THE_TIMELINE, _NAMED, _AT_HAND, _LATER = 4, 2, 3, 3  # How many of each are judged.


@dataclass(frozen=True)
class News:
    fact: Fact
    message: str = ""
    chat: frozenset[str] = frozenset()  # The ids of the messages just before it.
    at_hand: Sequence[str] = ()  # Facts that it may mean without naming them.
    hint: bool = False  # It is worth keeping only if it changes another.
    lasting_id: bool = False  # It is stored already, so it joins no other,
    may_join_earlier: bool = False  # but for one that it repeats, if another computer learned it unaware of that.


@dataclass
class Rival:
    facts: list[Fact] = field(default_factory=list)  # They give one value. The first is judged for all.
    needed: float = 1
    on_timeline: bool = False
    at_hand: bool = False
    by_its_words: bool = False  # The new fact quotes its value, as in "she is 7, not 6".


class Rivals:
    def __init__(self, timelines: Timelines, get: Callable[[str], Fact | None]) -> None:
        self._timelines = timelines
        self._get = get

    def of(self, news: News) -> list[Rival]:
        people = People(lambda someone: filter(None, map(self._get, self._timelines.introducing(someone))))
        fact, subject = news.fact, people.subject_of(news.fact)
        said, alike = stems(fact.quotes[0].text), self._timelines.alike(fact, AKIN_FROM)

        def is_same_person(other: Fact) -> bool:
            return _is_same(subject, people.subject_of(other))

        def may_be_meant(other: Fact) -> bool:
            """ "Rex died" is about Rex, and ends the user's having a dog. "She" may be anyone but the user."""
            if subject is None or is_same_person(other):
                return is_same_person(other)
            if subject.one_of_many and not news.chat.isdisjoint(other.message_ids):
                return other.who == fact.who
            if not subject.is_known:
                return other.subject == "other" or other.names is not None
            return other.names is not None and subject.is_same(people.meant(other.names, other))

        def share_named(other: Fact) -> float:
            return len(said & value_stems(other)) / max(1, len(value_stems(other)))

        neighbours = [other for other in self._open(fact, list(alike)) if is_same_person(other)]
        neighbours.sort(key=lambda o: (share_named(o) > 0.5, round(alike[o.id], 1), o.at, o.id), reverse=True)
        earlier = [other for other in neighbours if other.since <= fact.since]
        later = sorted((o for o in neighbours if o.since > fact.since), key=lambda other: other.since)
        named = self._open(fact, list(self._timelines.named_in(f"{fact.quotes[0].text} {fact.who or ''}")))
        by_name = [o for o in named if may_be_meant(o) and (o.names or share_named(o) >= (0.5 if o.attribute else 0.2))]
        by_name.sort(key=lambda other: (share_named(other), other.at, other.id), reverse=True)
        at_hand = [other for other in self._open(fact, news.at_hand) if is_plan(other) or may_be_meant(other)]
        rivals: list[Rival] = []
        for facts, most in ((earlier, _ON_THE_TIMELINE), (later, _LATER), (by_name, _NAMED), (at_hand, _AT_HAND)):
            taken = {other.id for rival in rivals for other in rival.facts}
            for group in _by_value([other for other in facts if other.id not in taken], fact)[:most]:
                first, on_timeline = group[0], facts is earlier or facts is later
                quoted = facts is by_name and (first.id in alike or not first.attribute or first.names is not None)
                rivals.append(Rival(group, _needed(fact, first, on_timeline), on_timeline, first in at_hand, quoted))
        return rivals

    def _open(self, fact: Fact, ids: Sequence[str]) -> Iterator[Fact]:
        for other in filter(None, map(self._get, ids)):
            if (
                other.id != fact.id
                and other.status == "kept"
                and (other.speaker, other.project) == (fact.speaker, fact.project)
                # A later one that awaits relearning will have its turn.
                and (other.holds(fact.since) if other.since <= fact.since else other.learner == LEARNER)
                and (set(other.message_ids).isdisjoint(fact.message_ids) or is_same_wording(other, fact))
            ):
                yield other


def is_same_wording(one: Fact, other: Fact) -> bool:
    return words(one.text) == words(other.text) and words(one.value) == words(other.value)


def is_plan(fact: Fact) -> bool:
    return fact.kind == "plan" or fact.over_on is not None


def _is_same(one: Person | None, other: Person | None) -> bool:
    return one.is_same(other) if one and other else one is other


def _by_value(facts: Sequence[Fact], new: Fact) -> list[list[Fact]]:
    groups: dict[object, list[Fact]] = {}
    for fact in facts:
        lasting = fact.value and fact.fades_at is None and fact.kind != "event" and fact.since <= new.since
        key = (fact.attribute, frozenset(value_stems(fact)), fact.former, fact.who, fact.on) if lasting else fact.id
        groups.setdefault(key, []).append(fact)
    return list(groups.values())


def _needed(fact: Fact, other: Fact, on_timeline: bool) -> float:
    is_vouched_for = other.pinned or other.was_asked_for
    # Two things to do in June, both noted on request, are not one plan that has moved.
    is_unmoved = is_vouched_for and fact.was_asked_for and fact.over_on in (None, other.over_on)
    if is_plan(other if other.since <= fact.since else fact) and not is_unmoved:
        return A_PLAN
    if not on_timeline:
        return ON_ANOTHER_TIMELINE
    shared = fact.attribute if fact.attribute == other.attribute else None
    surer = LESS_FOR_LIKENESS * (likeness(fact.sense, other.sense, USUAL_LIKENESS) - USUAL_LIKENESS)
    surer = min(surer, 0) if is_vouched_for else surer
    if traits_of(shared).one:
        return max(min(ONE_AT_A_TIME - surer, MOST), LEAST)
    value = stems(other.value)
    if is_vouched_for:
        is_meant = shared not in (*ATTRIBUTES, None) or (fact.former and not value.isdisjoint(stems(fact.text)))
        return SIDE_BY_SIDE if is_meant else inf
    return (
        OF_THE_SAME_VALUE
        if shared and value and value == stems(fact.value)
        else max(min(SIDE_BY_SIDE - surer, ON_ANOTHER_TIMELINE), LEAST)
    )
