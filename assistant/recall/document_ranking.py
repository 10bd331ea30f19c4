"""Gathers and scores the sentences of documents for a query. models/fit_documents.py fits the weights."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from math import log

import numpy as np

from assistant.inference.classifiers.answers import answer_odds
from assistant.inference.classifiers.shared_encoder import softmax
from assistant.inference.encoders import Floats, Reranker
from assistant.recall.document_index import DocumentIndex
from assistant.recall.document_requests import ASKS_WHETHER, SPEAKS_OF_A_FILE, words_of_the_name
from assistant.recall.document_sentences import in_context, sentences_of
from assistant.recall.query import Query, subject_words
from assistant.recall.weights import Signals
from assistant.records import Document, Passage
from assistant.text.language import in_other_script
from assistant.text.words import fold, stem, stems, words
from assistant.vault.access import RecordReader

_PASSAGES, READ = 12, 14
_MOST_WORDS = 24
_READ_CHARACTERS = 500
_FOR_FULL_COVERAGE, _FOR_THE_BEST_KEYWORDS, _UNEMBEDDED = 0.15, 0.05, 0.25  # Beside a cosine.
_FOR_BEING_FAVOURED = 2.0  # In logits.
_COSINE_A_LOGIT = 0.05
_WORTH_READING_FROM = 0.05
_CODE = re.compile(r"[a-z]\d")


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    line: int
    sentence: str
    quotation: str  # The sentence, with its neighbours.


@dataclass(frozen=True)
class Ranking:
    candidates: Sequence[Candidate] = ()  # Best first.
    shares: Sequence[float] = ()  # The odds that each is the answer, if any is.
    concern: float = 0  # The odds that the message is a question for the documents, whether or not they answer it.
    answered: float = 0  # That the first answers it.


class Ranker:
    def __init__(self, store: RecordReader, index: DocumentIndex) -> None:
        self._store = store
        self._index = index
        self.read = lru_cache(4)(_read)  # A message is often sent just as it was last prepared.

    def rank(self, query: Query, documents: Sequence[Document], favoured: Sequence[Document]) -> Ranking:
        candidates, signals = self.gather(query, documents, favoured)
        if not candidates:
            return Ranking()
        scores = weighed("gather", signals)
        concern = _odds("concern_unread", overall(query, candidates, signals, scores))
        answered = 0.0
        readable = not (query.foreign or in_other_script(candidates[int(scores.argmax())].sentence))
        if readable and concern > _WORTH_READING_FROM:
            candidates, signals = self.closer_look(query, candidates, signals)
            scores = weighed("read", signals)
            known = overall(query, candidates, signals, scores)
            concern, answered = _odds("concern", known), _odds("answered", known)
        order = np.argsort(-scores)
        answered *= concern * _has_the_codes(query, candidates[order[0]].passage)
        return Ranking([candidates[n] for n in order], softmax(scores)[order].tolist(), concern, answered)

    def gather(
        self, query: Query, documents: Sequence[Document], favoured: Sequence[Document]
    ) -> tuple[list[Candidate], Signals]:
        """Every sentence of the passages that are closest in meaning and in words."""
        asked = sorted(subject_words(query.text), key=len, reverse=True)[:_MOST_WORDS]
        with self._store.lock:
            if not len(rows := self._index.rows_of(documents)):
                return [], {}
            bm25, covered, rarity = self._by_keywords(asked)
            bm25 /= max(bm25[rows].max(), 1e-9)
            promise = np.nan_to_num(self._index.closeness(query.directions[0], rows), nan=_UNEMBEDDED)
            promise += _FOR_FULL_COVERAGE * covered[rows] + _FOR_THE_BEST_KEYWORDS * bm25[rows]
            promise += _COSINE_A_LOGIT * _FOR_BEING_FAVOURED * np.isin(rows, self._index.rows_of(favoured))
            best = [self._index.passages[row] for row in rows[np.argsort(-promise)[:_PASSAGES]]]
        by_id = {document.id: document for document in documents}
        candidates, found = [], []
        for passage in filter(None, best):
            document, sentences = by_id[passage.document], sentences_of(passage)
            meaning, need = query.directions @ self._index.vectors_of(passage).T
            for n, sentence in enumerate(sentences):
                paragraph = [near for near, other in enumerate(sentences) if other.line == sentence.line]
                candidates.append(Candidate(passage, sentence.line, sentence.in_full, in_context(sentences, n)))
                found.append(
                    {
                        "meaning": meaning[n],
                        "need": need[n],
                        "paragraph_meaning": meaning[paragraph].max(),
                        "passage_meaning": meaning.mean(),
                        "words": sum(rarity.get(word, 0) for word in stems(candidates[-1].quotation)),
                        "is_heading": passage.heading.endswith(sentence.text),
                        "named": not words_of_the_name(document).isdisjoint(asked),
                        "favoured": document in favoured,
                    }
                )
        return candidates, {name: np.array([one[name] for one in found], np.float32) for name in found[0]}

    def closer_look(
        self, query: Query, candidates: Sequence[Candidate], signals: Signals
    ) -> tuple[list[Candidate], Signals]:
        """The likeliest, with what the cross-encoder makes of them."""
        chosen = np.argsort(-weighed("gather", signals))[:READ]
        kept = [candidates[n] for n in chosen]
        read = self.read(query.text, tuple(kept))
        return kept, {name: values[chosen] for name, values in signals.items()} | read

    def _by_keywords(self, asked: Sequence[str]) -> tuple[Floats, Floats, dict[str, float]]:
        """For each row its BM25 and its share of the words, and each word's share. The rare ones count for more."""
        size = len(self._index.passages)
        bm25, covered = np.zeros((2, size), np.float32)
        rarity: dict[str, float] = {}
        for word in asked:
            rows, scores = self._index.keywords.matches(word)
            rarity[stem(word)] = log(1 + (size + 50) / (len(rows) + 1))
            bm25[rows] += scores
            covered[rows] += rarity[stem(word)]
        total = sum(rarity.values()) or 1
        return bm25, covered / np.float32(total), {word: share / total for word, share in rarity.items()}


