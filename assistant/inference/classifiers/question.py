"""Reads what a message asks of memory, with an adapter on the sentence encoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args

from assistant.attributes import ATTRIBUTES
from assistant.inference.encoders import DIMENSIONS, Encoder, Floats

# models/data/questions/README.md says what each means.
Ask = Literal[
    "now", "then", "history", "several", "when", "detail", "about", "review",
    "premise", "advice", "write", "general", "telling", "social",
]  # fmt: skip
ASKS: tuple[Ask, ...] = get_args(Ask)
REMINDERS = ASKS[: ASKS.index("premise")]
LEANINGS = ("alone", "follows", "resumes")


@dataclass(frozen=True)
class Reading:
    asks: Mapping[Ask, float]
    follows: float  # That it makes no sense without the messages before it.
    resumes: float  # That it goes back to an earlier topic.
    attributes: Mapping[str, float]
    need: Floats  # Points at what a memory that bears on it would say, though the two share no word.

    def share(self, *asks: Ask) -> float:
        return sum(self.asks[ask] for ask in asks)


def read_question(text: str) -> Reading:
    with Encoder().adapted("question") as (network, tokenizer):
        from assistant.inference.classifiers.fact_network import states_of

        found = _head()(*states_of(network, [tokenizer.encode(text)]))
        asks, leanings, attributes = (found[name][0].softmax(0).tolist() for name in ("ask", "leaning", "attribute"))
        by_name = dict(zip(ATTRIBUTES, attributes, strict=False))  # The last output stands for none.
        return Reading(dict(zip(ASKS, asks, strict=True)), leanings[1], leanings[2], by_name, found["need"][0].numpy())


def centre() -> Floats:
    """The mean vector of all statements. Likeness is measured about it, as the encoder finds everything alike."""
    mean: Floats = _head().centre.numpy()
    return mean


def offers(vectors: Floats) -> Floats:
    """What these statements are good for, to compare with a need."""
    import torch

    with torch.inference_mode():
        offered: Floats = _head().offer(torch.from_numpy(vectors)).numpy()
        return offered


@cache
def _head() -> Any:
    from assistant.inference.adapters import shipped
    from assistant.inference.classifiers.question_network import QuestionHeads

    head = QuestionHeads(DIMENSIONS, len(ASKS), len(LEANINGS), len(ATTRIBUTES) + 1)
    head.load_state_dict({name: tensor for name, tensor in shipped("question").items() if ".lora_" not in name})
    return head.eval()
