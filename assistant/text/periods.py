"""The stretch of time that a question is about: "last Tuesday", "in March", "three days ago"."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from assistant.records import DateOrder
from assistant.text.dates import Distance, When, time_asked_about

_DAY_PARTS = {"morning": (4, 12), "lunch": (11, 15), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 29)}
_SLACK_DAYS = {"hour": 1 / 24, "month": 16, "year": 120, "yr": 120}
_PORTION = re.compile(
    r"\b(?:(?P<early>early|(?:start|beginning) of)|(?P<mid>mid|middle of)|(?P<late>late|end of)"
    r"|(?P<week>first|second|third|last) week (?:of|in)|(?P<before>before|run.up to)|(?P<after>after)"
    r"|(?P<since>since)|(?P<around>around|about|roughly))[ -](?:in |the )?$"
)
_CLOCK = re.compile(
    r"\b(?P<hour>1[0-2]|0?[1-9])(?:[:.]\d\d)? ?(?P<half>[ap])\.?m\b|\b(?P<hour24>[01]?\d|2[0-3]):\d\d\b"
)
_DAY_PART = re.compile(rf"\b(?:to)?({'|'.join(_DAY_PARTS)})")

_ONE_DAY = timedelta(days=1)
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    rest: str = ""  # The question without its words of time.


def find_period(
    text: str, now: datetime, *, order: DateOrder | None = None, ahead: bool | None = None
) -> Period | None:
    if asked := time_asked_about(text, now.date(), order, ahead):
        time, words = asked
        with suppress(ValueError, OverflowError):  # Beyond the calendar's ends.
            span = _whole_days(time, words[0], now) if isinstance(time, When) else _from_now(time, now)
            return _as_qualified(span, words, now)
    return None


def _whole_days(when: When, words: str, now: datetime) -> Span:
    start, last = (datetime(day.year, day.month, day.day, tzinfo=now.tzinfo) for day in (when.first, when.last))
    if "weekend" in words:  # It starts on Friday evening.
        return start - timedelta(hours=6), start + 2 * _ONE_DAY
    return start, last + _ONE_DAY


def _from_now(distance: Distance, now: datetime) -> Span:
    today, length = now.replace(hour=0, minute=0, second=0, microsecond=0), distance.length
    if distance.reach != "ago":
        return (today, today + length + _ONE_DAY) if distance.reach == "next" else (today - length, now)
    if distance.unit in ("day", "night") and not distance.vague:
        return today - length, today - length + _ONE_DAY
    then = now - length
    slack = (now - then) * 0.6 if distance.vague else timedelta(days=_SLACK_DAYS.get(distance.unit, 4))
    return then - slack, then + slack


def _as_qualified(span: Span, match: re.Match[str], now: datetime) -> Period:
    """With what the words around it add, such as "the end of" or "in the morning"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if portion := _PORTION.search(before):
        span, before = _narrowed(span, portion, now), before[: portion.start()]
    period = Period(*span, rest=" ".join(f"{before} {after}".split()))
    return _at_time_of_day(period, match.string) if span[1] - span[0] == _ONE_DAY else period


def _narrowed(span: Span, portion: re.Match[str], now: datetime) -> Span:
    start, end = span
    third, week = (end - start) * 0.4, timedelta(days=7)
    if ordinal := portion["week"]:
        start = end - week if ordinal == "last" else start + week * ("first", "second", "third").index(ordinal)
        return start, start + week + _ONE_DAY
    reach = max(end - start, 2 * week)
    return (
        {
            "early": (start, start + third),
            "mid": (start + third * 0.75, end - third * 0.75),
            "late": (end - third, end),
            "before": (start - reach, start + _ONE_DAY * (end - start > _ONE_DAY)),
            "after": (end, end + reach),
            "since": (min(start, now), now),
            "around": (start - week / 2, end + week / 2),
        }[portion.lastgroup or ""]
        if end - start > _ONE_DAY or portion.lastgroup in ("before", "after", "since")
        else span
    )


def _at_time_of_day(day: Period, text: str) -> Period:
    if clock := _CLOCK.search(text):
        hour = int(clock["hour24"] or int(clock["hour"]) % 12 + 12 * (clock["half"] == "p"))
        first, last = hour - 2, hour + 2
    elif part := _DAY_PART.search(text):
        first, last = _DAY_PARTS[part[1]]
    else:
        return day
    rest = _DAY_PART.sub("", _CLOCK.sub("", day.rest))
    return replace(day, start=day.start + timedelta(hours=first), end=day.start + timedelta(hours=last), rest=rest)
