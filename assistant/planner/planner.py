"""The user's own view of the agenda, reminders and lists, across projects, and their changes to it by hand."""

from collections.abc import Sequence
from dataclasses import replace as changed
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from assistant.errors import BadInput, NotFound
from assistant.memory.date_order import DateOrders
from assistant.planner import reminders
from assistant.planner.days import Calendar
from assistant.planner.ledger import Ledger, Thing
from assistant.planner.list_names import SHOPPING, known_list
from assistant.planner.outlook import Outlook
from assistant.planner.repeats import series_moved
from assistant.planner.timing import after_a_wait, understand
from assistant.planner.wording import a_change
from assistant.recall.walls import Sight
from assistant.records import Act, Conversation, Entry, Message, Record, Timing
from assistant.text.words import fold, stems
from assistant.vault.access import RecordWriter, facts_from
from assistant.views.planner import AgendaItem, ListItem, PlanChange

_SOON = timedelta(days=2)
_LONGEST_AGENDA = timedelta(days=36_600)
_LONGEST_ITEM = 300


class Planner:
    def __init__(self, store: RecordWriter, orders: DateOrders) -> None:
        self._store, self._orders = store, orders
        self._ledger: Ledger | None = None
        store.subscribe(self._follow)

    def outlook(self, now: datetime, sight: Sight | None = None) -> Outlook:
        with self._store.lock:
            self._store.require_open()
            self._ledger = self._ledger or Ledger.of(self._store)
            return Outlook(self._store, self._ledger, now, sight)

    def agenda(self, first: date, last: date, now: datetime) -> list[AgendaItem]:
        if not all(isinstance(day, date) and not isinstance(day, datetime) for day in (first, last)):
            raise BadInput("The agenda's start and end must each be a date, with no time.")
        if last < first:
            raise BadInput("The agenda's end is before its start. Swap them.")
        if last - first > _LONGEST_AGENDA:
            raise BadInput("That is over 100 years of agenda. Ask for a shorter stretch.")
        return self.outlook(now).agenda(first, last)

    def days_meant(self, words: str, now: datetime) -> tuple[date, date]:
        if days := Calendar(now, self._orders.usual()).asked(fold(words), ahead=True):
            return days
        raise BadInput(f"“{words}” is not a date that I can read. Write it like {now:%Y-%m-%d}, or like “next Friday”.")

    def lists(self, now: datetime, *, lapsed: bool = False) -> dict[str, list[ListItem]]:
        return self.outlook(now).lists(lapsed=lapsed)

    def today(self, chat: Conversation, now: datetime) -> list[AgendaItem]:
        """What a new chat opens with: reminders that wait, and what is on today or soon. Nothing muted is named."""
        outlook = self.outlook(now, Sight.of(self._store, chat))
        soon = [item for item in outlook.agenda(now.date(), now.date() + _SOON) if not item.vague]
        items = reminders.due(outlook) + [item for item in soon if not item.at or item.at > now]
        return [
            item
            for item in dict.fromkeys(items)
            if not any(fact.muted for message_id in item.message_ids for fact in facts_from(self._store, message_id))
        ]

    def due(self, now: datetime) -> list[AgendaItem]:
        return reminders.due(self.outlook(now))

    def due_times(self, now: datetime) -> list[datetime]:
        return reminders.due_times(self.outlook(now))

    def ring(self, now: datetime) -> list[AgendaItem]:
        """The reminders that have come due, each with the moment that it did. Each time is given once."""
        with self._store.lock:
            if items := reminders.due(outlook := self.outlook(now), unrung=True):
                self._store.put(*(replace(self._store.require(item.id, Entry), rung=now) for item in items))
            return [changed(item, at=outlook.rings_at(item)) for item in items]

    def unconfirmed(self, message: Message, now: datetime) -> list[PlanChange]:
        """The changes that a message made and that no reply tells of, or that were undone since."""
        own = (entry for entry in self._store.derived(message.id, Entry) if entry.message_id == message.id)
        is_replaced = any(reply.planner and not reply.chosen for reply in self._store.derived(message.id, Message))
        is_journal = self._store.require(message.conversation, Conversation).day
        is_answered = message.planner and not (is_replaced or is_journal)
        untold = (entry for entry in own if entry.undone or not (entry.asked_for and is_answered))
        return self._changes(sorted(untold, key=lambda entry: entry.place), now)

    def latest_changes(self, count: int, now: datetime) -> list[PlanChange]:
        """The newest first."""
        played = self.outlook(now).ledger.said_in
        entries = [entry for entry in self._store.all(Entry) if entry.undone or entry.message_id in played]
        shown = (entry for entry in entries if entry.act != "did" or entry.amount or entry.target or entry.asked_for)
        return self._changes(sorted(shown, key=lambda entry: (entry.at, entry.place), reverse=True)[:count], now)

    def add(self, words: str, listed: str, now: datetime) -> PlanChange:
        """To a list."""
        act: Act = "item" if known_list(listed, ()) == SHOPPING else "task"
        entry = Entry(act=act, at=now, words=_checked(words), listed=_checked(listed), asked_for=True)
        outlook = self.outlook(now, Sight())
        there = outlook.on_list(known_list(listed, outlook.list_names()) or listed)
        return self._put(replace(entry, target=next((t.id for t in there if fold(t.words) == fold(entry.words)), None)))

    def schedule(self, words: str, when: str, now: datetime, *, rings: bool) -> PlanChange:
        timing = self._timing(when, None, now, rings=rings)
        act: Act = "reminder" if rings else "event"
        return self._put(Entry(act=act, at=now, words=_checked(words), when=timing, asked_for=True, rings=rings))

    def move(self, thing_id: str, when: str, now: datetime) -> PlanChange:
        thing = self._thing(thing_id, now)
        timing = self._timing(when, thing.when, now, rings=thing.kind == "reminder")
        if thing.when and thing.when.rule and not timing.rule:
            timing = series_moved(thing.when, timing)
        return self._put(Entry(act="move", at=now, target=thing.id, when=timing, asked_for=True, rings=True))

    def finish(self, thing_id: str, now: datetime, *, done: bool, on: date | None = None) -> PlanChange:
        """Tick it off, or remove it. With `on`, only that time of a series."""
        thing = self._thing(thing_id, now)
        when = Timing(self.outlook(now).day_settled(thing, on)) if on and thing.when and thing.when.rule else None
        return self._put(Entry(act="did" if done else "drop", at=now, target=thing.id, when=when, asked_for=True))

    def snooze(self, thing_id: str, now: datetime) -> PlanChange:
        when = after_a_wait(now, reminders.SNOOZE)
        return self._put(Entry(act="snooze", at=now, target=self._thing(thing_id, now).id, when=when, asked_for=True))

    def undo(self, change_id: str, now: datetime, *, undone: bool = True) -> PlanChange:
        with self._store.lock:
            return self._put(replace(self._store.require(change_id, Entry), undone=undone), now)

    def item_called(self, words: str, now: datetime) -> ListItem:
        """The one open item that has these words."""
        outlook, said = self.outlook(now), stems(words)
        things = [t for t in outlook.things() if t.listed and (t.id == words or (said and said <= stems(t.words)))]
        things = [thing for thing in things if stems(thing.words) == said] or things
        if len(things) > 1:
            raise BadInput(f"Several items fit: {'; '.join(f'{t.words} ({t.id})' for t in things)}. Give one's id.")
        if not things:
            raise NotFound(f"No list has “{words}”. `fireside lists` shows what is open.")
        return outlook.as_item(things[0])

    def _timing(self, words: str, before: Timing | None, now: datetime, *, rings: bool) -> Timing:
        if found := understand(_checked(words), Calendar(now, self._orders.usual()), before=before, rings=rings):
            return found.when
        raise BadInput(f"“{words}” is not a time that I can read. Write it like “Friday at 9” or “every Monday”.")

    def _thing(self, thing_id: str, now: datetime) -> Thing:
        if thing := self.outlook(now).ledger.things.get(thing_id):
            return thing
        raise NotFound("That is no longer on the agenda or a list.")

    def _put(self, entry: Entry, now: datetime | None = None) -> PlanChange:
        with self._store.lock:
            self._store.put(entry)
            return PlanChange(entry.id, self._told(entry, now or entry.at), entry.at, entry.undone)

    def _changes(self, entries: Sequence[Entry], now: datetime) -> list[PlanChange]:
        return [PlanChange(e.id, text, e.at, e.undone) for e in entries if (text := self._told(e, now))]

    def _told(self, entry: Entry, now: datetime) -> str:
        return a_change(self._store, self.outlook(now).ledger, entry, now)

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in (*put, *removed) if self._ledger else ():
            if isinstance(record, Entry | Conversation) or (
                isinstance(record, Message) and self._store.derived(record.id, Entry)
            ):
                self._ledger = None


def _checked(words: str) -> str:
    if not 0 < len(words := " ".join(words.split())) <= _LONGEST_ITEM:
        raise BadInput(f"Give some words, and no more than {_LONGEST_ITEM} characters.")
    return words
