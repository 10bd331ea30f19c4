"""The heads of the planner's reader. Importing this module imports torch."""

from typing import Any

import torch
from torch import nn

from assistant.inference.classifiers.plan_labels import CATEGORIES, INTENTS, SCOPES, TAGS


class PlanHeads(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1))
        self.intent, self.scope = nn.Linear(2 * width, len(INTENTS)), nn.Linear(2 * width, len(SCOPES))
        self.more, self.fits = nn.Linear(2 * width, 2), nn.Linear(2 * width, 2)
        self.neighbours = nn.Sequential(nn.Conv1d(width, 192, 3, padding=1), nn.GELU())
        self.tag, self.begins = nn.Linear(width + 192, len(TAGS)), nn.Linear(width + 192, 2)
        self.category = nn.Linear(width, len(CATEGORIES))

    def forward(self, states: Any, mask: Any) -> dict[str, Any]:
        """Logits for each message, and for each token."""
        normed = self.norm(states) * mask[..., None]
        pooled = torch.cat([normed[:, 0], normed.sum(1) / mask.sum(1, True)], 1)
        near = torch.cat([normed, self.neighbours(normed.mT).mT], 2)
        inputs = dict.fromkeys(("intent", "scope", "more", "fits"), pooled)
        inputs |= {"tag": near, "begins": near, "category": normed}
        return {name: getattr(self, name)(given).float() for name, given in inputs.items()}
