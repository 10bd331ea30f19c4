"""Selection: which of the scored candidates are shown, which of those answer, and which later news has overtaken."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from assistant.attributes import traits_of
from assistant.recall.query import MODES, Query
from assistant.recall.scoring import Candidate
from assistant.records import Fact
from assistant.text.words import stems

MOST_ANSWERS = 3

# Odds, which are fitted to be true to life.
WANTED = 0.01
WANTED_FOR_HELP = 0.03
WANTED_IN_GENERAL = 0.2
ANSWERS = 0.25
SHARE_OF_THE_BEST = 0.03
ON_THE_TIMELINE = 0.1
OVERTAKEN = 0.3
MARKED = 0.2
SURELY_OVERTAKEN = 0.8
_WHO_SOMEONE_IS = ("name", "home", "occupation", "employer", "partner", "child", "pet", "age", "address", "studies")


@dataclass
class Selection:
    shown: list[Candidate] = field(default_factory=list)  # Those most needed first.
    answers: list[Candidate] = field(default_factory=list)
    overtaken: list[Candidate] = field(default_factory=list)  # Though learning may have missed it.
    misleading: list[Candidate] = field(default_factory=list)
    is_a_list: bool = False  # The answer is all of `answers`.
    correction: Candidate | None = None  # What has replaced a value that the message takes for granted.


def select(query: Query, scored: Sequence[Candidate]) -> Selection:
    if not scored:
        return Selection()
    timeline, events, help_ = query.modes
    least = WANTED + WANTED_FOR_HELP * help_ + WANTED_IN_GENERAL * query.reading.share("general", "social") ** 2
    if timeline > max(events, help_):
        return _along_a_timeline(query, scored, least)
    is_a_list = query.reading.share("several", "about", "history") > 0.5
    if query.period and events > help_ and (within := [one for one in scored if one.signals.get("in_period")]):
        # People also tell of a time long before or after it, so a clear answer from outside it counts.
        scored = [one for one in scored if one in within or one.odds > max(ANSWERS / 2, within[0].odds / 2)]
        least = min(least, SHARE_OF_THE_BEST * within[0].odds)
    best = scored[0].odds
    shown = [one for one in scored if one.odds > max(least, SHARE_OF_THE_BEST * best**2 * (not is_a_list))]
    answers = [one for one in shown if events > help_ and one.odds > max(ANSWERS, best / 2 * (not is_a_list))]
    return Selection(shown, answers, is_a_list=is_a_list)


def portrait(facts: Sequence[Fact]) -> list[Fact]:
    """Of someone's current facts, the latest on each thing that says who they are, and then the rest."""
    newest = sorted(facts, key=lambda fact: fact.at, reverse=True)
    ranks = [sum(other.attribute == fact.attribute for other in newest[:n]) for n, fact in enumerate(newest)]
    places = {name: n for n, name in enumerate(_WHO_SOMEONE_IS)}
    kept = [
        (rank, fact) for rank, fact in zip(ranks, newest, strict=True) if not (rank and traits_of(fact.attribute).one)
    ]
    kept.sort(key=lambda one: (one[1].attribute not in places, one[0], places.get(one[1].attribute or "", 0)))
    return [fact for _, fact in kept]


def _along_a_timeline(query: Query, scored: Sequence[Candidate], least: float) -> Selection:
    asks = query.reading.asks
    ask = max(MODES["timeline"], key=asks.__getitem__)
    wanted = [one for one in scored if one.odds > max(least, SHARE_OF_THE_BEST * scored[0].odds)]
    if not wanted:
        return Selection()
    line = [one for one in wanted if one.odds > ON_THE_TIMELINE]
    until = query.period.end if ask == "then" and query.period else query.now

    def stands(one: Candidate, among: Sequence[Candidate]) -> float:
        return prod(1 - other.odds for other in among if _would_replace(other, one))

    now = {one: stands(one, line) for one in wanted}
    overtaken = [one for one in wanted if now[one] < 1 - OVERTAKEN]
    # What may be about something else altogether must not be called outdated.
    wanted = [one for one in wanted if one not in overtaken or one.odds > min(MARKED, scored[0].odds / 2)]
    if ask == "history":
        return Selection(wanted, [one for one in wanted if one.odds > ANSWERS], overtaken, is_a_list=True)
    if ask == "then" and not query.period:  # The one before the last.
        fit = {one: one.odds * (1 - now[one]) * stands(one, overtaken) for one in wanted}
    else:
        before = [one for one in line if one.record.at < until]
        fit = {one: one.odds * stands(one, before) * (1 if one.record.at < until else WANTED) for one in wanted}
    best, *others = sorted(wanted, key=lambda one: -fit[one])
    assumed = [one for one in overtaken if ask == "premise" and _is_named(one, query) and not _is_named(best, query)]
    shown = [
        best,
        *(o for o in others if fit[o] > WANTED or o in (wanted[0], *assumed[:1]) or (ask == "then" and o in line)),
    ]
    is_corrected = any(now[one] < 1 - SURELY_OVERTAKEN for one in assumed) and fit[best] > 0.5
    answers = [best] if ask != "premise" and best.odds > ANSWERS else []
    misleading = [one for one in shown[1:] if answers and fit[one] < one.odds * (1 - SURELY_OVERTAKEN)]
    return Selection(shown, answers, overtaken, misleading, correction=best if is_corrected else None)


def _would_replace(later: Candidate, one: Candidate) -> bool:
    """If both answer. Within a chat people enlarge on what they said, and learning sees to corrections."""
    if later.record.at <= one.record.at or later.chat == one.chat or one.is_vouched_for:
        return False
    if not (old := one.fact):
        return True
    value = stems(old.value)
    is_repeated = bool(value) and value <= stems(later.record.text[:2000])
    has_news = any(
        new.former or value.isdisjoint(stems(new.value)) for new in later.facts if new.attribute == old.attribute
    )
    return has_news or not is_repeated


def _is_named(one: Candidate, query: Query) -> bool:
    return bool(one.fact and not one.fact.former and stems(one.fact.value) & stems(query.text))
