"""Sums, averages, extremes and counts, each with the entries behind it."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from assistant.inference.classifiers.plan_labels import GROUPS, MONEY
from assistant.planner.amounts import LAP, SECONDS, shown, unit_key, unit_named, written
from assistant.planner.clock import on_the_wall
from assistant.planner.days import Calendar
from assistant.planner.matching import belonging
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Computed, Question
from assistant.planner.wording import a_day, a_stretch
from assistant.records import Amount, Entry
from assistant.text.display import counted
from assistant.text.words import stems

_BELONGS_FROM, _MAY_BELONG_FROM = 0.5, 0.1
_MOST_JUDGED = 48  # Each takes some milliseconds.
_MOST_LISTED, _MOST_DOUBTED = 40, 5
_NO_TOPIC = stems("money spending spent spend cost costs expenses total amount everything altogether reading readings")
_NAMES = {"?sum": "in all", "?average": "on average", "?most": "at the most", "?least": "at the least"}


def total(outlook: Outlook, calendar: Calendar, question: Question) -> Computed | None:
    """With nothing in the log that could belong, memory may still hold the answer."""
    days = calendar.asked(question.when, ahead=False) if question.when else None
    entries, topic = _of_its_sort(outlook.log(), question)
    then = [entry for entry in entries if not days or _is_within(entry, *days)]
    odds, unjudged = odds_of_belonging(outlook, topic, question.scope, then)
    for recount in outlook.ledger.recounts:
        entry = outlook.ledger.log.get(recount.target or "")
        if entry and stems(recount.listed) == stems(subject_of(question)) and (not days or _is_within(entry, *days)):
            odds[entry] = float(recount.act == "count" and (question.intent == "?count" or bool(entry.amount)))
    chosen = sorted((entry for entry, own in odds.items() if own >= _BELONGS_FROM), key=day_of)
    if question.intent == "?count":  # A run with its distance and its time is one run.
        chosen = list({(entry.message_id, day_of(entry)): entry for entry in chosen[::-1]}.values())[::-1]
    doubted = sorted((e for e, own in odds.items() if _MAY_BELONG_FROM <= own < _BELONGS_FROM), key=lambda e: -odds[e])
    doubted = [entry for entry in doubted if entry.message_id not in {own.message_id for own in chosen}][:_MOST_DOUBTED]
    stretch = f" {a_stretch(days[0], min(days[1], outlook.today), outlook.today)}" if days else ""
    about = f" for {subject_of(question)}" if subject_of(question) else ""
    if not chosen and not (days and question.scope):
        return None
    head = f"{_figure(question.intent, chosen)}{about}{stretch}" if chosen else f"I have nothing logged{about}{stretch}"
    listed = chosen[-_MOST_LISTED:]
    parts = [f"{head}{', from what you told me:' if chosen else '.'}", _rows(listed, 1, outlook.today)]
    if len(listed) < len(chosen):
        parts.append(f"Those are the latest of {len(chosen):,}. Ask about a shorter time to see the others.")
    if doubted:
        parts += [
            "I can't tell whether these belong, so they are not counted:",
            _rows(doubted, len(listed) + 1, outlook.today),
        ]
    if unjudged:
        parts.append(f"Of {unjudged:,} older entries, I have not counted any that doesn't name it.")
    if question.when and not days:
        parts.append(f"I don't know which days “{question.when}” means, so that is for all time.")
    parts += [*_of_units(chosen, question.intent), 'Tell me if one is missing, or say "leave out 2".' * bool(chosen)]
    return Computed("\n\n".join(filter(None, parts)), [*listed, *doubted])


def subject_of(question: Question) -> str:
    return " ".join(filter(None, (*question.topics, question.listed)))


def day_of(entry: Entry) -> date:
    return entry.when.on if entry.when else on_the_wall(entry.at).date()


def odds_of_belonging(
    outlook: Outlook, topic: str, scope: str, entries: Sequence[Entry]
) -> tuple[dict[Entry, float], int]:
    """With the number that there was no time to judge. Words and categories settle most."""
    wanted = stems(topic) - _NO_TOPIC
    categories = () if scope in ("", *MONEY) else GROUPS.get(scope, (scope,))
    odds = {}
    for entry in entries:
        is_named = bool(wanted) and wanted <= stems(f"{entry.words} {entry.listed}")
        if is_named or categories or not wanted:
            odds[entry] = float(
                is_named or not categories or bool(entry.amount and entry.amount.category in categories)
            )
    # The newest of each wording stands for all.
    rest = [entry for entry in entries if entry not in odds]
    kinds = {frozenset(stems(entry.words)) or entry.id: entry for entry in rest}
    judged = sorted(kinds, key=lambda kind: (not wanted.isdisjoint(stems(kinds[kind].words)), kinds[kind].at))[
        -_MOST_JUDGED:
    ]
    found = dict(zip(judged, belonging(outlook.store, topic, [kinds[kind] for kind in judged]), strict=True))
    odds |= {entry: found[kind] for entry in rest if (kind := frozenset(stems(entry.words)) or entry.id) in found}
    return odds, len(entries) - len(odds)


def _of_its_sort(log: Sequence[Entry], question: Question) -> tuple[list[Entry], str]:
    """The entries that could be added up for it, and its topic less any unit."""
    if question.intent == "?count":
        return list(log), subject_of(question)
    amounts = {entry: entry.amount for entry in log if entry.amount}
    if question.scope:
        sort, named = question.scope if question.scope in MONEY else "spent", stems(subject_of(question))
        in_its_pot = [
            e for e, a in amounts.items() if a.sort != "measure" and named and named <= stems(f"{e.listed} {e.words}")
        ]
        own = [entry for entry, amount in amounts.items() if amount.sort == sort]
        return own + in_its_pot * (sort == "saved"), subject_of(question)
    measures = {entry: unit_key(amount.unit) for entry, amount in amounts.items() if amount.sort == "measure"}
    for topic in question.topics:
        unit = unit_key(unit_named(topic))
        if own := [
            entry
            for entry, its in measures.items()
            if unit and its and (its == unit or (its, unit) == (unit_key(LAP), unit_key(SECONDS)))
        ]:
            others = " ".join(other for other in question.topics if other != topic)
            # Of miles some were run and some driven, but steps are steps.
            return own, others * (len({frozenset(stems(entry.words)) for entry in own}) > 1 and unit != "step")
    return list(measures) if subject_of(question) else [], subject_of(question)


def _is_within(entry: Entry, first: date, last: date) -> bool:
    return first <= day_of(entry) and ((entry.when and entry.when.until) or day_of(entry)) <= last


def _by_unit(entries: Sequence[Entry]) -> dict[tuple[str, int], list[Amount]]:
    amounts = [entry.amount for entry in entries if entry.amount]
    named = {amount.unit for amount in amounts if amount.unit}
    groups: dict[tuple[str, int], list[Amount]] = {}
    for amount in sorted(amounts, key=lambda amount: not amount.unit):
        unit = amount.unit or (next(iter(named)) if len(named) == 1 and not named & {LAP, SECONDS} else "")
        groups.setdefault((unit_key(unit), len(amount.numbers)), []).append(amount)
    return groups


def _figure(intent: str, entries: Sequence[Entry]) -> str:
    if intent == "?count":
        return counted(len(entries), "time").replace("1 time", "Once", len(entries) == 1)
    figures = []
    for amounts in _by_unit(entries).values():
        rows = [[*map(Decimal, amount.numbers)] for amount in amounts]
        numbers = [
            sum(column, Decimal(0)) / (len(rows) if intent == "?average" else 1) for column in zip(*rows, strict=True)
        ]
        numbers = max(rows) if intent == "?most" else min(rows) if intent == "?least" else numbers
        unit = max((amount.unit for amount in amounts), key=len)
        figures.append(written(numbers, unit, is_money=amounts[0].sort != "measure"))
    return f"**{'** and **'.join(figures)}** {_NAMES[intent]}"


def _of_units(entries: Sequence[Entry], intent: str) -> list[str]:
    groups = [] if intent == "?count" else list(_by_unit(entries).values())
    notes = ["They are in different units, which I have kept apart."] * (len(groups) > 1)
    return notes + [
        f"I took those with no unit for {own[0].unit}." for own in groups if own[0].unit and not own[-1].unit
    ]


def _rows(entries: Sequence[Entry], start: int, today: date) -> str:
    def what(entry: Entry) -> str:
        return ", ".join(filter(None, (shown(entry.amount) if entry.amount else "", entry.words)))

    lines = (f"{n}. {a_day(day_of(entry), today)}: {what(entry)}" for n, entry in enumerate(entries, start))
    return "\n".join(lines)
