"""What an erasure does to the agenda and the lists, and what of them outlasts retention."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from assistant.planner import reminders
from assistant.planner.ledger import Ledger, Thing, project_of
from assistant.planner.outlook import Outlook
from assistant.planner.wording import a_time
from assistant.records import Entry, Record
from assistant.text.display import counted
from assistant.vault.access import RecordReader


def what_changes(store: RecordReader, gone: Sequence[Record], now: datetime) -> Iterator[str]:
    """For the preview. What was made by hand is one of its items."""
    if not (erased := {record.id for record in gone if isinstance(record, Entry)}):
        return
    before = Ledger.of(store)
    after = Ledger(entry for entries in before.said_in.values() for entry in entries if entry.id not in erased)
    for thing in before.things.values():
        if thing.id in erased and thing.entries[0].message_id and not thing.closed:
            yield f"This goes from {_where(thing, now)}"
    for thing in (thing for thing in after.things.values() if not thing.closed):
        old = before.things.get(thing.id)
        if old is None:
            yield f"Another message tells of it, so this is on {_where(thing, now)}"
        elif old.closed or (old.when, old.skipped) != (thing.when, thing.skipped):
            yield f"What changed it goes, so this is back on {_where(thing, now)}"
    if amounts := sum(entry.id in erased for entry in before.log.values() if entry.amount):
        yield f"Totals will no longer count {counted(amounts, 'amount')}."


class Lasting:
    """For retention, a thing is as old as its last day or change, and does not age while it is open."""

    def __init__(self, store: RecordReader, days: int, now: datetime) -> None:
        self._store = store
        self._outlook = Outlook(store, Ledger.of(store), now)
        self._since = now.date() - timedelta(days)
        self._waiting = {item.id for item in reminders.due(self._outlook)}

    def outlasting(self, messages: set[str]) -> list[Thing]:
        """Of those that these messages began or changed. Half of a thing's changes would bring back what was done."""
        touched = (thing for thing in self._outlook.ledger.things.values() if messages & set(thing.message_ids))
        return [thing for thing in touched if self._stays(thing, messages)]

    def spent(self) -> list[str]:
        """The entries that once outlasted their chats, and no longer do."""
        behind = self._outlook.ledger.behind
        loose = [entry.id for entry in self._store.all(Entry) if entry.loose and not entry.target]
        return [key for key in loose if key not in behind or not self._stays(behind[key], set())]

    def _stays(self, thing: Thing, going: set[str]) -> bool:
        first, now = thing.entries[0], self._outlook.now
        if not (first.message_id or first.loose) or not going.issuperset(thing.message_ids):
            return True
        if thing.entries[-1].at.date() > self._since or thing.id in self._waiting:
            return True
        if thing.listed:
            return not (thing.closed or thing.has_lapsed(now))
        return not thing.closed and any(self._outlook.times_of(thing, self._since, date.max))


def cut_loose(store: RecordReader, thing: Thing, messages: set[str]) -> Iterator[Entry]:
    """Its entries from these messages, with no words but those that it is shown by."""
    for entry in (entry for entry in thing.entries if entry.message_id in messages):
        bare = replace(entry, message_id=None, beside=None, amount=None, loose=True, project=project_of(store, entry))
        if entry.id == thing.id:
            yield replace(bare, act=thing.kind, words=thing.words, listed=thing.named_list, target=None)
        else:
            yield replace(bare, words="", listed="")


def what_stays(things: Sequence[Thing], now: datetime) -> list[str]:
    return [f"This stays on {_where(thing, now)}" for thing in things if not thing.closed]


def _where(thing: Thing, now: datetime) -> str:
    if thing.listed or not thing.when:
        return f"the {thing.listed} list: {thing.words}"
    rings = thing.kind == "reminder"
    return f"your {'reminders' if rings else 'agenda'}: {thing.words}, {a_time(thing.when, now, rings=rings)}"
