"""One message's dealings with the planner: what it changes, and what the app says to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import timedelta

from msgspec.structs import replace

from assistant.inference.classifiers.plan_labels import QUESTIONS, SPANS, TOTALS
from assistant.planner import questions, reading
from assistant.planner.belonging import day_of
from assistant.planner.changes import Changes, Lead
from assistant.planner.days import Calendar
from assistant.planner.matching import row_number
from assistant.planner.mentions import mentions_in
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Computed, Question
from assistant.planner.reading import Said
from assistant.planner.spans import span
from assistant.planner.totals import total
from assistant.planner.wording import a_change
from assistant.recall.recall import Recall
from assistant.records import Entry, Message, derived_id
from assistant.text.words import fold, stems

NOTHING = "-"
_FOLLOWS_WITHIN = timedelta(hours=6)
_MOST_GONE_ON_FROM = 6  # Questions.
_GOES_ON = re.compile(r"\W*(?:(?:ok|so) )?(?:and|what about|how about|only|just|same)\b", re.I)
_NAMES_THE_PLANNER = re.compile(r"\b(?:(?:my|the|do|shopping|new) lists?|calendar|agenda|diary|remind\w*)\b", re.I)
_AFTER = {"?agenda": "agenda", "?next": "agenda", "?list": "list", "?lists": "list", **dict.fromkeys(TOTALS, "total")}
_RINGS = "It rings as long as Fireside is running, even locked."
_UNCLEAR = (
    "I couldn't tell what to change, so nothing was. Try it like this: "
    '"add eggs to the shopping list", or "remind me to call Sam on Friday at 9".'
)


@dataclass(frozen=True)
class Outcome:
    after: str = NOTHING  # What the next message follows.
    entries: Sequence[Entry] = ()  # To store with the message.
    reply: str = ""
    shown: Sequence[Entry] = ()  # Those whose words are in the reply.
    rest: str = ""  # What is left for the chat model, after a reply.


class Exchange:
    def __init__(
        self, recall: Recall, outlook: Outlook, calendar: Calendar, message: Message, before: Sequence[Message]
    ) -> None:
        self._outlook, self._ledger, self._calendar = outlook, outlook.ledger, calendar
        self._recall, self._message, self._before = recall, message, before

    def carry_out(self, said: Said, lead: Lead, *, rings: bool) -> Outcome:
        if said.intent == "!undo":
            return self._undo()
        asked = (
            self._asked_before(len(self._before)) if lead.after == "total" and said.intent in ("!", "!drop") else None
        )
        if asked and (corrected := self._recount(said, lead, asked)):
            return corrected
        changes = Changes(self._outlook, self._calendar, self._message, said, lead, rings)
        changes.make()
        made = Outcome(self._after(changes.entries), changes.entries)
        if said.intent in QUESTIONS:
            return self._answer(self._whole(said, self._message, len(self._before)), made)
        if not said.is_order:
            return made
        if not changes.entries:  # Unless it names the planner, "take out the last line" is for the chat model.
            is_ours = lead.after or _NAMES_THE_PLANNER.search(said.text)
            return (
                Outcome(lead.after or NOTHING, reply=" ".join(changes.notes) or _UNCLEAR)
                if is_ours and not said.more
                else Outcome()
            )
        reply = "\n\n".join(filter(None, (self._told(changes.entries), " ".join(self._notes(changes)))))
        rest = (said.unmarked or said.text) * said.more
        return changed(made, reply=reply, shown=self._begun(changes.entries), rest=rest)

    def _told(self, entries: Sequence[Entry]) -> str:
        """Things that went the same way share a line."""
        lines: dict[str, list[str]] = {}
        for entry in entries:
            opening, _, words = a_change(self._outlook.store, self._ledger, entry, self._calendar.now).partition(": ")
            lines.setdefault(opening, []).append(words)
        return "\n\n".join(f"{opening}: {'; '.join(words)}." for opening, words in lines.items() if opening)

    def _notes(self, changes: Changes) -> list[str]:
        things = [
            thing for entry in changes.entries if (thing := self._ledger.behind.get(entry.id)) and not thing.closed
        ]
        notes = list(changes.notes)
        for thing in (thing for thing in things if thing.kind in ("event", "reminder")):
            if thing.when is None:
                notes.append("When should I remind you?" if thing.kind == "reminder" else "When is it?")
            elif thing.kind == "reminder":
                first = self._outlook.next_time(thing)
                is_past = first is None or (not thing.when.rule and self._outlook.rings_at(first) <= self._calendar.now)
                notes += ["You gave no time, so I chose one."] * (thing.when.at is None)
                notes.append("That time has passed: tell me another." if is_past else _RINGS)
        return list(dict.fromkeys(notes))

    def _begun(self, entries: Sequence[Entry]) -> list[Entry]:
        """With the earlier ones whose words they are told in."""
        earlier = (self._outlook.store.get(entry.target, Entry) for entry in entries)
        return [*filter(None, earlier), *entries]

    def _after(self, entries: Sequence[Entry]) -> str:
        return after_entries(self._outlook, entries) or NOTHING

    def _answer(self, question: Question, made: Outcome) -> Outcome:
        computed = self._computed(question)
        after = _AFTER.get(question.intent, NOTHING)
        return Outcome(after, made.entries, computed.text, computed.shown) if computed else made

    def _computed(self, question: Question) -> Computed | None:
        if question.intent in SPANS:
            return span(self._recall, self._outlook, question)
        if question.intent in TOTALS:
            return total(self._outlook, self._calendar, question)
        if question.intent == "?agenda":
            return questions.agenda(self._outlook, self._calendar, question)
        return (questions.next_time if question.intent == "?next" else questions.lists)(self._outlook, question)

    def _undo(self) -> Outcome:
        """The last change that was made in this chat, unless other talk has come since."""
        for message in reversed([m for m in self._before if m.role == "user"]):
            entries = self._ledger.said_in.get(message.id, [])
            if told := self._told(entries):
                undone = [replace(entry, undone=True) for entry in entries]
                return Outcome("undo", undone, f"Undone. This no longer holds:\n\n{told}", self._begun(entries))
            if message.planner in ("", NOTHING):
                break
        return Outcome()

    def _recount(self, said: Said, lead: Lead, asked: Question) -> Outcome | None:
        """After a total, an amount is one that it missed, and other words name entries to count or to leave out."""
        message, entries = self._message, list[Entry]()
        if any(mention.amount or mention.tag == "did" for mention in mentions_in(said)):
            logged = changed(said, marks=[mark for mark in said.marks if mark.tag not in ("drop", "count")])
            (changes := Changes(self._outlook, self._calendar, message, logged, Lead(), False)).make()
            entries += changes.entries
        targets = [("count", entry) for entry in entries if entry.act == "did"]
        for mark in (mark for mark in said.marks if mark.tag in ("drop", "count")):
            row, own = row_number(mark.words), stems(mark.words)
            pool = lead.entries if mark.tag == "drop" else self._outlook.log()
            named = [entry for entry in pool if own & stems(entry.words)]
            best = max((len(own & stems(entry.words)) for entry in named), default=0)
            named = [entry for entry in named if len(own & stems(entry.words)) == best]
            if days := self._calendar.asked(fold(" ".join(said.tagged("when"))), ahead=False):
                named = [entry for entry in named if days[0] <= day_of(entry) <= days[1]]
            rows = [lead.entries[row]] if row is not None and -len(lead.entries) <= row < len(lead.entries) else named
            targets += [(mark.tag, entry) for entry in rows]
        for tag, target in targets:
            recount = Entry(
                id=derived_id("entry", message.id, len(entries)),
                act="count" if tag == "count" else "uncount",
                at=message.at,
                place=len(entries),
                message_id=message.id,
                target=target.id,
                listed=asked.subject,
                beside=asked.message_id,
                asked_for=True,
            )
            entries.append(recount)
            self._outlook.play(recount)
        if not targets:
            return None
        again = self._answer(asked, Outcome(entries=entries))
        return changed(again, after="total", reply=f"Corrected. {again.reply or 'That leaves nothing to count.'}")

    def _whole(self, said: Said, message: Message, place: int, depth: int = 0) -> Question:
        """With what "and last week?" leaves unsaid."""
        question = Question.of(said, message.id)
        earlier = self._asked_before(place, depth)
        if earlier is None or _AFTER.get(earlier.intent) != _AFTER.get(said.intent):
            return question
        goes_on = _GOES_ON.match(said.text) or reading.read(said.text, "").intent != said.intent
        return question.going_on_from(earlier) if goes_on else question

    def _asked_before(self, place: int, depth: int = 0) -> Question | None:
        """The question that the planner answered just before this place in the chat. Corrections are passed over."""
        message = last_said(self._before[:place], self._message)
        if message is None or message.planner not in ("agenda", "list", "total") or depth > _MOST_GONE_ON_FROM:
            return None
        place = self._before.index(message)
        earlier = last_said(self._before[:place], message)
        said = reading.read(message.text, earlier.planner.strip(NOTHING) if earlier else "")
        if said.intent in QUESTIONS:
            return self._whole(said, message, place, depth + 1)
        return self._asked_before(place, depth + 1)


def last_said(before: Sequence[Message], message: Message) -> Message | None:
    last = next((earlier for earlier in reversed(before) if earlier.role == "user"), None)
    return last if last and abs(message.at - last.at) < _FOLLOWS_WITHIN else None


def after_entries(outlook: Outlook, entries: Sequence[Entry]) -> str:
    for entry in reversed(entries):
        if thing := outlook.ledger.behind.get(entry.id):
            return {"event": "event", "reminder": "remind"}.get(thing.kind, "item")
        if entry.amount or entry.act == "list":
            return "amount" if entry.amount else "item"
    return ""
