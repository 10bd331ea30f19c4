"""Which entries of the log a question is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from assistant.inference.classifiers.plan_labels import GROUPS, MONEY
from assistant.inference.classifiers.plans import as_pair, fitting
from assistant.planner.amounts import SECONDS, asked_in, unit_key, unit_named
from assistant.planner.clock import on_the_wall
from assistant.planner.mentions import bracketed
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Question
from assistant.records import Entry, Message
from assistant.text.words import stems

_BELONGS_FROM, _MAY_BELONG_FROM = 0.5, 0.12
_NAMED_NEARBY = 0.3  # What a message adds that names the topic outside the entry's own words.
_MOST_JUDGED = 32  # Each takes some milliseconds.
_SAYS_NOTHING = stems("put got get managed went made spent took logged clocked hit")
_NO_TOPIC = stems("money spending spent spend cost costs expenses total amount everything altogether reading readings")


@dataclass(frozen=True)
class Chosen:
    topic: str
    entries: list[Entry]  # By day.
    doubted: list[Entry]  # The likeliest first.
    unjudged: int  # Older ones that don't name the topic, and that there was no time for.


def chosen_for(outlook: Outlook, question: Question, days: tuple[date, date] | None) -> Chosen:
    log = [entry for entry in outlook.log() if not days or _is_within(entry, *days)]
    entries, topic, is_of_one_unit = _of_its_sort(log, question)
    odds = odds_of_belonging(outlook, topic, entries, question.scope)
    unjudged = len(entries) - len(odds)
    if is_of_one_unit:  # The unit has said much already.
        odds = {
            entry: min(1, own + _BELONGS_FROM - _MAY_BELONG_FROM) if _says_what(entry) else 1
            for entry, own in odds.items()
        }
    elif not question.scope and question.intent != "?count":
        odds = _as_one_series(odds)
    corrected = {r.target: r.act for r in outlook.ledger.recounts if stems(r.listed) == stems(question.subject)}
    for entry in (entry for entry in log if entry.id in corrected and (entry.amount or question.intent == "?count")):
        odds[entry] = float(corrected[entry.id] == "count")
    sure = sorted((entry for entry, own in odds.items() if own >= _BELONGS_FROM), key=lambda e: (day_of(e), e.at))
    doubted = [entry for entry, own in odds.items() if _MAY_BELONG_FROM <= own < _BELONGS_FROM]
    if is_of_one_unit:  # One that says what else it was of is no candidate.
        doubted = [entry for entry in doubted if not stems(entry.words) - _SAYS_NOTHING]
    if question.intent == "?count":  # A run with its distance and its time is one run.
        sure = list({(entry.message_id, day_of(entry)): entry for entry in sure[::-1]}.values())[::-1]
        doubted = [entry for entry in doubted if entry.message_id not in {own.message_id for own in sure}]
    return Chosen(topic or question.subject, sure, sorted(doubted, key=lambda entry: -odds[entry]), unjudged)


def day_of(entry: Entry) -> date:
    return entry.when.on if entry.when else on_the_wall(entry.at).date()


def odds_of_belonging(outlook: Outlook, topic: str, entries: Sequence[Entry], scope: str = "") -> dict[Entry, float]:
    """Words and categories settle most. Of the rest, the newest of each wording is judged for all."""
    wanted = stems(topic) - _NO_TOPIC
    categories = () if scope in ("", *MONEY) else GROUPS.get(scope, (scope,))
    odds, rest = {}, dict[object, list[Entry]]()
    said = {entry: _in_its_message(outlook, entry) for entry in entries} if wanted else {}
    is_near = {entry: wanted <= stems(text) for entry, text in said.items()}
    for entry in entries:
        is_named = bool(wanted) and wanted <= stems(f"{entry.words} {entry.listed}")
        if is_named or (entry.amount and entry.amount.category in categories) or not (wanted or categories):
            odds[entry] = 1.0
        elif categories and not is_near.get(entry):
            odds[entry] = 0.0
        else:
            rest.setdefault((frozenset(stems(entry.words)) or entry.id, is_near[entry]), []).append(entry)
    judged = sorted(rest.values(), key=lambda own: (len(wanted & stems(said[own[-1]])), own[-1].at))[-_MOST_JUDGED:]
    for alike, own in zip(
        judged, fitting([as_pair(topic, said[own[-1]], is_topic=True) for own in judged]), strict=True
    ):
        odds |= dict.fromkeys(alike, min(1, own + _NAMED_NEARBY * is_near[alike[-1]]))
    return odds


def _of_its_sort(log: Sequence[Entry], question: Question) -> tuple[list[Entry], str, bool]:
    """The entries that could be added up for it, its topic less any unit, and whether it named one."""
    topic, amounts = question.subject, {entry: entry.amount for entry in log if entry.amount}
    if question.intent == "?count":
        return list(log), topic, False
    if question.scope:
        sort, named = question.scope if question.scope in MONEY else "spent", stems(topic)
        # What is put in a pot is told much as what is spent is.
        pot = [
            entry for entry in amounts if sort == "saved" and named and named <= stems(f"{entry.listed} {entry.words}")
        ]
        return [entry for entry, amount in amounts.items() if amount.sort == sort or entry in pot], topic, False
    units = {e: asked_in(a) for e, a in amounts.items() if a.sort == "measure"}
    for named_unit in question.topics:
        if own := [entry for entry, unit in units.items() if unit and unit == unit_key(unit_named(named_unit))]:
            return own, " ".join(other for other in question.topics if other != named_unit), True
    return list(units) if topic else [], topic, False


def _says_what(entry: Entry) -> bool:
    """A bare distance is taken for the usual one, but hours are spent on anything."""
    return bool(stems(entry.words) - _SAYS_NOTHING) or bool(entry.amount and entry.amount.unit == SECONDS)


def _as_one_series(odds: dict[Entry, float]) -> dict[Entry, float]:
    """Later readings are often bare numbers, which only their shape ties to the first."""

    def shape(entry: Entry) -> tuple[str, int]:
        return (unit_key(entry.amount.unit), len(entry.amount.numbers)) if entry.amount else ("", 0)

    known = {shape(entry) for entry, own in odds.items() if own >= _BELONGS_FROM}
    return {
        entry: 1 if shape(entry) != ("", 1) and (shape(entry)[1] > 1 or not entry.words) else own
        for entry, own in odds.items()
        if shape(entry) in known
    } or odds


def _is_within(entry: Entry, first: date, last: date) -> bool:
    return first <= day_of(entry) and ((entry.when and entry.when.until) or day_of(entry)) <= last


def _in_its_message(outlook: Outlook, entry: Entry) -> str:
    message = outlook.store.get(entry.message_id, Message)
    text = message.text if message else ""
    found = (entry.words and re.search(re.escape(entry.words), text)) or re.search(r"\S*\d\S*", text)
    return bracketed(text, *found.span()) if found else f"[{entry.words}]"
