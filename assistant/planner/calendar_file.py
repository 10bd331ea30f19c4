"""The agenda as an iCalendar file, for other calendars."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from icalendar import Alarm, Calendar, Event, vRecur

from assistant.planner.ledger import Thing
from assistant.planner.outlook import Outlook
from assistant.planner.repeats import days_of, whole_rule
from assistant.planner.timing import RINGS_AT
from assistant.records import Timing
from assistant.text.display import printable

_DAY = timedelta(1)
_AHEAD = timedelta(days=50 * 365)  # For days off, and for a zone's changes of the clock.


def calendar_file(outlook: Outlook, first: date, last: date) -> tuple[bytes, int]:
    """With the number of things in it: those that are on at some time in this stretch. A series goes whole."""
    things = [thing for thing in outlook.things() if any(outlook.times_of(thing, first, last))]
    calendar = Calendar()
    calendar.add("prodid", "-//Fireside//Agenda//EN")
    calendar.add("version", "2.0")
    for thing in things:
        for event in _events(thing, outlook.now):
            calendar.add_component(event)
    earliest = min([outlook.today, *(thing.when.on for thing in things if thing.when and thing.when.zone)])
    calendar.add_missing_timezones(earliest - _DAY, outlook.today + _AHEAD)
    return calendar.to_ical(), len(things)


def _events(thing: Thing, now: datetime) -> Iterator[Event]:
    """Each keeps its UID, so a calendar that is given a later file changes it, and does not add it again."""
    if (when := thing.when) is None or not when.rule:
        yield from (_event(thing, thing.id, one, now) for one in [thing.snoozed or when] if one)
        return
    if thing.snoozed:
        yield _event(thing, f"{thing.id}-snoozed", thing.snoozed, now)
    if day := next(days_of(when, when.on, date.max), None):
        series = _event(thing, thing.id, Timing(day, when.at, zone=when.zone), now)
        rule = vRecur.from_ical(whole_rule(when))
        if when.until:
            end = _start(when, when.until)
            rule["UNTIL"] = [end.astimezone(UTC) if isinstance(end, datetime) and end.tzinfo else end]
        series.add("rrule", rule)
        stretches = ((off.on, min(off.until or off.on, now.date() + _AHEAD)) for off in thing.skipped)
        for off in sorted({day for stretch in stretches for day in days_of(when, *stretch)}):
            series.add("exdate", _start(when, off))
        yield series


def _event(thing: Thing, key: str, when: Timing, now: datetime) -> Event:
    """A task is an event too, as most calendars drop a VTODO."""
    event, words = Event(), printable(thing.words)
    event.add("uid", f"{printable(key)}@fireside")
    event.add("dtstamp", now.astimezone(UTC))
    event.add("sequence", len(thing.entries) - 1)
    event.add("summary", words)
    event.add("categories", [thing.kind])
    event.add("dtstart", _start(when, when.on))
    if when.until or not when.at:
        after = max(when.until or when.on, when.on) + _DAY
        event.add("dtend", _start(Timing(after, when.at and time(), zone=when.zone), after))
    if when.vague:
        event.add("status", "TENTATIVE")
    if when.vague or thing.kind != "event":
        event.add("transp", "TRANSPARENT")
    if thing.kind == "reminder":
        alarm = Alarm()
        alarm.add("action", "DISPLAY")
        alarm.add("description", words)
        alarm.add("trigger", timedelta() if when.at else timedelta(hours=RINGS_AT.hour, minutes=RINGS_AT.minute))
        event.add_component(alarm)
    return event


def _start(when: Timing, day: date) -> date | datetime:
    """With no zone the time floats, as it does in the agenda."""
    return datetime.combine(day, when.at, ZoneInfo(when.zone) if when.zone else None) if when.at else day
