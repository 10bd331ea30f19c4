"""Selection: which of the scored candidates are shown, and which of those answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from assistant.recall.over_time import Line
from assistant.recall.query import MODES, Query, subject_words
from assistant.recall.scoring import Candidate

MOST_ANSWERS = 3

# The odds that it is wanted, which are fitted to be true to life. A message that is hardly personal needs more.
WANTED = 0.005
BEST_WANTED = 0.025
WANTED_FOR_HELP = 0.02
WANTED_IN_GENERAL = 0.2
SHARE_OF_THE_BEST = 0.02
PLAUSIBLE = 0.1
ANSWERS = 0.25
SURELY = 0.8


@dataclass
class Selection:
    shown: list[Candidate] = field(default_factory=list)  # Those most needed first.
    answers: list[Candidate] = field(default_factory=list)
    overtaken: list[Candidate] = field(default_factory=list)  # Though learning may have missed it.
    misleading: list[Candidate] = field(default_factory=list)
    is_a_list: bool = False  # The answer is all of `answers`.
    correction: Candidate | None = None  # What has replaced a value that the message takes for granted.


def select(query: Query, scored: Sequence[Candidate]) -> Selection:
    timeline, events, help_ = query.modes
    least = WANTED + WANTED_FOR_HELP * help_ + WANTED_IN_GENERAL * query.reading.share("general", "social") ** 3
    is_a_list = query.reading.share("several", "about", "history") > 0.5
    if query.for_others and any(one.odds > 0.5 and one.is_named(query) and one.is_retired(query) for one in scored):
        timeline, events, help_ = 1, 0, 0
    if help_ > max(timeline, events):  # Advice has no use for what no longer holds.
        scored = [one for one in scored if not one.is_retired(query)]
    within = [one for one in scored if one.signals.get("in_period")]
    # "What did I cook on Monday?" is worded like a question about a value that held then.
    is_about_a_period = bool(within) and query.reminding > 0.5
    if is_about_a_period and timeline > events:
        is_about_a_period = query.reading.asks["then"] > 0.5 and (scored[0] is within[0] or scored[0].odds < PLAUSIBLE)
    if is_about_a_period:
        timeline, events = 0, 1
        # People also tell of a time long before or after it, so a clear answer from outside it counts.
        clear = max(ANSWERS / 2, within[0].odds) if query.period and subject_words(query.period.rest) else 1
        scored = [one for one in scored if one in within or one.odds > clear]
        least = min(least, SHARE_OF_THE_BEST * within[0].odds)
    if not scored or (scored[0].odds < max(BEST_WANTED, least) and not is_about_a_period):
        return Selection()
    least = max(least, SHARE_OF_THE_BEST * scored[0].odds * (not is_a_list))
    wanted = [one for one in scored if one.odds >= least]
    if query.reminding > 0.5 and wanted[0].odds > 0.5 and not (is_a_list or wanted[0].lacks_someone):
        wanted = [one for one in wanted if not one.lacks_someone or one.odds > PLAUSIBLE * wanted[0].odds]
    if timeline > max(events, help_):
        chosen = _along_a_timeline(query, wanted)
        # With no sure value for that time, what was said then may be what is meant.
        chosen.shown += [one for one in within[:1] if one not in chosen.shown and wanted[0].odds < 0.5]
    else:
        sure = PLAUSIBLE if is_a_list and wanted[0].odds > ANSWERS else max(ANSWERS, wanted[0].odds / 2)
        chosen = Selection(wanted, [one for one in wanted if events > help_ and one.odds > sure], is_a_list=is_a_list)
    if query.reminding > 0.5 and not (chosen.is_a_list or query.reviews or is_about_a_period):
        plausible = max(PLAUSIBLE, chosen.shown[0].odds * PLAUSIBLE)
        chosen.misleading += [one for one in chosen.shown if one.odds < plausible and one not in chosen.answers]
    return chosen


def _along_a_timeline(query: Query, wanted: Sequence[Candidate]) -> Selection:
    ask = "premise" if query.for_others else max(MODES["timeline"], key=query.reading.asks.__getitem__)
    line = Line(wanted, has_one_value=ask in ("now", "then"))
    if ask == "history":
        return Selection(line.all, [one for one in line.all if one.odds > PLAUSIBLE], line.overtaken, is_a_list=True)
    if ask == "then":
        fit = line.at(query.period.end) if query.period else line.before_the_last()
    else:
        fit = line.at(query.now)
    best, *others = sorted(line.all, key=lambda one: -fit[one])
    assumed = [one for one in line.overtaken if ask == "premise" and one.is_named(query) and not best.is_named(query)]
    replaced = [one for one in others if fit[one] < one.odds * (1 - SURELY) and best.odds > SURELY * one.odds]
    # That the likeliest was overtaken may be a guess, so it is shown too, with its mark.
    gone = [one for one in replaced if one.fact and one.fact.valid_until and one.fact.value not in best.record.text]
    kept = [*assumed[:1], *(one for one in others if one not in gone and (fit[one] > WANTED or one is line.all[0]))]
    others = [one for one in others if ask == "then" or one in kept]
    answers = [best, *(one for one in others if fit[one] > max(ANSWERS, fit[best] / 2))]
    answers *= ask != "premise" and best.odds > ANSWERS
    misleading = [one for one in others if answers and one in replaced]
    is_corrected = fit[best] > 0.5 and any(fit[one] < one.odds * (1 - SURELY) for one in assumed)
    return Selection([best, *others], answers, line.overtaken, misleading, correction=best if is_corrected else None)
