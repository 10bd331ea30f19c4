"""A query, taken apart: its words, its meaning, and whom and when it is about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from assistant.inference.encoders import Floats
from assistant.records import DateOrder, Role
from assistant.text.periods import Period, find_period
from assistant.text.words import content_words, words

_MOST_CHARACTERS = 600
_MOST_WORDS = 24
_ABOUT_THE_ASSISTANT = re.compile(
    r"\b(?:you|u) (?:said|say|suggest|recommend|gave|give|told me|wrote|write|mention|explain|came up|listed)"
    r"|\byour (?:advice|suggestion|recommendation|answer|idea|recipe|list)",
    re.IGNORECASE,
)
_ABOUT_THE_TALK = re.compile(
    r"\b(?:remind me|(?:i|we|you|u)(?: were| was| had)? "
    r"(?:say|saying|said|tell|telling|told|mention\w*|discuss\w*|talk\w*|chat\w*|remember|recall))\b",
    re.IGNORECASE,
)
_ABOUT_THE_USER = re.compile(r"\b(?:i|im|my|mine|me|our|we)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    words: tuple[str, ...]
    vector: Floats
    period: Period | None = None
    speaker: str | None = None
    role: Role | None = None
    foreign: bool = False  # Not in English.


def clipped(text: str) -> str:
    """Around a long paste, what is asked stands at the start or at the end."""
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"


def subject_words(text: str) -> list[str]:
    """A question's content words, less those that are only about remembering."""
    return list(dict.fromkeys(content_words(_ABOUT_THE_TALK.sub(" ", text))))


def understand(text: str, vector: Floats, now: datetime, speakers: Iterable[str], order: DateOrder | None) -> Query:
    text = clipped(text)
    period = find_period(text, now, order=order)
    said = words(text)
    named = {speaker: name[0] for speaker in speakers if (name := words(speaker)) and name[0] in said}
    # Between people, a name is mostly said by the other person, so it counts as the speaker and not as a word.
    keywords = [word for word in subject_words(text) if word not in named.values()]
    role: Role | None = None
    if _ABOUT_THE_ASSISTANT.search(text):
        role = "assistant"
    elif _ABOUT_THE_USER.search(text):
        role = "user"
    return Query(
        text=text,
        words=tuple(sorted(keywords or named.values() or dict.fromkeys(said), key=len, reverse=True)[:_MOST_WORDS]),
        vector=vector,
        period=period,
        speaker=next(iter(named)) if len(named) == 1 else None,
        role=role,
    )
