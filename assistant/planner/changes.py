"""From what a message says to the entries that it makes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import date, timedelta
from typing import Any, cast

from msgspec.structs import replace

from assistant.planner.amounts import Sort, find_amount
from assistant.planner.days import Calendar
from assistant.planner.ledger import Thing
from assistant.planner.list_names import SHOPPING, TO_DO, known_list, name_stems
from assistant.planner.matching import row_number, things_meant
from assistant.planner.mentions import Mention, mentions_in
from assistant.planner.outlook import Outlook
from assistant.planner.reading import Said
from assistant.planner.reminders import SNOOZE, due
from assistant.planner.repeats import days_of, series_moved
from assistant.planner.timing import after_a_wait, understand
from assistant.records import Act, Entry, Message, Timing, derived_id
from assistant.text.secrets import MASK
from assistant.text.words import fold, stems

_ACTS: dict[str, Act] = {"event": "event", "yearly": "event", "remind": "reminder", "todo": "task", "item": "item"}
_STRUCK = re.compile(r"\b(?:cross|tick|strike) (?:(?! off\b| add\b)[^][])*\[[^]]*](?:(?! add\b)[^][])* off\b", re.I)
_FOR_GOOD = re.compile(r"\b(?:from (?:now|next|then)|in future|permanently|for good|going forward)\b", re.I)
_MOVED_AFTERWARDS = timedelta(days=14)  # A missed appointment is often rebooked.
_LONG_AGO = re.compile(r"\bago\b|\byears?\b|\d{4}|\bback\b|\bwhen\b|\blast\b")


@dataclass(frozen=True)
class Lead:
    """What the message before this one did or asked."""

    after: str = ""
    entries: Sequence[Entry] = ()  # What it changed, or what its answer showed, in order.


class Changes:
    """Each entry is played as it is made, so that the next sees it. The outlook's ledger must be a scratch one."""

    def __init__(
        self, outlook: Outlook, calendar: Calendar, message: Message, said: Said, lead: Lead, rings: bool
    ) -> None:
        self.entries: list[Entry] = []
        self.notes: list[str] = []  # What was assumed, or could not be done.
        self._outlook, self._ledger, self._calendar = outlook, outlook.ledger, calendar
        self._message, self._said, self._lead, self._rings = message, said, lead, rings

    def make(self) -> None:
        said = self._said
        mentions = [mention for mention in mentions_in(said) if MASK not in mention.words]
        whole = Mention("", "", said.text, " ".join(said.tagged("when")), listed=next(iter(said.tagged("list")), ""))
        if said.intent == "!fix" and mentions and (wrong := self._just_logged()):
            return self._fix(wrong, mentions[-1])
        if said.intent == "!clear":
            return self._clear(whole)
        if said.intent == "!snooze":
            return self._snooze(whole)
        if tag := not mentions and {"!remind": "remind", "!move": "moved", "!done": "did", "!drop": "drop"}.get(
            said.intent
        ):
            mentions = [changed(whole, tag=tag)]
        if said.intent == "!" and not mentions and name_stems(whole.listed):
            self._add("list", listed=whole.listed)
        mentions = [changed(m, tag="did") if m.tag in _ACTS and _STRUCK.search(m.sentence) else m for m in mentions]
        # What is ticked off shows which list the rest is for, and "got milk but need more" leaves it open.
        for mention in sorted(mentions, key=lambda mention: mention.tag in _ACTS):
            if mention.tag in _ACTS:
                self._begin(mention)
            elif mention.tag == "moved":
                self._move(mention)
            elif mention.tag in ("cancel", "drop"):
                self._drop(mention)
            elif mention.tag != "count":
                self._did(mention)
        return None

    def _add(self, act: Act, **fields: Any) -> None:
        message, place = self._message, len(self.entries)
        entry = Entry(
            id=derived_id("entry", message.id, place),
            act=act,
            at=message.at,
            place=place,
            message_id=message.id,
            asked_for=self._said.is_order,
            **fields,
        )
        self.entries.append(entry)
        self._outlook.play(entry)

    def _when(self, mention: Mention, before: Timing | None = None, *, rings: bool = False) -> Timing | None:
        found = mention.when and understand(mention.when, self._calendar, mention.sentence, before, rings=rings)
        self.notes += found.assumed if found else ()
        return found.when if found else None

    def _begin(self, mention: Mention) -> None:
        act, is_order = _ACTS[mention.tag], self._said.is_order
        if not (mention.words or mention.when):
            self.notes.append("What should I remind you of, and when?")
            return
        when = self._when(mention, rings=act == "reminder")
        if mention.tag == "yearly" and when:
            when = None if when.vague else Timing(when.on, rule="FREQ=YEARLY")
        if when and not when.rule and (when.until or when.on) < self._calendar.today:
            when = None
        if act == "event" and not (when or (is_order and mention.tag != "yearly")):
            return
        listed, beside = self._list_for(mention, act) if act in ("task", "item") else ("", None)
        same = self._said_before(
            mention, act, when, known_list(listed, self._outlook.list_names()) or listed or self._ledger.list_of(beside)
        )
        if (
            same
            and same.when
            and when
            and not when.rule
            and (same.when.rule or when.vague or same.when.at or same.when.until)
        ):
            when = (
                replace(same.when, at=when.at) if when.at and not same.when.rule else None
            )  # It says less than is known.
        rings = self._rings and act == "reminder"
        self._add(
            act, words=mention.words, when=when, listed=listed, beside=beside, target=same and same.id, rings=rings
        )

    def _list_for(self, mention: Mention, act: Act) -> tuple[str, str | None]:
        """Its name, or else an entry of the list that is being spoken of."""
        if known_list(mention.listed, ()) or name_stems(mention.listed):
            return mention.listed, None
        is_going_on = self._said.is_order and self._lead.after in ("item", "list")
        near = [*(self._lead.entries if is_going_on else ()), *self.entries][::-1]
        unfit = ("", SHOPPING if act == "task" else TO_DO)
        return "", next((entry.id for entry in near if self._ledger.list_of(entry.id) not in unfit), None)

    def _said_before(self, mention: Mention, act: Act, when: Timing | None, listed: str) -> Thing | None:
        def may_be(thing: Thing) -> bool:
            if act in ("task", "item"):
                own, theirs = stems(mention.words), stems(thing.words)
                return thing.listed == (listed or (SHOPPING if act == "item" else TO_DO)) and (
                    own == theirs or (act == "task" and len(own & theirs) > 1)
                )
            if thing.kind != act or not (when and thing.when):
                return False
            if act == "reminder":
                return thing.when == when
            clashes = when.at and thing.when.at and abs(when.at.hour - thing.when.at.hour) > 2
            is_then = any(days_of(thing.when, when.on, when.until or when.on)) and not clashes
            return is_then if not when.rule else bool(thing.when.rule) and stems(thing.words) <= stems(mention.words)

        return next(iter(things_meant(mention, list(filter(may_be, self._open())), is_asked=False)), None)

    def _move(self, mention: Mention) -> None:
        thing = self._meant(mention, [t for t in self._open() if t.kind != "item"], mention.old)
        if thing is None:
            return self._begin(changed(mention, tag="event")) if stems(mention.words) else None
        before = thing.when
        if not (when := self._when(mention, before, rings=thing.kind == "reminder")):
            return self.notes.append(f"To when should “{thing.words}” move? It stays as it was for now.")
        if before and before.rule and not when.rule:
            if before.rule == "FREQ=YEARLY" or _FOR_GOOD.search(mention.sentence):
                when = series_moved(before, when)
            elif day := self._day_of(thing, mention.old):  # Only that one time moves.
                self._add("drop", target=thing.id, when=Timing(day))
                return self._add("move", words=mention.words, beside=thing.id, when=when, rings=self._rings)
        return self._add("move", words=mention.words, target=thing.id, when=when, rings=self._rings)

    def _drop(self, mention: Mention) -> None:
        if (wrong := self._just_logged()) and stems(mention.words) <= stems(wrong.words):
            return self._add("drop", target=wrong.id)
        things = [thing for thing in self._open() if not (mention.tag == "cancel" and thing.kind == "item")]
        if (thing := self._meant(mention, things, mention.when or mention.old)) is None:
            return (
                self.notes.append(f"I found no “{mention.words}” on your lists or agenda.") if mention.words else None
            )
        is_series = bool(thing.when and thing.when.rule)
        days = self._when(mention) if is_series else None
        if is_series and not days and re.search(r"\b(?:next|this|skip\w*)\b", fold(mention.sentence)):
            days = Timing(day) if (day := self._day_of(thing, "")) else None
        return self._add("drop", target=thing.id, when=days if days and not days.rule else None)

    def _did(self, mention: Mention) -> None:
        amount = find_amount(mention.amount, cast(Sort, mention.tag), mention.category) if mention.amount else None
        when, words = self._day_done(mention), mention.words
        is_past = bool(mention.when and not when and _LONG_AGO.search(fold(mention.when)))
        is_consumed = bool(amount and amount.category in ("coffee", "meals"))
        things = [t for t in self._open() if t.kind != "event" and not is_past and not is_consumed]
        # What was done long before the task was set is not that task.
        things = [t for t in things if not when or (when.until or when.on) >= t.entries[0].at.date() - timedelta(7)]
        thing = self._meant(mention, things, "") if words or not amount else None
        if thing and thing.when and thing.when.rule:
            when = when or Timing(self._outlook.day_settled(thing, self._calendar.today))
        if thing or (not is_past and (amount or stems(words))):
            self._add("did", words=words, when=when, amount=amount, listed=mention.listed, target=thing and thing.id)

    def _day_done(self, mention: Mention) -> Timing | None:
        if not (words := fold(mention.when)):
            return None
        if (told := self._calendar.told(words, ahead=False)) and told.exact:
            return Timing(told.first) if told.first <= self._calendar.today else None
        first, last = self._calendar.asked(words, ahead=False) or (date.max, date.max)
        if first > self._calendar.today:
            return None
        return Timing(first, until=min(last, self._calendar.today), vague=True) if first < last else Timing(first)

    def _fix(self, wrong: Entry, mention: Mention) -> None:
        if wrong.amount and (right := find_amount(mention.amount, wrong.amount.sort)):
            amount = replace(wrong.amount, numbers=right.numbers, unit=right.unit or wrong.amount.unit)
            self._add("fix", target=wrong.id, amount=amount)

    def _clear(self, mention: Mention) -> None:
        if days := not mention.listed and mention.when and self._calendar.asked(fold(mention.when), ahead=True):
            for thing in self._open():
                if not thing.listed and any(self._outlook.times_of(thing, *days)):
                    self._add("drop", target=thing.id, when=Timing(days[0], until=days[1]))
            return
        spoken_of = next((self._ledger.list_of(entry.id) for entry in self._lead.entries), "")
        name = known_list(mention.listed, self._outlook.list_names()) if mention.listed else spoken_of
        for thing in [thing for thing in self._open() if name and thing.listed == name]:
            self._add("drop", target=thing.id)

    def _snooze(self, mention: Mention) -> None:
        when = self._when(mention, rings=True) or after_a_wait(self._calendar.now, SNOOZE)
        if thing := self._just_rung() or self._spoken_of(self._open()):
            self._add("snooze", target=thing.id, when=when)

    def _open(self) -> list[Thing]:
        """Those that were known of by then, and are not long over."""
        since = self._calendar.today - _MOVED_AFTERWARDS
        known = (thing for thing in self._outlook.things() if thing.entries[0].at <= self._message.at)
        return [t for t in known if t.kind != "event" or not t.when or any(days_of(t.when, since, date.max))]

    def _meant(self, mention: Mention, things: Sequence[Thing], on: str) -> Thing | None:
        """`on` may name its day."""
        row, shown = row_number(mention.words), self._lead.entries if self._lead.after in ("list", "agenda") else ()
        if row is not None and -len(shown) <= row < len(shown):
            return next((thing for thing in things if thing is self._ledger.behind.get(shown[row].id)), None)
        days = self._calendar.asked(fold(on), ahead=True) if on else None
        then = [thing for thing in things if days and any(self._outlook.times_of(thing, *days))]
        if not stems(mention.words):
            if mention.tag == "did" and not self._said.is_order:
                return None
            return (
                then[0]
                if len(then) == 1
                else self._spoken_of(things) or (self._just_rung() if mention.tag == "did" else None)
            )
        if name := known_list(mention.listed, self._outlook.list_names()):
            things = [thing for thing in things if thing.listed == name] or things
        is_asked = (self._said.is_order or "list" in stems(self._said.text)) and not mention.amount
        found = things_meant(mention, then, is_asked=True) or things_meant(mention, things, is_asked=is_asked)
        upcoming = {thing: self._outlook.next_time(thing) for thing in found}
        return min(found, key=lambda thing: item.on if (item := upcoming[thing]) else date.max, default=None)

    def _spoken_of(self, things: Sequence[Thing]) -> Thing | None:
        """An answer that showed several leaves it open which."""
        last = [self._ledger.behind.get(entry.id) for entry in self._lead.entries]
        is_clear = len(last) == 1 or self._lead.after not in ("list", "agenda")
        return next((thing for thing in last[::-1] if is_clear and thing in things), None)

    def _just_rung(self) -> Thing | None:
        return next((self._ledger.things[item.id] for item in due(self._outlook)[::-1]), None)

    def _day_of(self, thing: Thing, words: str) -> date | None:
        """The time of a series that these words name, or else its next."""
        days = self._calendar.asked(fold(words), ahead=True) if words else None
        item = (days and next(self._outlook.times_of(thing, *days), None)) or self._outlook.next_time(thing)
        return item.on if item else None

    def _just_logged(self) -> Entry | None:
        logged = (self._ledger.log.get(e.target or "" if e.act == "fix" else e.id) for e in self._lead.entries[::-1])
        return next((entry for entry in logged if entry and entry.amount and self._lead.after == "amount"), None)
