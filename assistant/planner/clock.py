"""Times of day and time zones, as people type them, and the moments that they stand for."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from assistant.text.dates_words import COUNTS, MONTHS, NEAR_DAYS, WEEKDAYS, any_of
from assistant.text.display import local

_HOUR_WORDS = {word: number for word, number in COUNTS.items() if number <= 12}
_HOUR = rf"(?P<hour>2[0-3]|[01]?\d|{any_of(_HOUR_WORDS.keys() - {'a', 'an', 'couple', 'few', 'several'})})"
_MINUTES = {"half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20, "twenty five": 25}
_SPOKEN = {"fifteen": 15, "thirty": 30, "forty five": 45, "forty-five": 45, "o'clock": 0, "oclock": 0, "o clock": 0}
_HALF = r" ?(?P<half>[ap])\.? ?m\b\.?"
_AT = r"(?:\b(?:at|by|before|after|for|to|from|around|about|um|a las?|alle|as|a)|@) ?"
_NO_DAY = rf"(?![\w/:%-]|\.\d| (?:of )?(?:{any_of(MONTHS)}\b|day|week|month|year|hour|min))"
_START = rf"(?<![\w/.:]){_HOUR}"
_A_DAY = any_of([*WEEKDAYS, *NEAR_DAYS, "day", "days", "night", "morning", "evening"])
_CLOCKS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:a )?(?:(?P<by>{any_of(_MINUTES)}|[1-5]?\d) (?:past|after)"
        rf"|(?P<to>quarter|(?<=at )(?:ten|five|twenty|10)) to|(?P<thirty>half)) {_HOUR}(?:{_HALF})?\b",
        rf"{_START}(?:[:.](?P<minute>[0-5]\d))? ?(?:-|–|to|and) ?(?P<end>\d\d?)(?:[:.]\d\d)?{_HALF}",
        rf"{_START}(?:[:. ]?(?P<minute>[0-5]\d)| (?P<spoken>{any_of(_SPOKEN)}))?{_HALF}",
        rf"{_START}(?:[:.h](?P<minute>[0-5]\d)(?![./]\d|\.$)| (?P<spoken>{any_of(_SPOKEN)})|(?P<full>h| uhr))\b",
        # After a day, bare numbers are hours, and of a stretch only the start counts.
        rf"(?:^|(?P<kept>{_A_DAY}),? (?:between |from )?){_HOUR}(?:ish|{_NO_DAY}| ?[-–] ?\d\d?$)"
        r"(?: (?:to|and|till) \w+$)?(?! (?:to|and|till|until) )",
        rf"{_AT}{_HOUR}(?P<minute>[0-5]\d)?(?:ish|(?= ?[-–] ?\d\d?$)|{_NO_DAY})",
        r"(?<![\w/.:-])(?P<hour>0\d|1[0-8])(?P<minute>[0-5]\d)(?![\w/.-])",
    )
]
_NAMED = {"noon": 12, "midday": 12, "lunchtime": 12, "midnight": 0}
DAY_PARTS = {
    **{"first thing": 8, "morning": 9, "after lunch": 14, "lunch": 12, "afternoon": 15, "arvo": 15},
    **{"end of day": 17, "eod": 17, "after work": 18, "evening": 18, "bedtime": 22},
    **dict.fromkeys(("tonight", "tonite", "night", "soir", "abend", "noche"), 20),
}
_EARLY = re.compile(r"\b(?:mornings?|wake|alarm|breakfast|first thing|morgens|matin)\b")
_LATE = re.compile(r"\b(?:afternoons?|evenings?|(?:to)?nights?|tonite|dinner|supper|drinks|party|bed|abends?|soir)\b")
_WAIT = re.compile(
    rf"\b(?:(?P<half>half(?: an?)?)|(?P<count>\d{{1,4}}(?:\.\d+)?|{any_of(COUNTS)}|forty.five)(?: of| more)?) ?"
    r"(?P<unit>h(?:ou)?rs?|h|min(?:ute)?s?|m|sec(?:ond)?s?)\b(?P<more> and a half)?"
)
# People write EST all year, so each stands for its region's clock.
_ZONES = {
    **dict.fromkeys(("utc", "gmt"), "UTC"),
    **dict.fromkeys(("et", "est", "edt", "eastern"), "America/New_York"),
    **dict.fromkeys(("ct", "cst", "cdt", "central"), "America/Chicago"),
    **dict.fromkeys(("mt", "mst", "mdt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pst", "pdt", "pacific"), "America/Los_Angeles"),
    **dict.fromkeys(("bst", "uk"), "Europe/London"),
    **dict.fromkeys(("cet", "cest"), "Europe/Paris"),
    **dict.fromkeys(("aest", "aedt"), "Australia/Sydney"),
    "ist": "Asia/Kolkata",
    "jst": "Asia/Tokyo",
}
_ZONE = re.compile(rf"(?:\d|\d ?[ap]\.?m\.?|noon) \(?({any_of(_ZONES)})\b(?! [a-z]{{1,2}}\b)")
_CITY_TIME = re.compile(r"\b(?:([a-z]+) )?([a-z]+) time\b")


@dataclass(frozen=True)
class Clock:
    at: time
    rest: str  # The words without it.
    either: bool = False  # It was said with no half of the day, which is guessed.


def find_clock(words: str, around: str = "") -> Clock | None:
    """Of folded words. The sentence `around` them may show which half of the day is meant."""
    for pattern in _CLOCKS:
        if found := pattern.search(words):
            parts = {name: part for name, part in found.groupdict().items() if part}
            rest = f"{words[: found.start()]}{parts.get('kept', '')} {words[found.end() :]}"
            return _clock(parts, " ".join(rest.split()), f"{words} {around}")
    if found := re.search(rf"\b{any_of(_NAMED)}\b", words):
        return Clock(time(23, 59) if found[0] == "midnight" else time(_NAMED[found[0]]), words.replace(found[0], ""))
    return None


def part_of_the_day(words: str) -> time | None:
    return next((time(hour) for part, hour in DAY_PARTS.items() if re.search(rf"\b{part}", words)), None)


def find_wait(words: str) -> timedelta | None:
    """Such as "in 1 hour 20 minutes"."""
    wait = timedelta()
    for found in _WAIT.finditer(words):
        count = found["count"] or "0.5"
        number = float(count) if count[0].isdigit() else COUNTS.get(count, 45)
        wait += timedelta(seconds=(number + 0.5 * bool(found["more"])) * {"h": 3600, "m": 60, "s": 1}[found["unit"][0]])
    return wait or None


def find_zone(words: str) -> str:
    if found := _ZONE.search(words):
        return _ZONES[found[1]]
    names = (name for first, last in _CITY_TIME.findall(words) for name in (f"{first}_{last}", last))
    return next((zone for name in names if (zone := _cities().get(name))), "")


def on_the_wall(moment: datetime) -> datetime:
    """A time in UTC is from a file or a program, and not the user's own clock."""
    return local(moment) if moment.tzinfo is UTC else moment


