"""The read gate's small trained networks, which sit on a frozen encoder. models/train_read_gate.py makes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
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
        """The cosine of each passage with a need, about the centre of all passages."""
        cosines: Floats = _unit(passages - self._weights["passage_mean"]) @ need
        return cosines

    def probe(self, need: Floats) -> Floats:
        """A vector whose plain product with passages orders them much as `bearing` does."""
        centre = _unit(self._weights["passage_mean"])
        probe: Floats = need - centre * (need @ centre)
        return probe

    def likeness(self, query: Floats, passages: Floats) -> Floats:
        """The plain cosine, likewise."""
        return self.bearing(_unit(query - self._weights["query_mean"]), passages)

    def screen(self, features: Floats) -> Floats:
        """The judge's logits, guessed without the cross-encoder."""
        return self._network("screen", features)

    def judge(self, features: Floats) -> Floats:
        """Two logits a row: that the memory is wanted, and that it answers the question."""
        return self._network("judge", features)

    def _network(self, name: str, given: Floats) -> Floats:
        weights = self._weights
        hidden = np.maximum(given @ weights[f"{name}.in"] + weights[f"{name}.in_bias"], 0)
        output: Floats = hidden @ weights[f"{name}.out"] + weights[f"{name}.out_bias"]
        return output


@cache
def load_heads(encoder_name: str) -> Heads:
    with files("assistant.models").joinpath(f"read-gate-{encoder_name}.npz").open("rb") as file:
        return Heads({name: array.astype(np.float32) for name, array in np.load(file).items()})


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
