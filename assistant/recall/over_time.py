"""The answers to one question as a line in time, on which a later one replaces an earlier."""

from collections.abc import Sequence
from datetime import datetime
from math import prod

from assistant.attributes import ATTRIBUTES, Attribute
from assistant.recall.scoring import Candidate
from assistant.records import Fact, Message
from assistant.text.relatives import relation_of
from assistant.text.words import stems

ON_THE_LINE = 0.05  # The odds that it is an answer.
OVERTAKEN = 0.6  # The odds that a later one has replaced it.
_TOLD_AFTERWARDS = 0.01


class Line:
    def __init__(self, wanted: Sequence[Candidate], *, has_one_value: bool) -> None:
        """`wanted` is best first. A question such as "which one is it now?" implies that there is one value."""
        self._best = max(wanted[0].odds, 2 * ON_THE_LINE)  # Dividing by it takes for granted that there is an answer.
        self._likely = [one for one in wanted if one.odds > ON_THE_LINE]
        has_changed = any(one.fact and one.fact.valid_until for one in self._likely)
        self._has_one_value = has_one_value or has_changed
        overtaken = [one for one in wanted if self._stands(one, self._likely) < 1 - OVERTAKEN]
        # What may be about something else altogether must not be called outdated.
        self.overtaken = [one for one in overtaken if one.odds > min(ON_THE_LINE, wanted[0].odds / 2)]
        self.all = [one for one in wanted if one in self.overtaken or one not in overtaken]

    def at(self, time: datetime) -> dict[Candidate, float]:
        """The odds that each is the answer that held then."""
        known = [one for one in self._likely if one.record.at <= time]
        told = {one: 1 if one.record.at <= time else _TOLD_AFTERWARDS for one in self.all}
        return {one: one.odds * told[one] * self._stands(one, known) for one in self.all}

    def before_the_last(self) -> dict[Candidate, float]:
        ended = {one: 1 if one.fact and one.fact.former else 1 - self._stands(one, self._likely) for one in self.all}
        return {one: one.odds * (ended[one] + _TOLD_AFTERWARDS) * self._stands(one, self.overtaken) for one in self.all}

    def _stands(self, one: Candidate, among: Sequence[Candidate]) -> float:
        return prod(1 - other.odds / self._best for other in among if self._would_replace(other, one))

    def _would_replace(self, later: Candidate, one: Candidate) -> bool:
        """If both answer. Within a chat people enlarge on what they said, and learning sees to corrections."""
        is_news = later.record.at > one.record.at and later.chat != one.chat and _speaker(later) == _speaker(one)
        if not is_news or later.was_undone:
            return False
        said = stems(later.record.text[:2000])
        if not (old := one.fact):
            return self._has_one_value and not stems(one.record.text[:2000]) <= said
        if old.valid_until or old.pinned:
            return bool(old.valid_until)
        if old.on and later.fact and later.fact.on and self._has_one_value:
            return later.fact.on != old.on  # An appointment that was moved keeps its name.
        value = stems(old.value)
        traits = ATTRIBUTES.get(old.attribute or "", Attribute(one=True))
        is_an_amount = later.fact and later.fact.value.isdigit() and any(map(str.isdigit, old.text))
        # A second allergy or a second child replaces nothing, however the question was put.
        is_one_more = traits.names or (traits.private and value.isdisjoint(said) and not is_an_amount)
        if not traits.one and (is_one_more or not self._has_one_value):
            return False
        if later.fact and _are_of_two_people(old, later.fact):
            return False
        rivals = (new for new in later.facts if new.attribute == old.attribute)
        return not (value and value <= said) or any(new.former or value.isdisjoint(stems(new.value)) for new in rivals)


def _are_of_two_people(one: Fact, other: Fact) -> bool:
    """As far as their own words show. "My sister" and "Ana" may be one."""
    first, second = one.who or one.names, other.who or other.names
    if not (first and second and (one.who or other.who)):
        return bool(one.who and str(one.who) and not second) or bool(other.who and str(other.who) and not first)
    if first.name and second.name:
        return stems(first.name).isdisjoint(stems(second.name))
    return bool(first.relation and second.relation) and relation_of(first.relation) != relation_of(second.relation)


def _speaker(one: Candidate) -> str | None:
    return one.record.speaker if isinstance(one.record, Message) else one.fact.speaker if one.fact else None
