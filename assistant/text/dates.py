"""The days that a text speaks of, counted from the day on which it was said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from assistant.records import DateOrder
from assistant.text.date_rules import (
    LENGTH,
    NO_FRACTION,
    QUESTION_RULES,
    STATEMENT_RULES,
    Distance,
    Viewpoint,
    When,
    length_of,
)
from assistant.text.dates_words import NEAR_DAYS
from assistant.text.words import fold

__all__ = ["Distance", "When", "find_date", "find_duration", "order_shown", "time_asked_about"]

_NOT_THIS_ONE = re.compile(
    r"\b(?:not|instead of|rather than|(?:moved|changed|pushed|back|forward) from)(?: on)?(?: the)? $"
)
_AN_END = re.compile(r"\b(?:until|till?|through|thru|bis|hasta)(?: the)? $")
_PAST = re.compile(r"\b(?:was|were|had|went|did|ago)\b")
_FUTURE = re.compile(r"\b(?:will|going to|gonna|due|booked|scheduled|upcoming)\b|'ll\b")
_ASKS_BACK = re.compile(r"\b(did|didn.?t|was|were|had|said|told|went|ago|last|yesterday|earlier|[a-z]{3,}ed)\b")
_ASKS_AHEAD = re.compile(
    r"\b(will|next|tomorrow|coming|upcoming|going to|gonna|am i|are we|do i have|have i got|what.?s on)\b"
)
_UNSPACED_YESTERDAY = re.compile("昨天|昨日|어제")
_IN_FIGURES = re.compile(
    r"(?<![\w/.$£€-])(?!24/7\b(?!/))(?P<a>\d\d?)(?:(?P<sign>[-/])(?P<b>\d\d?)(?P=sign)(?:19|20)\d\d|/(?P<c>\d\d?)(?P<year>/\d\d)?)"
    rf"(?![\w/%]|[.,:-]\d){NO_FRACTION}"
)
_LEADS_TO_A_DAY = re.compile(r"\b(?:on|by|until|till|due|born|(?:[a-z]+day|date)(?: is)?)(?: the)? $")
_EXPIRY = re.compile(r"\b(?:exp(?:ir\w+)?|valid|card|visa|runs out)\b")


def find_date(
    text: str, today: date, *, ahead: bool = True, near: date | None = None, order: DateOrder | None = None
) -> When | None:
    """`ahead` settles a bare "Friday" where the tense does not; `near` is the date that the text corrects."""
    folded = _folded(text)
    ahead = ahead or bool(_FUTURE.search(folded) and not _PAST.search(folded))
    found: list[tuple[tuple[bool, ...], int, When]] = []
    for when, match in _mentions(Viewpoint(folded, today, ahead, order, near)):
        if isinstance(when, When):
            before = folded[max(0, match.start() - 30) : match.start()]
            when = replace(when, is_end=when.is_end or bool(_AN_END.search(before)))
            wrong_side = when.last <= today if ahead else when.first > today
            doubts = (bool(_NOT_THIS_ONE.search(before)), when.first == near, wrong_side, when.is_end, not when.exact)
            found.append((doubts, len(found), when))
    return min(found)[2] if found else None


def time_asked_about(
    text: str, today: date, order: DateOrder | None, ahead: bool | None = None
) -> tuple[When | Distance, re.Match[str]] | None:
    """With the words that name it, as a match in the folded question. Its tense tells `ahead`, if that is not given."""
    folded = _folded(text)
    if ahead is None:
        ahead = bool(_ASKS_AHEAD.search(folded)) and not _ASKS_BACK.search(folded)
    mentions = _mentions(Viewpoint(folded, today, ahead, order, asking=True))
    # "What did I say yesterday about Friday?" and "…on Monday about Easter?" each ask of the first.
    return min(mentions, key=lambda one: (one[1][0] not in NEAR_DAYS, "holiday" in one[1].groupdict()), default=None)


def find_duration(text: str) -> timedelta | None:
    """How long something is said to last: "for ten days", "the next two weeks"."""
    match = re.search(rf"\b(?:for(?: the)?(?: next| about| another)?|next|another) {LENGTH}\b", fold(text))
    start = date(2001, 1, 1)
    return start + length_of(match.groupdict()) - start if match else None


def order_shown(text: str) -> DateOrder | None:
    """What the dates in figures show, if they can be read one way only, and agree."""
    orders: set[DateOrder] = set()
    for match in _IN_FIGURES.finditer(_folded(text)):
        a, b = int(match["a"]), int(match["b"] or match["c"])
        if max(a, b) > 12 and (match["b"] or match["year"] or _is_a_day(match)):
            with suppress(ValueError):
                date(2000, min(a, b), max(a, b))  # A leap year.
                orders.add("day first" if a > b else "month first")
    return orders.pop() if len(orders) == 1 else None


def _is_a_day(pair: re.Match[str]) -> bool:
    """Two bare numbers are as often a score, a fraction, a reading or a card's month and year."""
    before = pair.string[max(0, pair.start() - 40) : pair.start()]
    if int(pair["a"]) <= 12:
        return bool(re.search(r"(?:\bon|day) $", before)) and not _EXPIRY.search(before)
    stands_alone = pair[0] == pair.string and int(pair["c"]) not in (5, 10)
    return stands_alone or pair["c"].startswith("0") or bool(_LEADS_TO_A_DAY.search(before))


def _folded(text: str) -> str:
    return " ".join(_UNSPACED_YESTERDAY.sub(" yesterday ", fold(text)).replace("mid-", "mid ").split())


def _mentions(view: Viewpoint) -> Iterator[tuple[When | Distance, re.Match[str]]]:
    taken: set[int] = set()
    for pattern, rule in QUESTION_RULES if view.asking else STATEMENT_RULES:
        for match in pattern.finditer(view.text):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                with suppress(ValueError, OverflowError):  # No such day.
                    found = rule({name: part for name, part in match.groupdict().items() if part}, view)
                    yield When(found, found) if isinstance(found, date) else found, match
