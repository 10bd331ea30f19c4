"""Finds messages by their very words, as they are typed."""

import numpy as np

from assistant.recall.index import Index, Kind
from assistant.recall.walls import Sight
from assistant.records import Message
from assistant.text.words import words
from assistant.views.memories import Hit

_MOST_TYPED_WORDS = 32


def find(index: Index, typed: str, limit: int, sight: Sight | None) -> list[Hit]:
    """The newest messages that hold every typed word. With no space after it, the last may be a word's start."""
    if not (parts := words(typed)[:_MOST_TYPED_WORDS]):
        return []
    rows = index.keywords.with_all(parts, unfinished=not typed[-1].isspace())
    rows = rows[(index["kind"][rows] == Kind.MESSAGE) & (index.visible(sight)[rows] if sight else True)]
    newest = rows[np.argsort(-index["at"][rows])[:limit]]
    return [Hit.of(message, 1) for row in newest if isinstance(message := index.records[row], Message)]
