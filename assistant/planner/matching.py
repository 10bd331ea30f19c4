"""Which open thing some words mean."""

import re
from collections.abc import Sequence

from assistant.inference.classifiers.plans import as_pair, fitting
from assistant.planner.ledger import Thing
from assistant.planner.mentions import Mention
from assistant.text.dates_words import COUNTS, ORDINALS
from assistant.text.words import stems, words

_MOST_JUDGED = 12
# By the number of words in common. The reader is trained on more near misses than a real list has.
_SAME_IF_ASKED, _SAME_IN_PASSING = (0.85, 0.25, 0.05), (0.9, 0.45, 0.1)
_AS_GOOD = 0.05
_ROW_WORDS = frozenset({"number", "no", "item", "entry", "row", "line", "one", "the"})


def things_meant(mention: Mention, things: Sequence[Thing], *, is_asked: bool) -> list[Thing]:
    """Those that fit best, in the order given. Only a request is taken to mean one with which it shares no word."""
    said = stems(mention.words)
    if same := [thing for thing in things if said and stems(thing.words) == said and not mention.amount]:
        return same
    shared = {thing: _in_common(thing, mention) for thing in things}
    judged = sorted(
        (thing for thing in reversed(things) if shared[thing] or is_asked), key=lambda thing: -shared[thing]
    )
    judged = judged[:_MOST_JUDGED]
    odds = dict(zip(judged, fitting([as_pair(t.words, mention.sentence, is_topic=False) for t in judged]), strict=True))
    bars = _SAME_IF_ASKED if is_asked else _SAME_IN_PASSING
    fit = {thing: own for thing, own in odds.items() if own >= bars[min(int(shared[thing]), 2)]}
    if is_asked and not fit:  # Something on a list is meant, so a word that only one thing has is enough.
        sharing = [thing for thing in judged if shared[thing] >= 1]
        return sharing if len(sharing) == 1 else []
    best = max((shared[thing] // 1 + own for thing, own in fit.items()), default=0)
    return [thing for thing in things if thing in fit and shared[thing] // 1 + fit[thing] >= best - _AS_GOOD]


def _in_common(thing: Thing, mention: Mention) -> float:
    """In words. All of a thing's count as two, and an event is often named by someone elsewhere in the sentence."""
    own, said = stems(thing.words), stems(mention.words)
    nearby = len(own & stems(mention.sentence)) / 4
    is_news = mention.tag in ("cancel", "moved") and thing.kind == "event" and nearby
    return max(len(own & said), 2 * (bool(own) and own <= said and not mention.amount), bool(is_news)) + nearby


def row_number(said: str) -> int | None:
    """Counted from 0, for "number 2" or "the last one"."""
    parts = [word for word in words(said) if word not in _ROW_WORDS] or words(said)[-1:]
    if len(parts) != 1:
        return None
    figures = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", parts[0])
    number = int(figures[1]) if figures else 0 if parts[0] == "last" else ORDINALS.get(parts[0], COUNTS.get(parts[0]))
    return None if number is None else number - 1
