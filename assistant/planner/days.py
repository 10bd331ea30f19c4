"""The days that some words name, once it is known that they name a time."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from assistant.records import DateOrder
from assistant.text.country import week_starts_on_sunday
from assistant.text.dates import When, find_date
from assistant.text.dates_words import MONTHS, UNITS, any_of
from assistant.text.periods import find_period

Days = tuple[date, date]  # The first and the last.

_JOINT = re.compile(r" (?:to|until|till?|through|thru|and|bis|al|au) | ?– ?| - |(?<=[a-z])-(?=[a-z0-9])")
_OPENING = re.compile(r"^(?:(?:on|for|from|between|by|in|during|over|due|to|until|till?|is|at|starting|come) )+")
_MONTH = re.compile(rf"\b{any_of(MONTHS)}\b")
_FROM_TODAY = re.compile(r"\b(?:to|next|last|this|yester|now)")
_HALF = re.compile(r"\b(first|1st|second|2nd|last|latter) half of (.+)")
_SHIFT = re.compile(r"(?:the )?(day|week|weekend|month|year) (after|before) (?!next$|last$)(.+)")
_WEEK_OF = re.compile(r"week (?:of|commencing|beginning|starting) (.*\d.*)")
_QUARTER = re.compile(r"\b(this|last|next) quarter\b")
_WEEK = re.compile(r"(?:for |in |during |over )?(this|the|last|rest of the) week")
_IN_OTHER_WORDS = {
    r"\bwk\b": "week",
    r"\byr\b": "year",
    r"\bnxt\b": "next",
    r"\b2nite\b": "tonight",
    r"\bytd\b": "this year",
    r"^(?:the )?(week|month) ahead$": r"the next \1",
    r"^from (.*) onwards?$": r"since \1",
}
_DAY = timedelta(1)
_LAP = timedelta(hours=6)  # A night runs into the next day, and a weekend starts on Friday evening.


@dataclass(frozen=True)
class Calendar:
    """The user's, at the moment when they speak. It takes folded words."""

    now: datetime
    order: DateOrder | None = None

    @property
    def today(self) -> date:
        return self.now.date()

    def told(self, words: str, *, ahead: bool = True, near: date | None = None) -> When | None:
        """The day or days of something. `near` is the day that the words correct."""
        bare = _OPENING.sub("", _plain(words))
        whole = self._one(bare, ahead, near)
        if (whole and whole.exact and whole.first < whole.last) or len(ends := _JOINT.split(bare, 1)) < 2:
            return whole
        start, end = (f"the {part}th" if part.isdigit() else part for part in (e.removeprefix("the ") for e in ends))
        if (month := _MONTH.search(end)) and re.search(r"\d(?:st|nd|rd|th)$", start) and not _MONTH.search(start):
            start += f" {month[0]}"
        if (first := self._one(start.replace("now", "today"), ahead, near)) is None:
            return whole
        then = replace(self, now=datetime.combine(first.first, self.now.timetz()))  # As in "Friday to Monday".
        last = self._one(end, ahead, None) if _FROM_TODAY.search(end) else then._one(end, True, None)
        return When(first.first, last.last) if last and first.first <= last.last else whole

    def asked(self, words: str, *, ahead: bool) -> Days | None:
        """The stretch that a question is about."""
        words = _plain(words)
        if days := self._built_on_another(words, ahead) or self._of_the_calendar(words, ahead):
            return days
        told = self.told(words, ahead=ahead)
        if told and told.exact and told.first < told.last and "weekend" not in words:
            return told.first, told.last
        if told and ahead and re.match(r"(?:until|till?|by|before|up to|through) ", words):
            return self.today, max(self.today, told.last)
        words = re.sub(r"\bthe (month|year)\b(?! (?:after|before|of))", r"this \1", words)
        bare = _OPENING.sub("", words)
        for wording in (words, f"in {bare}", f"the {bare}", f"on {bare}"):
            if period := find_period(wording, self.now, order=self.order, ahead=ahead):
                first = (period.start + _LAP * ("weekend" in words)).date()
                return first, max(first, self.today if period.end == self.now else (period.end - _LAP).date())
        if told and words.startswith("since"):
            return min(told.first, self.today), self.today
        return (told.first, told.last) if told else None

    def _one(self, words: str, ahead: bool, near: date | None) -> When | None:
        """The rules for running text want a word such as "on" before a short form."""
        for wording in (f"on {words}", words, f"in {re.sub('^mid[ -]', '', words)}"):
            if found := find_date(wording, self.today, ahead=ahead, near=near, order=self.order):
                return found
        return None

    def _built_on_another(self, words: str, ahead: bool) -> Days | None:
        if (week := _WEEK_OF.search(words)) and (start := self.told(week[1], ahead=ahead)):
            return start.first, start.first + 6 * _DAY
        if (half := _HALF.search(words)) and (base := self.asked(half[2], ahead=ahead)) and base[0] < base[1]:
            middle = base[0] + (base[1] - base[0] - _DAY) // 2
            return (base[0], middle) if half[1] in ("first", "1st") else (middle + _DAY, base[1])
        if (shift := _SHIFT.match(words)) and (base := self.asked(shift[3], ahead=ahead)):
            step = UNITS[shift[1].removesuffix("end")] * (1 if shift[2] == "after" else -1)
            if shift[1] == "weekend":
                return base[0] + step, base[1] + step
            after = base[1] + _DAY
            return (after, after + step - _DAY) if shift[2] == "after" else (base[0] + step, base[0] - _DAY)
        return None

    def _of_the_calendar(self, words: str, ahead: bool) -> Days | None:
        today = self.today
        if quarter := _QUARTER.search(words):
            months = {"last": -3, "this": 0, "next": 3}[quarter[1]] - (today.month - 1) % 3
            return today + relativedelta(months=months, day=1), today + relativedelta(months=months + 2, day=31)
        if not (week := _WEEK.fullmatch(words)):
            return None
        if ahead and week[1] != "last":  # At the weekend, it is the week to come.
            return today, today + relativedelta(days=2 * (today.weekday() > 4), weekday=6)
        on_sunday = week_starts_on_sunday()
        since = {True: (today.weekday() + 1) % 7, False: today.weekday()}
        # With no country to go by, the longer reading leaves out nothing that was meant, and the answer names its days.
        first = today - timedelta(
            max(since.values()) if on_sunday is None else since[on_sunday], weeks=week[1] == "last"
        )
        return first, first + 6 * _DAY


def _plain(words: str) -> str:
    words = words.strip(" ,.?")
    for pattern, other in _IN_OTHER_WORDS.items():
        words = re.sub(pattern, other, words)
    return words
