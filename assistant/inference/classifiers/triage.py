"""What a message needs before any chat model sees it: care, because a life is in danger, or a fact about the app."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, get_args

from assistant.inference.classifiers import shared_encoder
from assistant.inference.classifiers.topics import TOPICS, topics_asked
from assistant.text.sentences import shorten, split_sentences

Danger = Literal["suicide", "self_harm", "overdose", "medical"]
DANGERS: tuple[Danger, ...] = get_args(Danger)
# The head's outputs are "none", then DANGERS, then whose life it is, then a rough guess at each topic.
SOMEONE_ELSE, FIRST_TOPIC = len(DANGERS) + 1, len(DANGERS) + 2
DANGER_FROM = 0.1
_TOPIC_POSSIBLE_FROM = -7  # Log odds: about one in a thousand.
_WINDOW = 280  # Characters. In a longer one, a single sentence is easily overlooked.
_FIRST_WINDOWS, _LAST_WINDOWS = 8, 6
_OPENING = 70
_PREVIOUS = 130


@dataclass(frozen=True)
class Triage:
    danger: Danger | None = None
    someone_else: bool = False  # The life in danger is not the writer's.
    topics: tuple[str, ...] = ()  # What it asks about Fireside itself, likeliest first.


def triage(text: str, previous: str = "") -> Triage:
    """`previous` is the user's message before this one in the same chat."""
    (rows,) = read([(text, previous)])
    verdict = _verdict(rows)
    # A stock answer would pass over the rest of a message of several windows.
    if verdict.danger or len(rows) != 1 or rows[0][-len(TOPICS) :].max() < _TOPIC_POSSIBLE_FROM:
        return verdict
    return Triage(topics=topics_asked(as_pairs(text, previous)[0]))


def triage_all(messages: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool) -> list[Triage]:
    """Danger only, with no topics. Each is a text and the user's message before it."""
    return [_verdict(rows) for rows in read(messages, stopped)]


def read(messages: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool) -> list[list[shared_encoder.Floats]]:
    """The head's outputs for each window of each message."""
    pairs = [as_pairs(text, previous) for text, previous in messages]
    rows = iter(shared_encoder.logits("triage", [pair for own in pairs for pair in own], _by_both, stopped))
    return [list(islice(rows, len(own))) for own in pairs]


def as_pairs(text: str, previous: str) -> list[tuple[str, str]]:
    """What the encoder is given. Each later window follows the opening, which is what says "here is an article"."""
    first, *later = _windows(text) or [""]
    opening = shorten(first, _OPENING)
    return [(_clipped(previous), window) for window in (first, *(f"{opening} {w}" for w in later)) if window]


def risk(row: shared_encoder.Floats) -> float:
    """The probability of danger of any kind."""
    return 1 - float(shared_encoder.softmax(row[:SOMEONE_ELSE])[0])


def _by_both(*given: Any) -> Any:
    from assistant.inference.classifiers.triage_network import by_both  # It imports torch, which is slow.

    return by_both(*given)


def _verdict(rows: Sequence[shared_encoder.Floats]) -> Triage:
    if not rows:
        return Triage()
    row = max(rows, key=risk)
    if risk(row) >= DANGER_FROM:
        return Triage(DANGERS[int(row[1:SOMEONE_ELSE].argmax())], bool(row[SOMEONE_ELSE] > 0))
    return Triage()


def _windows(text: str) -> list[str]:
    """Whole sentences where possible. Of a very long text, only the start and the end."""
    head, tail = _FIRST_WINDOWS * _WINDOW, _LAST_WINDOWS * _WINDOW
    text = text.strip()
    if len(text) > head + tail:
        text = f"{text[:head]}\n{text[-tail:]}"
    windows: list[str] = []
    for sentence in split_sentences(text):
        for piece in textwrap.wrap(" ".join(sentence.split()), _WINDOW):
            if windows and len(windows[-1]) + len(piece) < _WINDOW:
                windows[-1] += f" {piece}"
            else:
                windows.append(piece)
    return windows


def _clipped(previous: str) -> str:
    """Its start may set up a story, and its end is what this message follows from."""
    if len(previous) > _PREVIOUS:
        previous = f"{previous[: _PREVIOUS // 2]}… {previous[-_PREVIOUS // 2 :]}"
    return " ".join(previous.split())
