"""Finds passages by keywords and vectors, and lets the cross-encoder decide which of them answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from assistant.inference.encoders import Encoder, Floats, Reranker
from assistant.recall.document_index import DocumentIndex
from assistant.recall.keywords import Rows
from assistant.recall.query import clipped
from assistant.recall.signals import in_other_script, shared_words
from assistant.records import Document, Passage
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words
from assistant.vault.store import Store

_MOST_WORDS = 24
_JUDGED = 8
_RERANKED_CHARACTERS = 420  # What the cross-encoder reads beside a question.


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    cosine: float  # NaN until it is embedded.
    coverage: float  # The share of the message's words that it has, the rare ones counting for more.


class Ranker:
    def __init__(self, store: Store, index: DocumentIndex, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._encoder = encoder
        self._reranker = Reranker()

    def rank(self, text, documents, favoured):
        return []

    def _candidates(self, text: str, vector: Floats, documents: Sequence[Document], count: int) -> list[Candidate]:
        with self._store.lock:
            rows: Rows = np.array([row for d in documents for row in self._index.rows_of(d.id)], np.intp)
            if not len(rows):
                return []
            cosines = self._index.cosines(vector, rows)
            bm25, coverage = (scores[rows] for scores in self._by_keywords(text))
            fused = 0.3 * bm25 / max(bm25.max(), 1e-9) + 4 * np.nan_to_num(cosines - np.fmax.reduce(cosines), nan=-0.05)
            return [
                Candidate(passage, float(cosines[n]), float(coverage[n]))
                for n in np.argsort(-fused)[:count]
                if (passage := self._index.passages[rows[n]])
            ]

    def _by_keywords(self, text: str) -> tuple[Floats, Floats]:
        size = len(self._index.passages)
        bm25, covered = np.zeros((2, size), np.float32)
        total = 1e-9
        for word in sorted(dict.fromkeys(content_words(text)), key=len, reverse=True)[:_MOST_WORDS]:
            if (found := self._index.keywords.matches(word)) is not None:
                rows, scores = found
                rarity = log(1 + (size + 1) / (len(rows) + 1))
                bm25[rows] += scores
                covered[rows] += rarity
                total += rarity
        return bm25, covered / np.float32(total)


def _excerpt(passage: Passage, text: str) -> str:
    """The stretch that shares most words with the message, under the nearest heading."""
    body = " ".join(passage.text.split())
    sentences = split_sentences(body)
    stretches = [shorten(body, _RERANKED_CHARACTERS)]
    for start in range(1, len(sentences)):
        if len(" ".join(sentences[start - 1 :])) > _RERANKED_CHARACTERS:
            stretches.append(shorten(" ".join(sentences[start:]), _RERANKED_CHARACTERS))
    best = max(stretches, key=lambda stretch: len(shared_words(text, stretch)[0]))
    heading = passage.heading.rpartition(" › ")[2]
    return f"{heading}: {best}" if heading and not best.startswith(heading) else best
