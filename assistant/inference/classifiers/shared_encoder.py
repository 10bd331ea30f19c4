"""Runs the classifiers of danger, of questions and of replies, which share one entailment encoder."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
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

    from assistant.inference.adapters import Weights
    from assistant.inference.classifiers.network import Network

Floats = NDArray[np.float32]
Reader = Callable[["Network", "Weights", Sequence["Encoding"]], Any]

BASE = "nli-deberta-v3-xsmall"
_TOKENS_A_BATCH = 256
_lock = RLock()


def classify(
    task: str, labels: Sequence[str], pairs: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool
) -> list[dict[str, float]]:
    """For each pair of texts, the probability of each of the task's labels."""
    rows = logits(task, pairs, by_first_token, stopped)
    return [dict(zip(labels, softmax(row).tolist(), strict=True)) for row in rows]


def by_first_token(network: "Network", weights: "Weights", batch: Sequence["Encoding"]) -> Any:
    return network.pairs(weights, batch)


def by_mean(network: "Network", weights: "Weights", batch: Sequence["Encoding"]) -> Any:
    return network.by_mean(weights, batch)


def logits(
    task: str, pairs: Sequence[tuple[str, str]], reader: Reader, stopped: Callable[[], bool] = bool
) -> list[Floats]:
    """For each pair of texts, the outputs of the weights in models/TASK.safetensors."""
    rows: dict[int, Floats] = {}
    if pairs:
        with _running() as network:
            encodings = [network.encode(first, second) for first, second in pairs]
            for batch in batches(encodings, stopped):
                outputs = reader(network, network.adapters.use(task), [encodings[n] for n in batch])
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


def batches(encodings: Sequence[Any], stopped: Callable[[], bool]) -> Iterator[list[int]]:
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
