"""What a fact takes over from the one that it repeats, replaces or ends."""

from msgspec.structs import replace

from assistant.attributes import ATTRIBUTES
from assistant.memory.fact_dates import FADING, timed
from assistant.memory.people import person
from assistant.memory.rivals import is_same_wording
from assistant.memory.timelines import value_stems
from assistant.records import DateOrder, Fact, Quote
from assistant.text.secrets import find_secrets, mask
from assistant.text.words import stems

_REPEATS_FROM = 0.6


def is_bare(fact: Fact) -> bool:
    """Little more than its value, as in "York" or "sorry, the 14th"."""
    return len(stems(fact.edited or fact.quotes[0].text) - stems(fact.value)) <= 2


def repeats(fact: Fact, other: Fact, odds: float) -> bool:
    """Only the first wording is recalled, so a repeat must add next to nothing."""
    if (fact.on, fact.former, fact.status) != (other.on, other.former, "kept"):
        return False
    first, second = sorted((other, fact), key=lambda one: one.since)
    added = stems(second.text) - stems(first.text)
    most = 0 if fact.was_asked_for else len(stems(second.text)) // 3
    adds_little = len(added) <= most and not any(c.isdigit() for stem in added for c in stem)
    same_value = value_stems(second) <= stems(first.text) and fact.attribute == other.attribute
    return is_same_wording(fact, other) or (odds >= _REPEATS_FROM and adds_little and same_value)


def merged(old: Fact, repeat: Fact) -> Fact:
    quote = repeat.quotes[0]
    known = quote.message_id in old.message_ids
    quotes = old.quotes if known else tuple(sorted((*old.quotes, quote), key=lambda q: q.at))
    return replace(
        with_switches(old.resting_on(quotes), repeat),
        confidence=max(old.confidence, repeat.confidence),
        fades_at=old.fades_at and repeat.fades_at and max(old.fades_at, repeat.fades_at),
        added=old.added or repeat.added,
    )


def with_switches(fact: Fact, other: Fact) -> Fact:
    return replace(fact, pinned=fact.pinned or other.pinned, muted=fact.muted or other.muted)


def successor(fact: Fact, old: Fact, order: DateOrder | None, *, is_correction: bool) -> Fact:
    """What replaces a fact is of its sort, however it was put: a new date for a plan, a new name for a name."""
    fact, first = replace(fact, delicate=fact.delicate or old.delicate), old.quotes[0]
    said_alone = not stems(fact.quotes[0].text).isdisjoint(stems(first.text) - value_stems(old))
    if is_correction and is_bare(fact) and not (said_alone or fact.edited or old.edited) and first.message_id:
        fact = replace(fact, context=Quote(mask(first.text, find_secrets(first.text)), first.at, first.message_id))
    if first.message_id and old.who and fact.who and not person(fact.who).is_known:
        fact = replace(fact, who=old.who, who_from=old.who_from or first.message_id)
    if old.attribute in ATTRIBUTES and (fact.subject, fact.who is None) == (old.subject, old.who is None):
        fact = replace(fact, attribute=old.attribute)
    if old.over_on:
        plan = timed(replace(fact, kind="plan"), {"plan": 1}, order, near=old.on)
        return replace(plan, fades_at=None) if fact.was_asked_for else plan
    if old.kind == "name" or (old.kind not in FADING and fact.kind in ("event", "state", "plan")):
        return replace(fact, kind=old.kind, fades_at=None)
    return fact


def after_an_ending(fact: Fact, old: Fact) -> Fact:
    """ "Friday is off" names a day, but is no plan for it."""
    return replace(fact, over_on=None, kind="event") if old.over_on and fact.on in (old.on, None) else fact
