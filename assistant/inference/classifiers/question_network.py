"""The heads of the question reader. Importing this module imports torch."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import normalize


class QuestionHeads(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, asks: int, leanings: int, attributes: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.norm = nn.LayerNorm(width)
        self.ask, self.leaning, self.attribute = (nn.Linear(2 * width, count) for count in (asks, leanings, attributes))
        self.needs = nn.Linear(2 * width, width)
        self.offers = nn.Sequential(
            nn.Dropout(0.15), nn.Linear(width, 640), nn.GELU(), nn.Dropout(0.2), nn.Linear(640, width)
        )
        for parameter in (*self.needs.parameters(), *self.offers[-1].parameters()):
            nn.init.zeros_(parameter)  # So that both start as the encoder's own vectors.

    def forward(self, states: Any, mask: Any) -> dict[str, Any]:
        normed = self.norm(states)
        pooled = torch.cat([normed[:, 0], (normed * mask[..., None]).sum(1) / mask.sum(1, True)], 1)
        need = self.centred(normalize(states[:, 0].float())) + 0.02 * self.needs(pooled).float()
        labels = {name: getattr(self, name)(pooled).float() for name in ("ask", "leaning", "attribute")}
        return {**labels, "need": normalize(need)}

    def centred(self, vectors: Any) -> Any:
        return normalize(vectors - self.centre)

    def offer(self, vectors: Any) -> Any:
        given = self.centred(vectors)
        return normalize(given + 0.2 * self.offers(10 * given).float())
