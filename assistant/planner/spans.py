"""How long since, until or between things."""

import re
from datetime import date

from dateutil.relativedelta import relativedelta

from assistant.planner.belonging import day_of, odds_of_belonging
from assistant.planner.days import Calendar
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Computed, Question, coming
from assistant.planner.wording import a_day
from assistant.records import Entry
from assistant.text.display import counted
from assistant.text.words import fold, words

_IS_IT_FROM = 0.6
_AS_LIKELY = 0.15

_Point = tuple[date, str, Entry]  # A day, a line that says how it is known, and its entry.


def span(outlook: Outlook, _: Calendar, question: Question) -> Computed | None:
    """Memory may know of what the planner doesn't, so there is no answer without a match."""
    topics = question.topics[:2] if question.intent == "?between" else (" ".join(question.topics),)
    looks = {"?since": (_past,), "?until": (_ahead,)}.get(question.intent, (_past, _ahead))
    found = (next(filter(None, (look(outlook, topic, question) for look in looks)), None) for topic in topics)
    points = sorted(filter(None, found), key=lambda point: point[0])
    if len({point[2].id for point in points}) < 1 + (question.intent == "?between"):
        return None
    first, last = sorted([point[0] for point in points] + [outlook.today] * (len(points) == 1))
    after = {"?since": " ago", "?until": " to go"}.get(question.intent, " between them")
    head = f"**{_length(first, last, fold(question.text))}**{after}:" if first < last else "That is today:"
    return Computed("\n".join([head, "", *(f"- {point[1]}" for point in points)]), [point[2] for point in points])


def _past(outlook: Outlook, topic: str, question: Question) -> _Point | None:
    if not topic:
        return None
    odds = odds_of_belonging(outlook, topic, [entry for entry in outlook.log() if entry.words])
    best = max(odds.values(), default=0)
    fitting = sorted((entry for entry, own in odds.items() if own >= max(_IS_IT_FROM, best - _AS_LIKELY)), key=day_of)
    if not fitting:
        return None
    entry = fitting[0 if {"first", "start", "started", "starting"} & set(words(topic)) else -1]
    day = a_day(day_of(entry), outlook.today)
    if entry.when and entry.when.vague:
        return None
    return day_of(entry), f"{day}{', when you told me' * (not entry.when)}: {entry.words}", entry


def _ahead(outlook: Outlook, topic: str, _: Question) -> _Point | None:
    for item in (item for item in coming(outlook, topic) if not item.vague):
        return item.on, f"{a_day(item.on, outlook.today)}: {item.line}", outlook.ledger.things[item.id].entries[0]
    return None


def _length(first: date, last: date, asked: str) -> str:
    """In the unit asked for, or else one that suits, and in days too."""
    days, apart = (last - first).days, relativedelta(last, first)
    named = re.search(r"\b(day|week|month|year)s\b", asked)
    unit = named[1] if named else "day" if days < 14 else "week" if days < 70 else "month" if days < 730 else "year"
    parts = {
        "day": {"day": days},
        "week": {"week": days // 7, "day": days % 7},
        "month": {"month": 12 * apart.years + apart.months, "day": apart.days},
        "year": {"year": apart.years, "month": apart.months},
    }[unit]
    said = " and ".join(counted(number, name) for name, number in parts.items() if number) or counted(days, "day")
    return said if said == counted(days, "day") else f"{said} ({counted(days, 'day')})"
