"""Recurrence: from words to an iCalendar rule, and from a rule to its days and to words again."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time

from dateutil.rrule import rrulestr

from assistant.records import Timing
from assistant.text.dates_words import ALSO_OTHER_WORDS, COUNTS, ORDINALS, WEEKDAYS, any_of

_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_DAY = any_of(WEEKDAYS)
_EVERY = r"\b(?:every|each|alternate|once an?|per|jeden|cada|todos los|tous les|chaque|ogni|toda)\b"
_SERIES = re.compile(
    rf"{_EVERY}|\b(?:(?:bi-?)?(?:dai|night|week|fortnight|month|year|quarter|annual)ly|annual|everyday|weekdays|weekends"
    rf"|{any_of(WEEKDAYS.keys() - ALSO_OTHER_WORDS - {'tue', 'thur'})}s|mornings|afternoons|evenings|nights"
    r"|(?:[a-z]+day|\d(?:st|nd|rd|th)|last day) of the month)\b"
)
_STEP = re.compile(rf"{_EVERY} (?P<count>\d\d?|{any_of(COUNTS)}|other|second|2nd|third)\b(?! of)")
_NTH_DAY = re.compile(rf"\b(?P<nth>first|second|third|fourth|last|[1-4](?:st|nd|rd|th)) (?P<day>{_DAY})\b")
_RUN = re.compile(rf"\b({_DAY}) ?(?:-|to|through|thru) ?({_DAY})\b")


def find_rule(words: str) -> str:
    """Of folded words. What the rule leaves open, such as the weekday of "weekly", is that of the first day."""
    if not _SERIES.search(words):
        return ""
    step = _STEP.search(words)
    count = step["count"] if step else "1"
    interval = int(count) if count.isdigit() else COUNTS.get(count, 3 if count == "third" else 2)
    interval *= 2 if re.search(r"fortnight|\bbi-?(?:week|month)|alternate", words) else 3 if "quarter" in words else 1
    days, nth = _weekdays(words), _NTH_DAY.search(words)
    if nth and ("month" in words or nth["nth"] in ("first", "1st", "last")):
        number = -1 if nth["nth"] == "last" else ORDINALS.get(nth["nth"]) or int(nth["nth"][0])
        return f"FREQ=MONTHLY;BYDAY={number}{_CODES[WEEKDAYS[nth['day']]]}"
    if re.search(r"year|annual", words):
        frequency, detail = "YEARLY", ""
    elif re.search(r"month|quarter", words) and not days:
        frequency, detail = "MONTHLY", ";BYMONTHDAY=-1" * bool(re.search(r"last day|end of", words))
    elif days or re.search(r"week|fortnight", words):
        frequency, detail = "WEEKLY", f";BYDAY={','.join(_CODES[day] for day in days)}" * bool(days)
    elif re.search(r"da(?:y|ily)|morning|afternoon|evening|night|nite|\btag\b|\bdias?\b|\bjours?\b|giorno", words):
        frequency, detail = "DAILY", ""
    else:
        return ""
    return f"FREQ={frequency}{f';INTERVAL={interval}' * (interval > 1)}{detail}"


def whole_rule(when: Timing) -> str:
    """A series on the 31st, or on 29 February, falls on the last day of a shorter month."""
    if "BY" in when.rule or when.on.day < 29 or not re.search("MONTHLY|YEARLY", when.rule):
        return when.rule
    month = f";BYMONTH={when.on.month}" * ("YEARLY" in when.rule)
    return f"{when.rule}{month};BYMONTHDAY={','.join(map(str, range(28, when.on.day + 1)))};BYSETPOS=-1"


def days_of(when: Timing, first: date, last: date) -> Iterator[date]:
    """The days on which it starts, of those times that touch this stretch."""
    if not when.rule:
        yield from [when.on] * (when.on <= last and first <= (when.until or when.on))
        return
    for moment in rrulestr(whole_rule(when), dtstart=datetime.combine(when.on, time())):
        if moment.date() > min(last, when.until or last):
            return
        if moment.date() >= first:
            yield moment.date()


def first_day(rule: str, earliest: date) -> date:
    """Whatever its interval, a series starts as soon as it can."""
    return next(days_of(Timing(earliest, rule=re.sub(r";INTERVAL=\d+", "", rule)), earliest, date.max), earliest)


def series_moved(series: Timing, to: Timing) -> Timing:
    """It goes on from that day, as often as before."""
    rule = series.rule if to.on == series.on else re.sub(";BY.*", "", series.rule)
    return Timing(to.on, to.at, series.until, rule, to.zone)


def in_words(rule: str) -> str:
    parts = dict(part.split("=") for part in rule.split(";"))
    unit, interval = _UNITS[parts["FREQ"]], int(parts.get("INTERVAL", 1))
    days = re.findall(r"(-?\d)?([A-Z]{2})", parts.get("BYDAY", ""))
    names = ", ".join(_NAMES[_CODES.index(code)] for _, code in days).replace(", ".join(_NAMES[:5]), "weekday")
    if days and days[0][0]:
        nth = ("", "first", "second", "third", "fourth", "last")[int(days[0][0])]
        return f"the {nth} {names} of each month"
    if interval > 2:
        return f"every {interval} {unit}s{f' on {names}' * bool(names)}"
    return f"every {'other ' * (interval == 2)}{names or unit}"


def _weekdays(words: str) -> list[int]:
    days = {WEEKDAYS[name] for name in re.findall(rf"\b({_DAY})s?\b", words)}
    for first, last in _RUN.findall(words):
        days.update(range(WEEKDAYS[first], WEEKDAYS[last]))
    days.update(range(5) if re.search(r"(?:week|work(?:ing)? ?|school )day", words) else ())
    return sorted(days | ({5, 6} if "weekend" in words else set()))
