"""How long since, until or between things."""

import re
from dataclasses import dataclass
from datetime import date

from dateutil.relativedelta import relativedelta

from assistant.planner.belonging import day_of, odds_of_belonging
from assistant.planner.outlook import Outlook
from assistant.planner.questions import Computed, Question, coming
from assistant.planner.wording import a_day
from assistant.recall.recall import Recall
from assistant.records import Entry
from assistant.text.display import counted
from assistant.text.words import fold, stems, words

_MESSAGES_SOUGHT, _MOST_JUDGED = 6, 12
_IS_IT_FROM, _SURELY_FROM, _AS_LIKELY = 0.5, 0.9, 0.2
_THE_EARLIEST = frozenset({"first", "start", "started", "starting"})


@dataclass(frozen=True)
class _Point:
    on: date
    told: str  # How that is known.
    entry: Entry
    is_sure: bool = True


def span(recall: Recall, outlook: Outlook, question: Question) -> Computed | None:
    """Memory may know of what the planner doesn't, so there is no answer without a match."""
    is_between = question.intent == "?between"
    points: list[_Point] = []
    for topic in filter(None, question.topics[:2] if is_between else [" ".join(question.topics)]):
        past = (
            _past(recall, outlook, topic, topic if is_between else question.text)
            if question.intent != "?until"
            else None
        )
        points += filter(None, [past or (_ahead(outlook, topic) if question.intent != "?since" else None)])
    if len({point.entry.id for point in points}) < 1 + is_between:
        return None
    points.sort(key=lambda point: point.on)
    first, last = sorted([point.on for point in points] + [outlook.today] * (not is_between))
    after = {"?since": "ago", "?until": "to go", "?between": "between them"}[question.intent]
    doubt = "" if all(point.is_sure for point in points) else ", but I'm not sure that this is what you mean"
    lines = [f"**{_length(first, last, fold(question.text))}** {after}{doubt}:", "", *(f"- {p.told}" for p in points)]
    return Computed("\n".join(lines), [point.entry for point in points])


def _past(recall: Recall, outlook: Outlook, topic: str, asked: str) -> _Point | None:
    """Search finds what was told in other words, and the reader tells a happening from the talk about it."""
    found = {hit.message_id: hit.score for hit in recall.search(topic, _MESSAGES_SOUGHT, outlook.now, outlook.sight)}
    wanted = stems(topic)
    near = [e for e in outlook.log() if e.words and (e.message_id in found or wanted & stems(e.words))]
    named = [entry for entry in near if wanted <= stems(entry.words)]  # These need no judging.
    likeliest = sorted(near, key=lambda e: (e.message_id in found, len(wanted & stems(e.words)), e.at))[-_MOST_JUDGED:]
    near = list(dict.fromkeys([*named, *likeliest]))
    scores = {
        entry: own
        * (0.4 + found.get(entry.message_id or "", 0) + len(wanted & stems(entry.words)) / max(1, len(wanted)))
        for entry, own in odds_of_belonging(outlook, topic, near).items()
    }
    best = max(scores.values(), default=0)
    fitting = sorted(
        (entry for entry, own in scores.items() if min(own, 1) >= max(_IS_IT_FROM, min(best, 1) - _AS_LIKELY)),
        key=day_of,
    )
    if not fitting:
        return None
    entry = fitting[0 if _THE_EARLIEST & set(words(asked)) else -1]
    if entry.when and entry.when.vague:
        return None
    told = f"{a_day(day_of(entry), outlook.today)}{', when you told me' * (not entry.when)}: {entry.words}"
    return _Point(day_of(entry), told, entry, scores[entry] >= _SURELY_FROM)


def _ahead(outlook: Outlook, topic: str) -> _Point | None:
    for item in (item for item in coming(outlook, topic) if not item.vague):
        return _Point(
            item.on, f"{a_day(item.on, outlook.today)}: {item.line}", outlook.ledger.things[item.id].entries[0]
        )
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
