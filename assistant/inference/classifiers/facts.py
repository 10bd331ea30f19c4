"""Runs the fact reader, the sorter and the change judge, which all rest on the sentence encoder."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from assistant.errors import Cancelled
from assistant.inference.classifiers.fact_inputs import Excerpt
from assistant.inference.classifiers.fact_labels import RELATIONS
from assistant.inference.classifiers.fact_reading import SentenceReading
from assistant.inference.classifiers.shared_encoder import batches
from assistant.inference.encoders import DIMENSIONS, Encoder

_READ_AS_ONE = 450  # Characters.


def read(
    excerpt: Excerpt, stopped: Callable[[], bool] = bool, *, every_sentence: bool = False
) -> list[SentenceReading]:
    """With `every_sentence`, one that seems no fact gets its likeliest value too."""
    if stopped():
        raise Cancelled("Learning was interrupted.")
    with Encoder().adapted("reader") as (network, tokenizer):
        from assistant.inference.classifiers.fact_decoding import decode
        from assistant.inference.classifiers.fact_network import states_of

        encoding = tokenizer.encode(excerpt.context, excerpt.text)
        return decode(_head("reader"), _sort, states_of(network, [encoding])[0], excerpt, encoding, every_sentence)


def read_as_one(text: str) -> SentenceReading:
    start = text[:_READ_AS_ONE].strip() or "."
    return read(Excerpt("", start, ((0, len(start)),)), every_sentence=True)[0]


def relate(pairs: Sequence[tuple[str, str]], stopped: Callable[[], bool] = bool) -> list[dict[str, float]]:
    """For each pair of an earlier fact and a later one, the probability of each of RELATIONS."""
    rows: dict[int, list[float]] = {}
    if pairs:
        with Encoder().adapted("judge") as (network, tokenizer):
            from assistant.inference.classifiers.fact_network import states_of

            encodings = [tokenizer.encode(*pair) for pair in pairs]
            for batch in batches(encodings, stopped):
                logits = _head("judge")(*states_of(network, [encodings[n] for n in batch]))
                rows.update(zip(batch, logits.softmax(1).tolist(), strict=True))
    return [dict(zip(RELATIONS, rows[n], strict=True)) for n in range(len(pairs))]


def load() -> None:
    for task in ("reader", "judge"):
        with Encoder().adapted(task):
            _head(task)
    _head("sorter")


def _sort(texts: list[str]) -> dict[str, Any]:
    import torch

    return dict(_head("sorter")(torch.from_numpy(Encoder().encode(texts))))


@cache
def _head(task: str) -> Any:
    from assistant.inference.adapters import shipped
    from assistant.inference.classifiers.fact_network import JudgeHead, ReaderHeads, SorterHead

    head: Any = {"reader": ReaderHeads, "sorter": SorterHead, "judge": JudgeHead}[task](DIMENSIONS)
    head.load_state_dict({name: tensor for name, tensor in shipped(task).items() if ".lora_" not in name})
    return head.eval()
