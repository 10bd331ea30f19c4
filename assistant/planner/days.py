"""The days that some words name, once it is known that they name a time."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from assistant.records import DateOrder
from assistant.text.country import week_starts_on_sunday
from assistant.text.dates import When, find_date
from assistant.text.dates_words import MONTHS, UNITS, any_of
from assistant.text.periods import find_period

_JOINT = re.compile(r" (?:to|until|till?|through|thru|and|bis|al|au) | ?– ?| - |(?<=[a-z])-(?=[a-z0-9])")
_OPENING = re.compile(r"^(?:(?:on|for|from|between|by|in|during|over|due|to|until|till?|is|at|starting|come) )+")
_MONTH = re.compile(rf"\b{any_of(MONTHS)}\b")
_HALF = re.compile(r"\b(first|1st|second|2nd|last|latter) half of ")
_SHORT = {"wk": "week", "yr": "year", "nxt": "next", "2nite": "tonight", "ytd": "this year"}
_DAY = timedelta(1)


@dataclass(frozen=True)
class Calendar:
    """The user's, at the moment when they speak."""

    now: datetime
    order: DateOrder | None = None

    @property
    def today(self) -> date:
        return self.now.date()

    def told(self, words: str, *, ahead: bool = True, near: date | None = None) -> When | None:
        """Of folded words. `near` is the day that they correct."""
        bare = _OPENING.sub("", _spelt_out(words).strip(" ,."))
        whole = self._one(bare, ahead, near)
        if (whole and whole.exact and whole.first < whole.last) or len(ends := _JOINT.split(bare, 1)) < 2:
            return whole
        start, end = (f"the {part}th" if part.isdigit() else part for part in (e.removeprefix("the ") for e in ends))
        if (month := _MONTH.search(end)) and re.search(r"\d(?:st|nd|rd|th)$", start) and not _MONTH.search(start):
            start += f" {month[0]}"
        first = self._one(start, ahead, near) if start != "now" else When(self.today, self.today)
        # The end is counted from the start: "Friday to Monday".
        is_relative = first and not re.search(r"\b(?:to|next|last|this|yester|now)", end)
        last = (
            Calendar(datetime.combine(first.first, self.now.timetz()), self.order) if first and is_relative else self
        )._one(end, ahead or bool(is_relative), None)
        return When(first.first, last.last) if first and last and first.first <= last.last else whole

    def asked(self, words: str, *, ahead: bool) -> tuple[date, date] | None:
        """The first and last day of the stretch that a question is about."""
        words = _spelt_out(words).strip(" ,.?")
        words = re.sub(
            r"^(?:the )?(week|month) ahead$", r"the next \1", re.sub(r"^from (.*) onwards?$", r"since \1", words)
        )
        if (week := re.search(r"week (?:of|commencing|beginning|starting) (.*\d.*)", words)) and (
            start := self.told(week[1], ahead=ahead)
        ):
            return start.first, start.first + 6 * _DAY
        if quarter := re.search(r"\b(this|last|next) quarter\b", words):
            step = {"last": -3, "this": 0, "next": 3}[quarter[1]] - (self.today.month - 1) % 3
            return self.today + relativedelta(months=step, day=1), self.today + relativedelta(months=step + 2, day=31)
        shift = re.match(r"(?:the )?(day|week|weekend|month|year) (after|before) (?!next$|last$)(.+)", words)
        if shift and (base := self.asked(shift[3], ahead=ahead)):
            step = UNITS[shift[1].removesuffix("end")] * (1 if shift[2] == "after" else -1)
            if shift[1] == "weekend":
                return base[0] + step, base[1] + step
            return (
                (base[1] + _DAY, base[1] + _DAY + step - _DAY)
                if shift[2] == "after"
                else (base[0] + step, base[0] - _DAY)
            )
        if half := _HALF.search(words):
            first, last = self.asked(f"in {words[half.end() :]}", ahead=ahead) or (self.today, self.today)
            middle = first + (last - first - _DAY) // 2
            return (first, middle) if half[1] in ("first", "1st") else (middle + _DAY, last)
        if found := re.fullmatch(r"(?:for |in |during |over )?(this|the|last|rest of the) week", words):
            return self._week(-(found[1] == "last"), ahead)
        if found := re.search(r"\b(?:the|(?<=of )this) (month|year)\b(?! (?:after|before))", words):
            words = f"this {found[1]}"
        told = self.told(words, ahead=ahead)
        if told and told.exact and told.first < told.last and "weekend" not in words:
            return told.first, told.last
        if told and re.match(r"(?:until|till?|by|before|up to|through) ", words) and ahead:
            return self.today, told.last
        bare = _OPENING.sub("", words)
        for wording in (words, f"in {bare}", f"the {bare}", f"on {bare}"):
            if period := find_period(wording, self.now, order=self.order, ahead=ahead):
                # A night or a weekend laps into the next day, or the last.
                first, last = (
                    (period.start + timedelta(hours=6) * ("weekend" in words)).date(),
                    period.end - timedelta(hours=6),
                )
                return first, max(first, self.today if period.end == self.now else last.date())
        return (told.first, self.today if words.startswith("since") else told.last) if told else None

    def _one(self, words: str, ahead: bool, near: date | None) -> When | None:
        """The rules for running text want a word such as "on" before a short form."""
        for wording in (f"on {words}", words, f"in {re.sub('^mid[ -]', '', words)}"):
            if found := find_date(wording, self.today, ahead=ahead, near=near, order=self.order):
                return found
        return None

    def _week(self, step: int, ahead: bool) -> tuple[date, date]:
        if ahead and not step:  # At the weekend, it is the week to come.
            return self.today, self.today + relativedelta(
                days=2, weekday=6
            ) if self.today.weekday() > 4 else self.today + relativedelta(weekday=6)
        on_sunday = week_starts_on_sunday()
        since = {True: (self.today.weekday() + 1) % 7, False: self.today.weekday()}
        # With no country to go by, the longer reading leaves out nothing that was meant, and the answer names its days.
        first = self.today - timedelta(max(since.values()) if on_sunday is None else since[on_sunday], weeks=-step)
        return first, first + 6 * _DAY


def _spelt_out(words: str) -> str:
    return re.sub(r"\w+", lambda word: _SHORT.get(word[0], word[0]), words)
