"""Finds passages by keywords and vectors, and lets the cross-encoder decide which of them answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from assistant.inference.encoders import Encoder, Floats, Reranker
from assistant.recall.document_index import DocumentIndex
from assistant.recall.keywords import Rows
from assistant.records import Document, Passage
from assistant.text.language import in_other_script
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words, stems, words
from assistant.vault.access import RecordReader

_MOST_WORDS = 24
_AT_EACH_END = 300  # Characters.
_JUDGED = 8
_JUDGED_FIRST = 2
_RERANKED_CHARACTERS = 420  # What the cross-encoder reads beside a question.
_FEWEST_WORDS_TO_MEAN_IT = 3

# Scores are in the cross-encoder's logits. It underrates questions about "my" things, so other signs are added.
_WANTED = -3.0
_HOPELESS = -8.0
_UNREAD = -4.25
_MOST_BELOW_THE_BEST = 6.0
_FOR_FULL_COVERAGE = 5.0
_FOR_BEING_FAVOURED = 5.0
_NEUTRAL_COSINE = 0.83  # It says nothing either way.
_LOGITS_A_COSINE = 60.0


@dataclass(frozen=True)
class _Candidate:
    passage: Passage
    closeness: float  # In meaning. Zero until it is embedded.
    coverage: float  # The share of the message's words that it has, the rare ones counting for more.
    favoured: bool

    @property
    def promise(self) -> float:
        return self.closeness + _FOR_FULL_COVERAGE * self.coverage + _FOR_BEING_FAVOURED * self.favoured


class Ranker:
    def __init__(self, store: RecordReader, index: DocumentIndex, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._encoder = encoder
        self._reranker = Reranker()

    def rank(
        self, text: str, documents: Sequence[Document], favoured: Sequence[Document], rivals: Sequence[str]
    ) -> list[Passage]:
        """The passages that bear on a message, best first. Failing any, those that bear on its last question."""
        # Around a long paste, what is asked stands at the start or at the end.
        text = text if len(text) <= 2 * _AT_EACH_END else f"{text[:_AT_EACH_END]} {text[-_AT_EACH_END:]}"
        questions = [sentence for sentence in split_sentences(text) if sentence.endswith(("?", "？"))]
        found = self._rank(text, documents, favoured)
        if not found and questions and questions[-1] != text.strip() and len(content_words(questions[-1])) > 1:
            found = self._rank(text := questions[-1], documents, favoured)
        if found and rivals:
            logits = self._reranker.scores(text, [*(_excerpt(passage, text) for passage in found), *rivals])
            to_beat, safe = logits[len(found) :].max(), {document.id for document in favoured}
            return [p for p, logit in zip(found, logits, strict=False) if logit > to_beat or p.document in safe]
        return found

    def _rank(self, text: str, documents: Sequence[Document], favoured: Sequence[Document]) -> list[Passage]:
        if not documents or not (wanted := content_words(text)):
            return []
        candidates = self._candidates(text, documents, favoured)
        # Some passage has "thanks" or "go on" in it, and the cross-encoder takes a word or two for a search.
        if len(words(text)) < _FEWEST_WORDS_TO_MEAN_IT and not any(self._reranker.pieces(w) > 2 for w in wanted):
            candidates = [candidate for candidate in candidates if candidate.closeness > 0 and candidate.coverage]
        scores = self._scores(text, candidates[:_JUDGED_FIRST])
        if max(scores, default=_HOPELESS) <= _HOPELESS:
            return []
        scores += self._scores(text, candidates[_JUDGED_FIRST:])
        least = max(_WANTED, max(scores) - _MOST_BELOW_THE_BEST)
        return [candidates[n].passage for n in np.argsort(scores)[::-1] if scores[n] > least]

    def _scores(self, text: str, candidates: Sequence[_Candidate]) -> list[float]:
        if in_other_script(text):  # The cross-encoder can't read it.
            return [_UNREAD + candidate.promise for candidate in candidates]
        logits = self._reranker.scores(text, [_excerpt(candidate.passage, text) for candidate in candidates])
        return [float(logit) + candidate.promise for logit, candidate in zip(logits, candidates, strict=True)]

    def _candidates(self, text: str, documents: Sequence[Document], favoured: Sequence[Document]) -> list[_Candidate]:
        """The most promising first, and none that stands out no more than one would by chance among so many."""
        vector = self._encoder.encode([text])[0]
        favoured_ids = {document.id for document in favoured}
        with self._store.lock:
            rows: Rows = np.array([row for d in documents for row in self._index.rows_of(d.id)], np.intp)
            if not len(rows):
                return []
            closeness = np.nan_to_num(_LOGITS_A_COSINE * (self._index.cosines(vector, rows) - _NEUTRAL_COSINE))
            bm25, coverage = (scores[rows] for scores in self._by_keywords(text))
            is_favoured = np.isin(rows, [row for key in favoured_ids for row in self._index.rows_of(key)])
            order = np.argsort(-(closeness + 6 * bm25 / max(bm25.max(), 1e-9) + _FOR_BEING_FAVOURED * is_favoured))
            candidates = [
                _Candidate(passage, float(closeness[n]), float(coverage[n]), bool(is_favoured[n]))
                for n in order[:_JUDGED]
                if (passage := self._index.passages[rows[n]])
            ]
        by_chance = 0.4 * log(len(rows)) - 2.5
        return [candidate for candidate in candidates if candidate.promise > by_chance]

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
    best = max(stretches, key=lambda stretch: len(stems(text) & stems(stretch)))
    heading = passage.heading.rpartition(" › ")[2]
    return f"{heading}: {best}" if heading and not best.startswith(heading) else best