def overall(query: Query, candidates: Sequence[Candidate], signals: Signals, scores: Floats) -> dict[str, float]:
    """What is known of the message, and of its best candidate."""
    best, reading = int(scores.argmax()), query.reading
    said, paragraphs = fold(query.text), [(one.passage.id, one.line) for one in candidates]
    return {name: float(signals[name][best]) for name in ("named", "favoured")} | {
        "bias": 1,
        "score": float(scores[best] - _FOR_BEING_FAVOURED * signals["favoured"][best]),
        "lead": float(softmax(scores) @ [paragraph == paragraphs[best] for paragraph in paragraphs]),
        "asks_in_general": reading.share("general"),
        "asks_nothing": reading.share("telling", "social"),
        "asks_for_help": reading.share("advice", "write"),
        "asks_whether": bool(ASKS_WHETHER.search(said)),
        "speaks_of_a_file": bool(SPEAKS_OF_A_FILE.search(said)),
    }


@cache
def weights() -> dict[str, dict[str, float]]:
    return tomllib.loads(files("assistant.models").joinpath("documents.toml").read_text())


def weighed(table: str, signals: Mapping[str, Floats] | Mapping[str, float]) -> Floats:
    known = weights()[table] | {"favoured": _FOR_BEING_FAVOURED * (table != "answered")}
    return np.asarray(sum(weight * signals[name] for name, weight in known.items()), np.float32)


def _odds(table: str, signals: Mapping[str, float]) -> float:
    return float(np.exp(-np.logaddexp(0, -weighed(table, signals))))


def _read(question: str, candidates: Sequence[Candidate]) -> Signals:
    """Untuned, the cross-encoder tells the subject of a paragraph. Tuned, it tells whether a sentence answers."""
    paragraphs = [_under_its_heading(one.passage, one.quotation) for one in candidates]
    distinct = list(dict.fromkeys(paragraphs))
    return {
        "relevance": Reranker().scores(question, distinct)[list(map(distinct.index, paragraphs))],
        "answers": answer_odds(question, [_under_its_heading(one.passage, one.sentence) for one in candidates]),
    }


def _has_the_codes(query: Query, passage: Passage) -> bool:
    """To an encoder, error E55 is much the same as error E34."""
    codes = {word for word in query.words if _CODE.search(word)}
    return codes <= set(words(f"{passage.heading} {passage.text}"))


def _under_its_heading(passage: Passage, text: str) -> str:
    return f"{passage.heading.rpartition(' › ')[2]}: {text[:_READ_CHARACTERS]}".lstrip(": ")
