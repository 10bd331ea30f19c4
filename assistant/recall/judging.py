"""Scores candidate memories for one standalone query. A score is the log-odds that the memory is wanted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from assistant.inference.encoders import Encoder, Floats, Reranker
from assistant.recall.candidates import Scope, find_candidates
from assistant.recall.heads import Wish, load_heads
from assistant.recall.index import Index, Indexed
from assistant.recall.memories import Recalled
from assistant.recall.presenting import Presenter
from assistant.recall.query import Query
from assistant.recall.signals import in_other_script, shared_words, signals, with_reranker
from assistant.records import Episode, Fact, Message, Studied, Verdict
from assistant.text.periods import Period
from assistant.text.sentences import shorten
from assistant.text.words import content_words, fold
from assistant.vault.store import Store

_JUDGED = 14
_JUDGED_FOR_ADVICE = 30  # These skip the reranker, and cost little.
_MOST_RERANKED = 8
_BESIDE_A_BETTER_ONE = 1.5
_YEAR_SECONDS = 365 * 86_400
_RERANKED_CHARACTERS = 240
_WORTH_RERANKING = -7.0
_HOPELESSLY_BEHIND = 6.0
_QUESTION = re.compile(
    r"[?？]\W*$|^\W*(?:what|whats|who|where|when|why|how|which|is|are|do|does|did|can|could|should|explain)\b",
    re.IGNORECASE,
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:before|used to|previous\w*|former\w*|old|earlier|originally|back then|ex)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Judged:
    memory: Recalled
    score: float
    answers: float  # The log-odds that it answers the question.


class Judge:
    def __init__(self, store: Store, index: Index, presenter: Presenter, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self.reranker = Reranker("answers")

    def judge(
        self, query: Query, wish: Wish, scope: Scope, period: Period | None = None, unsaved: Sequence[Message] = ()
    ) -> list[Judged]:
        """Best first. An incognito chat's messages are in no index, so they are handed in."""
        heads = load_heads(self._encoder.name)
        with self._store.lock:
            records = [*self._shortlist(query, wish, scope, period), *unsaved]
            memories = [self._presenter.present(record, scope.now, query.vector, query.words) for record in records]
            vectors = np.array([self._closest_vector(record, query) for record in records], np.float32)
            priors = np.array([self._prior(r, m, query, wish, scope) for r, m in zip(records, memories, strict=True)])
            chats = [self._chat_of(memory) for memory in memories]
        if not records:
            return []
        lacking = np.flatnonzero(~vectors.any(axis=1))
        vectors[lacking] = self._encoder.passages([memories[n].text for n in lacking])
        texts = [f"{m.speaker}: {m.text}" if m.speaker else m.text for m in memories]
        given = signals(heads, query.text, query.vector, wish, texts, vectors)
        likeness = heads.likeness(query.vector, vectors)
        logits = heads.judge("screen", given, wish.intents)
        in_english = np.array([not (in_other_script(query.text) or in_other_script(text)) for text in texts])
        for n, text in enumerate(texts):
            shared, total = shared_words(query.text, text)
            if not in_english[n]:
                # The judge learned from English and rests on an English reranker, so here the words decide.
                by_words = 1.1 * min(len(shared), 4) + 4 * len(shared) / max(total, 1) - 4.3
                logits[n] = max(by_words, 14 * (likeness[n] - 0.5)) if self._encoder.multilingual else by_words
            elif any(self.reranker.is_rare(word) for word in shared):
                priors[n] += 2  # A shared name or code is seldom chance.
        guesses = logits[:, 0] + priors
        promising = np.flatnonzero(in_english & (guesses > max(_WORTH_RERANKING, guesses.max() - _HOPELESSLY_BEHIND)))
        most = 0 if wish.intents["advice"] > 0.8 else _MOST_RERANKED  # The reranker knows nothing of needs.
        promising = promising[np.argsort(-guesses[promising])[:most]]
        reranked = self.reranker.scores(query.text, [shorten(texts[n], _RERANKED_CHARACTERS) for n in promising])
        logits[promising] = heads.judge("judge", with_reranker(given[promising], reranked), wish.intents)
        logits += priors[:, None]
        for n, chat in enumerate(chats):
            # What was said in the same chat as a good memory, and on the same subject, belongs with it.
            if chat and chat != scope.key and priors[n] >= 0 and shared_words(query.text, texts[n])[0]:
                best = max(logits[other, 0] for other, same in enumerate(chats) if same == chat)
                logits[n, 0] = max(logits[n, 0], best - _BESIDE_A_BETTER_ONE)
        judged = [Judged(memory, *row) for memory, row in zip(memories, logits.tolist(), strict=True)]
        return sorted(judged, key=lambda one: -one.score)

    def _shortlist(self, query: Query, wish: Wish, scope: Scope, period: Period | None) -> list[Indexed]:
        found = find_candidates(self._index, load_heads(self._encoder.name), query, wish, scope, period)
        advice = wish.intents["advice"] > 0.5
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

        take(found.facts, 24 if advice else 5)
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

    def _prior(self, record: Indexed, memory: Recalled, query: Query, wish: Wish, scope: Scope) -> float:
        """What the kind of memory says, whatever its words."""
        reviewing = max(wish.intents["review"], query.role == "assistant")
        prior = -6.0 if self._was_called_irrelevant(record, query) else 0.0
        if _ABOUT_THE_PAST.search(query.text):
            prior += memory.outdated
        elif memory.outdated:
            prior -= 1 + 4 * wish.intents["advice"]
        if isinstance(record, Fact):
            # Advice must respect a constraint, and may pass over a taste. Both grow less sure with age.
            binding = 1.5 if record.kind == "health" or record.pinned else 0.0 if record.kind == "preference" else 0.75
            age = min((scope.now - record.at).total_seconds() / _YEAR_SECONDS, 1)
            return prior + wish.intents["advice"] * (binding - 0.75 * age)
        if not isinstance(record, Message) or record.speaker or self._store.derived(record.id, Fact):
            return prior
        if record.role == "assistant":
            # Our own words are no evidence about the user, least of all where they only repeat a memory.
            return prior - (1 - reviewing) * (5 if record.recalled else 3) - (query.role == "user")
        if set(content_words(record.text[:300])) == set(content_words(query.text)) and _QUESTION.search(record.text):
            return prior - 12
        if self._store.derived(record.id, Studied):
            prior -= 1.5 - 0.5 * reviewing  # The write gate found nothing lasting in it.
        return prior - (1 - reviewing) * 2 * bool(_QUESTION.search(record.text))

    def _was_called_irrelevant(self, record: Indexed, query: Query) -> bool:
        for verdict in self._store.derived(record.id, Verdict):
            if verdict.memory == record.id and (question := self._store.get(verdict.question, Message)):
                shared, total = shared_words(query.text, question.text)
                if fold(query.text) == fold(question.text) or len(shared) >= max(total / 2, 1):
                    return True
        return False


def _adds_little(text: str, known: str) -> bool:
    said = set(content_words(text[:2000]))
    return len(said - set(content_words(known))) <= len(said) / 4
