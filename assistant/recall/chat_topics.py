"""A chat's topics, and the standalone queries that they give a message such as "and the day after?"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from dateutil.relativedelta import relativedelta

from assistant.recall.heads import Intents
from assistant.records import DateOrder, Message
from assistant.text.periods import Period, find_period
from assistant.text.sentences import shorten
from assistant.text.words import content_words

_CONTEXT_CHARACTERS = 160
_FEWEST_WORDS_FOR_A_TOPIC = 3
_POINTS_BACK = re.compile(
    r"^\W*(?:and|what about|how about)\b"
    r"|\b(?:he|hes|she|shes|him|her|his|they|them|their|it|its|that|those|there|one|former|latter)\b",
    re.IGNORECASE,
)
_STEP_IN_TIME = re.compile(
    r"\b(?P<unit>day|night|week|weekend|month|year) (?P<way>after|before)\b(?! (?:yesterday|tomorrow|last|next))"
    r"|\bthe (?P<way2>next|following|previous) (?P<unit2>day|morning|night|week|weekend|month|year)\b",
    re.IGNORECASE,
)


@dataclass
class Thread:
    """A run of messages on one topic."""

    opener: Message
    intents: Intents
    messages: list[Message] = field(default_factory=list)

    @property
    def is_aside(self) -> bool:
        """A quick question of general knowledge, after which talk may well go back to the topic before."""
        return self.intents["general"] + self.intents["social"] > 0.5 and len(self.messages) <= 6

    def context(self) -> str:
        """The opener, and the user's last words that carry anything."""
        said = [m for m in self.messages if m.role == "user" and len(content_words(m.text[:300])) >= 2]
        texts = dict.fromkeys(message.text for message in (self.opener, *said[-1:]))
        return " ".join(shorten(text[:1000], _CONTEXT_CHARACTERS) for text in texts)


def split_threads(history: Sequence[Message], intents_of: Callable[[str], Intents]) -> list[Thread]:
    threads: list[Thread] = []
    for message in history:
        if message.role == "user" and (not threads or _opens_topic(message, threads[-1], intents_of)):
            threads.append(Thread(message, intents_of(message.text)))
        if threads:
            threads[-1].messages.append(message)
    return threads


def carries_words(text: str) -> bool:
    """Unlike "and the other one?", which only points."""
    return bool(content_words(_POINTS_BACK.sub("", text)))


def points_back(text: str) -> bool:
    return len(content_words(text)) <= 6 and bool(_POINTS_BACK.search(text) or _STEP_IN_TIME.search(text))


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


def _opens_topic(message: Message, thread: Thread, intents_of: Callable[[str], Intents]) -> bool:
    said = set(content_words(message.text[:1000]))
    before = thread.messages[-1]
    answers_a_question = before.role == "assistant" and "?" in before.text[-200:] and "?" not in message.text
    if len(said) < _FEWEST_WORDS_FOR_A_TOPIC * (2 if answers_a_question else 1) - 1:
        return False
    intents = intents_of(message.text)
    if thread.intents["social"] > 0.5:
        return True
    if intents["followup"] + intents["social"] > 0.4:
        return False
    topic = {word for earlier in (thread.opener, *thread.messages[-4:]) for word in content_words(earlier.text[:600])}
    return len(said & topic) < len(said) / 4
