"""The read gate: which memories, if any, a message needs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from math import inf

from assistant.inference.encoders import Encoder, Floats
from assistant.recall.candidates import Scope
from assistant.recall.chat_topics import Thread, carries_words, period_in_context, points_back, split_threads
from assistant.recall.date_order import DateOrders
from assistant.recall.heads import INTENTS, Intents, Wish, load_heads
from assistant.recall.index import Index
from assistant.recall.judge import Judge, Judged
from assistant.recall.memories import Recollection
from assistant.recall.presenter import Presenter
from assistant.recall.priors import REVIEWS_FROM, share_reviewing
from assistant.recall.query import Query, clipped, understand
from assistant.recall.signals import shared_words
from assistant.recall.thresholds import (
    ANSWERS,
    CLEARLY_WANTED,
    MAX_MEMORIES,
    MAY_ASK_MEMORY,
    MOST_ANSWERS,
    MOST_BELOW_THE_BEST,
    WANTED,
    fitted,
    passing,
    with_answers,
    with_sure_answers,
)
from assistant.records import Conversation, Message
from assistant.text.language import is_foreign, load_identifier
from assistant.text.periods import Period
from assistant.text.words import content_words
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled

_ASKS_MEMORY = 0.6
_ONLY_ASKS = 0.8
_ON_THE_TOPIC = 1.0
_A_PAUSE = timedelta(minutes=30)
_MESSAGES_THREADED = 60


class ReadGate:
    def __init__(
        self, store: RecordReader, index: Index, presenter: Presenter, encoder: Encoder, orders: DateOrders
    ) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self._orders = orders
        self._judge = Judge(store, index, presenter, encoder)
        self._read = lru_cache(512)(self._read_anew)

    def load_models(self) -> None:
        self._judge.reranker.load()
        load_identifier()

    def clear_cache(self) -> None:
        self._read.cache_clear()
        self._judge.clear_cache()

    def choose(self, text: str, key: str | None, now: datetime, before: int | None, unfinished: bool) -> Recollection:
        query, wish = self._understand(text, now)
        found = self._choose(text, query, wish, key, now, before, unfinished)
        asking = _asks_memory(wish.intents) + wish.intents["followup"]
        return replace(found, asking=asking, foreign=query.foreign, reviews=share_reviewing(query, wish) > REVIEWS_FROM)

    def _choose(
        self, text: str, query: Query, wish: Wish, key: str | None, now: datetime, before: int | None, unfinished: bool
    ) -> Recollection:
        chat = self._store.get(key, Conversation)
        history = self._store.messages(chat.id) if chat else []
        own = frozenset(message.id for message in history if message.position == before)
        history = [message for message in history if before is None or message.position < before][-_MESSAGES_THREADED:]
        scope = Scope(now, key, chat.project if chat else "", before, own)
        if wish.intents["social"] > 0.8:
            return Recollection()
        if period := period_in_context(text, history, now, self._orders.usual()):
            return Recollection(fitted(self._in_period(period, scope)[0]))
        unsaved = [m for m in history[-16:] if m.role == "user" and self._store.is_unsaved(m.id)]
        judged = self._judge.judge(query, wish, scope, unsaved=unsaved)
        if query.period and _asks_memory(wish.intents) + wish.intents["followup"] + wish.intents["resume"] > 0.4:
            then, on_the_subject = self._in_period(query.period, scope)
            # People also tell of a time long before or after it.
            if then and (on_the_subject or not judged or judged[0].score < CLEARLY_WANTED):
                memories = fitted(then)
                answers = memories[:MOST_ANSWERS] if _asks_memory(wish.intents) > 0.5 and not query.foreign else ()
                return Recollection(memories, answers)
        wanted = passing(judged, query, wish.intents)
        if query.foreign:
            return Recollection(fitted(one.memory for one in wanted))
        if history and _leans_on(history, query, wish.intents, judged, now):
            return self._in_thread(query, wish, history, scope, wanted)
        if unfinished and _asks_memory(wish.intents) > MAY_ASK_MEMORY:
            # A guess costs nothing if it is wrong, and saves the wait if it is right.
            return with_answers(wanted or judged[:1], least=-inf)
        if wish.intents["memory"] > _ASKS_MEMORY and wish.intents["advice"] < 0.25:
            return with_answers(wanted, ANSWERS)
        return with_sure_answers(wanted, _asks_memory(wish.intents))

    def read(self, text: str) -> tuple[Floats, Wish]:
        return self._read(clipped(text))

    def only_asks(self, text: str) -> bool:
        intents = self.read(text)[1].intents
        return _asks_memory(intents) + intents["general"] + intents["social"] > _ONLY_ASKS

    def _understand(self, text: str, now: datetime) -> tuple[Query, Wish]:
        vector, wish = self.read(text)
        query = understand(text, vector, now, list(self._index.speakers), self._orders.usual())
        query = replace(query, foreign=is_foreign(query.text))
        # The intents were learned from one user's English.
        return query, (replace(wish, intents=_only("memory")) if query.speaker or query.foreign else wish)

    def _read_anew(self, text: str) -> tuple[Floats, Wish]:
        vector = self._encoder.encode([text])[0]
        return vector, load_heads().wish(text, vector)

    def _in_period(self, period: Period, scope: Scope) -> tuple[list[Recalled], bool]:
        """What was said then about the subject or, if the question names none that shows, whatever was said."""
        query, wish = self._understand(period.rest or "what", scope.now)
        wish = replace(wish, intents=_only("review"))
        judged = self._judge.judge(replace(query, period=period), wish, scope, period)
        if judged and judged[0].score > WANTED:
            return [one.memory for one in judged if one.score > judged[0].score - 2 * MOST_BELOW_THE_BEST], True
        return [one.memory for one in judged if one.memory.role == "user"], False

    def _in_thread(
        self, own: Query, wish: Wish, history: Sequence[Message], scope: Scope, by_itself: list[Judged]
    ) -> Recollection:
        thread = self._thread_meant(own, wish.intents, history)
        resuming = wish.intents["resume"] > 0.5
        if thread is None:
            return Recollection(fitted(one.memory for one in by_itself))
        context = thread.context()
        query, in_context = self._understand(context + (f" {own.text}" if carries_words(own.text) else ""), scope.now)
        # A follow-up is personal if its thread is, or if it plainly asks to be reminded.
        personal = max(1 - thread.intents["general"] - thread.intents["social"], _asks_memory(wish.intents))
        advice = personal * max(wish.intents["advice"], thread.intents["advice"] * wish.intents["followup"])
        intents = {**_only("general", 1 - personal), "memory": personal - advice, "advice": advice}
        scope = replace(scope, skipped=scope.skipped | {message.id for message in (*history[-4:], thread.opener)})
        judged = self._judge.judge(replace(query, period=None), replace(in_context, intents=intents), scope)
        topic = f"{context} {thread.messages[-1].text[:300]}"
        judged = sorted((_favouring(topic, one) for one in judged), key=lambda one: -one.score)
        # What is on the topic by name leaves no need to cast wide.
        named = bool(judged) and bool(shared_words(topic, judged[0].memory.text)[0])
        wanted = passing(judged, query, {**intents, "advice": min(advice, 0.5)} if named else intents)
        if resuming:  # It may be a return to a topic of some other chat.
            wanted += [one for one in by_itself[:1] if shared_words(own.text, one.memory.text)[0]]
        found = with_sure_answers(wanted, _asks_memory(wish.intents) + (1 - advice) * wish.intents["followup"] / 2)
        given = {memory_id for message in thread.messages for memory_id in message.recalled}
        if any(memory.id in given for memory in found.answers) and wish.intents["memory"] < _ASKS_MEMORY:
            found = Recollection(found.memories)  # It answered the question before this one.
        with self._store.lock:
            if (resuming or thread.opener not in history[-4:]) and not self._presenter.is_silenced(thread.opener):
                opener = self._presenter.present(thread.opener, scope.now)
                found = replace(found, memories=fitted([*found.memories[: MAX_MEMORIES - 1], opener]))
        return found

    def _thread_meant(self, query: Query, intents: Intents, history: Sequence[Message]) -> Thread | None:
        threads = split_threads(history, lambda said: self.read(said)[1].intents)
        if len(threads) < 2:
            return next(iter(threads), None)
        if named := [thread for thread in threads if shared_words(query.text, thread.context())[0]]:
            return named[-1]
        last = threads[-1]
        if intents["resume"] > 0.4 or (last.is_aside and (_asks_memory(intents) > 0.3 or self._was_thanked(last))):
            return next((earlier for earlier in reversed(threads[:-1]) if not earlier.is_aside), threads[-2])
        return last

    def _was_thanked(self, thread: Thread) -> bool:
        last = [message for message in thread.messages if message.role == "user"][-1]
        return self.read(last.text)[1].intents["social"] > 0.4 or not content_words(last.text)


def _leans_on(
    history: Sequence[Message], query: Query, intents: Intents, judged: Sequence[Judged], now: datetime
) -> bool:
    """Whether the message needs the chat before it to make sense, given what it found by itself."""
    best, second, *_ = [*(one.score for one in judged), -inf, -inf]
    if points_back(query.text):
        return intents["followup"] + intents["resume"] > 0.2 or best < CLEARLY_WANTED or best - second < 2
    names_it = bool(judged) and bool(shared_words(query.text, judged[0].memory.text)[0])
    if intents["followup"] < 0.5 and best - second > 2 and (names_it or best > CLEARLY_WANTED):
        return False
    vague = len(query.words) <= 2 and best - second < 2 and best > WANTED and now - history[-1].at < _A_PAUSE
    return intents["followup"] + intents["resume"] > 0.4 or (
        vague and intents["memory"] < 0.8 and intents["general"] < 0.3
    )


def _favouring(topic: str, one: Judged) -> Judged:
    shift = _ON_THE_TOPIC if shared_words(topic, one.memory.text)[0] else -_ON_THE_TOPIC
    return replace(one, score=one.score + shift, answers=one.answers + min(shift, 0))


def _only(intent: str, share: float = 1) -> dict[str, float]:
    return {**dict.fromkeys(INTENTS, 0.0), intent: share}


def _asks_memory(intents: Intents) -> float:
    return intents["memory"] + intents["review"]
