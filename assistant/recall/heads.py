"""The read gate's small trained networks, which sit on a frozen encoder. models/train_read_gate.py makes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal
from zlib import crc32

import numpy as np

from assistant.inference.encoders import Floats
from assistant.text.words import words

INTENTS = ("memory", "review", "advice", "general", "social", "telling", "followup", "resume")
BUCKETS = 8192
Intents = Mapping[str, float]


@dataclass(frozen=True)
class Wish:
    intents: Intents
    need: Floats  # Points at what a memory that bears on the message would say, though it shares no word with it.


def buckets(text: str) -> list[int]:
    """Hashed words and pairs of words: the form of a question, which an encoder mostly ignores."""
    tokens = ["^", *words(text), "?" if "?" in text else "$"]
    grams = {*tokens, *(f"{first} {second}" for first, second in pairwise(tokens))}
    return sorted(crc32(gram.encode()) % BUCKETS for gram in grams)


def purposes(intents: Intents) -> Floats:
    """How far a message asks to be reminded, asks for advice, or needs nothing personal. Each has its own judge."""
    impersonal = intents["general"] + intents["social"] + intents["telling"] / 3
    return np.array([1 - intents["advice"] - impersonal, intents["advice"], impersonal], np.float32)


class Heads:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights

    def wish(self, text: str, vector: Floats) -> Wish:
        weights = self._weights
        given = _unit(vector - weights["query_mean"])
        logits = self._network("intent", given) + weights["intent_words"][buckets(text)].sum(axis=0)
        odds = np.exp(logits - logits.max())
        need = _unit(given + self._network("need", given))
        return Wish(dict(zip(INTENTS, (odds / odds.sum()).tolist(), strict=True)), need)

    def bearing(self, need: Floats, passages: Floats) -> Floats:
        """How far each passage bears on a need, as a cosine."""
        given = _unit(passages - self._weights["passage_mean"])
        cosines: Floats = _unit(given + self._network("offer", given)) @ need
        return cosines

    def probe(self, need: Floats) -> Floats:
        """A vector whose plain product with passages orders them much as `bearing` does."""
        centre = _unit(self._weights["passage_mean"])
        probe: Floats = need - centre * (need @ centre)
        return probe

    def likeness(self, query: Floats, passages: Floats) -> Floats:
        """The plain cosine, about the centres of all queries and of all passages."""
        cosines: Floats = _unit(passages - self._weights["passage_mean"]) @ _unit(query - self._weights["query_mean"])
        return cosines

    def judge(self, name: Literal["screen", "judge"], signals: Floats, intents: Intents) -> Floats:
        """Two logits a row: that the memory is wanted, and that it answers. A "screen" lacks the reranker."""
        by_purpose = signals @ self._weights[f"{name}.weights"] + self._weights[f"{name}.bias"]
        return np.column_stack([by_purpose[:, :3] @ purposes(intents), by_purpose[:, 3]])

    def _network(self, name: str, given: Floats) -> Floats:
        weights = self._weights
        hidden = np.maximum(given @ weights[f"{name}.in"] + weights[f"{name}.in_bias"], 0)
        output: Floats = hidden @ weights[f"{name}.out"] + weights[f"{name}.out_bias"]
        return output


@cache
def load_heads() -> Heads:
    with files("assistant.models").joinpath("read-gate.npz").open("rb") as file:
        return Heads({name: array.astype(np.float32) for name, array in np.load(file).items()})


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
