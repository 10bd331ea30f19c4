"""A stretch of a message that states one value, and the fact that it makes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import datetime
from typing import cast

from msgspec.structs import replace

from assistant.attributes import traits_of
from assistant.inference.classifiers.fact_inputs import Span
from assistant.inference.classifiers.fact_reading import ValueReading
from assistant.memory.fact_dates import FADING, timed
from assistant.records import LEARNER, DateOrder, Fact, FactKind, Quote
from assistant.text.codes import find_codes
from assistant.text.words import stems

KEPT_FROM = 0.5
REVIEWED_FROM = 0.35
WHOLE_UP_TO = 160  # Characters. The only fact of a longer sentence is cut out of it.
_PREPOSITION = re.compile(r"(?:with|in|at|on|for|from|to|as|since|near|by) ")
_OWN_SUBJECT = re.compile(r"(?:i|im|ive)\b", re.I)
_ONESELF = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.I)
_ANOTHER = re.compile(r"\b(?:s?hes?|him|his|her|they|them|their|its?)\b", re.I)
_FADES_FROM = 0.6
_PASSES_FROM = 0.2


@dataclass(frozen=True)
class Statement:
    message: str
    quote: Span
    reading: ValueReading
    sure: float

    @property
    def text(self) -> str:
        return self.message[slice(*self.quote)].strip(" \n,;:")

    @property
    def value(self) -> str:
        return " ".join(self.message[slice(*self.reading.value)].strip(" \n.,;:!?").split())

    @property
    def kind(self) -> FactKind:
        kinds, attribute = self.reading.kinds, self.reading.attribute
        # Fading is the graver mistake, unless the attribute is one that passes, or there is none that would last.
        bar = _PASSES_FROM if attribute in (None, "ailment", "mood") else _FADES_FROM
        fades = sum(kinds[kind] for kind in FADING) > bar
        # These put a fact in every prompt, so the attribute must agree.
        needs = {"name": "name", "instruction": "reply style", "temporary": "reply style"}
        fitting = (kind for kind in kinds if (kind in FADING) == fades and needs.get(kind, attribute) == attribute)
        return "name" if attribute == "name" else cast(FactKind, max(fitting, key=kinds.__getitem__))

    def fact(self, at: datetime, message_id: str | None = None, order: DateOrder | None = None) -> Fact:
        reading, traits = self.reading, traits_of(self.reading.attribute)
        fact = Fact(
            quotes=(Quote(self.text, at, message_id, tuple(find_codes(self.text))),),
            kind=self.kind,
            subject="other" if reading.who else "user",
            who=reading.who,
            attribute=reading.attribute,
            value=self.value,
            former=reading.former,
            names=reading.names if traits.names else None,
            sense=reading.sense,
            learner=LEARNER,
            confidence=round(self.sure, 2),
            status="kept" if self.sure >= KEPT_FROM else "review",
            delicate=reading.private or traits.private,
        )
        if fact.quotes[0].codes and fact.kind in ("state", "temporary"):
            fact = replace(fact, kind="reference")
        around = self.message if len(self.message) <= 2 * WHOLE_UP_TO else ""
        return timed(fact, reading.kinds, order, around)


def tidied(found: Sequence[Statement]) -> list[Statement]:
    """Of one message, in order. Neighbours that tell one thing become one statement, with the words of both."""
    found = [_with_its_clause(one, found[n - 1]) if n else one for n, one in enumerate(found)]
    found = [_with_its_person(one, found) for one in found]
    kept: list[Statement] = []
    for one in (one for one in found if not _is_in_passing(one, found)):
        place = next((n for n in range(max(0, len(kept) - 3), len(kept)) if _tell_one_thing(kept[n], one)), None)
        if place is None:
            kept.append(one)
            continue
        lesser, main = sorted((kept[place], one), key=_standing)
        kept[place] = _joined(main, lesser) if lesser.sure >= REVIEWED_FROM else main
    return kept


def _with_its_person(one: Statement, others: Sequence[Statement]) -> Statement:
    """The reader tends to give all of a sentence to one person, where the subject of a clause says otherwise."""
    who, (start, end) = one.reading.who, one.quote
    if who and _OWN_SUBJECT.match(one.text) and not (str(who.within(one.text)) or _ANOTHER.search(one.text)):
        return changed(one, reading=changed(one.reading, who=None))
    if who is None and not _ONESELF.search(one.text):
        around = (other for other in others if other.quote[0] <= start and end <= other.quote[1])
        who = next((other.reading.who for other in around if other.reading.who), None)
    named = rf"(?:\b(?:my|our) )?{re.escape(str(who))} $"
    just_before = who and str(who) and re.search(named, one.message[max(0, start - 60) : start], re.I)
    start -= len(just_before[0]) if just_before else 0
    return changed(one, quote=(start, end), reading=changed(one.reading, who=who))


def _with_its_clause(one: Statement, before: Statement) -> Statement:
    """ "With my sister" says nothing without the "I live in Leeds" before it."""
    gap, quote = one.message[before.quote[1] : one.quote[0]], _both(before, one)
    leans = _PREPOSITION.match(one.text) and not gap.strip() and before.text[-1:].isalnum()
    return changed(one, quote=quote) if leans and quote[1] - quote[0] <= WHOLE_UP_TO else one


def _joined(main: Statement, lesser: Statement) -> Statement:
    """The words of a confidence stay one, whichever value they are filed under."""
    private = main.reading.private or lesser.reading.private or traits_of(lesser.reading.attribute).private
    return changed(main, quote=_both(main, lesser), reading=changed(main.reading, private=private))


def _standing(one: Statement) -> tuple[bool, bool, float]:
    return one.sure >= KEPT_FROM, not one.reading.former, one.sure * one.reading.clarity


def _both(one: Statement, other: Statement) -> Span:
    return min(one.quote[0], other.quote[0]), max(one.quote[1], other.quote[1])


def _tell_one_thing(one: Statement, other: Statement) -> bool:
    """A value that is said twice, or two for an attribute that has one: "I left the bank, I'm at Finch Books now"."""
    first, second, (start, end) = one.reading, other.reading, _both(one, other)
    if one.text == other.text and first.who == second.who:
        return True
    if (first.who, first.attribute) != (second.who, second.attribute) or end - start > WHOLE_UP_TO:
        return False
    traits = traits_of(first.attribute)
    goes_on = not traits.names and _PREPOSITION.match(other.text.removeprefix(one.text).strip())
    is_said_twice = one.value == other.value or (stems(one.value) and stems(one.value) == stems(other.value))
    return bool(traits.one or goes_on or is_said_twice)


def _is_in_passing(one: Statement, others: Sequence[Statement]) -> bool:
    """ "My sister" is no second fact beside "My sister lives in Porto"."""
    names = one.reading.names
    return bool(names and not names.name and traits_of(one.reading.attribute).names) and any(
        other.reading.who == names and other.sure >= KEPT_FROM and other.kind not in FADING
        for other in others
        if other.quote[0] <= one.quote[0] and one.quote[1] <= other.quote[1] and other is not one
    )
