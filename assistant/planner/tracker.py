"""Has the planner read messages: each as it is sent, and those of a history in idle time."""

from collections.abc import Sequence
from dataclasses import replace as changed
from datetime import datetime, timedelta
from functools import lru_cache
from heapq import nsmallest

from msgspec.structs import replace

from assistant import log
from assistant.errors import FiresideError
from assistant.inference.classifiers.plan_labels import AFTER, QUESTIONS
from assistant.inference.protocol import Stopped
from assistant.memory.backlog import studied_record
from assistant.memory.date_order import DateOrders
from assistant.memory.memory import Memory
from assistant.memory.words import masked
from assistant.planner import reading
from assistant.planner.changes import Lead
from assistant.planner.clock import on_the_wall
from assistant.planner.days import Calendar
from assistant.planner.exchange import Exchange, Outcome, after_entries, last_said
from assistant.planner.ledger import Ledger
from assistant.planner.outlook import Outlook
from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Conversation, Entry, Message, Record, Studied
from assistant.text.display import counted
from assistant.vault.access import RecordWriter

_MESSAGES_A_STEP = 32
_MESSAGES_BEFORE_A_TURN = 6
_JUST_RUNG = timedelta(hours=1)
_TOO_FAR = "That is past the end of the calendar, so nothing was changed."
_INCOGNITO = "This chat is incognito, so nothing was saved or changed. Say it in another chat."


