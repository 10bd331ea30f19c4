"""Scores candidate memories for one standalone query. A score is the log-odds that the memory is wanted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from assistant.inference.encoders import Encoder, Floats, Reranker
from assistant.recall.candidates import Scope, find_candidates
from assistant.recall.heads import Wish, load_heads
from assistant.recall.index import Index, Indexed
from assistant.recall.presenter import Presenter
from assistant.recall.priors import REVIEWS_FROM, asks_about_the_past, prior, share_reviewing
from assistant.recall.query import Query
from assistant.recall.signals import score_by_words, shared_words, signals, with_reranker
from assistant.records import Episode, Fact, Message
from assistant.text.language import in_other_script
from assistant.text.periods import Period
from assistant.text.sentences import shorten
from assistant.text.words import content_words
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled

_JUDGED = 24
_JUDGED_FOR_ADVICE = 30  # These skip the reranker, and cost little.
_MOST_RERANKED = 10
_BESIDE_A_BETTER_ONE = 1.0
_RERANKED_CHARACTERS = 240
_WORTH_RERANKING = -8.0
_HOPELESSLY_BEHIND = 6.0
_BEHIND_A_CLEAR_BEST = 3.5


@dataclass(frozen=True)
class Judged:
    memory: Recalled
    score: float
    answers: float  # The log-odds that it answers the question.


class Judge:
    def __init__(self, store: RecordReader, index: Index, presenter: Presenter, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self.reranker = Reranker("answers")
        # A message is often sent just as it was last prepared.
        self._rerank = lru_cache(4)(self.reranker.scores)

    def clear_cache(self) -> None:
        self._rerank.cache_clear()

    def judge(
        self, query: Query, wish: Wish, scope: Scope, period: Period | None = None, unsaved: Sequence[Message] = ()
    ) -> list[Judged]:
        """Best first. An incognito chat's messages are in no index, so they are handed in."""
        heads = load_heads()
        with self._store.lock:
            records = [*self._shortlist(query, wish, scope, period), *unsaved]
            successors = {r.id: new for r in records if (new := self._presenter.successor(r, scope.now)) and not period}
            records = list({record.id: record for record in (*records, *successors.values())}.values())
            memories = [self._presenter.present(record, scope.now, query.vector, query.words) for record in records]
            vectors = np.array([self._closest_vector(record, query) for record in records], np.float32)
            priors = np.array(
                [prior(self._store, r, m, query, wish, scope.now) for r, m in zip(records, memories, strict=True)]
            )
            chats = [self._chat_of(memory) for memory in memories]
        if not records:
            return []
        lacking = np.flatnonzero(~vectors.any(axis=1))
        vectors[lacking] = self._encoder.encode([memories[n].text for n in lacking])
        texts = [f"{m.speaker}: {m.text}" if m.speaker else m.text for m in memories]
        given = signals(heads, query.text, query.vector, wish, texts, vectors)
        likeness = heads.likeness(query.vector, vectors)
        logits = heads.judge("screen", given, wish.intents)
        in_english = np.array([not (query.foreign or in_other_script(text)) for text in texts])
        for n, text in enumerate(texts):
            if not in_english[n]:
                # The judge was fitted on English, and the cross-encoder reads nothing else.
                by_words = score_by_words(query.text, text, closest=likeness[n] == likeness.max() > 0.3)
                by_words += 3 * (likeness[n] - likeness.max())
                logits[n] = max(by_words, 14 * (likeness[n] - 0.5))
                priors[n] = max(priors[n], -0.5) if priors[n] > -2 else priors[n]  # The write gate is unsure here too.
            elif any(self.reranker.pieces(word) > 2 for word in shared_words(query.text, text)[0]):
                priors[n] += 2  # A shared name or code is seldom chance.
        guesses = logits[:, 0] + priors
        behind = _BEHIND_A_CLEAR_BEST if guesses.max() > 0 else _HOPELESSLY_BEHIND
        promising = np.flatnonzero(in_english & (guesses > max(_WORTH_RERANKING, guesses.max() - behind)))
        most = 0 if wish.intents["advice"] > 0.8 else _MOST_RERANKED  # The reranker knows nothing of needs.
        promising = promising[np.argsort(-guesses[promising])[:most]]
        reranked = self._rerank(query.text, tuple(shorten(texts[n], _RERANKED_CHARACTERS) for n in promising))
        logits[promising] = heads.judge("judge", with_reranker(given[promising], reranked), wish.intents)
        logits += priors[:, None]
        for n, chat in enumerate(chats):
            # What was said in the same chat as a good memory, and on the same subject, belongs with it.
            if chat and chat != scope.key and priors[n] >= 0 and shared_words(query.text, texts[n])[0]:
                best = max(logits[other, 0] for other, same in enumerate(chats) if same == chat)
                logits[n, 0] = max(logits[n, 0], best - _BESIDE_A_BETTER_ONE)
        places = {record.id: n for n, record in enumerate(records)}
        for old_id, successor in successors.items():
            # Either may be worded closer to the question. Its tense says which of the two comes first.
            pair = [places[old_id], places[successor.id]]
            first, second = pair if asks_about_the_past(query) else pair[::-1]
            logits[first] = logits[pair].max(axis=0)
            logits[second] = np.minimum(logits[second], logits[first] - _BESIDE_A_BETTER_ONE)
        judged = [Judged(memory, *row) for memory, row in zip(memories, logits.tolist(), strict=True)]
        return sorted(judged, key=lambda one: -one.score)

    def _shortlist(self, query: Query, wish: Wish, scope: Scope, period: Period | None) -> list[Indexed]:
        found = find_candidates(self._index, load_heads(), query, wish, scope, period)
        advice = wish.intents["advice"] > 0.5
        reviews = share_reviewing(query, wish) > REVIEWS_FROM
        episodes = (
            episode for episode in found.episodes if isinstance(episode, Episode) and len(episode.message_ids) > 3
        )
        most = _JUDGED_FOR_ADVICE if advice else _JUDGED
        chosen: list[Indexed] = []
        quoted = set(scope.skipped)

        def take(records: Iterable[Indexed], count: int) -> None:
            chosen.extend(islice(usable(records), min(count, most - len(chosen))))

        def usable(records: Iterable[Indexed]) -> Iterator[Indexed]:
            for record in records:
                if record.id in quoted or self._presenter.is_silenced(record):
                    continue
                if isinstance(record, Message) and record.role == "assistant" and not (record.speaker or reviews):
                    continue  # Our own words may have been a guess, and are no evidence about the user.
                if isinstance(record, Fact):
                    if scope.skipped.issuperset(record.message_ids or [record.id]) or (
                        advice and not record.holds(scope.now)
                    ):
                        continue
                    # A message that is little more than its fact need not be judged twice.
                    sources = (self._store.get(message_id, Message) for message_id in record.message_ids)
                    quoted.update(m.id for m in sources if m and _adds_little(m.text, record.text))
                quoted.add(record.id)
                yield record

        take(found.facts, 24 if advice else 14)
        take(found.messages, 2 if advice else 6)
        take(episodes, wish.intents["review"] > 0.3 and not period)
        take(found.implied, 3 if len(found.facts) else most)
        return chosen

    def _chat_of(self, memory: Recalled) -> str | None:
        source = self._store.get(next(iter(memory.message_ids), None), Message)
        return source.conversation if source else None

    def _closest_vector(self, record: Indexed, query: Query) -> Floats:
        row = self._index.rows.get(record.id, 0)
        vectors = np.vstack([self._index.whole_vectors(np.array([row])), self._index.passage_vectors(row)])
        closest: Floats = vectors[(vectors @ query.vector).argmax()]
        return closest


def _adds_little(text: str, known: str) -> bool:
    said = set(content_words(text[:2000]))
    return len(said - set(content_words(known))) <= len(said) / 4
