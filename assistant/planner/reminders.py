"""Which reminders are due, and when the next will be."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from assistant.planner.ledger import Thing
from assistant.planner.outlook import Outlook, in_order
from assistant.views.planner import AgendaItem

SNOOZE = timedelta(minutes=10)

_MOST_AHEAD = 100  # Times of one series.
_AHEAD = timedelta(days=400)


def due_times(outlook: Outlook) -> list[datetime]:
    """Those still to come, which is all that a locked app keeps. One that goes by the wall clock has no zone."""
    ahead = {
        moment if any(when and when.zone for when in (thing.when, thing.snoozed)) else moment.replace(tzinfo=None)
        for thing in _ringing(outlook)
        for item in islice(outlook.times_of(thing, outlook.today, outlook.today + _AHEAD), _MOST_AHEAD)
        if (moment := outlook.rings_at(item)) > outlook.now
    }
    return sorted(ahead, key=datetime.timestamp)


def due(outlook: Outlook, *, unrung: bool = False) -> list[AgendaItem]:
    """Each reminder whose time has come, until it is done or snoozed. Of a series, only the latest time."""
    found = []
    for thing in _ringing(outlook):
        set_at = [entry for entry in thing.entries if entry.when][-1].at
        is_series = bool(thing.when and thing.when.rule)
        since = min(set_at.date(), outlook.today) - timedelta(1)
        passed = [
            item for item in outlook.times_of(thing, since, outlook.today) if outlook.rings_at(item) <= outlook.now
        ]
        latest = max(passed, key=outlook.rings_at, default=None)
        if latest and not (is_series and outlook.rings_at(latest) <= set_at):
            rung = thing.entries[0].rung
            found += [latest] * (not (unrung and rung and rung >= outlook.rings_at(latest)))
    return in_order(found)


def _ringing(outlook: Outlook) -> Iterator[Thing]:
    return (t for t in outlook.things() if t.kind == "reminder" and t.when and any(e.rings for e in t.entries))