class Tracker:
    def __init__(self, store: RecordWriter, recall: Recall, memory: Memory, orders: DateOrders) -> None:
        self._store, self._recall, self._memory, self._orders = store, recall, memory, orders
        self._read = lru_cache(2)(reading.read)  # A message is often sent just as it was last prepared.
        self._unread: dict[str, Message] = {}
        self._last_rung: datetime | None = None
        with store.lock:
            self._follow(store.all(Studied), ())
            store.subscribe(self._follow)

    def clear(self) -> None:
        self._read.cache_clear()

    def read(self, message: Message, before: Sequence[Message]) -> reading.Said:
        return self._read(_own_words(message, before), self._after(message, before))

    def take(self, message: Message, chat: Conversation, before: Sequence[Message]) -> Outcome:
        """What a message does as it is sent. Nothing is stored."""
        said = self.read(message, before)
        if chat.day and said.intent in QUESTIONS:  # The journal gets no replies.
            said = changed(said, intent=".")
        if said.intent == "." and not said.marks:
            return Outcome()
        if self._store.is_unsaved(chat.id) and said.intent not in QUESTIONS:
            return Outcome(reply=_INCOGNITO) if said.is_order and said.marks else Outcome()
        if said.intent != "." or before:  # What was said just before may be its subject, or have begun a role-play.
            self._memory.catch_up(chat.id, message.at)
        self.catch_up()
        ledger = Ledger.of(self._store, {m.id for m in self._store.messages(chat.id) if m.position >= message.position})
        passing = bool(message.learn) and chat.teaches and not self._store.is_unsaved(chat.id)
        try:
            outcome = self._exchange(ledger, message, chat, before, said, passing=passing, rings=True)
        except OverflowError:
            return Outcome(reply=_TOO_FAR * said.is_order)
        if outcome.reply and not said.is_order and (unread := self.unread()):
            return changed(outcome, reply=f"{outcome.reply}\n\nI haven't yet read {counted(unread, 'older message')}.")
        return outcome

    def catch_up(self) -> None:
        """A longer backlog is left to idle time."""
        if len(self._unread) <= _MESSAGES_BEFORE_A_TURN:
            self.step()

    def unread(self) -> int:
        """How many messages from a history it has yet to read."""
        return len(self._unread) + sum(not message.planner for message in self._memory.unstudied())

    def step(self, stopped: Stopped = bool) -> bool:
        """Read the oldest few messages that learning has been through. False if there are none."""
        with self._store.lock:
            batch = nsmallest(_MESSAGES_A_STEP, self._unread.values(), key=lambda m: (m.at, m.position))
        if not batch:
            return False
        ledger, records = Ledger.of(self._store), list[Record]()
        for message in batch:
            entries = self._entries_of(ledger, message)
            records += entries
            if stopped() or any(entry.undone for entry in entries):  # The ledger must then be played afresh.
                del batch[batch.index(message) + 1 :]
        with self._store.lock:
            studied = filter(None, (studied_record(self._store, message.id) for message in batch))
            self._store.put(*records, *(replace(one, tracked=True) for one in studied))
            for message in batch:
                self._unread.pop(message.id, None)
        return True

    def _entries_of(self, ledger: Ledger, message: Message) -> Sequence[Entry]:
        chat, studied = self._store.get(message.conversation, Conversation), studied_record(self._store, message.id)
        if not (chat and studied and chat.teaches) or message.danger or message.speaker or message.is_aside:
            return ()
        if self._store.derived(message.id, Entry):  # They came with it from an export.
            return ()
        before = [earlier for earlier in self._store.messages(chat.id) if earlier.position < message.position]
        last = last_said(before, message)
        after = after_entries(Outlook(self._store, ledger, message.at), ledger.said_in.get(last.id, ()) if last else ())
        try:
            said = reading.read(_own_words(message, before), after)
            said = changed(said, intent=".") if said.intent in QUESTIONS else said
            return self._exchange(ledger, message, chat, before, said, passing=not studied.ignored, rings=False).entries
        except FiresideError:
            raise
        except Exception as error:  # A message that trips up our code must hold up no other.
            log.record(log.Event.SET_ASIDE, error)
            return ()

    def _exchange(
        self,
        ledger: Ledger,
        message: Message,
        chat: Conversation,
        before: Sequence[Message],
        said: reading.Said,
        *,
        passing: bool,
        rings: bool,
    ) -> Outcome:
        """With `passing`, what is only mentioned counts too."""
        if not said.is_order and not (passing and not self._is_make_believe(before)):
            said = changed(said, marks=[m for m in said.marks if m.tag in ("when", "list", "topic", "for")])
        now = on_the_wall(message.at)
        outlook = Outlook(self._store, ledger, now, Sight.of(self._store, chat))
        exchange = Exchange(self._recall, outlook, Calendar(now, self._orders.usual()), message, before)
        return exchange.carry_out(said, self._lead(outlook, message, before), rings=rings)

    def _after(self, message: Message, before: Sequence[Message]) -> str:
        last = last_said(before, message)
        if last and last.planner in AFTER[1:]:
            return last.planner
        return "remind" if self._last_rung and abs(message.at - self._last_rung) < _JUST_RUNG else ""

    def _lead(self, outlook: Outlook, message: Message, before: Sequence[Message]) -> Lead:
        if (last := last_said(before, message)) is None:
            return Lead()
        if last.planner in ("agenda", "list", "total"):
            return Lead(last.planner, [entry for i in before[-1].recalled if (entry := self._store.get(i, Entry))])
        entries = outlook.ledger.said_in.get(last.id, [])
        return Lead(after_entries(outlook, entries), entries)

    def _is_make_believe(self, before: Sequence[Message]) -> bool:
        last = (studied_record(self._store, m.id) for m in [m for m in before if m.role == "user"][-2:])
        return any(studied and (studied.pretend or studied.opens_game) for studied in last)

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in removed:
            self._unread.pop(record.id, None)
        for record in put:
            if isinstance(record, Entry) and record.rung:
                self._last_rung = max(record.rung, self._last_rung or record.rung)
            elif isinstance(record, Studied) and not (record.tracked or record.withdrawn):
                message = self._store.get(record.message_id, Message)
                if message and not message.planner:
                    self._unread[message.id] = message


def _own_words(message: Message, before: Sequence[Message]) -> str:
    near = [*before[-2:], message]
    return masked(near, len(near) - 1)
