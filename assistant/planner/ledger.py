"""The entries played in order, which gives the agenda, the lists and the log as they stand."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from typing import Literal

from msgspec.structs import replace

from assistant.planner.list_names import SHOPPING, TO_DO, list_called
from assistant.records import Conversation, Entry, Message, Timing
from assistant.vault.access import RecordReader

Kind = Literal["event", "reminder", "task", "item"]

# What was only mentioned, and never again, would otherwise bury the list of anyone who imports years of chats.
LAPSES_AFTER = timedelta(days=90)


@dataclass(eq=False)
class Thing:
    """An event, a reminder or an item of a list."""

    kind: Kind
    words: str
    entries: list[Entry]  # The first began it.
    when: Timing | None
    named_list: str = ""
    closed: bool = False
    skipped: list[Timing] = field(default_factory=list)  # Days of a series that are done or off.
    snoozed: Timing | None = None

    @property
    def id(self) -> str:
        return self.entries[0].id

    @property
    def listed(self) -> str:
        """An event or a reminder waits among the tasks until it has a day."""
        if self.when and self.kind in ("event", "reminder"):
            return ""
        return self.named_list or (SHOPPING if self.kind == "item" else TO_DO)

    @property
    def message_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.message_id for entry in self.entries if entry.message_id))

    def skips(self, day: date) -> bool:
        return any(off.on <= day <= (off.until or off.on) for off in self.skipped)

    def has_lapsed(self, now: datetime) -> bool:
        last = max(self.entries[-1].at.date(), self.when.on if self.when else date.min)
        return not any(entry.asked_for for entry in self.entries) and now.date() - last > LAPSES_AFTER


class Ledger:
    def __init__(self, entries: Iterable[Entry] = (), project_of: Callable[[Entry], str] = lambda _: "") -> None:
        self.things: dict[str, Thing] = {}  # By the id of the entry that began each.
        self.behind: dict[str, Thing] = {}  # By the id of every entry that touched one.
        self.lists: dict[str, dict[str, Entry]] = {}  # By project, each name with the entry that first gave it.
        self.log: dict[str, Entry] = {}  # What was done, spent or measured.
        self.recounts: list[Entry] = []
        self.said_in: dict[str | None, list[Entry]] = {}  # By message.
        self._list_of: dict[str, str] = {}
        self._heirs: dict[str | None, Thing] = {}  # For an erased entry, what a later message began in its place.
        for entry in sorted(entries, key=lambda entry: (entry.at, entry.place)):
            self.play(entry, project_of(entry))

    @classmethod
    def of(cls, store: RecordReader, without: Collection[str] = ()) -> "Ledger":
        """`without` are messages that are about to be set aside."""

        def counts(entry: Entry) -> bool:
            message = store.get(entry.message_id, Message)
            return not entry.undone and (
                message is None or (message.chosen and not message.danger and message.id not in without)
            )

        with store.lock:
            return cls(filter(counts, store.all(Entry)), partial(project_of, store))

    def list_of(self, entry_id: str | None) -> str:
        return self._list_of.get(entry_id or "", "")

    def play(self, entry: Entry, project: str) -> None:
        self.said_in.setdefault(entry.message_id, []).append(entry)
        if entry.act in ("count", "uncount"):
            self.recounts.append(entry)
            return
        thing = self.things.get(entry.target or "") or self._heirs.get(entry.target)
        if entry.act in ("did", "drop"):
            self._note(entry, thing)
        elif entry.act == "fix":
            if wrong := self.log.get(entry.target or ""):
                self.log[wrong.id] = replace(wrong, amount=entry.amount)
        elif entry.act == "list":
            self._list_of[entry.id] = self._named(entry, project)
        elif entry.act == "snooze":
            if thing:
                thing.snoozed = entry.when
        elif thing is None and entry.act == "move":
            # One time of a series has moved, or else what was moved has been erased and this message tells of it.
            series = self.things.get(entry.beside or "")
            if words := series.words if series else entry.words:
                thing = self.things[entry.id] = Thing(series.kind if series else "event", words, [], entry.when)
        elif thing is None and entry.act != "move":
            words = entry.words or entry.act.capitalize()
            thing = self.things[entry.id] = Thing(entry.act, words, [], entry.when, self._named(entry, project))
        elif thing:  # It is moved, or said again.
            thing.when, thing.snoozed = entry.when or thing.when, None
        if thing:
            if entry.target and not thing.entries:
                self._heirs[entry.target] = thing
            thing.entries.append(entry)
            self.behind[entry.id], self._list_of[entry.id] = thing, thing.listed

    def _note(self, entry: Entry, thing: Thing | None) -> None:
        if thing and thing.when and thing.when.rule and entry.when:
            thing.skipped.append(entry.when)
            thing.snoozed = None
        elif thing:
            thing.closed = True
        self.log.pop(entry.target or "", None)
        if entry.act == "did" and (entry.words or entry.amount):
            self.log[entry.id] = entry

    def _named(self, entry: Entry, project: str) -> str:
        known = self.lists.setdefault(project, {})
        name = list_called(entry.listed, known) if entry.listed else self.list_of(entry.beside)
        if name:
            known.setdefault(name, entry)
        return name


def chat_of(store: RecordReader, entry: Entry) -> Conversation | None:
    message = store.get(entry.message_id, Message)
    return store.get(message.conversation if message else None, Conversation)


def project_of(store: RecordReader, entry: Entry) -> str:
    return chat.project if (chat := chat_of(store, entry)) else entry.project
