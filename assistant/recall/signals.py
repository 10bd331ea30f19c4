"""What the read gate's judge is told about a message and a memory."""

import re
from collections.abc import Sequence
from math import log1p

import numpy as np

from assistant.inference.encoders import Floats
from assistant.recall.heads import Heads, Wish
from assistant.recall.query import subject_words
from assistant.text.language import in_other_script
from assistant.text.words import fold, stem, words

_ABOUT_ONESELF = re.compile(r"\b(?:mis?|yo|mon|ma|mes|je|ich|mein\w*|mi[aoe]|meus?|minhas?|eu|mijn|ik|moj\w*|mnie)\b")
_FEWEST_LETTERS_INSIDE = 5


def shared_words(query: str, memory: str) -> tuple[list[str], int]:
    """The query's content words that the memory has in some form, and how many it has in all."""
    wanted = subject_words(query)
    folded, its_stems = fold(memory), set(map(stem, set(words(memory))))

    def present(word: str) -> bool:
        if stem(word) in its_stems:
            return True
        # The start of a long word counts inside other words too, for compounds and the endings of other languages.
        singular = word.removesuffix("s")
        is_long = len(singular) >= _FEWEST_LETTERS_INSIDE and not any(map(str.isdigit, word))
        return is_long and singular[: max(_FEWEST_LETTERS_INSIDE, len(singular) - 3)] in folded

    return [word for word in wanted if present(word)], len(wanted)


def score_by_words(query: str, memory: str, *, closest: bool) -> float:
    """Log-odds for text that the judge can't read. In any language, longer words say more."""
    shared, total = shared_words(query, memory)
    weight = sum(1 if in_other_script(word) else min(len(word) - 2, 5) / 3 for word in shared)
    # Endings hide many a shared word, so a question about oneself also gets whatever is closest in meaning.
    benefit = 1.5 * (closest and bool(_ABOUT_ONESELF.search(fold(query))))
    return 1.1 * min(weight, 4) + 4 * len(shared) / max(total, 1) + benefit - 4.3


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
