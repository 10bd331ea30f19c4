"""What a message such as "and the day after?" or "how much did he want?" takes from the chat before it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from dateutil.relativedelta import relativedelta

from assistant.inference.classifiers.question import REMINDERS, Reading
from assistant.records import DateOrder, Message
from assistant.text.periods import Period, find_period
from assistant.text.words import content_words

Read = Callable[[str], tuple[str, Reading]]
LEANS_FROM = 0.4
_MOST_TURNS_BACK = 12
_SHORT_ANSWER, _WORTH_RETURNING_TO = 4, 3  # Content words.
_STEP_IN_TIME = re.compile(
    r"\b(?P<unit>day|night|week|weekend|month|year) (?P<way>after|before)\b(?! (?:yesterday|tomorrow|last|next))"
    r"|\bthe (?P<way2>next|following|previous) (?P<unit2>day|morning|night|week|weekend|month|year)\b",
    re.IGNORECASE,
)


def topic_meant(own: Reading, history: Sequence[Message], read: Read) -> tuple[Message, ...]:
    """The user's message that opened it, and their last on it. A question about their life skips an aside."""
    topics = _topics(history, read, _WORTH_RETURNING_TO if own.resumes > own.follows else 0)
    meant = next(topics, ())
    is_aside = bool(meant) and read(meant[0].text)[1].asks["general"] > 0.5 and own.share(*REMINDERS) > 0.5
    return next(topics, meant) if own.resumes > own.follows or is_aside else meant


def _topics(history: Sequence[Message], read: Read, fewest: int) -> Iterator[tuple[Message, ...]]:
    """The latest first."""
    later: list[Message] = []
    for place in islice((n for n in reversed(range(len(history))) if history[n].role == "user"), _MOST_TURNS_BACK):
        message, before = history[place], history[place - 1].text[-200:] if place else ""
        reading, size = read(message.text)[1], len(content_words(message.text[:300]))
        if reading.asks["social"] > 0.5:
            continue
        goes_on = reading.follows > LEANS_FROM or size < fewest or ("?" in before and size <= _SHORT_ANSWER)
        if not place or not goes_on:
            yield message, *later[:1]
            later = []
        elif size > 1:
            later.append(message)


def period_in_context(
    text: str, history: Sequence[Message], now: datetime, order: DateOrder | None = None
) -> Period | None:
    """For "and the day after?" or "what about Friday?": the earlier question, at the time that is now meant."""
    asked = [(message.text, message.at) for message in history if message.role == "user"]
    if not asked:
        return None
    follow_ups: list[tuple[re.Match[str] | None, Period | None]] = []
    earlier = meant = None
    for question, at in reversed([*asked, (text, now)]):
        step, own = _STEP_IN_TIME.search(question), find_period(question, at, order=order)
        if not step and (not own or content_words(own.rest)):
            earlier = own
            break
        follow_ups.append((step, own))
    for step, own in reversed(follow_ups):
        meant = earlier and (_stepped(earlier, step) if step else own and replace(own, rest=earlier.rest))
        earlier = meant or own
    return meant


def _stepped(period: Period, step: re.Match[str]) -> Period | None:
    unit = (step["unit"] or step["unit2"]).lower()
    length = {"w": relativedelta(weeks=1), "y": relativedelta(years=1)}.get(unit[0], relativedelta(days=1))
    length = relativedelta(months=1) if unit == "month" else length
    length *= -1 if (step["way"] or step["way2"]).lower() in ("before", "previous") else 1
    try:
        start, end = period.start + length, period.end + length
        # In a shorter month, both may land on its last day.
        return replace(period, start=start, end=end if end > start else start + (period.end - period.start))
    except (ValueError, OverflowError):  # Beyond the calendar's ends.
        return None
