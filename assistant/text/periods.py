"""The stretch of time that a question is about: "last Tuesday", "in March", "three days ago"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAY_PARTS = {"morning": (4, 12), "lunch": (11, 15), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 29)}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = (
    r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|weds?|thur?s?|fri"
    r"|(?<=on )(?:mon|sat|sun)|(?<=last )(?:mon|sat|sun))"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ?(?:of )?(?P<year>(?:19|20)\d\d|last year|this year))?"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?couple(?: of)?|(?:a )?few|several|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>hour|day|night|week|fortnight|month|year)s?"
_WHICH = r"(?:(?P<which>last|this past|past|this|next|coming) )?"
_PORTION = re.compile(
    r"\b(?:(?P<early>early|(?:start|beginning) of)|(?P<mid>mid|middle of)|(?P<late>late|end of)"
    r"|(?P<week>first|second|third|last) week(?:end)? (?:of|in)|(?P<before>before|run.up to)|(?P<after>after)"
    r"|(?P<since>since)|(?P<around>around|about|roughly))[ -](?:in |the )?$"
)
_CLOCK = re.compile(
    r"\b(?P<hour>1[0-2]|0?[1-9])(?:[:.]\d\d)? ?(?P<half>[ap])\.?m\b|\b(?P<hour24>[01]?\d|2[0-3]):\d\d\b"
)
_DAY_PART = re.compile(rf"\b(?:to)?({'|'.join(_DAY_PARTS)})")
_YESTERDAY_ELSEWHERE = re.compile(r"\b(?:ayer|gestern|ontem|ieri|gisteren|wczoraj|вчера)\b|昨天|昨日|어제")
_LOOKS_BACK = re.compile(r"\b(did|didn.?t|was|were|had|said|told|went|ago|last|yesterday|earlier|[a-z]{3,}ed)\b")
_LOOKS_AHEAD = re.compile(
    r"\b(will|next|tomorrow|coming|upcoming|going to|gonna|am i|are we|do i have|have i got|what.?s on)\b"
)

_ONE_DAY = timedelta(days=1)
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    rest: str = ""  # The question without its words of time.


@dataclass(frozen=True)
class _Reading:
    match: re.Match[str]
    now: datetime
    ahead: bool

    @property
    def today(self) -> datetime:
        return self.now.replace(hour=0, minute=0, second=0, microsecond=0)

    def __getitem__(self, group: str) -> str:
        return self.match.groupdict().get(group) or ""

    def nearest(self, span_in: Callable[[int], Span]) -> Span:
        """Of something that comes every year, the one that is meant."""
        if year := self["year"]:
            return span_in(int(year) if year.isdigit() else self.now.year - (year == "last year"))
        spans = [span_in(self.now.year + step) for step in (-2, -1, 0, 1)]
        if self.ahead:
            return next(span for span in spans if span[1] > self.now)
        return [span for span in spans if span[self["which"] == "last"] <= self.now][-1]


def find_period(text: str, now: datetime) -> Period | None:
    lowered = _YESTERDAY_ELSEWHERE.sub(" yesterday ", " ".join(text.lower().split()))
    ahead = bool(_LOOKS_AHEAD.search(lowered)) and not _LOOKS_BACK.search(lowered)
    for pattern, read in _READERS:
        if match := pattern.search(lowered):
            reading = _Reading(match, now, ahead or match.groupdict().get("which") in ("next", "coming"))
            with suppress(ValueError, OverflowError):  # Such as 31 February, or a time beyond the calendar's ends.
                return _as_qualified(read(reading), match, now)
    return None


def _as_qualified(span: Span, match: re.Match[str], now: datetime) -> Period:
    """With what the words around it add, such as "the end of" or "in the morning"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if portion := _PORTION.search(before):
        span, before = _narrowed(span, portion, now), before[: portion.start()]
    period = Period(*span, rest=" ".join(f"{before} {after}".split()))
    return _at_time_of_day(period, match.string) if span[1] - span[0] == _ONE_DAY else period


def _date(given: _Reading) -> Span:
    month = int(given["month"]) if given["month"].isdigit() else _MONTHS.index(given["month"][:3]) + 1
    return given.nearest(lambda year: _days(given.today.replace(year=year, month=month, day=int(given["day"]))))


def _numeric_date(given: _Reading) -> Span:
    """Day first, unless only the other order makes a date."""
    first, second = int(given["first"]), int(given["second"])
    day, month = (second, first) if second > 12 else (first, second)
    return given.nearest(lambda year: _days(given.today.replace(year=year, month=month, day=day)))


def _day_of_month(given: _Reading) -> Span:
    day = given.today + relativedelta(day=int(given["day"]))
    if (day < given.today) if given.ahead else (day > given.today):
        day += relativedelta(months=1 if given.ahead else -1, day=int(given["day"]))
    return _days(day)


def _months(given: _Reading) -> Span:
    season = given["season"]
    month = _SEASON_STARTS[season] if season else _MONTHS.index(given["month"][:3]) + 1

    def span_in(year: int) -> Span:
        start = given.today.replace(year=year, month=month, day=1)
        return start, start + relativedelta(months=3 if season else 1)

    return given.nearest(span_in)


def _holiday(given: _Reading) -> Span:
    def span_in(year: int) -> Span:
        name = given["holiday"][:3]
        sunday = easter(year)
        month, day, length = {
            "eas": (sunday.month, sunday.day, 2),
            "new": (12, 31, 2),
            "hal": (10, 31, 1),
            "val": (2, 14, 1),
        }.get(name, (12, 24, 3))
        return _days(given.today.replace(year=year, month=month, day=day), length)

    return given.nearest(span_in)


