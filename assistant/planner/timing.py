"""When something is to be, from the words that say so, with whatever had to be assumed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from msgspec.structs import replace

from assistant.planner.clock import DAY_PARTS, find_clock, find_wait, find_zone, moment_of, part_of_the_day
from assistant.planner.days import Calendar
from assistant.planner.repeats import find_rule, first_day
from assistant.records import Timing
from assistant.text.dates import When, find_duration
from assistant.text.dates_words import WEEKDAYS, any_of
from assistant.text.display import spelled
from assistant.text.words import fold

RINGS_AT = time(9)  # For a reminder with no time.

_A_WAIT = re.compile(r"^(?:in|after|within|another|for)\b|from now|^(?:\w+|half an) ?(?:min|hour|hr|sec)\w*$")
_ENDS = re.compile(r"\b(?:until|till?|ending)\b(.*)")
_STARTS = re.compile(r"\b(?:starting|beginning|starts|from)\b(.*)")
_EITHER_WAY = re.compile(r"(?<![\d/.-])(0?[1-9]|1[0-2])[/-](?!0?\1\b)(?:0?[1-9]|1[0-2])\b(?! ?[ap]m)")
_WEEKDAY = re.compile(rf"\b(next )?({any_of(WEEKDAYS)})\b")
_FILLER = re.compile(
    rf"\b(?:{any_of(DAY_PARTS)}|at|on|by|for|to|in|the|from|around|about|ish|sharp|same|time|later|this|day|that)\b|\W"
)


@dataclass(frozen=True)
class Understood:
    when: Timing
    assumed: tuple[str, ...] = ()


def understand(
    said: str, calendar: Calendar, around: str = "", before: Timing | None = None, *, rings: bool = False
) -> Understood | None:
    """`before` is the timing that these words change, and keeps whatever they leave unsaid."""
    words, around, now = " ".join(fold(said).split()), fold(around), calendar.now
    if _A_WAIT.search(words) and "every" not in words and (wait := find_wait(words)):
        return Understood(after_a_wait(now, wait))
    clock, zone = find_clock(words, around), find_zone(f"{words} {around}")
    rest = clock.rest if clock else words
    at = clock.at if clock else part_of_the_day(words) if rings else None
    if before and before.zone == "UTC" and before.at:
        moment = moment_of(before.on, before.at, before.zone, now)
        before = Timing(moment.date(), moment.time())
    if clock and clock.either and before and before.at:
        at = min(_both(clock.at), key=lambda one: abs(one.hour - (before.at or one).hour))
    assumed: list[str] = []
    if rule := find_rule(rest):
        when = _series(rule, rest, calendar, at)
    elif days := calendar.told(rest, near=before.on if before and not before.rule else None):
        when = Timing(days.first, until=days.last if days.last > days.first else None, vague=not days.exact)
        if rings:
            when = Timing(max(when.on, calendar.today + timedelta(when.vague)) if when.until else when.on)
        if before and before.until and not (before.rule or before.vague or when.until):
            when = replace(when, until=when.on + (before.until - before.on))
        assumed += _doubts(rest, days, calendar)
    elif at and (zone or not _FILLER.sub("", rest)):
        when = before or Timing(calendar.today)
    else:
        return None  # Better no date than one that ignores some of the words.
    when = replace(when, at=at or (before and before.at), zone=(zone if clock else before and before.zone) or "")
    if not rule and when.on == calendar.today:
        when = _still_to_come(when, calendar, bool(clock and clock.either), is_dated=bool(days), rings=rings)
    if clock and clock.either and when.at and 6 <= when.at.hour % 12 <= 9:
        assumed.append(f"I took that for the {'morning' if when.at.hour < 12 else 'evening'}.")
    return Understood(when, tuple(assumed))


def after_a_wait(now: datetime, wait: timedelta) -> Timing:
    """In UTC, so that it is as long when the clocks change."""
    due = now.astimezone(UTC) + wait
    return Timing(due.date(), due.time().replace(microsecond=0), zone="UTC")


def _both(at: time) -> list[time]:
    return [at.replace(hour=at.hour % 12), at.replace(hour=at.hour % 12 + 12)]


def _series(rule: str, words: str, calendar: Calendar, at: time | None) -> Timing:
    end, start = _ENDS.search(words), _STARTS.search(words := _ENDS.sub("", words))
    last = end and calendar.told(end[1])
    day = re.sub(r"\b(?:of )?(?:every|each|the) (?:other )?(?:month|year)\b|\bevery\b|\w+ly\b", "", words).strip()
    named = calendar.told(start[1]) if start else None if "BY" in rule or "DAILY" in rule else calendar.told(day)
    is_over = bool(at and at <= calendar.now.time())
    first = first_day(rule, named.first if named else calendar.today + timedelta(is_over))
    length = find_duration(words)
    return Timing(first, rule=rule, until=last.last if last else first + length - timedelta(1) if length else None)


def _still_to_come(when: Timing, calendar: Calendar, either: bool, *, is_dated: bool, rings: bool) -> Timing:
    """A time that has passed today means the evening's, or else tomorrow's."""
    now = calendar.now
    if when.at is None:
        is_late = rings and now.time() >= RINGS_AT
        return replace(when, at=time(now.hour + 1) if now.hour < 23 else time(23, 59)) if is_late else when
    ahead = [at for at in (_both(when.at) if either else [when.at]) if moment_of(when.on, at, when.zone, now) > now]
    if when.at in ahead or (is_dated and not rings):
        return when
    return replace(when, at=ahead[0]) if ahead else when if is_dated else replace(when, on=when.on + timedelta(1))


def _doubts(words: str, days: When, calendar: Calendar) -> list[str]:
    day = days.first
    if (figures := _EITHER_WAY.search(words)) and not calendar.order:
        return [f"I read {figures[0]} as {spelled(day)}."]
    if not (named := _WEEKDAY.search(words)) or "week" in words:
        return []
    if WEEKDAYS[named[2]] != day.weekday():
        return [f"{spelled(day)} is a {day:%A}, and I went by the date."]
    is_open = (day - calendar.today).days >= 7 and not re.search(r"\d|after", words)
    return [f"I took that for the {day:%A} of next week."] * is_open
