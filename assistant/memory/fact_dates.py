"""When a fact happens, and when it stops mattering."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from msgspec.structs import replace

from assistant.records import DateOrder, Fact
from assistant.text.dates import When, find_date, find_duration

ASKED_WITHIN = timedelta(days=14)
_LIFETIMES = {"state": timedelta(days=21), "temporary": timedelta(days=7), "plan": timedelta(days=180)}
FADING = tuple(_LIFETIMES)
_PAST_TENSE = re.compile(
    r"\b(?:was|were|had|went|did|ago|ran|met|saw|took|won|bought|sold|left|came|began|since|\w{2,}[^e\W]ed)\b", re.I
)


def timed(
    fact: Fact, kinds: Mapping[str, float], order: DateOrder | None, around: str = "", near: date | None = None
) -> Fact:
    """Dates count from the quote's own time and zone. `around` is searched if an event's own words name no day."""
    quote = fact.quotes[-1]
    today = quote.at.date()
    planned, happened = kinds.get("plan", 0), kinds.get("event", 0)
    ahead = fact.kind != "event" and (planned > happened or not _PAST_TENSE.search(quote.text))
    when = find_date(quote.text, today, ahead=ahead, near=near, order=order)
    if when is None and fact.kind in ("plan", "event"):
        when = find_date(around, today, ahead=ahead, near=near, order=order)
    if when and fact.kind == "event" and when.first > today:
        fact = replace(fact, kind="plan")
    try:
        over_on = _last_day(fact, when, planned, today)
        last_day = _fades_after(fact, when, over_on, today)
        fades_at = last_day and datetime.combine(last_day + timedelta(days=1), time(), quote.at.tzinfo)
    except OverflowError:  # A date at the very end of the calendar.
        over_on = fades_at = None
    return replace(fact, on=when.first if when and when.exact else None, over_on=over_on, fades_at=fades_at)


def _last_day(fact: Fact, when: When | None, planned: float, today: date) -> date | None:
    if when is None or when.last < today:
        return None
    is_event = fact.kind == "plan" or (planned > 0.2 and when.first > today and not when.is_end)
    return max(when.last, when.first + (find_duration(fact.quotes[-1].text) or timedelta())) if is_event else None


def _fades_after(fact: Fact, when: When | None, over_on: date | None, today: date) -> date | None:
    if fact.kind not in _LIFETIMES:
        return None
    if over_on:
        return over_on + ASKED_WITHIN
    usual = today + _LIFETIMES[fact.kind]
    if fact.kind == "plan":
        return usual
    if lasts := find_duration(fact.quotes[-1].text):
        stated = max(when.first if when else today, today) + lasts
    elif when and when.last >= today:
        stated = when.last
    else:
        return usual
    # A request ends on the day named. How someone is outlasts it a little.
    return stated if fact.kind == "temporary" else stated + timedelta(days=3)
