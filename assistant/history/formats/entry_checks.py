"""What an entry from a file must be like. All are played at each look at the agenda, so one bad one breaks it."""

import re
from functools import cache
from zoneinfo import available_timezones

from assistant.history.formats.items import Unusable
from assistant.records import Entry, Timing

_DAY = "(?:MO|TU|WE|TH|FR|SA|SU)"
_STEP = r"(?:;INTERVAL=[1-9][0-9]{0,2})?"
# Only those that the planner writes. Some others never end, or never fall on any day.
_RULE = re.compile(
    rf"FREQ=(?:(?:DAILY|YEARLY){_STEP}|WEEKLY{_STEP}(?:;BYDAY={_DAY}(?:,{_DAY}){{0,6}})?"
    rf"|MONTHLY{_STEP}(?:;BYDAY=(?:-1|[1-4]){_DAY}|;BYMONTHDAY=-1)?)"
)
_NUMBER = re.compile(r"[0-9]{1,20}(?:\.[0-9]{1,40})?")
_YEARS = range(1000, 9000)
_SERIES_SINCE = 1900  # Its times are counted from its first.
_LONGEST_WORDS = 6000
_LAST_PLACE = 10**6

_zones = cache(available_timezones)


def check(entry: Entry) -> None:
    amount = entry.amount
    if max(len(entry.words), len(entry.listed), len(amount.unit) if amount else 0) > _LONGEST_WORDS:
        raise Unusable(f"an entry of the planner is over {_LONGEST_WORDS:,} characters")
    if not 0 <= entry.place < _LAST_PLACE or entry.at.year not in _YEARS:
        raise Unusable("an entry of the planner has a place or a time that is out of range")
    if amount and not (0 < len(amount.numbers) < 3 and all(map(_NUMBER.fullmatch, amount.numbers))):
        raise Unusable("an amount is not one or two plain numbers, such as 4.50")
    if entry.when:
        _check_timing(entry.when)


def _check_timing(when: Timing) -> None:
    if when.rule and not _RULE.fullmatch(when.rule):
        raise Unusable("something recurs by a rule that Fireside does not write")
    if (when.zone and when.zone not in _zones()) or (when.at and when.at.tzinfo):
        raise Unusable("a time zone is not named like Europe/Paris")
    is_too_long = when.rule and "YEARLY" not in when.rule and when.on.year < _SERIES_SINCE
    if is_too_long or when.on.year not in _YEARS or (when.until or when.on).year not in _YEARS:
        raise Unusable("a day on the agenda is out of range")
