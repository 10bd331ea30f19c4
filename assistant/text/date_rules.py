"""How people name days and stretches of time: the patterns, and what each means on the day that it is said."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekday

from assistant.records import DateOrder
from assistant.text import dates_words as known
from assistant.text.dates_words import any_of

_MONTH = any_of(known.MONTHS)
_WEEKDAY = any_of(known.WEEKDAYS)
_PLAIN_WEEKDAY = any_of(known.WEEKDAYS.keys() - known.ALSO_OTHER_WORDS)
_NEAR = any_of(known.NEAR_DAYS)
_COUNT = rf"(?:a )?(?:\d{{1,3}}|{any_of(known.COUNTS)})(?: of| more)?"
_ANY_UNIT = rf"(?P<unit>{any_of(known.UNITS)})s?"
LENGTH = rf"(?P<count>{_COUNT}) ?(?!hour){_ANY_UNIT}'?"
_NTH = rf"(?:[0-3]?\d(?:st|nd|rd|th)|{any_of(known.ORDINALS)})"
_DAY = rf"(?P<day>{_NTH}|[0-3]?\d(?:er|\.)?)"
_YEAR = r"(?:,? (?:de |of )?(?P<year>(?:19|20)\d\d|next year|last year|this year)\b)?"
_TO_A_DAY = rf"(?: ?(?:-|–|to|until|till|through|thru) ?(?:the )?(?P<last>{_NTH}|[0-3]?\d))?"
_WEEKDAY_AND_DAY = rf"(?P<weekday>{_WEEKDAY}),? (?:the )?(?P<day>{_NTH})"
_HOLIDAY = any_of([*known.HOLIDAYS, *known.FROM_EASTER, "thanksgiving"])
_WHICH = "(?P<which>this|next|last)"
_STEPS = {"before last": -2, "last": -1, "next": 1, "after next": 2}
NO_FRACTION = r"(?! (?:of|cups?|tsp|tbsp|inch|stars?|mile|way)\b)"
_NAMES_A_DAY = (
    r"(?= *(?:$|[^\w\s]|\d)| (?:at|and|but|so|for|in|to|with|i|we|is|not|now|then|instead|from|this|if|as)\b)"
)


@dataclass(frozen=True)
class When:
    first: date
    last: date
    exact: bool = True  # False for a stretch such as "next month", within which the day is unknown.
    is_end: bool = False  # Said as "until Friday".


@dataclass(frozen=True)
class Distance:
    """From the present moment, as a question puts it: "three hours ago", "the past few days"."""

    length: relativedelta
    unit: str
    vague: bool
    reach: Literal["ago", "past", "next"]


@dataclass(frozen=True)
class Viewpoint:
    text: str
    today: date
    ahead: bool
    order: DateOrder | None
    near: date | None = None
    asking: bool = False

    @cached_property
    def names_last_week(self) -> bool:
        return bool(re.search(r"last week\b", self.text))

    def choose(self, days: Iterable[date]) -> date:
        """The nearest on the side that the sentence looks to, or for a statement a far nearer one on the other."""
        if near := self.near:
            return min(days, key=lambda day: (self.ahead and day < self.today, abs(day - near)))
        wrong_side = 1000 if self.asking else 40
        return min(days, key=lambda day: abs(day - self.today) * ((day > self.today) == self.ahead or wrong_side))

    def monday(self, weeks: int = 0) -> date:
        return self.today + timedelta(weeks=weeks, days=-self.today.weekday())


_Parts = dict[str, str]
_Rule = Callable[[_Parts, Viewpoint], date | When | Distance]
STATEMENT_RULES: list[tuple[re.Pattern[str], _Rule]] = []
QUESTION_RULES: list[tuple[re.Pattern[str], _Rule]] = []


def _rule(*patterns: str, told: Iterable[str] = (), asked: Iterable[str] = ()) -> Callable[[_Rule], _Rule]:
    """Earlier rules are the more specific, and claim their words first.

    `told` patterns are for statements only, and `asked` for questions. A statement is read once it is known to tell of
    an event, and a day is wanted. Any message may be a question, so loose forms are left out, and long stretches added.
    """

    def register(rule: _Rule) -> _Rule:
        for rules, own in ((STATEMENT_RULES, told), (QUESTION_RULES, asked)):
            for pattern in (*own, *patterns):
                rules.append((re.compile(rf"(?<![\w/$£€-])(?<!\d[.:,])(?:{pattern})(?![\w/%]|[.:,-]\d)"), rule))
        return rule

    return register


def length_of(parts: _Parts) -> relativedelta:
    word = parts.get("count", "a").removesuffix(" of").removesuffix(" more").removeprefix("a ")
    return known.UNITS[parts["unit"]] * (int(word) if word.isdigit() else known.COUNTS[word])


def _number(nth: str) -> int:
    return known.ORDINALS.get(nth) or int(re.sub(r"\D", "", nth))


def _step(parts: _Parts) -> int:
    return _STEPS.get(parts.get("two_away") or parts.get("which", ""), 0)


def _days(parts: _Parts, view: Viewpoint, month: int, day: int) -> Iterator[date]:
    written = parts.get("year", "")
    years = [view.today.year + n for n in range(-2 if view.asking else -1, 2)]
    if written.isdigit():
        years = [
            int(written) if len(written) == 4 else view.today.year + 20 - (view.today.year + 20 - int(written)) % 100
        ]
    elif written:
        years = [view.today.year + _step({"which": written.split()[0]})]
    for year in years:
        with suppress(ValueError):
            yield date(year, month, day)


def _yearly(parts: _Parts, view: Viewpoint, firsts: Iterable[date], length: relativedelta) -> When:
    """Of a stretch that comes every year, the one that is meant. One under way is neither last nor next."""
    step, stretches = _step(parts), {first: first + length - timedelta(1) for first in firsts}
    under_way = next((first for first, last in stretches.items() if first <= view.today <= last), None)
    view = replace(view, ahead=step > 0 if step else view.ahead)
    first = under_way if under_way and not step else view.choose(first for first in stretches if first != under_way)
    return When(first, stretches[first], exact=False)


def _month(parts: _Parts, view: Viewpoint) -> date:
    """The first day of a month that is named, or is this, next or last month."""
    first = view.today.replace(day=1)
    if "month" not in parts:
        return first + relativedelta(months=_step(parts))
    firsts = _days(parts, view, known.MONTHS[parts["month"]], 1)
    return _yearly(parts, replace(view, today=first, near=None), firsts, known.UNITS["month"]).first


_A_MONTH = rf"(?:(?P<which>this|next|last|the) (?=month|{_MONTH}))?(?:month|(?P<month>{_MONTH}){_YEAR})"


@_rule(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t[\d:]+)?")
def _year_first(parts: _Parts, _: Viewpoint) -> date:
    return date(int(parts["year"]), int(parts["month"]), int(parts["day"]))


@_rule(
    told=[
        r"(?P<a>\d\d?)(?P<sign>[-/.])(?P<b>\d\d?)(?P=sign)(?P<year>(?:19|20)?\d\d)",
        rf"(?!24/7|50/50)(?P<a>\d\d?)/(?P<b>\d\d?){NO_FRACTION}",
        r"(?<=am )(?P<a>\d\d?)(?P<sign>\.)(?P<b>\d\d?)\.",
    ],
    asked=[
        r"(?P<a>\d\d?)(?P<sign>[-/.])(?P<b>\d\d?)(?P=sign)(?P<year>(?:19|20)\d\d)",
        rf"on (?!24/7)(?P<a>\d\d?)(?P<sign>[/.])(?P<b>\d\d?)(?:(?P=sign)(?P<year>\d\d))?{NO_FRACTION}",
    ],
)
def _in_figures(parts: _Parts, view: Viewpoint) -> date:
    """With no order known, a statement's 03/04 is whichever day is nearer, and a question's has the day first."""
    a, b = int(parts["a"]), int(parts["b"])
    if "year" not in parts and not (view.ahead or view.asking) and b in (5, 10) and a <= b:
        raise ValueError("more likely a score")
    day_first = [*_days(parts, view, b, a)]
    month_first = [] if parts.get("sign") == "." else [*_days(parts, view, a, b)]
    if view.order == "month first":
        return view.choose(month_first or day_first)
    return view.choose((day_first or month_first) if view.order or view.asking else day_first + month_first)


@_rule(
    rf"(?P<nth>[1-5](?:st|nd|rd|th)|first|second|third|fourth|fifth|last|final) (?P<weekday>{_WEEKDAY}|weekend)"
    rf" (?:of|in) {_A_MONTH}"
)
def _nth_weekday(parts: _Parts, view: Viewpoint) -> date:
    day = known.WEEKDAYS.get(parts["weekday"], 5)
    if parts["nth"] in ("last", "final"):
        return _month(parts, view) + relativedelta(day=31, weekday=weekday(day, -1))
    return _month(parts, view) + relativedelta(weekday=weekday(day, _number(parts["nth"])))


@_rule(
    rf"{_DAY}{_TO_A_DAY}(?: of | de | |-|)(?P<month>{_MONTH})(?! \d\d?(?:st|nd|rd|th))\.?{_YEAR}",
    rf"(?P<month>{_MONTH})\.? ?(?:the )?{_DAY}{_TO_A_DAY}(?! ?[ap]m\b){_YEAR}",
)
def _day_and_month(parts: _Parts, view: Viewpoint) -> When:
    first = view.choose(_days(parts, view, known.MONTHS[parts["month"]], _number(parts["day"])))
    return When(first, max(first, first.replace(day=_number(parts.get("last", parts["day"])))))


@_rule(
    rf"{_WHICH} month,? on the {_DAY}",
    rf"(?:(?P<day>1st|first)|last) day of {_A_MONTH}",
    told=[rf"{_DAY} (?:of )?{_WHICH} month", rf"end of {_A_MONTH}"],
    asked=[rf"(?P<day>{_NTH}) of {_WHICH} month"],
)
def _day_of_a_month(parts: _Parts, view: Viewpoint) -> date:
    return _month(parts, view) + relativedelta(day=_number(parts.get("day", "31")))


@_rule(
    told=[
        _WEEKDAY_AND_DAY,
        rf"(?:(?<=the )|(?<=on )|(?<=not )|(?<=its )|(?<=it's )|(?<=, )|^)(?P<day>{_NTH}){_NAMES_A_DAY}",
        rf"(?<=on the )(?P<day>{_NTH})(?! (?:floor|try|attempt|day|of|street|hole|go|time|row|page)\b)",
        rf"(?P<day>{_NTH})(?=,? not\b)",
    ],
    asked=[rf"(?=[a-z]+,? (?:the )?\d){_WEEKDAY_AND_DAY}", rf"on the (?=\d)(?P<day>{_NTH})(?= ?(?:[?.,!]|$))"],
)
def _day_alone(parts: _Parts, view: Viewpoint) -> date:
    number = _number(parts["day"])
    months = [(view.near or view.today) + relativedelta(months=n, day=number) for n in range(-2, 4)]
    days = [day for day in months if day.day == number]
    return view.choose([day for day in days if day.weekday() == known.WEEKDAYS.get(parts.get("weekday", ""))] or days)


@_rule(
    rf"(?P<base>{_WEEKDAY}|tomorrow|today) (?P<unit>week|fortnight)(?! after)",
    rf"(?P<base>{_WEEKDAY}) (?:after (?:next|this)|(?P<back>before last))",
    told=[
        rf"{LENGTH} (?P<back>ago )?(?:from |on |after |this )?(?:this )?(?P<base>{_NEAR}|(?:next |last )?{_WEEKDAY})"
    ],
)
def _weeks_from_a_day(parts: _Parts, view: Viewpoint) -> date:
    word = parts["base"].removeprefix("next ").removeprefix("last ")
    way = -1 if "back" in parts or parts["base"].startswith("last ") else 1
    if word in known.WEEKDAYS:
        base = view.today + relativedelta(days=way, weekday=weekday(known.WEEKDAYS[word], way))
    else:
        base = view.today + timedelta(known.NEAR_DAYS[parts["base"]])
    return base + length_of({"unit": "week"} | parts) * way


@_rule(rf"(?P<weekday>{_WEEKDAY}),? (?:of )?{_WHICH} week", rf"{_WHICH} week,? (?:on )?(?P<weekday>{_WEEKDAY})")
def _day_of_a_week(parts: _Parts, view: Viewpoint) -> date:
    return view.monday(_step(parts)) + timedelta(known.WEEKDAYS[parts["weekday"]])


@_rule(
    told=[
        rf"(?:in|within) (?:exactly |about |just |only |like )?{LENGTH}(?: time)?",
        rf"{LENGTH} (?:from now|to go|away|until|till?|left|(?P<back>ago|back))",
        r"this time (?:next|(?P<back>last)) (?P<unit>week|month|year)",
    ]
)
def _from_today(parts: _Parts, view: Viewpoint) -> When:
    if "back" not in parts and not view.ahead:
        raise ValueError("how long something took")
    day = view.today - length_of(parts) if "back" in parts else view.today + length_of(parts)
    vague = re.search("few|several", parts.get("count", "")) or ("back" in parts and parts["unit"] in ("year", "yr"))
    return When(day, day, exact=not vague)


@_rule(
    asked=[
        rf"(?P<count>{_COUNT}) ?{_ANY_UNIT} (?P<back>ago|back)",
        rf"(?:the|this|these) (?:last|past|(?P<next>next|coming)) (?:(?P<count>{_COUNT}) )?{_ANY_UNIT}(?! of| in)",
    ]
)
def _from_now(parts: _Parts, view: Viewpoint) -> Distance:
    vague = bool(re.search("couple|few|several", parts.get("count", "")))
    ahead = view.ahead or "next" in parts
    return Distance(length_of(parts), parts["unit"], vague, "ago" if "back" in parts else "next" if ahead else "past")


@_rule(
    told=[rf"(?P<holiday>{_HOLIDAY})(?! (?:party|present|gift|card|tree)){_YEAR}"],
    asked=[rf"(?:{_WHICH} )?(?P<holiday>{_HOLIDAY}|{any_of(known.FEASTS)}){_YEAR}"],
)
def _holiday(parts: _Parts, view: Viewpoint) -> date | When:
    name, length = (view.asking and known.FEASTS.get(parts["holiday"])) or (parts["holiday"], 1)
    if name in known.FROM_EASTER:
        days = [easter(day.year) + timedelta(known.FROM_EASTER[name]) for day in _days(parts, view, 1, 1)]
    elif name in known.HOLIDAYS:
        days = [*_days(parts, view, *known.HOLIDAYS[name])]
    else:
        days = [day + relativedelta(weekday=weekday(3, 4)) for day in _days(parts, view, 11, 1)]
    return _yearly(parts, view, days, relativedelta(days=length)) if view.asking else view.choose(days)


@_rule(
    rf"(?<!every )(?<!each )(?P<weekday>{_PLAIN_WEEKDAY})",
    rf"(?<!every )(?P<weekday>{_WEEKDAY})(?= (?:morning|afternoon|evening|night|at \d|\d))",
    told=[rf"(?P<which>this|next|last|past|coming|on|for|until|till|by|to|is|its|since) (?P<weekday>{_WEEKDAY})"],
    asked=[
        rf"(?:this )?(?P<which>this|next|last|past|coming) (?P<weekday>{_PLAIN_WEEKDAY})",
        rf"(?P<which>last|on) (?P<weekday>{_WEEKDAY})",
    ],
)
def _weekday(parts: _Parts, view: Viewpoint) -> When:
    which, day = parts.get("which"), known.WEEKDAYS[parts["weekday"]]
    coming = view.today + relativedelta(days=1, weekday=weekday(day, 1))
    if which == "next":  # Said on a Monday, "next Friday" is next week's.
        found = view.monday(1) + timedelta(day)
    elif view.asking and view.names_last_week:
        found = view.monday(-1) + timedelta(day)
    elif which in ("last", "past", "since") or not (view.ahead or which == "coming"):
        found = view.today + relativedelta(days=-1, weekday=weekday(day, -1))
    elif view.near:
        found = view.choose(view.near + relativedelta(weekday=weekday(day, n)) for n in (-1, 1))
        found = max(found, coming)
    else:
        found = view.today if which == "this" and day == view.today.weekday() else coming
    return When(found, found, is_end=which in ("until", "till"))


@_rule(rf"(?<!jeden )(?<!guten )(?<!la )(?P<name>{_NEAR})", asked=["the other day"])
def _near_day(parts: _Parts, view: Viewpoint) -> date | When:
    if view.asking and parts.get("name") in known.ALSO_OTHER_WORDS:
        raise ValueError("more likely another word")
    if "name" not in parts:
        return When(view.today - timedelta(8), view.today - timedelta(1), exact=False)
    return view.today + timedelta(known.NEAR_DAYS[parts["name"]])


@_rule(
    rf"(?:{_WHICH}|(?:at|over|for|on) the) (?:coming )?weekend",
    asked=[r"(?:this past|the) weekend(?: (?P<two_away>before last))?"],
)
def _weekend(parts: _Parts, view: Viewpoint) -> When:
    weeks = _step(parts) or (-1 if not view.ahead and view.today.weekday() < 5 else 0)
    return When(view.monday(weeks) + timedelta(5), view.monday(weeks) + timedelta(6))


@_rule(
    rf"{_WHICH} week(?! (?:of|in) {_MONTH}\b)",
    r"week (?P<two_away>after next|before last)",
    told=[r"(?:end|rest) of the week"],
)
def _week(parts: _Parts, view: Viewpoint) -> When:
    return When(view.monday(_step(parts)), view.monday(_step(parts)) + timedelta(6), exact=False)


@_rule(
    told=[rf"(?:(?<=in )|(?<=until )|(?<=till )|(?<=of )|(?<=early )|(?<=late )|(?=this |next |last )){_A_MONTH}"],
    asked=[  # Bare, "may" and "march" are verbs, and some months are names.
        rf"(?:{_WHICH} |(?<=\bin )|(?<=\bof )|(?<=since )|(?<=mid )|(?<=late )|(?<=early )|(?<=during )|(?<=from )"
        rf"|(?<=around )|(?=\w+,? \d{{4}}))(?P<month>{any_of(known.ENGLISH_MONTHS)})\.?{_YEAR}",
        rf"{_WHICH} month|month (?P<two_away>before last)",
    ],
)
def _whole_month(parts: _Parts, view: Viewpoint) -> When:
    first = _month(parts, view)
    return When(first, first + relativedelta(day=31), exact=False)


@_rule(asked=[rf"(?:{_WHICH} |(?:in|over|during) (?:the )?)(?P<season>{any_of(known.SEASONS)}){_YEAR}"])
def _season(parts: _Parts, view: Viewpoint) -> When:
    return _yearly(parts, view, _days(parts, view, known.SEASONS[parts["season"]], 1), relativedelta(months=3))


@_rule(
    asked=[
        rf"{_WHICH} year|year (?P<two_away>before last)",
        r"(?:(?<=\bin )|(?<=\bof )|(?<=since )|(?<=during ))(?P<year>(?:19|20)\d\d)",
    ]
)
def _year(parts: _Parts, view: Viewpoint) -> When:
    year = int(parts.get("year", view.today.year + _step(parts)))
    return When(date(year, 1, 1), date(year, 12, 31), exact=False)
