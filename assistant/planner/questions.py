"""A question for the planner, and its answers about the agenda and the lists."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from assistant.planner.days import Calendar
from assistant.planner.ledger import LAPSES_AFTER, Thing
from assistant.planner.list_names import SHOPPING, TO_DO, known_list, name_stems
from assistant.planner.matching import things_meant
from assistant.planner.mentions import Mention
from assistant.planner.outlook import Outlook, in_order
from assistant.planner.reading import Said
from assistant.planner.reminders import due
from assistant.planner.wording import a_day, a_stretch
from assistant.records import Entry
from assistant.text.display import counted
from assistant.text.words import fold, stems
from assistant.views.planner import AgendaItem

_SO_FAR = re.compile(r"\b(?:so far|to date|ever|in total|altogether|all time)\b")
_ASKS_WHAT_IS_DONE = re.compile(r"\b(?:already|(?:been|i|i've|ive) done|(?:tick|check|cross)ed|completed)\b", re.I)
_ASKS_WHAT_IS_LEFT = re.compile(r"\b(?:left|still|remain\w*|not|yet|(?:have|has)n.?t|already on)\b", re.I)
_MOST_COMING = 20
_SERIES_SHOWN_ONCE_FROM = 4  # Times.


@dataclass(frozen=True)
class Question:
    message_id: str
    text: str
    intent: str
    scope: str
    topics: tuple[str, ...]
    when: str
    listed: str

    @classmethod
    def of(cls, said: Said, message_id: str) -> "Question":
        topics, when, listed = said.tagged("topic", "for"), " ".join(said.tagged("when")), " ".join(said.tagged("list"))
        return cls(
            message_id,
            said.text,
            said.intent,
            said.scope,
            tuple(topics),
            " ".join(_SO_FAR.sub("", fold(when)).split()),
            listed,
        )

    @property
    def subject(self) -> str:
        return " ".join(filter(None, (*self.topics, self.listed)))

    def going_on_from(self, earlier: "Question") -> "Question":
        subject = self if self.topics or self.listed else earlier
        is_relative = re.search(r"\b(?:after|before)(?: that)?$", self.when)
        when = f"{self.when.removesuffix(' that')} {earlier.when}" if is_relative else self.when or earlier.when
        return replace(subject, text=self.text, intent=self.intent, when=when)


@dataclass(frozen=True)
class Computed:
    text: str
    shown: Sequence[Entry] = ()  # In the order of its lines.


def agenda(outlook: Outlook, calendar: Calendar, question: Question) -> Computed:
    days = calendar.asked(question.when, ahead=True) if question.when else None
    items = outlook.agenda(*days) if days else in_order([*filter(None, map(outlook.next_time, outlook.things()))])
    if not days or days[0] <= outlook.today <= days[1]:
        items = [item for item in due(outlook) if item.on < outlook.today] + items
    nothing = "nothing on your agenda"
    if stems("reminders alarms") & stems(question.text):
        items, nothing = [item for item in items if item.kind == "reminder"], "no reminders"
    times = Counter(item.id for item in items)
    once = {item.id: item for item in reversed(items)}
    items = [item for item in items if times[item.id] < _SERIES_SHOWN_ONCE_FROM or item is once[item.id]]
    stretch = a_stretch(*days, outlook.today) if days else "coming up"
    unread = f"I can't tell which days “{question.when}” means, so this is all that is to come.\n\n" * bool(
        question.when and not days
    )
    if not items:
        return Computed(f"{unread}You have {nothing} {stretch}.")
    shown = items if days else items[:_MOST_COMING]
    more = f"\n\nThere are {len(items) - len(shown)} more after that: see `/agenda`." * (len(shown) < len(items))
    lines = "\n".join(f"- {_dated(item, outlook.today, with_day=not days or days[0] < days[1])}" for item in shown)
    return Computed(f"{unread}{stretch[0].upper()}{stretch[1:]}:\n\n{lines}{more}", _first_entries(outlook, shown))


def next_time(outlook: Outlook, question: Question) -> Computed | None:
    """Memory may know of what the agenda doesn't, so there is no answer without a match."""
    if not (items := coming(outlook, " ".join(question.topics))):
        return None
    lines = [f"{'- ' * (len(items) > 1)}{_dated(item, outlook.today)}" for item in items]
    return Computed("\n".join(lines), _first_entries(outlook, items))


