"""Keyed hashes of words and their time, which let what was rejected or forgotten be refused without keeping it."""

import re
from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR, UTC, datetime

from assistant.inference.classifiers.fact_inputs import Span
from assistant.records import Barred, Quote
from assistant.text.sentences import split_sentences
from assistant.text.words import fold
from assistant.vault.access import RecordWriter

_REACH = 480  # Characters. No learner has quoted a longer sentence.
_EDGE = re.compile(r"\b|(?<=\W)(?=\W)|^|$|(?<=[^\x00-\u0dff])")


def bars(store: RecordWriter, quotes: Iterable[Quote]) -> list[Barred]:
    return [Barred(id=_mark(store, quote.at, said)) for quote in quotes for said in split_sentences(quote.text)]


def is_barred(store: RecordWriter, at: datetime, text: str, value: Span) -> bool:
    """Whether any stretch of the line around a value is barred. Each learner cuts its quotes in other places."""
    if not store.count(Barred):
        return False
    left = max(value[0] - _REACH, text.rfind("\n", 0, value[0]) + 1)
    line = text[left : value[0] + _REACH].partition("\n")[0]
    middle = min((value[0] + value[1]) // 2 - left, len(line) - 1)
    edges = [edge.start() for edge in _EDGE.finditer(line)]
    starts = [edge for edge in edges if edge <= middle and not line[edge].isspace()]
    ends = [edge for edge in edges if edge > middle and not line[edge - 1].isspace()]
    stretches = (line[start:end] for start in starts for end in ends if end - start <= _REACH)
    return any(store.get(_mark(store, at, stretch), Barred) for stretch in stretches)


def is_quote_barred(store: RecordWriter, quote: Quote) -> bool:
    return any(store.get(bar.id, Barred) for bar in bars(store, [quote]))


def _mark(store: RecordWriter, at: datetime, words: str) -> str:
    moment = at.astimezone(UTC) if MINYEAR < at.year < MAXYEAR else at
    return store.keyed_hash(f"{moment:%F %T} {fold(words)}".encode())
