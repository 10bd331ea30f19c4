"""Erases the chats that have outlived their vault's rule. That changes no other chat, and brings no fact back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from assistant.erasure import clock
from assistant.erasure.plans import Lasting, cut_loose, what_stays
from assistant.erasure.preview import Preview
from assistant.erasure.reach import Reach, plain_reach
from assistant.errors import BadInput, StorageError
from assistant.planner.ledger import Thing
from assistant.records import Conversation, Document, Draft, Fact, Lapsed, Message, Record, RetentionRule
from assistant.text.display import counted, local, spelled
from assistant.vault.access import RecordEraser
from assistant.views.erasure import Choice, ErasurePlan
from assistant.views.vaults import RetentionState

MOST_DAYS = 36_500
_CHATS_AT_ONCE = 500


class Retention:
    def __init__(self, store: RecordEraser, preview: Preview, first_unstudied: Callable[[], datetime | None]) -> None:
        self._store = store
        self._preview = preview
        self._first_unstudied = first_unstudied
        self._last_used: dict[str, datetime] = {}  # Of the chats that can expire.
        self._swept: tuple[date, int] | None = None  # The day, and the rule.
        with store.lock:
            self._changed = {chat.id for chat in store.all(Conversation)}
            store.subscribe(self._follow)

    @property
    def rule(self) -> RetentionRule | None:
        """If two computers each set one, that which erases less."""
        return max(self._store.all(RetentionRule), key=lambda rule: (rule.days, rule.id), default=None)

    def state(self, now: datetime) -> RetentionState:
        with self._store.lock:
            if (rule := self.rule) is None:
                return RetentionState(0, "", 0)
            believed = clock.believed(rule, now)
            due = self._old(rule.days, believed)
            return RetentionState(rule.days, _told(rule.lapsed, rule.days) if rule.lapsed else "", len(due))

    def plan(self, days: int, now: datetime) -> ErasurePlan:
        """What a rule of so many days would erase now."""
        _check(days)
        with self._store.lock:
            due = self._old(days, now) if days else []
            reach, things = self._reach(due, days, now)
            chats = [self._preview.whole(self._store.require(key, Conversation)) for key in due]
            facts = [self._preview.whole(record) for record in reach.gone if isinstance(record, Fact)]
            return ErasurePlan(Choice(tuple(due)), chats + facts, what_stays(things, now))

    def set_days(self, days: int, now: datetime) -> None:
        """The user has seen what it erases, and so vouches for the clock."""
        _check(days)
        with self._store.lock:
            old = [rule.id for rule in self._store.all(RetentionRule)]
            self._store.discard(old, put=[RetentionRule(days=days, trusted=now)] if days else [])

    def note_use(self, key: str, now: datetime) -> None:
        """A chat of today is not old because the clock says 1970."""
        with self._store.lock:
            rule, chat = self.rule, self._store.get(key, Conversation)
            if rule and chat and clock.is_behind(rule, now) and chat.used_at != rule.trusted:
                self._store.put(replace(chat, used_at=rule.trusted))

    def step(self, now: datetime) -> bool:
        """Inside a claim. False if nothing was erased."""
        with self._store.lock:
            if (stored := self.rule) is None:
                return False
            rule = clock.after_reading(stored, now)
            believed = clock.believed(rule, now)
            if not (due := self._ripe(self._old(rule.days, believed))[:_CHATS_AT_ONCE]):
                self._store.put(*[rule] * (rule != stored))
                return self._sweep(rule.days, believed)
            reach, _ = self._reach(due, rule.days, believed)
            rule = replace(rule, lapsed=_added(rule.lapsed, reach.gone, now))
            self._store.erase(reach.roots, [*reach.rewritten.values(), rule], reach.spared, "expired")
            return True

    def notices(self) -> list[str]:
        """What was erased is told once."""
        with self._store.lock:
            rule, told = self.rule, []
            if rule and rule.lapsed and not rule.lapsed.told:
                told.append(_told(rule.lapsed, rule.days))
                with suppress(StorageError):
                    self._store.put(replace(rule, lapsed=replace(rule.lapsed, told=True)))
        if rule and rule.doubted and clock.needs_the_user(rule):
            told.append(
                f"The clock has jumped from {spelled(local(rule.trusted))} to {spelled(local(rule.doubted))}, so no "
                f"more chats expire. If it is right, run `fireside vault retention {rule.days}`."
            )
        return told

    def _old(self, days: int, now: datetime) -> list[str]:
        """The oldest first."""
        while self._changed:
            self._date(self._changed.pop())
        due = (key for key, used in self._last_used.items() if now - used > timedelta(days))
        return sorted(due, key=self._last_used.__getitem__)

    def _messages(self, keys: Sequence[str]) -> set[str]:
        return {message.id for key in keys for message in self._store.derived(key, Message)}

    def _sweep(self, days: int, now: datetime) -> bool:
        """Once a day, erase what outlasted its chat and has since been done with."""
        if self._swept == (now.date(), days):
            return False
        if spent := Lasting(self._store, days, now).spent():
            self._store.erase(spent, cause="expired")
        self._swept = now.date(), days
        return bool(spent)

    def _date(self, key: str) -> None:
        self._last_used.pop(key, None)
        chat = self._store.get(key, Conversation)
        if chat and not chat.pinned and not self._store.is_unsaved(key):
            times = [r.at for r in self._store.derived(key, Record) if isinstance(r, Message | Draft | Document)]
            if None not in times:  # A draft of unknown age may be today's.
                self._last_used[key] = max(filter(None, (*times, chat.used_at)), default=chat.at)

    def _ripe(self, due: list[str]) -> list[str]:
        """A chat may end a fact that stays, so it waits until it has been studied."""
        if not due or (first := self._first_unstudied()) is None or first > self._last_used[due[-1]]:
            return due
        going = set(due)
        staying = [message.at for message in self._store.all(Message) if message.conversation not in going]
        staying += [fact.quotes[0].at for fact in self._store.all(Fact) if fact.outlasts_retention]
        limit = max(first, min(staying)) if staying else None
        return [key for key in due if limit is None or self._last_used[key] < limit]

    def _reach(self, keys: Sequence[str], days: int, now: datetime) -> tuple[Reach, list[Thing]]:
        """With the things that outlast those chats."""
        messages = self._messages(keys)
        facts = (fact for message_id in messages for fact in self._store.derived(message_id, Fact))
        things = Lasting(self._store, days, now).outlasting(messages)
        loose = {entry.id: entry for thing in things for entry in cut_loose(self._store, thing, messages)}
        reach = plain_reach(self._store, keys, (*loose, *(fact.id for fact in facts if fact.outlasts_retention)))
        reach.rewritten.update(loose)
        return reach, things

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in (*put, *removed):
            if isinstance(record, Conversation):
                self._changed.add(record.id)
            elif isinstance(record, Message | Draft | Document) and record.conversation:
                self._changed.add(record.conversation)


def _check(days: int) -> None:
    if not 0 <= days <= MOST_DAYS:
        raise BadInput(f"Give a number of days up to {MOST_DAYS:,}, or 0 to keep chats for ever.")


def _added(before: Lapsed | None, gone: Sequence[Record], now: datetime) -> Lapsed:
    chats, messages, facts = (sum(isinstance(r, kind) for r in gone) for kind in (Conversation, Message, Fact))
    untold = before if before and not before.told else Lapsed(now, 0, 0, 0)
    return Lapsed(now, untold.chats + chats, untold.messages + messages, untold.facts + facts)


def _told(lapsed: Lapsed, days: int) -> str:
    return (
        f"On {spelled(local(lapsed.at))}, retention erased {counted(lapsed.chats, 'chat')} older than "
        f"{counted(days, 'day')}, with {counted(lapsed.messages, 'message')} and {counted(lapsed.facts, 'fact')}."
    )
