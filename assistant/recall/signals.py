"""What the read gate's judge is told about a message and a memory."""

from collections.abc import Sequence
from math import log1p

import numpy as np

from assistant.inference.encoders import Floats
from assistant.recall.heads import Heads, Wish
from assistant.recall.query import subject_words
from assistant.text.words import fold, words

_STEM_LETTERS = 5
_LAST_LATIN_LETTER = "\u024f"


def shared_words(query: str, memory: str) -> tuple[list[str], int]:
    """The query's content words that the memory has in some form, and how many it has in all."""
    wanted = subject_words(query)
    folded, whole_words = fold(memory), {word.removesuffix("s") for word in words(memory)}

    def present(word: str) -> bool:
        stem = word.removesuffix("s")
        if len(stem) < _STEM_LETTERS or any(letter.isdigit() for letter in stem):
            return stem in whole_words
        # Inside other words too, for compounds and endings.
        return stem[: max(_STEM_LETTERS, len(stem) - 3)] in folded

    return [word for word in wanted if present(word)], len(wanted)


def in_other_script(text: str) -> bool:
    """English encoders see such texts as all alike."""
    letters = [letter for letter in fold(text) if letter.isalpha()]
    return sum(letter > _LAST_LATIN_LETTER for letter in letters) > 0.3 * len(letters)


def signals(heads: Heads, text: str, vector: Floats, wish: Wish, memories: Sequence[str], vectors: Floats) -> Floats:
    """One row a memory, and more is better in each column. They cost next to nothing."""
    overlaps = [shared_words(text, memory) for memory in memories]
    columns = [
        4 * heads.bearing(wish.need, vectors),
        4 * heads.likeness(vector, vectors),
        [2 * len(shared) / max(total, 1) for shared, total in overlaps],
        [log1p(len(shared)) for shared, _ in overlaps],
        [-log1p(min(total - len(shared), 6)) for shared, total in overlaps],
    ]
    return np.array(columns, np.float32).T


def with_reranker(given: Floats, reranked: Floats) -> Floats:
    return np.column_stack([given, reranked / 2]).astype(np.float32)