def moment_of(day: date, at: time, zone: str, now: datetime) -> datetime:
    """On the user's clock, whose zone is that of `now`. A time that daylight saving skips comes an hour later."""
    # Local time carries only today's offset, and not the rules for another day's.
    is_local = now.tzinfo is UTC or (isinstance(now.tzinfo, timezone) and now.utcoffset() == local(now).utcoffset())
    own = None if is_local else now.tzinfo
    return datetime.fromtimestamp(
        datetime.combine(day, at, ZoneInfo(zone) if zone else own).timestamp(), UTC
    ).astimezone(own)


def _clock(parts: dict[str, str], rest: str, around: str) -> Clock:
    hour = int(parts["hour"]) if parts["hour"].isdigit() else _HOUR_WORDS[parts["hour"]]
    offset = parts.get("by") or parts.get("to") or parts.get("thirty") or parts.get("minute") or "0"
    minutes = int(offset) if offset.isdigit() else _MINUTES[offset]
    minutes = _SPOKEN.get(parts.get("spoken", ""), -minutes if "to" in parts else minutes)
    either = False
    if "half" in parts and hour <= 12:
        # In "11-1pm" the half is the end's.
        hour = hour % 12 + 12 * ((parts["half"] == "p") != (hour % 12 > int(parts.get("end", hour)) % 12))
    elif 0 < hour < 12 and parts["hour"][0] != "0" and "full" not in parts:
        late, early = bool(_LATE.search(around)), bool(_EARLY.search(around))
        either = late == early
        hour += 12 * (hour < 8 if either else late)
    return Clock(time(*divmod((hour * 60 + minutes) % 1440, 60)), rest, either)


@cache
def _cities() -> dict[str, str]:
    return {zone.rpartition("/")[2].lower(): zone for zone in available_timezones() if "/" in zone} | _ZONES
