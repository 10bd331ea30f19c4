"""What the fact reader found in a text. Places count the characters of the whole message."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from assistant.inference.classifiers.fact_inputs import Span
from assistant.inference.classifiers.fact_labels import KEPT_KINDS
from assistant.records import Someone


@dataclass(frozen=True)
class ValueReading:
    odds: float  # That these words are the value of a fact.
    value: Span
    quote: Span
    attribute: str | None
    clarity: float  # The odds of that attribute.
    sense: bytes
    kinds: dict[str, float]
    former: bool
    private: bool
    who: Someone | None
    names: Someone | None


@dataclass(frozen=True)
class SentenceReading:
    span: Span
    kinds: dict[str, float]
    opens_game: float
    features: NDArray[np.float32]
    values: list[ValueReading]  # In order. It has at least one if it may be a fact.

    @property
    def keep(self) -> float:
        return sum(self.kinds[kind] for kind in KEPT_KINDS)

    @property
    def asks(self) -> float:
        return self.kinds["question"] + self.kinds["request"]

    @property
    def borrowed(self) -> float:
        """That it is made up, or in someone else's voice."""
        return self.kinds["fiction"] + self.kinds["pasted"]
