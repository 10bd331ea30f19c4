"""Understanding a message: its words, its meaning, what it asks for, and whom and when it is about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

import numpy as np

from assistant.inference.classifiers.question import ASKS, REMINDERS, Ask, Reading, centre, read_question
from assistant.inference.encoders import Encoder, Floats
from assistant.recall.follow_ups import LEANS_FROM, period_in_context, topic_meant
from assistant.recall.vectors import unit
from assistant.records import DateOrder, Message, Role
from assistant.text.language import is_foreign
from assistant.text.periods import Period, find_period
from assistant.text.sentences import split_sentences
from assistant.text.words import content_words, words

# Each of these is weighed in its own way, so every weight is three.
MODES: dict[str, tuple[Ask, ...]] = {
    "timeline": ("now", "then", "history", "premise"),
    "events": ("several", "when", "detail", "about", "review"),
    "help": ("advice", "write", "general", "telling", "social"),
}
_READ_WHOLE = 320  # Characters.
_MOST_WORDS = 24
_MAY_BE_SO = 0.3
_ABOUT_THE_ASSISTANT = re.compile(
    r"\b(?:you|u) (?:said|say|suggest|recommend|gave|give|told me|wrote|write|mention|explain|came up|listed)"
    r"|\byour (?:advice|suggestion|recommendation|answer|idea|recipe|list)",
    re.IGNORECASE,
)
_ABOUT_THE_TALK = re.compile(
    r"\b(?:remind me|(?:i|we|you|u)(?: were| was| had)? "
    r"(?:say|saying|said|tell|telling|told|mention\w*|discuss\w*|talk\w*|chat\w*|know|remember|recall))\b",
    re.IGNORECASE,
)
_ABOUT_THE_USER = re.compile(r"\b(?:i|im|my|mine|me|our|we)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str  # It stands alone: a follow-up has its topic before it, and a paste is left out.
    words: tuple[str, ...]
    directions: Floats  # What it means, about the centre of all statements, and what it needs.
    reading: Reading
    now: datetime
    period: Period | None = None
    speaker: str | None = None
    role: Role | None = None
    foreign: bool = False  # Not in English.
    topic: tuple[Message, ...] = ()  # The messages that it follows up.

    @property
    def modes(self) -> Floats:
        return np.array([self.reading.share(*asks) for asks in MODES.values()], np.float32)

    @property
    def reminding(self) -> float:
        return self.reading.share(*REMINDERS)

    @property
    def reviews(self) -> bool:
        """It asks what was said, by either side, and not what is so."""
        return self.reading.asks["review"] > _MAY_BE_SO or self.role == "assistant"

    @property
    def for_others(self) -> bool:
        """It wants words that another person will read."""
        return self.reading.asks["write"] > _MAY_BE_SO

    def as_a_search(self) -> "Query":
        """Whatever is searched for is asked for."""
        asks = {ask: self.reading.asks[ask] * (ask not in MODES["help"]) for ask in ASKS}
        asks["detail"] += self.reading.share(*MODES["help"])
        return replace(self, reading=replace(self.reading, asks=asks))


class Understanding:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.read = lru_cache(512)(self._read)

    def of(
        self, text: str, now: datetime, history: Sequence[Message], speakers: Iterable[str], order: DateOrder | None
    ) -> Query:
        text, own = self.read(text)
        period = period_in_context(text, history, now, order)
        if period:
            text = period.rest or text
        topic = () if period or own.follows + own.resumes < LEANS_FROM else topic_meant(own, history, self.read)
        period = period or find_period(text, now, order=order)
        text = " ".join([*(self.read(message.text)[0] for message in topic), text])
        reading = (
            replace(read_question(text), follows=own.follows, resumes=own.resumes) if topic else self.read(text)[1]
        )
        said = words(text)
        named = {speaker: name[0] for speaker in speakers if (name := words(speaker)) and name[0] in said}
        # Between people, a name is mostly said by the other person, so it counts as the speaker and not as a word.
        keywords = [w for w in subject_words(period.rest if period and not topic else text) if w not in named.values()]
        of_the_assistant = reading.share(*REMINDERS) > _MAY_BE_SO and _ABOUT_THE_ASSISTANT.search(text)
        query = Query(
            text=text,
            words=tuple(sorted(keywords or named.values() or dict.fromkeys(said), key=len, reverse=True)[:_MOST_WORDS]),
            directions=np.array([unit(self._encoder.encode([text])[0] - centre()), reading.need]),
            reading=reading,
            now=now,
            period=period,
            speaker=next(iter(named)) if len(named) == 1 else None,
            role="assistant" if of_the_assistant else "user" if _ABOUT_THE_USER.search(text) else None,
            foreign=is_foreign(text),
            topic=topic,
        )
        return query.as_a_search() if query.speaker and not query.for_others else query

    def _read(self, text: str) -> tuple[str, Reading]:
        """The part that asks something, which around a paste is its start or its end."""
        readings = [(part, read_question(part)) for part in _ends(text.strip())]
        return min(readings, key=lambda one: one[1].share("telling", "social") + one[1].asks["general"] / 2)


def subject_words(text: str) -> list[str]:
    """A question's content words, less those that are only about remembering."""
    return list(dict.fromkeys(content_words(_ABOUT_THE_TALK.sub(" ", text))))


def _ends(text: str) -> list[str]:
    """A short text whole. Of a long one, its first paragraph, its last, and its last sentence."""
    if len(text) <= _READ_WHOLE:
        return [text]
    first, last = text[:_READ_WHOLE].split("\n")[0], text[-_READ_WHOLE:].split("\n")[-1]
    return list(dict.fromkeys([first, last, *split_sentences(last)[-1:]]))
