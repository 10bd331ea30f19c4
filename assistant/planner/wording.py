"""Changes and times, in words."""

from datetime import date, datetime

from assistant.planner.amounts import shown
from assistant.planner.clock import moment_of
from assistant.planner.ledger import Ledger
from assistant.planner.list_names import SHOPPING, TO_DO, list_called
from assistant.planner.repeats import in_words
from assistant.planner.timing import RINGS_AT
from assistant.records import Entry, Timing
from assistant.vault.access import RecordReader
from assistant.views.planner import day_in_words


def a_day(day: date, today: date) -> str:
    return day_in_words(day) + f" {day.year}" * (day.year != today.year)


def a_stretch(first: date, last: date, today: date) -> str:
    return f"on {a_day(first, today)}" if first == last else f"from {a_day(first, today)} to {a_day(last, today)}"


def a_time(when: Timing, now: datetime, *, rings: bool = False) -> str:
    at = when.at or (RINGS_AT if rings else None)
    moment = at and moment_of(when.on, at, when.zone, now)
    day, clock = a_day(moment.date() if moment else when.on, now.date()), f" at {moment:%H:%M}" if moment else ""
    clock += " your time" * (when.zone not in ("", "UTC"))
    until = a_day(when.until, now.date()) if when.until else ""
    if when.rule:
        return f"{in_words(when.rule)}{clock}, from {day}{f' to {until}' * bool(until)}"
    if when.vague:
        return f"some time from {day} to {until}" if until else f"about {day}"
    return f"{day}{clock}{f' to {until}' * bool(until)}"


def a_change(store: RecordReader, ledger: Ledger, entry: Entry, now: datetime) -> str:
    """Empty for a deed that was only mentioned, and changes nothing that is on show."""
    thing, target = ledger.behind.get(entry.id) or ledger.behind.get(entry.target or ""), store.get(entry.target, Entry)
    words = thing.words if thing else (target and target.words) or entry.words
    listed = ledger.list_of(entry.id)
    if entry.undone:  # The ledger has not played it.
        own = list_called(entry.listed, ()) or {"task": TO_DO, "item": SHOPPING}.get(entry.act, "")
        listed = ledger.list_of(entry.target or entry.beside) or own
    when = entry.when or (thing.when if thing and entry.act not in ("did", "drop") else None)
    is_reminder = (thing.kind if thing else entry.act) == "reminder"
    time = f", {a_time(when, now, rings=is_reminder and entry.act not in ('did', 'drop'))}" if when else ""
    if entry.amount:
        logged = ", ".join(filter(None, (shown(entry.amount), entry.words or words, entry.listed)))
        ticked = f", and ticked off {words}" * bool(thing)
        return f"{'Corrected' if entry.act == 'fix' else 'Logged'}: {logged}{time}{ticked}"
    if entry.act == "did" and not (thing or target):
        return f"Noted as done, though it was on no list: {words}{time}" * entry.asked_for
    if entry.act == "did":
        return f"Ticked off the {listed} list: {words}" if listed else f"Done: {words}"
    if entry.act == "drop":
        was = f", {a_time(thing.when, now)}" if thing and thing.when and not thing.when.rule else time
        return (
            f"Taken off the {listed} list: {words}"
            if listed
            else f"{'Cancelled' if thing else 'Removed'}: {words}{was}"
        )
    if entry.act in ("count", "uncount"):
        amount = f" ({shown(target.amount)})" if target and target.amount else ""
        return f"{'Counted' if entry.act == 'count' else 'Left out'}: {words}{amount}" if target else ""
    if entry.act == "list":
        return f"Started: {listed or entry.listed}"
    if entry.act in ("task", "item") or (listed and not entry.when):
        opening = "Already on" if entry.target else "Added to"
        return f"{opening} the {listed} list: {words}{time.replace(', ', ', due ', 1)}"
    was_undated = bool(thing and not any(earlier.when for earlier in thing.entries if earlier.at < entry.at))
    if entry.act == "snooze" or (entry.act == "move" and not was_undated):
        return f"{'Snoozed' if entry.act == 'snooze' else 'Moved'}: {words}, to{time[1:]}"
    return f"{'Reminder set' if is_reminder else 'On your agenda'}: {words}{time}"
