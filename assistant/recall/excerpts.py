"""The part of a message that matters to a query."""

import re
from collections.abc import Sequence
from itertools import islice
from os.path import commonprefix

import numpy as np

from assistant.inference.classifiers.question import centre
from assistant.inference.encoders import Floats
from assistant.recall.index import Index
from assistant.recall.passages import LONG, passage_at, passages, start_of
from assistant.recall.query import Query
from assistant.recall.vectors import unit
from assistant.records import Message
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten
from assistant.text.words import stem, stems

MEMORY_CHARACTERS = 400
AROUND = 2000
_LEAD_IN = 80
_MOST_PLACES = 50
_FOR_A_WORD = 0.1  # Beside a cosine.


def excerpt(index: Index, message: Message, query: Query | None, room: int, secrets: Sequence[str] = ()) -> str:
    """Its closest sentence, with as many neighbours as there is room for."""
    if query and len(message.text) > LONG:
        return _of_a_long_one(index, message, query, list(secrets))
    text = mask(message.text[:LONG], list(secrets))
    if not query or len(text) <= room or not (pieces := passages(message.text)):
        return text if len(text) <= MEMORY_CHARACTERS else shorten(text, MEMORY_CHARACTERS)
    wanted = set(map(stem, query.words))
    closeness = _closeness(index, message, query, len(pieces)) + [_FOR_A_WORD * len(wanted & stems(p)) for p in pieces]
    # Cut from the masked text, as a secret may straddle two passages.
    starts = [0]
    for piece in pieces:
        starts.append(max(starts[-1], text.find(mask(piece[:200], list(secrets))[:30], starts[-1])))
    starts = [*starts[1:], len(text)]
    first = last = int(closeness.argmax())
    while fitting := [
        n
        for n in (first - 1, last + 1)
        if 0 <= n < len(pieces) and starts[max(n, last) + 1] - starts[min(n, first)] <= room
    ]:
        nearest = max(fitting, key=closeness.__getitem__)
        first, last = min(first, nearest), max(last, nearest)
    end = max(starts[last + 1], starts[first] + min(len(pieces[first]), 200))
    return "…" * bool(starts[first]) + shorten(text[starts[first] : end], MEMORY_CHARACTERS - 1)


def _closeness(index: Index, message: Message, query: Query, count: int) -> Floats:
    vectors = index.vectors_of(index.rows.get(message.id, 0))[1:]
    if len(vectors) != count:
        return np.zeros(count, np.float32)
    cosines: Floats = unit(vectors - centre()) @ query.directions.sum(axis=0)
    return cosines


def _of_a_long_one(index: Index, message: Message, query: Query, secrets: list[str]) -> str:
    text = message.text
    closeness = _closeness(index, message, query, passage_at(len(text) - 1) + 1)
    lowered, found = text.lower(), []
    for word in query.words:
        places = [match.start() for match in islice(re.finditer(re.escape(word), lowered), _MOST_PLACES)]
        closeness[[min(passage_at(place), len(closeness) - 1) for place in places]] += _FOR_A_WORD * (
            1 + 5 / (len(places) or 1)
        )
        found += places
    best = int(closeness.argmax())
    start = min((place for place in found if passage_at(place) == best), default=start_of(best))
    start = (
        max(text.rfind(" ", start - _LEAD_IN, start - _LEAD_IN // 2) + 1, start - _LEAD_IN) if start > _LEAD_IN else 0
    )
    before, after = text[max(0, start - AROUND) : start], text[start : start + AROUND]
    # Masked as one, since a secret may straddle the cut.
    secrets = secrets + find_secrets(before + after)
    shown = mask(before + after, secrets)
    shown = shown[len(commonprefix([shown, mask(before, secrets)])) :]  # noqa: RUF071 - these are no paths.
    return "…" * bool(start) + shorten(shown, MEMORY_CHARACTERS - 1)
