"""What the fact reader and the change judge can say."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from assistant.attributes import ATTRIBUTES

KEPT_KINDS = (
    *("name", "health", "fact", "preference", "decision", "instruction"),
    *("temporary", "state", "plan", "event", "reference"),
)
PASSED_KINDS = ("chat", "question", "request", "general", "hypothetical", "fiction", "pasted")
KINDS = KEPT_KINDS + PASSED_KINDS
OWN_WORDS = "~"  # The attribute is none of those listed.
CLASSES = (*ATTRIBUTES, OWN_WORDS)
SENSE_WIDTH = 64
SENSE_BYTES = 2 * SENSE_WIDTH  # The reader's and the sorter's, side by side.
FLAGS = ("former", "private")
# Stretches that belong to a value: the quote, its subject, whom it introduces, and the name of an unlisted attribute.
POINTERS = ("quote", "relation", "name", "new relation", "new name", "attribute")
RELATIONS = ("beside", "repeats", "replaces", "ends", "reports")


def senses_of(packed: Iterable[bytes]) -> NDArray[np.float32]:
    """A unit vector for each, or zeros for one that is unknown."""
    joined = b"".join(sense if len(sense) == SENSE_BYTES else bytes(SENSE_BYTES) for sense in packed)
    return np.asarray(np.frombuffer(joined, np.int8).reshape(-1, SENSE_BYTES) / np.float32(127), np.float32)


def likeness(one: bytes, other: bytes, unknown: float) -> float:
    """The cosine of two senses."""
    first, second = senses_of([one, other])
    return float(first @ second) if first.any() and second.any() else unknown
