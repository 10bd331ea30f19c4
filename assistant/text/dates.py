"""The day that a sentence speaks of, counted from the day on which it was said."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekday

from assistant.text import dates_words as known
from assistant.text.dates_words import any_of
from assistant.text.words import fold

_MONTH = any_of(known.MONTHS)
_WEEKDAY = any_of(known.WEEKDAYS)
_NEAR = any_of(known.NEAR_DAYS)
_COUNT = rf"(?:a )?(?:\d{{1,3}}|{any_of(known.COUNTS)})(?: of| more)?"
_LENGTH = rf"(?P<count>{_COUNT}) ?(?P<unit>day|night|sleep|week|wk|fortnight|month|year|yr)s?'?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:,? (?:de |of )?(?P<year>(?:19|20)\d\d|next year|last year|this year)\b)?"
_TO = r" ?(?:-|–|to|until|till|through|thru) ?(?:the )?"
_NOT_THIS_ONE = re.compile(
    r"\b(?:not|instead of|rather than|(?:moved|changed|pushed|back|forward) from)(?: on)?(?: the)? $"
)
_AN_END = re.compile(r"\b(?:until|till?|through|thru|bis|hasta)(?: the)? $")
_PAST = re.compile(r"\b(?:was|were|had|went|did|ago)\b")
_FUTURE = re.compile(r"\b(?:will|going to|gonna|due|booked|scheduled|upcoming)\b|'ll\b")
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
class _Viewpoint:
    today: date
    ahead: bool
    near: date | None

    def choose(self, days: Iterable[date]) -> date:
        """The nearest on the side that the sentence looks to, or else the nearest."""
        if near := self.near:
            return min(days, key=lambda day: (self.ahead and day < self.today, abs(day - near)))
        return min(days, key=lambda day: abs(day - self.today) * (1 if (day > self.today) == self.ahead else 40))

    def monday(self, weeks: int = 0) -> date:
        return self.today + timedelta(weeks=weeks, days=-self.today.weekday())


_Parts = dict[str, str]
_Rule = Callable[[_Parts, _Viewpoint], date | When]
_RULES: list[tuple[re.Pattern[str], _Rule]] = []


def find_date(text: str, today: date, *, ahead: bool = True, near: date | None = None) -> When | None:
    """`ahead` settles a bare "Friday" where the tense does not; `near` is the date that the text corrects."""
    folded = " ".join(fold(text).replace("’", "'").split())
    folded = re.sub(r"\b(twenty|thirty) (?=\w+(?:st|nd|rd|th)\b)", r"\1-", folded)
    folded = re.sub(rf"\b{any_of(known.ORDINALS)}\b", lambda word: f"{known.ORDINALS[word[0]]}th", folded)
    ahead = ahead or bool(_FUTURE.search(folded) and not _PAST.search(folded))
    viewpoint = _Viewpoint(today, ahead, near)
    found: list[tuple[tuple[bool, ...], int, When]] = []
    taken: set[int] = set()
    for pattern, rule in _RULES:
        for match in pattern.finditer(folded):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                with suppress(ValueError, OverflowError):  # No such day.
                    when = rule({name: part for name, part in match.groupdict().items() if part}, viewpoint)
                    when = when if isinstance(when, When) else When(when, when)
                    before = folded[max(0, match.start() - 30) : match.start()]
                    when = When(when.first, when.last, when.exact, when.is_end or bool(_AN_END.search(before)))
                    wrong_side = when.last <= today if ahead else when.first > today
                    doubts = (bool(_NOT_THIS_ONE.search(before)), when.first == near, wrong_side, when.is_end)
                    found.append(((*doubts, not when.exact), len(found), when))
    return min(found)[2] if found else None


def find_duration(text: str) -> timedelta | None:
    """How long something is said to last: "for ten days", "the next two weeks"."""
    match = re.search(rf"\b(?:for(?: the)?(?: next| about| another)?|next|another) {_LENGTH}\b", fold(text))
    start = date(2001, 1, 1)
    return start + _length(match.groupdict()) - start if match else None


def _rule(*patterns: str) -> Callable[[_Rule], _Rule]:
    """Earlier rules are the more specific, and claim their words first."""

    def register(rule: _Rule) -> _Rule:
        _RULES.extend((re.compile(rf"(?<![\w/$£€-])(?<!\d[.:,])(?:{p})(?![\w/%]|[.:,-]\d)"), rule) for p in patterns)
        return rule

    return register


def _length(parts: _Parts) -> relativedelta:
    word = parts.get("count", "a").removesuffix(" of").removesuffix(" more").removeprefix("a ")
    count = int(word) if word.isdigit() else known.COUNTS[word]
    months = {"month": 1, "year": 12, "yr": 12}.get(parts["unit"], 0)
    days = 0 if months else {"week": 7, "wk": 7, "fortnight": 14}.get(parts["unit"], 1)
    return relativedelta(months=count * months, days=count * days)


def _step(parts: _Parts) -> int:
    return {"next": 1, "last": -1}.get(parts.get("which", ""), 0)


def _days(parts: _Parts, view: _Viewpoint, month: int, day: int) -> Iterator[date]:
    written = parts.get("year", "")
    years = [view.today.year + n for n in (-1, 0, 1)]
    if written.isdigit():
        years = [
            int(written) if len(written) == 4 else view.today.year + 20 - (view.today.year + 20 - int(written)) % 100
        ]
    elif written:
        years = [view.today.year + _step({"which": written.split()[0]})]
    for year in years:
        with suppress(ValueError):
            yield date(year, month, day)


def _month(parts: _Parts, view: _Viewpoint) -> date:
    """The first day of a month that is named, or is this, next or last month."""
    first = view.today.replace(day=1)
    if "month" not in parts:
        return first + relativedelta(months=_step(parts))
    ahead = {"next": True, "last": False}.get(parts.get("which", ""), view.ahead)
    months = [m for m in _days(parts, view, known.MONTHS[parts["month"]], 1) if m != first or not _step(parts)]
    return _Viewpoint(first, ahead, None).choose(months)


_A_MONTH = rf"(?:(?P<which>this|next|last|the) (?=month|{_MONTH}))?(?:month|(?P<month>{_MONTH}){_YEAR})"


@_rule(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t[\d:]+)?")
def _year_first(parts: _Parts, _: _Viewpoint) -> date:
    return date(int(parts["year"]), int(parts["month"]), int(parts["day"]))


@_rule(
    r"(?P<a>\d\d?)(?P<sign>[-/.])(?P<b>\d\d?)(?P=sign)(?P<year>(?:19|20)?\d\d)",
    r"(?!24/7|50/50)(?P<a>\d\d?)/(?P<b>\d\d?)(?! (?:of|cups?|tsp|tbsp|inch|stars?|mile|way)\b)",
    r"(?<=am )(?P<a>\d\d?)(?P<sign>\.)(?P<b>\d\d?)\.",
)
def _in_figures(parts: _Parts, view: _Viewpoint) -> date:
    """03/04 is read in whichever order gives the nearer day."""
    a, b = int(parts["a"]), int(parts["b"])
    if "year" not in parts and not view.ahead and b in (5, 10) and a <= b:
        raise ValueError("more likely a score")
    return view.choose([*_days(parts, view, b, a), *(() if parts.get("sign") == "." else _days(parts, view, a, b))])


@_rule(rf"(?P<nth>[1-5](?:st|nd|rd|th)|last|final) (?P<weekday>{_WEEKDAY}|weekend) (?:of|in) {_A_MONTH}")
def _nth_weekday(parts: _Parts, view: _Viewpoint) -> date:
    day = known.WEEKDAYS.get(parts["weekday"], 5)
    if parts["nth"][0].isdigit():
        return _month(parts, view) + relativedelta(weekday=weekday(day, int(parts["nth"][0])))
    return _month(parts, view) + relativedelta(day=31, weekday=weekday(day, -1))


@_rule(
    rf"{_DAY}(?:{_TO}(?P<last>[0-3]?\d)(?:st|nd|rd|th)?)?(?: of | de | |-|)"
    rf"(?P<month>{_MONTH})(?! \d\d?(?:st|nd|rd|th))\.?{_YEAR}",
    rf"(?P<month>{_MONTH})\.? ?(?:the )?{_DAY}(?:{_TO}(?P<last>[0-3]?\d)(?:st|nd|rd|th)?)?(?! ?[ap]m\b){_YEAR}",
)
def _day_and_month(parts: _Parts, view: _Viewpoint) -> When:
    first = view.choose(_days(parts, view, known.MONTHS[parts["month"]], int(parts["day"])))
    return When(first, max(first, first.replace(day=int(parts.get("last", first.day)))))


@_rule(
    rf"{_DAY} (?:of )?(?P<which>this|next|last) month",
    rf"(?P<which>this|next|last) month,? on the {_DAY}",
    rf"(?:(?P<day>1)(?:st|th)|last) day of {_A_MONTH}",
)
def _day_of_a_month(parts: _Parts, view: _Viewpoint) -> date:
    return _month(parts, view) + relativedelta(day=int(parts.get("day", 31)))


@_rule(
    rf"(?P<weekday>{_WEEKDAY}),? (?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)",
    rf"(?:(?<=the )|(?<=on )|(?<=not )|(?<=its )|(?<=it's )|(?<=, )|^)(?P<day>[0-3]?\d)(?:st|nd|rd|th){_NAMES_A_DAY}",
    r"(?<=on the )(?P<day>[0-3]?\d)(?:st|nd|rd|th)(?! (?:floor|try|attempt|day|of|street|hole|go|time|row|page)\b)",
    r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)(?=,? not\b)",
)
def _day_alone(parts: _Parts, view: _Viewpoint) -> date:
    months = [(view.near or view.today) + relativedelta(months=n, day=int(parts["day"])) for n in range(-2, 4)]
    days = [day for day in months if day.day == int(parts["day"])]
    return view.choose([day for day in days if day.weekday() == known.WEEKDAYS.get(parts.get("weekday", ""))] or days)


@_rule(
    rf"{_LENGTH} (?P<back>ago )?(?:from |on |after |this )?(?:this )?(?P<base>{_NEAR}|(?:next |last )?{_WEEKDAY})",
    rf"(?P<base>{_WEEKDAY}|tomorrow|today) (?P<unit>week|fortnight)(?! after)",
    rf"(?P<base>{_WEEKDAY}) after (?:next|this)",
    rf"(?P<base>{_WEEKDAY}) (?P<back>before last)",
)
def _weeks_from_a_day(parts: _Parts, view: _Viewpoint) -> date:
    word = parts["base"].removeprefix("next ").removeprefix("last ")
    back = "back" in parts or parts["base"].startswith("last ")
    if word in known.WEEKDAYS:
        base = view.today + relativedelta(
            days=-1 if back else 1, weekday=weekday(known.WEEKDAYS[word], -1 if back else 1)
        )
    else:
        base = view.today + timedelta(known.NEAR_DAYS[parts["base"]])
    length = _length({"unit": "week"} | parts)
    return base - length if back else base + length


@_rule(
    rf"(?P<weekday>{_WEEKDAY}),? (?:of )?(?P<which>this|next|last) week",
    rf"(?P<which>this|next|last) week,? (?:on )?(?P<weekday>{_WEEKDAY})",
)
def _day_of_a_week(parts: _Parts, view: _Viewpoint) -> date:
    return view.monday(_step(parts)) + timedelta(known.WEEKDAYS[parts["weekday"]])


@_rule(
    rf"(?:in|within) (?:exactly |about |just |only |like )?{_LENGTH}(?: time)?",
    rf"{_LENGTH} (?:from now|to go|away|until|till?|left|(?P<back>ago|back))",
    r"this time (?:next|(?P<back>last)) (?P<unit>week|month|year)",
)
def _from_now(parts: _Parts, view: _Viewpoint) -> When:
    if "back" not in parts and not view.ahead:
        raise ValueError("how long something took")
    day = view.today - _length(parts) if "back" in parts else view.today + _length(parts)
    vague = re.search("few|several", parts.get("count", "")) or ("back" in parts and parts["unit"] in ("year", "yr"))
    return When(day, day, exact=not vague)


@_rule(
    rf"(?P<name>{any_of([*known.HOLIDAYS, *known.FROM_EASTER, 'thanksgiving'])})"
    rf"(?! (?:party|present|gift|card|tree)){_YEAR}"
)
def _holiday(parts: _Parts, view: _Viewpoint) -> date:
    if parts["name"] in known.FROM_EASTER:
        return view.choose(
            easter(d.year) + timedelta(known.FROM_EASTER[parts["name"]]) for d in _days(parts, view, 1, 1)
        )
    if parts["name"] in known.HOLIDAYS:
        return view.choose(_days(parts, view, *known.HOLIDAYS[parts["name"]]))
    return view.choose(day + relativedelta(weekday=weekday(3, 4)) for day in _days(parts, view, 11, 1))


@_rule(
    rf"(?P<which>this|next|last|past|coming|on|for|until|till|by|to|is|its|since) (?P<weekday>{_WEEKDAY})",
    rf"(?<!every )(?<!each )(?P<weekday>{any_of(known.WEEKDAYS.keys() - known.ALSO_OTHER_WORDS)})",
    rf"(?<!every )(?P<weekday>{_WEEKDAY})(?= (?:morning|afternoon|evening|night|at \d|\d))",
)
def _weekday(parts: _Parts, view: _Viewpoint) -> When:
    which, day = parts.get("which"), known.WEEKDAYS[parts["weekday"]]
    coming = view.today + relativedelta(days=1, weekday=weekday(day, 1))
    if which == "next":  # Said on a Monday, "next Friday" is next week's.
        found = view.monday(1) + timedelta(day)
    elif which in ("last", "past", "since") or not (view.ahead or which == "coming"):
        found = view.today + relativedelta(days=-1, weekday=weekday(day, -1))
    elif view.near:
        found = view.choose(view.near + relativedelta(weekday=weekday(day, n)) for n in (-1, 1))
        found = max(found, coming)
    else:
        found = view.today if which == "this" and day == view.today.weekday() else coming
    return When(found, found, is_end=which in ("until", "till"))


@_rule(rf"(?<!jeden )(?<!guten )(?<!la )(?P<name>{_NEAR})")
def _near_day(parts: _Parts, view: _Viewpoint) -> date:
    return view.today + timedelta(known.NEAR_DAYS[parts["name"]])


@_rule(r"(?P<which>this|next|last|(?:at|over|for|on) the) (?:coming )?weekend")
def _weekend(parts: _Parts, view: _Viewpoint) -> When:
    weeks = _step(parts) or (-1 if not view.ahead and view.today.weekday() < 5 else 0)
    return When(view.monday(weeks) + timedelta(5), view.monday(weeks) + timedelta(6))


@_rule(r"(?P<which>this|next|last|(?:end|rest) of the) week", r"week (?P<skip>after next)")
def _week(parts: _Parts, view: _Viewpoint) -> When:
    monday = view.monday(2 if "skip" in parts else _step(parts))
    return When(monday, monday + timedelta(6), exact=False)


@_rule(rf"end of {_A_MONTH}")
def _end_of_month(parts: _Parts, view: _Viewpoint) -> date:
    return _month(parts, view) + relativedelta(day=31)


@_rule(rf"(?:(?<=in )|(?<=until )|(?<=till )|(?<=of )|(?<=early )|(?<=late )|(?=this |next |last )){_A_MONTH}")
def _whole_month(parts: _Parts, view: _Viewpoint) -> When:
    first = _month(parts, view)
    return When(first, first + relativedelta(day=31), exact=False)
