"""The ledger as one chat may see it, or as the user does: what is on, what is due and what is left."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from assistant.planner.clock import moment_of
from assistant.planner.ledger import Ledger, Thing, chat_of, project_of
from assistant.planner.repeats import days_of, in_words
from assistant.planner.timing import RINGS_AT
from assistant.recall.walls import Sight
from assistant.records import Entry, Timing
from assistant.vault.access import RecordReader, facts_from
from assistant.views.planner import AgendaItem, ListItem

_DAY = timedelta(1)
_NEXT_WITHIN = timedelta(days=3660)


class Outlook:
    def __init__(self, store: RecordReader, ledger: Ledger, now: datetime, sight: Sight | None = None) -> None:
        """With no `sight` it is the user's own view, of every project."""
        self.store, self.ledger, self.now, self.sight = store, ledger, now, sight
        self.today = now.date()

    def sees(self, entry: Entry) -> bool:
        if self.sight is None:
            return True
        chat = chat_of(self.store, entry)
        is_own = chat is not None and chat.id == self.sight.chat
        return is_own or (self.sight.recalls and project_of(self.store, entry) in self.sight.projects)

    def play(self, entry: Entry) -> None:
        """One from this chat, which may not be stored yet."""
        self.ledger.play(entry, self.sight.project if self.sight else "")

    def things(self) -> list[Thing]:
        """The open ones, oldest first."""
        return [thing for thing in self.ledger.things.values() if not thing.closed and self.sees(thing.entries[0])]

    def log(self) -> list[Entry]:
        return list(filter(self.sees, self.ledger.log.values()))

    def list_names(self) -> list[str]:
        named = [name for own in self.ledger.lists.values() for name, entry in own.items() if self.sees(entry)]
        return list(dict.fromkeys([*named, *(thing.listed for thing in self.things() if thing.listed)]))

    def on_list(self, name: str, *, lapsed: bool = False) -> list[Thing]:
        return [thing for thing in self.things() if thing.listed == name and thing.has_lapsed(self.now) == lapsed]

    def lists(self, *, lapsed: bool = False) -> dict[str, list[ListItem]]:
        found: dict[str, list[ListItem]] = {}
        for thing in self.things():
            if thing.listed and thing.has_lapsed(self.now) == lapsed:
                item = self.as_item(thing)
                found.setdefault(f"{thing.listed} ({item.project})" if item.project else thing.listed, []).append(item)
        return found

    def as_item(self, thing: Thing) -> ListItem:
        due = (thing.when.until or thing.when.on) if thing.when else None
        return ListItem(thing.id, thing.words, thing.message_ids, due, self._project_of(thing))

    def agenda(self, first: date, last: date) -> list[AgendaItem]:
        return in_order([item for thing in self.things() for item in self.times_of(thing, first, last)])

    def next_time(self, thing: Thing) -> AgendaItem | None:
        return next(self.times_of(thing, self.today, self.today + _NEXT_WITHIN), None)

    def times_of(self, thing: Thing, first: date, last: date) -> Iterator[AgendaItem]:
        when = thing.when
        if when is None or (thing.listed and when.vague) or thing.kind == "item":
            return
        timings = [when] if thing.snoozed is None else [thing.snoozed, when] if when.rule else [thing.snoozed]
        for timing in timings:
            # In another zone, it may be on the day before or after.
            days = days_of(timing, max(first, date.min + _DAY) - _DAY, min(last, date.max - _DAY) + _DAY)
            for day in (day for day in days if timing is thing.snoozed or not thing.skips(day)):
                item = self._item(thing, timing, day, first)
                if item.on <= last and first <= (item.until or item.on):
                    yield item

    def day_settled(self, thing: Thing, day: date) -> date:
        """The day of a series that is done with on this one. A snooze may have carried it past midnight."""
        if not (thing.snoozed and thing.when and thing.when.at):
            return day
        over = (
            one
            for one in days_of(thing.when, day - timedelta(62), day)
            if moment_of(one, thing.when.at, thing.when.zone, self.now) <= self.now
        )
        return max(over, default=day)

    def rings_at(self, item: AgendaItem) -> datetime:
        return item.at or moment_of(item.on, RINGS_AT, "", self.now)

    def _item(self, thing: Thing, when: Timing, day: date, first: date) -> AgendaItem:
        at = moment_of(day, when.at, when.zone, self.now) if when.at else None
        on, until = at.date() if at else day, None if when.rule else when.until
        if until and on < first <= until:
            on, at = first, None
        kind = "task" if thing.kind in ("task", "item") else thing.kind
        repeats = in_words(when.rule) if when.rule else ""
        return AgendaItem(
            thing.id,
            self._named(thing),
            on,
            at,
            thing.message_ids,
            kind,
            until,
            when.vague,
            repeats,
            self._project_of(thing),
        )

    def _named(self, thing: Thing) -> str:
        """Memory knows whose "her birthday" is."""
        if thing.words.lower().startswith(("his ", "her ", "their ")):
            for fact in facts_from(self.store, thing.entries[0].message_id or ""):
                if fact.who and str(fact.who):
                    return f"{thing.words} ({fact.who.name or fact.who})"
        return thing.words

    def _project_of(self, thing: Thing) -> str:
        return "" if self.sight else project_of(self.store, thing.entries[0])


def in_order(items: list[AgendaItem]) -> list[AgendaItem]:
    return sorted(items, key=lambda item: (item.on, item.vague, item.at.timestamp() if item.at else 0))
