"""The trained classifiers that share one encoder: what a sentence is, how it bears on a fact, and others by name."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assistant.errors import Cancelled, ModelError
from assistant.heap import release_freed_memory, uncollected
from assistant.inference.model_store.store import ModelStore
from assistant.inference.threads import torch_threads

if TYPE_CHECKING:
    from tokenizers import Encoding

    from assistant.inference.classifiers.network import Network, Weights

Floats = NDArray[np.float32]
Reader = Callable[["Network", "Weights", Sequence["Encoding"]], Any]

BASE = "nli-deberta-v3-xsmall"
KEPT_KINDS = (
    *("name", "health", "fact", "preference", "decision", "instruction"),
    *("temporary", "state", "plan", "event", "reference"),
)
PASSED_KINDS = ("chat", "question", "request", "general", "hypothetical", "fiction", "pasted")
KINDS = KEPT_KINDS + PASSED_KINDS
OTHER, DELICATE = len(KINDS), len(KINDS) + 1
RELATIONS = ("beside", "repeats", "replaces", "ends", "reports")
_TOKENS_A_BATCH = 256
_lock = RLock()


@dataclass(frozen=True)
class Excerpt:
    """Some sentences of a message, as spans of its characters, and the turns that led up to them."""

    context: str
    text: str
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class SentenceReading:
    """The probabilities for one sentence."""

    kinds: dict[str, float]
    other: float
    delicate: float
    features: Floats

    @property
    def keep(self) -> float:
        return sum(self.kinds[kind] for kind in KEPT_KINDS)


def read(passages: Sequence[Excerpt], stopped: Callable[[], bool] = bool) -> list[list[SentenceReading]]:
    readings: list[list[SentenceReading]] = [[] for _ in passages]
    if not passages:
        return readings
    with _running() as network:
        encodings = [network.encode(passage.context, passage.text) for passage in passages]
        for batch in _batches(encodings, stopped):
            spans = [passages[n].spans for n in batch]
            logits, features = network.sentences(_weights("gate"), [encodings[n] for n in batch], spans)
            owners = [n for n in batch for _ in passages[n].spans]
            for n, row, vector in zip(owners, logits, features, strict=True):
                kinds = dict(zip(KINDS, row[:OTHER].softmax(0).tolist(), strict=True))
                other, delicate = row[OTHER:].sigmoid().tolist()
                readings[n].append(SentenceReading(kinds, other, delicate, vector.numpy()))
    return readings


def relate(pairs: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool) -> list[dict[str, float]]:
    """For each (earlier, later) pair, the probability of each of RELATIONS."""
    return classify("change", RELATIONS, [(later, earlier) for earlier, later in pairs], stopped)


def classify(
    task: str, labels: Sequence[str], pairs: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool
) -> list[dict[str, float]]:
    """For each pair of texts, the probability of each of the task's labels."""
    rows = logits(task, pairs, by_first_token, stopped)
    return [dict(zip(labels, softmax(row).tolist(), strict=True)) for row in rows]


def by_first_token(network: "Network", weights: "Weights", batch: Sequence["Encoding"]) -> Any:
    return network.pairs(weights, batch)


def by_mean(network: "Network", weights: "Weights", batch: Sequence["Encoding"]) -> Any:
    """From the mean of the second text's tokens."""
    return network.sentences(weights, batch, [[(0, sys.maxsize)]] * len(batch))[0]


def logits(
    task: str, pairs: Sequence[tuple[str, str]], reader: Reader, stopped: Callable[[], bool] = bool
) -> list[Floats]:
    """For each pair of texts, the outputs of the weights in models/TASK.safetensors."""
    rows: dict[int, Floats] = {}
    if pairs:
        with _running() as network:
            encodings = [network.encode(first, second) for first, second in pairs]
            for batch in _batches(encodings, stopped):
                outputs = reader(network, _weights(task), [encodings[n] for n in batch])
                rows.update(zip(batch, outputs.numpy(), strict=True))
    return [rows[n] for n in range(len(pairs))]


def softmax(row: Floats) -> Floats:
    odds = np.exp(row - row.max())
    shares: Floats = odds / odds.sum()
    return shares


def entailment(premise: str, claim: str) -> float:
    """The probability that the claim follows from the premise."""
    with _running() as network:
        return network.entailment(network.encode(premise, claim))


def load() -> None:
    with _running():
        pass


def _batches(encodings: Sequence[Any], stopped: Callable[[], bool]) -> Iterator[list[int]]:
    """Of like length, to waste little on padding, and small, so that a stop is soon heard."""
    waiting = sorted(range(len(encodings)), key=lambda n: -len(encodings[n]))
    while waiting:
        if stopped():
            raise Cancelled("Learning was interrupted.")
        longest = len(encodings[waiting[0]])
        batch = [n for n in waiting[: max(1, _TOKENS_A_BATCH // longest)] if len(encodings[n]) >= 0.7 * longest]
        del waiting[: len(batch)]
        yield batch


@contextmanager
def _running() -> Iterator["Network"]:
    with _lock:
        network = _network(ModelStore().path(BASE))
        import torch

        with torch_threads(), torch.inference_mode():
            yield network


@cache
@uncollected()
def _network(folder: Path) -> "Network":
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    import transformers

    from assistant.inference.classifiers.network import Network

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network = Network(folder)
    except Exception as error:
        raise ModelError(
            f"The encoder in {folder} can't be loaded ({type(error).__name__}). "
            f"Run `fireside models remove {BASE}`, then `fireside models pull {BASE}`."
        ) from error
    release_freed_memory()
    return network


@cache
def _weights(task: str) -> dict[str, Any]:
    from safetensors.torch import load

    stored = load(files("assistant.models").joinpath(f"{task}.safetensors").read_bytes())
    return {name: tensor.float() for name, tensor in stored.items()}