def coming(outlook: Outlook, topic: str) -> list[AgendaItem]:
    """The next time of each thing that has all the topic's words, or else that they mean."""
    times = {thing: item for thing in outlook.things() if stems(topic) and (item := outlook.next_time(thing))}
    named = [thing for thing in times if stems(topic) <= stems(thing.words)]
    meant = named or things_meant(Mention("", topic, f"when is [{topic}]"), list(times), is_asked=False)
    return in_order([times[thing] for thing in meant])


def lists(outlook: Outlook, question: Question) -> Computed | None:
    names = outlook.list_names()
    asked = question.listed or " ".join(question.topics)
    name = known_list(asked, names) if question.intent == "?list" else None
    # In "what is left to buy for the flat", the list is the flat's if there is one.
    if name in (None, TO_DO, SHOPPING) and question.intent == "?list":
        own = [other for other in names if other not in (TO_DO, SHOPPING) and known_list(other, [other]) == other]
        name = next((other for other in own if name_stems(other) <= stems(question.text)), name)
    if name is None and name_stems(question.listed) and question.intent == "?list":
        if "list" not in stems(question.text):
            return None
        known = f" Your lists are: {', '.join(names)}." if names else ""
        return Computed(f"I have no list called “{question.listed}”.{known}")
    if _ASKS_WHAT_IS_DONE.search(question.text) and not _ASKS_WHAT_IS_LEFT.search(question.text):
        return _ticked_off(outlook, name)
    filled = [one for one in names if outlook.on_list(one) or outlook.on_list(one, lapsed=True)]
    if not (chosen := [name] if name else filled):
        return Computed('Your lists are empty. Say "add milk to the shopping list" to start one.')
    parts, shown = [], list[Thing]()
    for one in chosen:
        things, older = outlook.on_list(one), len(outlook.on_list(one, lapsed=True))
        lines = [f"{len(shown) + n}. {outlook.as_item(thing).line}" for n, thing in enumerate(things, 1)]
        parts.append("\n".join([f"On the {one} list:\n", *lines]) if things else f"Nothing is left on the {one} list.")
        if older:
            parts.append(
                f"`/agenda` also has {counted(older, 'thing')} last mentioned over {LAPSES_AFTER.days} days ago."
            )
        shown += things
    if name and not shown and (others := [one for one in filled if one != name]):
        parts.append(f"You have things on other lists: {', '.join(others)}.")
    return Computed("\n\n".join(parts), [thing.entries[0] for thing in shown])


def _ticked_off(outlook: Outlook, name: str | None) -> Computed:
    closed = (thing for thing in outlook.ledger.things.values() if thing.closed and outlook.sees(thing.entries[0]))
    done = [
        thing for thing in closed if thing.listed == (name or thing.listed) != "" and thing.entries[-1].act == "did"
    ]
    done = sorted(done, key=lambda thing: thing.entries[-1].at)[-_MOST_COMING:]
    where = f"the {name} list" if name else "your lists"
    lines = "\n".join(f"- {thing.words}" for thing in done)
    text = f"Most lately ticked off {where}:\n\n{lines}" if done else f"Nothing has been ticked off {where}."
    return Computed(text, [thing.entries[0] for thing in done])


def _dated(item: AgendaItem, today: date, *, with_day: bool = True) -> str:
    return f"{a_day(item.on, today)}: {item.line}" if with_day or item.on < today else item.line


def _first_entries(outlook: Outlook, items: Sequence[AgendaItem]) -> list[Entry]:
    return [outlook.ledger.things[item.id].entries[0] for item in items]
