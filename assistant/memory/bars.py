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
_LOOKED_BACK = 5000
_NEAREST_EDGES = 100
_WORD_EDGE = re.compile(r"\b|(?<=\W)(?=\W)|(?<=[^\x00-\u0dff])")
# Where the first release cut its quotes: at stops, before a second clause, and every so often in an endless sentence.
_STOP = re.compile(r"(?<=[.!?…])[\"'”’)\]]?(\s+)|(,? and )|(?<=[。！？」』”])(\s*)", re.I)
_PIECE = re.compile(r"\S.{,300}(?:\s|$)")


def bars(store: RecordWriter, quotes: Iterable[Quote]) -> list[Barred]:
    """One for each sentence, and one that only says that something of that moment is barred."""
    return [Barred(id=_mark(store, q.at, said)) for q in quotes for said in ("", *split_sentences(q.text))]


def is_barred(store: RecordWriter, at: datetime, text: str, value: Span) -> bool:
    """Whether any stretch of the line around a value is barred. Each learner cuts its quotes in other places."""
    if not store.count(Barred):
        return False
    left = max(value[0] - _LOOKED_BACK, text.rfind("\n", 0, value[0]) + 1)
    line = text[left : value[0] + _REACH].partition("\n")[0]
    middle = (value[0] + value[1]) // 2 - left
    edges = {0, len(line), *(edge for stop in _STOP.finditer(line) for edge in stop.span(stop.lastindex or 0))}
    opening = max(stop.end() for stop in re.finditer(r"^|[.!?…]\s+", line[:middle]))
    edges.update(piece.end() for piece in _PIECE.finditer(line, opening))
    if store.get(_mark(store, at, ""), Barred):
        edges.update(edge.start() for edge in _WORD_EDGE.finditer(line, max(0, middle - _REACH)))
    starts = sorted(edge for edge in edges if middle - _REACH <= edge <= middle)[-_NEAREST_EDGES:]
    ends = sorted(edge for edge in edges if edge > middle)[:_NEAREST_EDGES]
    stretches = {line[start:end].strip() for start in starts for end in ends}
    return any(store.get(_mark(store, at, stretch), Barred) for stretch in stretches if stretch)


def is_quote_barred(store: RecordWriter, quote: Quote) -> bool:
    return any(store.get(_mark(store, quote.at, said), Barred) for said in split_sentences(quote.text))


def _mark(store: RecordWriter, at: datetime, words: str) -> str:
    moment = at.astimezone(UTC) if MINYEAR < at.year < MAXYEAR else at
    return store.keyed_hash(f"{moment:%F %T} {fold(words)}".encode())
