"""Reads a message for the planner: what it asks, and which of its words are things, times and amounts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from assistant.inference.classifiers.plan_labels import INTENTS, SCOPES, TAGS
from assistant.inference.classifiers.shared_encoder import batches
from assistant.inference.encoders import DIMENSIONS, Encoder, Floats
from assistant.text.words import stems

# No mark starts or ends inside one of these. A character of Chinese or Japanese is one by itself.
_WORD = re.compile(r"[\u3040-\u9fff]|\w+(?:(?:['’&-]|(?<=\d)[.,:/](?=\d))\w+)*|\S")
_READY, _GUESSING = 1.5, 15  # How much a mark is favoured over none.


@dataclass(frozen=True)
class Mark:
    tag: str
    start: int
    end: int
    words: str
    odds: float
    categories: tuple[float, ...] = ()  # The odds of each, if money was spent on it.


@dataclass(frozen=True)
class PlanReading:
    intents: Mapping[str, float]
    more: float  # That an order comes with something for the chat model.
    scope: str
    marks: Sequence[Mark]
    guesses: Sequence[Mark]  # What it would mark if it were far readier to.


def read_plans(text: str, after: str = "") -> PlanReading:
    with Encoder().adapted("planner") as (network, tokenizer):
        from assistant.inference.classifiers.fact_network import states_of

        encoding = tokenizer.encode(after or "-", text)
        return decoded(text, encoding, {name: own[0] for name, own in _head()(*states_of(network, [encoding])).items()})


def load() -> None:
    with Encoder().adapted("planner"):
        _head()


def fitting(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """For each of `as_pair`, the odds that the words in brackets are that thing, or belong to that topic."""
    odds: dict[int, float] = {}
    if pairs:
        with Encoder().adapted("planner") as (network, tokenizer):
            from assistant.inference.classifiers.fact_network import states_of

            encodings = [tokenizer.encode(*pair) for pair in pairs]
            for batch in batches(encodings, bool):
                logits = _head()(*states_of(network, [encodings[n] for n in batch]))["fits"]
                odds.update(zip(batch, logits.softmax(1)[:, 1].tolist(), strict=True))
    return [odds[n] for n in range(len(pairs))]


def as_pair(heading: str, sentence: str, *, is_topic: bool) -> tuple[str, str]:
    """A small network is slow to learn to compare words, so it is told what the two have in common."""
    own, said = stems(heading), stems(sentence.partition("[")[2].partition("]")[0])
    shared = "same" if own == said else "more" if own < said else "less" if said < own else "akin"
    common = shared if own & said else "near" if own & stems(sentence) else "new"
    return f"{'topic' if is_topic else 'open'} {common}: {heading}", sentence


def decoded(text: str, encoding: Any, logits: Mapping[str, Any]) -> PlanReading:
    odds = {name: own.softmax(-1).numpy() for name, own in logits.items()}
    intents = dict(zip(INTENTS, odds["intent"].tolist(), strict=True))
    marks = ([*_marks(text, encoding, odds, readiness)] for readiness in (_READY, _GUESSING))
    return PlanReading(intents, float(odds["more"][1]), SCOPES[odds["scope"].argmax()], *marks)


def _marks(text: str, encoding: Any, odds: Mapping[str, Floats], readiness: float) -> Iterator[Mark]:
    starts, ends = np.array(encoding.offsets).T
    is_text = np.array(encoding.sequence_ids) == 1
    found = (
        (word, np.flatnonzero(is_text & (starts < word.end()) & (ends > word.start()))) for word in _WORD.finditer(text)
    )
    if not (words := [(word, tokens) for word, tokens in found if len(tokens)]):
        return
    tags = np.array([odds["tag"][tokens].mean(0) for _, tokens in words])
    leaning = tags * np.array([1, *[readiness] * (len(TAGS) - 1)], np.float32)
    for tag, first, last in _likeliest(leaning, np.array([odds["begins"][tokens[0], 1] for _, tokens in words])):
        start, end = words[first][0].start(), words[last][0].end()
        categories = odds["category"][words[first][1][0] : words[last][1][-1] + 1].mean(0)
        sure = float(tags[first : last + 1, tag].max())
        yield Mark(TAGS[tag], start, end, text[start:end], sure, tuple(categories.tolist()))


def _likeliest(tags: Floats, begins: Floats) -> list[tuple[int, int, int]]:
    """Viterbi's path, as each mark's tag with its first and last word. A mark keeps one tag throughout."""
    scores = np.full(len(TAGS), -np.inf)
    scores[0] = 0
    steps = []
    for own, begin in zip(np.log(tags + 1e-9), begins.clip(1e-3, 1 - 1e-3), strict=True):
        anew, going_on = np.full(len(TAGS), scores.max() + np.log(begin)), scores + np.log(1 - begin)
        anew[0] = scores.max()
        steps.append((int(scores.argmax()), anew >= going_on))
        scores = np.maximum(anew, going_on) + own
    marks, tag, last = [], int(scores.argmax()), len(steps) - 1
    for place, (before, is_new) in reversed(list(enumerate(steps))):
        if is_new[tag]:
            marks += [(tag, place, last)] * bool(tag)
            tag, last = before, place - 1
    return marks[::-1]


@cache
def _head() -> Any:
    from assistant.inference.adapters import shipped
    from assistant.inference.classifiers.plan_network import PlanHeads

    head = PlanHeads(DIMENSIONS)
    head.load_state_dict({name: tensor for name, tensor in shipped("planner").items() if ".lora_" not in name})
    return head.eval()
