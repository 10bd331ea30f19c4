"""Sums, averages, extremes and counts, each with the entries behind it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from assistant.planner.amounts import LAP, SECONDS, asked_in, shown, unit_key, unit_named, written
from assistant.planner.belonging import chosen_for, day_of
from assistant.planner.days import Calendar
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Computed, Question
from assistant.planner.wording import a_day, a_stretch
from assistant.records import Amount, Entry
from assistant.text.display import counted

_MOST_LISTED, _MOST_DOUBTED = 40, 5
_NAMES = {"?sum": "in all", "?average": "on average", "?most": "at the most", "?least": "at the least", "?count": ""}


def total(outlook: Outlook, calendar: Calendar, question: Question) -> Computed | None:
    """With nothing in the log that could belong, memory may still hold the answer."""
    today, days = outlook.today, calendar.asked(question.when, ahead=False) if question.when else None
    units = {asked_in(entry.amount) for entry in outlook.log() if entry.amount}
    thing = re.search(r"\bhow many (\w+)", question.text, re.I)
    named = {unit_key(unit_named(words)) for words in (*question.topics, thing[1])} if thing else units
    if question.intent == "?sum" and thing and units.isdisjoint(named) and not question.scope:  # "How many runs?"
        question = replace(question, intent="?count")
    chosen = chosen_for(outlook, question, days)
    entries, listed, doubted = chosen.entries, chosen.entries[-_MOST_LISTED:], chosen.doubted[:_MOST_DOUBTED]
    if not entries and not (question.scope and (doubted or (days and any(entry.amount for entry in outlook.log())))):
        return None
    about = f" for {chosen.topic or 'everything'}"
    about += f" {a_stretch(days[0], max(days[0], min(days[1], today)), today)}" if days else ""
    head = f"{_figure(question.intent, entries)} {_NAMES[question.intent]}".strip()
    parts = [
        f"{head}{about}, from what you told me:" if entries else f"I have nothing logged{about}.",
        _rows(listed, 1, today),
    ]
    if len(listed) < len(entries):
        parts.append(f"Those are the latest of {len(entries):,}. Ask about a shorter time to see the others.")
    if doubted:
        with_them = _figure(question.intent, [*entries, *doubted]).replace("**", "")
        parts += [
            f"I can't tell whether these belong. With them it would be {with_them}:",
            _rows(doubted, len(listed) + 1, today),
        ]
    if chosen.unjudged:
        parts.append(f"Of {chosen.unjudged:,} older entries, I have not counted any that doesn't name it.")
    if question.when and not days:
        parts.append(f"I took “{question.when}” for all time, as its days are not known to me.")
    parts += _of_units(entries) if question.intent != "?count" else []
    parts.append('If that is off, tell me what is missing, or say "leave out 1".' * bool(entries))
    return Computed("\n\n".join(filter(None, parts)), [*listed, *doubted])


def _by_unit(entries: Sequence[Entry]) -> list[list[Amount]]:
    """A bare number joins the only unit that there is. Each group has those with a unit first."""
    amounts = [entry.amount for entry in entries if entry.amount]
    named = {unit_key(amount.unit) for amount in amounts if amount.unit}
    only = next(iter(named)) if len(named) == 1 and named.isdisjoint(map(unit_key, (LAP, SECONDS))) else ""
    groups: dict[tuple[str, int], list[Amount]] = {}
    for amount in sorted(amounts, key=lambda amount: not amount.unit):
        groups.setdefault((unit_key(amount.unit) or only, len(amount.numbers)), []).append(amount)
    return [groups[key] for key in sorted(groups)]


def _figure(intent: str, entries: Sequence[Entry]) -> str:
    if intent == "?count":
        return f"**{counted(len(entries), 'time')}**"
    figures = []
    for amounts in _by_unit(entries):
        rows = [[*map(Decimal, amount.numbers)] for amount in amounts]
        sums = [sum(column, Decimal(0)) for column in zip(*rows, strict=True)]
        numbers = {"?most": max(rows), "?least": min(rows), "?average": [one / len(rows) for one in sums], "?sum": sums}
        unit = max((amount.unit for amount in amounts), key=len)
        figures.append(f"**{written(numbers[intent], unit, is_money=amounts[0].sort != 'measure')}**")
    return " and ".join(figures)


def _of_units(entries: Sequence[Entry]) -> list[str]:
    groups = _by_unit(entries)
    notes = ["They are in different units, which I have kept apart."] * (len(groups) > 1)
    return notes + [
        f"I took those with no unit for {own[0].unit}." for own in groups if own[0].unit and not own[-1].unit
    ]


def _rows(entries: Sequence[Entry], start: int, today: date) -> str:
    def what(entry: Entry) -> str:
        return ", ".join(filter(None, (shown(entry.amount) if entry.amount else "", entry.words)))

    return "\n".join(f"{n}. {a_day(day_of(entry), today)}: {what(entry)}" for n, entry in enumerate(entries, start))
