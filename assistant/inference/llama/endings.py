"""Other endings of a prompt that were evaluated ahead. They share its start in the cache, so keeping one is free."""

from collections.abc import Sequence
from typing import Any

import llama_cpp

MOST_ENDINGS = 8
SPARE_CELLS = 768
_SHORTEST = 8  # Less is a last word that is still being typed.


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    parted = (n for n, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(parted, min(len(first), len(second)))


class Endings:
    """The prompt in use is sequence 0 of the cache. Each other ending is a sequence of its own."""

    def __init__(self, memory: Any) -> None:
        self._memory = memory
        self._kept: dict[int, list[int]] = {}  # Oldest first.

    def closest(self, current: list[int], wanted: Sequence[int], *, keep_others: bool) -> list[int]:
        """Put to use whichever is closest to the wanted tokens, and return its tokens."""
        shared = {number: shared_length(tokens, wanted) for number, tokens in self._kept.items()}
        shared[0] = shared_length(current, wanted)
        best = max(sorted(shared), key=shared.__getitem__)
        if keep_others and len(current) - shared[0] >= _SHORTEST:
            if len(self._kept) == MOST_ENDINGS:
                self._drop(next(number for number in self._kept if number != best))
            free = next(number for number in range(1, MOST_ENDINGS + 1) if number not in self._kept)
            self._copy(0, free)
            self._kept[free], shared[free] = list(current), shared[0]
        if best:
            self._copy(best, 0)
            current = self._kept[best]
            self._drop(best)
        spare = SPARE_CELLS if keep_others else -1
        while self._kept and sum(len(tokens) - shared[number] for number, tokens in self._kept.items()) > spare:
            self._drop(next(iter(self._kept)))
        return current

    def forget(self) -> None:
        """For when the whole cache was cleared."""
        self._kept.clear()

    def _copy(self, source: int, target: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, target, -1, -1)
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def _drop(self, number: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, number, -1, -1)
        del self._kept[number]
