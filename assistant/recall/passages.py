"""The pieces of a text that get vectors of their own, so that a long message is searchable to its end."""

import textwrap

from assistant.text.sentences import split_sentences
from assistant.text.words import words

_FEWEST_WORDS = 4
_MOST_CHARACTERS = 400
_OVERLAP = 60
_MOST_SINGLE_SENTENCES = 12
WHOLE_CHARACTERS = 1200
LONG = 20_000  # Characters. Nothing that a user waits for reads all of a longer text.


def passages(text: str) -> list[str]:
    """Its sentences, less the very short ones; of a long text, runs of sentences. Stored vectors follow this order."""
    if len(text) > LONG:
        return [text[start_of(n) : start_of(n + 1) + _OVERLAP] for n in range(passage_at(len(text) - 1) + 1)]
    pieces = [
        piece
        for sentence in split_sentences(text)
        for piece in (textwrap.wrap(sentence, _MOST_CHARACTERS) if len(sentence) > _MOST_CHARACTERS else [sentence])
    ]
    if len(pieces) <= 1:
        return []
    if len(pieces) <= _MOST_SINGLE_SENTENCES:
        return [piece for piece in pieces if len(words(piece)) >= _FEWEST_WORDS]
    runs = [pieces[0]]
    for piece in pieces[1:]:
        if len(runs[-1]) + len(piece) < _MOST_CHARACTERS:
            runs[-1] += " " + piece
        else:
            runs.append(piece)
    return runs


def start_of(passage: int) -> int:
    """A LONG text is cut at fixed places, so that a passage is found without reading those before it."""
    return passage * _MOST_CHARACTERS


def passage_at(place: int) -> int:
    return place // _MOST_CHARACTERS


def texts_to_embed(text: str, speaker: str | None) -> list[str]:
    """The whole first, then each passage."""
    prefix = f"{speaker}: " if speaker else ""
    return [prefix + piece for piece in (text[:WHOLE_CHARACTERS], *passages(text))]