def _year(given: _Reading) -> Span:
    start = given.today.replace(year=int(given["year"]), month=1, day=1)
    return start, start + relativedelta(years=1)


def _length(given: _Reading) -> tuple[timedelta, bool]:
    """How long "three weeks" is, and whether it was put vaguely."""
    word = given["count"].removeprefix("a ").removesuffix(" of")
    vague = {"couple": 2, "few": 3, "several": 4}.get(word)
    count = vague or (int(word) if word.isdigit() else _COUNTS.index(word) + 1 if word in _COUNTS else 1)
    days = {"hour": 1 / 24, "week": 7, "fortnight": 14, "month": 30.4, "year": 365.25}.get(given["unit"], 1)
    return timedelta(days=days * count), vague is not None


def _ago(given: _Reading) -> Span:
    length, vague = _length(given)
    if given["unit"] in ("day", "night") and not vague:
        return _days(given.today - length)
    slack_days = {"hour": 1 / 24, "month": 16, "year": 120}.get(given["unit"], 4)
    slack = length * 0.6 if vague else timedelta(days=slack_days)
    return given.now - length - slack, given.now - length + slack


def _within(given: _Reading) -> Span:
    length, _ = _length(given)
    return (given.today, given.today + length + _ONE_DAY) if given.ahead else (given.today - length, given.now)


def _named_day(given: _Reading) -> Span:
    name = given["name"]
    if name == "the other day":
        return given.today - timedelta(days=8), given.today
    offset = -2 if "before" in name else -1 if name.startswith(("y", "last")) else 2 if "after" in name else 0
    return _days(given.today + timedelta(days=1 if name == "tomorrow" else offset))


def _weekday(given: _Reading) -> Span:
    wanted, today = _WEEKDAYS.index(given["weekday"][:3]), given.today.weekday()
    if "last week" in given.match.string:
        return _days(given.today + timedelta(days=wanted - today - 7))
    if given.ahead:
        return _days(given.today + timedelta(days=(wanted - today) % 7 or 7))
    return _days(given.today - timedelta(days=((today - wanted) % 7 or 7) + 7 * bool(given["earlier"])))


def _weekend(given: _Reading) -> Span:
    saturday = given.today - timedelta(days=(given.today.weekday() - 5) % 7)
    under_way = given.today.weekday() >= 5
    weeks = (not under_way) if given.ahead else -(under_way and given["which"] == "last") - bool(given["earlier"])
    saturday += timedelta(weeks=weeks)
    return saturday - timedelta(hours=6), saturday + timedelta(days=2)


def _calendar_unit(given: _Reading) -> Span:
    start, step = {
        "week": (given.today - timedelta(days=given.today.weekday()), relativedelta(weeks=1)),
        "month": (given.today.replace(day=1), relativedelta(months=1)),
        "year": (given.today.replace(month=1, day=1), relativedelta(years=1)),
    }[given["unit"]]
    start += step * (-2 if given["earlier"] else {"last": -1, "next": 1}.get(given["which"], 0))
    return start, start + step


def _days(start: datetime, count: int = 1) -> Span:
    return start, start + timedelta(days=count)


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


_BEFORE_LAST = r"(?P<earlier> before last)?"
_READERS = [
    (re.compile(rf"\b(?:{pattern})(?!\w)"), read)
    for pattern, read in (
        (r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", _date),
        (rf"{_DAY} ?(?:of )?{_MONTH}{_YEAR}", _date),
        (rf"{_MONTH} (?:the )?{_DAY}\b{_YEAR}", _date),
        (r"on (?P<first>\d\d?)[/.](?P<second>\d\d?)(?:[/.](?P<year>\d{4}))?", _numeric_date),
        (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
        (rf"(?:the |this |these )(?:last|past|(?P<which>next|coming)) (?:{_COUNT} )?{_UNIT}(?! of| in)", _within),
        (
            r"(?P<name>(?:day|night) before (?:yesterday|last)|day after tomorrow|yesterday|last night|tomorrow|today"
            r"|tonight|this (?:morning|afternoon|evening)|the other day)",
            _named_day,
        ),
        (rf"{_WHICH}{_WEEKDAY}{_BEFORE_LAST}", _weekday),
        (rf"{_WHICH}(?P<holiday>"
 rf"christmas|xmas|easter|new year.?s?(?: eve| day)?|hallowe.?en|valentine.?s){_YEAR}", _holiday,),
        # Bare, "may" and "march" are verbs, and some months are names.
        (rf"(?:(?P<which>last|this|next) |(?<=\bin )|(?<=\bof )|(?<=since )|(?<=mid.)"
 rf"|(?<=late )|(?<=early )|(?<=ring )|(?<=from )|(?<=ound )|(?=\w+,? \d{{4}})){_MONTH}{_YEAR}", _months),
        (rf"(?:(?P<which>last|this|next) |(?:in|over|during) (?:the )?)"
 rf"(?P<season>{'|'.join(_SEASON_STARTS)}){_YEAR}", _months),
        (rf"(?:(?P<which>last|this past|this|next|the) )weekend{_BEFORE_LAST}", _weekend),
        (r"(?P<which>last|this|next) (?P<unit>week|month|year)", _calendar_unit),
        (r"(?P<unit>week|month|year)(?P<earlier> before last)", _calendar_unit),
        (r"(?:(?<=\bin )|(?<=\bof )|(?<=since )|(?<=during ))(?P<year>(?:19|20)\d\d)", _year),
        (r"on the (?P<day>[0-3]?\d)(?:st|nd|rd|th)(?= *(?:[?.,!]|$))", _day_of_month),
    )
]  # fmt: skip
