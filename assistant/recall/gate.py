"""The read gate: which memories, if any, a message needs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from math import inf, log

from assistant.inference.encoders import Encoder, Floats
from assistant.recall.candidates import Scope
from assistant.recall.heads import INTENTS, Intents, Wish, load_heads, purposes
from assistant.recall.index import Index
from assistant.recall.judging import Judge, Judged
from assistant.recall.memories import Recalled, Recollection
from assistant.recall.presenting import Presenter
from assistant.recall.query import Query, clipped, understand
from assistant.recall.signals import in_other_script
from assistant.recall.threads import Thread, carries_words, leans_on_the_chat, period_in_context, split_threads
from assistant.records import Conversation, Message
from assistant.text.periods import Period
from assistant.text.words import content_words
from assistant.vault.store import Store

MAX_MEMORIES = 8
MAX_CHARACTERS = 2400

# Log-odds, as the judge gives them.
_WANTED = -3.0
_WANTED_FOR_ADVICE = -5.0
_LEEWAY = 1.4
_CLEARLY_WANTED = 1.5
_ANSWERS = -1.5
_MOST_BELOW_THE_BEST = 3.5
_ANSWERS_BELOW_THE_BEST = 1.0

_ASKS_MEMORY = 0.75
_MAY_ASK_MEMORY = 0.3
_MOST_FOR_ADVICE = 6
_MOST_ANSWERS = 3
_MOST_DOUBTFUL = 3

_MESSAGES_THREADED = 60
_MOST_SOURCES = 3


class ReadGate:
    def __init__(self, store: Store, index: Index, presenter: Presenter, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self._judge = Judge(store, index, presenter, encoder)
        self._read = lru_cache(512)(self._read_anew)

    def load_models(self) -> None:
        self._judge.reranker.load()

    def clear_cache(self) -> None:
        self._read.cache_clear()

    def choose(self, text: str, key: str | None, now: datetime, before: int | None, unfinished: bool) -> Recollection:
        chat = self._store.get(key, Conversation)
        history = self._store.messages(chat.id) if chat else []
        own = frozenset(message.id for message in history if message.position == before)
        history = [message for message in history if before is None or message.position < before][-_MESSAGES_THREADED:]
        scope = Scope(now, key, chat.project if chat else "", before, own)
        query, wish = self._understand(text, now)
        if wish.intents["social"] > 0.8 and not in_other_script(text):
            return Recollection()
        if period := period_in_context(text, history, now):
            return Recollection(_fitted(self._in_period(period, scope)))
        if query.period and _asks_memory(wish.intents) > 0.4 and (found := self._in_period(query.period, scope)):
            return Recollection(_fitted(found), asks_memory=True, answers=_fitted(found)[:_MOST_ANSWERS])

        unsaved = [m for m in history[-16:] if m.role == "user" and self._store.is_unsaved(m.id)]
        judged = self._judge.judge(query, wish, scope, unsaved=unsaved)
        stands_alone = bool(judged) and judged[0].score > _CLEARLY_WANTED and wish.intents["followup"] < 0.5
        if history and not stands_alone and leans_on_the_chat(text, wish.intents):
            return Recollection(_fitted(self._in_thread(text, wish, history, scope)))
        wanted = _wanted(judged, query, wish.intents)
        if in_other_script(text):
            return Recollection(_fitted(one.memory for one in wanted))
        if unfinished and _asks_memory(wish.intents) > _MAY_ASK_MEMORY:
            # A guess costs nothing if it is wrong, and saves the wait if it is right.
            return _with_answers(wanted or judged[:1], least=-inf)
        if wish.intents["memory"] > _ASKS_MEMORY:
            return _with_answers(wanted, _ANSWERS)
        sure = _with_answers(wanted, _CLEARLY_WANTED)
        return sure if sure.answers and _asks_memory(wish.intents) > _MAY_ASK_MEMORY else Recollection(sure.memories)

    def read(self, text: str) -> tuple[Floats, Wish]:
        return self._read(clipped(text))

    def only_asks(self, text: str) -> bool:
        intents = self.read(text)[1].intents
        return _asks_memory(intents) + intents["general"] + intents["social"] > _ASKS_MEMORY

    def _understand(self, text: str, now: datetime) -> tuple[Query, Wish]:
        vector, wish = self.read(text)
        query = understand(text, vector, now, list(self._index.speakers))
        return query, (replace(wish, intents=_only("memory")) if query.speaker else wish)

    def _read_anew(self, text: str) -> tuple[Floats, Wish]:
        vector = self._encoder.queries([text])[0]
        return vector, load_heads(self._encoder.name).wish(text, vector)

    def _in_period(self, period: Period, scope: Scope) -> list[Recalled]:
        """What was said then about the subject or, if the question names none that shows, whatever was said."""
        query, wish = self._understand(period.rest or "what", scope.now)
        wish = replace(wish, intents=_only("review"))
        judged = self._judge.judge(replace(query, period=period), wish, scope, period)
        if judged and judged[0].score > _WANTED:
            return [one.memory for one in judged if one.score > judged[0].score - 2 * _MOST_BELOW_THE_BEST]
        return [one.memory for one in judged if one.memory.role == "user"]

    def _in_thread(self, text: str, wish: Wish, history: Sequence[Message], scope: Scope) -> list[Recalled]:
        threads = split_threads(history, lambda said: self.read(said)[1].intents)
        if not threads:
            return []
        thread = threads[-1]
        resuming = wish.intents["resume"] > 0.5
        closed = thread.is_aside and (_asks_memory(wish.intents) > 0.3 or self._was_thanked(thread))
        if len(threads) > 1 and (resuming or closed):
            thread = next((earlier for earlier in reversed(threads[:-1]) if not earlier.is_aside), threads[-2])
        with self._store.lock:
            opener = (
                []
                if self._presenter.is_silenced(thread.opener)
                else [self._presenter.present(thread.opener, scope.now)]
            )
        if resuming:
            return opener
        query, in_context = self._understand(thread.context() + (f" {text}" if carries_words(text) else ""), scope.now)
        # A follow-up is personal if its thread is, or if it plainly asks to be reminded.
        personal = max(1 - thread.intents["general"] - thread.intents["social"], _asks_memory(wish.intents))
        advice = personal * max(wish.intents["advice"], thread.intents["advice"] * wish.intents["followup"])
        intents = {**_only("general", 1 - personal), "memory": personal - advice, "advice": advice}
        recent = frozenset(message.id for message in (*history[-4:], thread.opener))
        scope = replace(scope, skipped=scope.skipped | recent)
        judged = self._judge.judge(replace(query, period=None), replace(in_context, intents=intents), scope)
        return [one.memory for one in _wanted(judged, query, intents)] + (
            opener if thread.opener not in history[-4:] else []
        )

    def _was_thanked(self, thread: Thread) -> bool:
        last = [message for message in thread.messages if message.role == "user"][-1]
        return self.read(last.text)[1].intents["social"] > 0.4 or not content_words(last.text)


def _only(intent: str, share: float = 1) -> dict[str, float]:
    return {**dict.fromkeys(INTENTS, 0.0), intent: share}


def _asks_memory(intents: Intents) -> float:
    return intents["memory"] + intents["review"]


def _wanted(judged: Sequence[Judged], query: Query, intents: Intents) -> list[Judged]:
    if not judged:
        return []
    # A wordy message matches no memory closely, so the bar drops if it is plainly a personal one.
    leeway = _LEEWAY * log(min(max(len(query.words) - 1, 1), 8)) * (1 - purposes(intents)[2]) ** 2
    if intents["advice"] > 0.5:
        # Many things can bear on advice, and missing an allergy costs more than one memory too many.
        return [one for one in judged if one.score > _WANTED_FOR_ADVICE - leeway / 2][:_MOST_FOR_ADVICE]
    least = max(_WANTED - leeway - 3 * intents["advice"], judged[0].score - _MOST_BELOW_THE_BEST)
    return [one for n, one in enumerate(judged) if one.score > (least if n < _MOST_DOUBTFUL else max(least, _WANTED))]


def _with_answers(wanted: Sequence[Judged], least: float) -> Recollection:
    best = max((one.answers for one in wanted), default=0)
    # A second answer must be sure of itself.
    bar = max(min(best, _CLEARLY_WANTED), best - _ANSWERS_BELOW_THE_BEST, least)
    answering = {one.memory.id for one in wanted if one.answers >= bar}
    memories = _fitted(one.memory for one in wanted)
    answers = tuple(memory for memory in memories if memory.id in answering)
    return Recollection(memories, asks_memory=True, answers=answers[:_MOST_ANSWERS])


def _fitted(memories: Iterable[Recalled]) -> tuple[Recalled, ...]:
    """The best that fit, with repeats collapsed into one."""
    kept: list[Recalled] = []
    for memory in memories:
        repeated = next((n for n, other in enumerate(kept) if _repeats(memory, other)), None)
        if repeated is not None:
            sources = tuple(dict.fromkeys((*kept[repeated].message_ids, *memory.message_ids)))
            kept[repeated] = replace(kept[repeated], message_ids=sources[:_MOST_SOURCES])
        elif len(kept) < MAX_MEMORIES and sum(len(one.text) for one in (*kept, memory)) <= MAX_CHARACTERS:
            kept.append(memory)
    return tuple(kept)


def _repeats(memory: Recalled, other: Recalled) -> bool:
    if (memory.role, memory.speaker, memory.outdated) != (other.role, other.speaker, other.outdated):
        return False
    said, already = set(content_words(memory.text)), set(content_words(other.text))
    same_source = not set(memory.message_ids).isdisjoint(other.message_ids)
    return said == already or (same_source and (said < already or already < said))
