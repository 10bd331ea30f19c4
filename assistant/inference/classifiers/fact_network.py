"""The heads of the fact reader, the sorter and the change judge. Importing this module imports torch."""

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Encoding
from torch import nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from assistant.inference.classifiers.fact_inputs import Span
from assistant.inference.classifiers.fact_labels import (
    CLASSES,
    FLAGS,
    KEPT_KINDS,
    KINDS,
    POINTERS,
    RELATIONS,
    SENSE_WIDTH,
)

OUTSIDE, BEGINS, INSIDE = range(3)
_POINTER_WIDTH = 32
_REACH = 40  # Tokens. Beyond it, all distances from a value are alike.

Place = tuple[int, int, int]  # A row of the batch, and the first and last token of a stretch.


def states_of(model: Any, batch: Sequence[Encoding]) -> tuple[Any, Any]:
    """Each token's state, and which are no padding."""
    ids = pad_sequence([torch.tensor(encoding.ids) for encoding in batch], batch_first=True).to(model.device)
    mask = (torch.arange(ids.shape[1]) < torch.tensor([[len(encoding)] for encoding in batch])).to(model.device)
    return model(input_ids=ids, attention_mask=mask.long()).last_hidden_state, mask


def tokens_in(encoding: Encoding, text: int, span: Span) -> tuple[int, int] | None:
    """The first and last token of some characters of the first or second text."""
    places = enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True))
    found = [n for n, (own, (start, end)) in places if own == text and start < span[1] and end > span[0]]
    return (found[0], found[-1]) if found else None


class ReaderHeads(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        ends = 2 * len(POINTERS)
        self.norm = nn.LayerNorm(width)
        self.sentence = nn.Linear(width, len(KINDS) + 1)  # The last is whether it sets up a game.
        self.tags = nn.Linear(width, 3)
        self.value = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Dropout(0.1))
        self.attribute = nn.Linear(width, len(CLASSES))
        self.kind = nn.Linear(width, len(KEPT_KINDS))
        self.flags = nn.Linear(width, len(FLAGS))
        self.sense = nn.Linear(width, SENSE_WIDTH)
        self.queries = nn.Linear(width, ends * _POINTER_WIDTH)
        self.keys = nn.Linear(width, ends * _POINTER_WIDTH)
        self.distances = nn.Embedding.from_pretrained(torch.zeros(2 * _REACH + 1, ends), freeze=False)

    def of_sentences(self, states: Any, places: Sequence[Place]) -> tuple[Any, Any]:
        """Logits and features."""
        features = _means(states, torch.tensor(places, device=states.device))
        return self.sentence(features), features

    def of_values(self, states: Any, mask: Any, places: Sequence[Place]) -> dict[str, Any]:
        """`pointers` holds a logit for each value, end of a stretch and token. The first token stands for none."""
        spans = torch.tensor(places, device=states.device)
        rows, first, last = spans.T
        value = self.value(torch.cat([_means(states, spans), states[rows, first], states[rows, last]], 1))
        queries = self.queries(value).unflatten(1, (-1, _POINTER_WIDTH))
        keys = self.keys(states).unflatten(2, (-1, _POINTER_WIDTH))[rows]
        tokens = torch.arange(states.shape[1], device=states.device)
        distance = (tokens - first[:, None]).clamp(-_REACH, 0) + (tokens - last[:, None]).clamp(0, _REACH)
        nearness = 5 * self.distances(distance + _REACH).mT * (tokens > 0)
        pointers = torch.einsum("vpw,vtpw->vpt", queries, keys).float() / _POINTER_WIDTH**0.5 + nearness
        return {
            "attribute": self.attribute(value),
            "kind": self.kind(value),
            "flags": self.flags(value),
            "sense": normalize(self.sense(value).float()),
            "pointers": pointers.masked_fill(~mask[rows, None], -1e4),
        }


class SorterHead(nn.Module):  # type: ignore[misc]
    """On the encoder as it came, which knows more of brands and trades than the reader has kept."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(2 * width, 1e-8, affine=False),
            nn.Dropout(0.2),
            nn.Linear(2 * width, 512),
            nn.GELU(),
            nn.Dropout(0.3),
        )
        self.attribute = nn.Linear(512, len(CLASSES))
        self.flags = nn.Linear(512, len(FLAGS))
        self.sense = nn.Linear(512, SENSE_WIDTH)

    def forward(self, vectors: Any) -> dict[str, Any]:
        """`vectors` are those of `as_sorted`, two for each value."""
        value = self.layers(vectors.reshape(len(vectors) // 2, -1))
        return {"attribute": self.attribute(value), "flags": self.flags(value), "sense": normalize(self.sense(value))}


class JudgeHead(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, len(RELATIONS)))

    def forward(self, states: Any, mask: Any) -> Any:
        states = self.norm(states)
        return self.layers(torch.cat([states[:, 0], (states * mask[..., None]).sum(1) / mask.sum(1, True)], 1))


def _means(states: Any, spans: Any) -> Any:
    rows, first, last = spans.T
    tokens = torch.arange(states.shape[1], device=states.device)
    inside = (tokens >= first[:, None]) & (tokens <= last[:, None])
    return (states[rows] * inside[..., None]).sum(1) / inside.sum(1, True)
