"""The one way from a message to memories: understand, gather, score, select, present. `search` stops after scoring."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice

import numpy as np

from assistant.inference.encoders import Encoder
from assistant.recall.discretion import may_be_shown
from assistant.recall.gathering import POOL, gather
from assistant.recall.index import Index, Kind, Mask
from assistant.recall.memories import Recollection
from assistant.recall.portrait import WHO_SOMEONE_IS, other_traits, wants_a_portrait
from assistant.recall.presenter import Presenter
from assistant.recall.query import Query, Understanding
from assistant.recall.scoring import SCORED, Candidate, Scorer, candidates_of
from assistant.recall.selection import Selection, select
from assistant.recall.silence import Silence
from assistant.recall.walls import Sight
from assistant.records import Conversation, DateOrder, Fact, Message
from assistant.vault.access import RecordReader, facts_from
from assistant.views.memories import Hit

_NEEDS_NO_MEMORY = 0.98
_UNSAVED_SCORED = 8
_IN_PERIOD_SCORED = 8
_STILL_IN_VIEW = 4  # Messages.
_AS_IF_GATHERED = {"gathered": -1.0}


class Pipeline:
    def __init__(self, store: RecordReader, index: Index, order: Callable[[], DateOrder | None]) -> None:
        self._store = store
        self._index = index
        self.silence, self.presenter = Silence(store), Presenter(store, index)
        self._order = order
        self.understanding = Understanding(Encoder())
        self.scorer = Scorer(store, index, Encoder())

    def understand(self, text: str, now: datetime, history: Sequence[Message] = ()) -> Query:
        return self.understanding.of(text, now, history, list(self._index.speakers), self._order())

    def search(self, text: str, k: int, now: datetime, sight: Sight | None) -> list[Hit]:
        query = self.understand(text, now).as_a_search()
        with self._store.lock:
            allowed = self.searchable() & self._index.visible(sight)
            pool = candidates_of(gather(self._index, query, allowed, max(k, POOL)))
        found = [one for one in pool if isinstance(one.record, Message)]
        ranked = [*self.scorer.score(query, found[:SCORED]), *found[SCORED:]][:k]
        return [Hit.of(one.record, one.odds) for one in ranked if isinstance(one.record, Message)]

    def recall(self, text: str, key: str | None, now: datetime, before: int | None) -> Recollection:
        chat = self._store.get(key, Conversation)
        messages = self._store.messages(chat.id) if chat else []
        history = [message for message in messages if before is None or message.position < before]
        query = self.understand(text, now, history)
        found = Recollection(
            asking=query.reminding + query.reading.follows * bool(history),
            foreign=query.foreign,
            reviews=query.reviews,
            for_others=query.text * query.for_others,
        )
        if query.reading.share("general", "social") > _NEEDS_NO_MEMORY and not query.topic:
            return found
        in_view = history[-_STILL_IN_VIEW:] if query.topic else []
        is_a_return = query.topic and query.reading.resumes > query.reading.follows
        digression = [message for message in history if is_a_return and message.position > query.topic[-1].position + 1]
        with self._store.lock:
            allowed = self.allowed(
                query, Sight.of(self._store, chat), [*in_view, *digression, *messages[len(history) :]]
            )
        # An incognito chat's messages are in no index.
        unsaved = [m for m in history if m.role == "user" and self._store.is_unsaved(m.id) and m not in in_view]
        chosen = self.portrait(query, allowed, self.choose) or self.choose(query, allowed, unsaved[-_UNSAVED_SCORED:])
        with self._store.lock:
            # The topic's opening may have left the model's window.
            openers = (m for m in query.topic[:1] if m not in in_view and not self.silence.covers(m))
            chosen.shown += [Candidate(m) for m in openers if not query.for_others]
            return self.presenter.recollection(found, query, chosen)

    def choose(self, query: Query, allowed: Mask, unsaved: Sequence[Message] = ()) -> Selection:
        shortlist = [*self.shortlist(query, allowed), *(Candidate(message, _AS_IF_GATHERED) for message in unsaved)]
        return select(query, [one for one in self.scorer.score(query, shortlist) if self._is_discreet(query, one)])

    def portrait(self, query: Query, allowed: Mask, choose: Callable[[Query, Mask], Selection]) -> Selection | None:
        if query.reading.asks["about"] < 0.5:
            return None
        with self._store.lock:
            rows = np.flatnonzero(allowed & (self._index["kind"][: len(allowed)] == Kind.FACT))
            facts = [record for row in rows if isinstance(record := self._index.records[row], Fact)]
        if not wants_a_portrait(query, facts):
            return None
        parts = (choose(self.understand(question, query.now), allowed) for question in WHO_SOMEONE_IS)
        shown = [one for part in parts for one in part.answers[:1] if one.odds > 0.5]
        shown += [Candidate(fact, facts=[fact]) for fact in other_traits(query, facts) if not self.silence.covers(fact)]
        return Selection(shown, shown, is_a_list=True) if shown else None

    def searchable(self) -> Mask:
        kind, source = self._index["kind"], self._index["source"]
        mask: Mask = (kind == Kind.MESSAGE) | ((kind == Kind.FACT) & (kind[source] == Kind.MESSAGE))
        return mask

    def allowed(self, query: Query, sight: Sight, skipped: Sequence[Message] = ()) -> Mask:
        index = self._index
        allowed = index.visible(sight)
        if not query.reviews:  # Our own words may have been a guess, and are no evidence about the user.
            allowed &= (index["kind"] == Kind.FACT) | (index["by_user"] > 0) | (index["speaker"] > 0)
        rows = [index.rows[message.id] for message in skipped if message.id in index.rows]
        allowed[rows] = False
        allowed &= ~np.isin(index["source"], rows)
        return allowed

    def shortlist(self, query: Query, allowed: Mask) -> list[Candidate]:
        with self._store.lock:
            pool = candidates_of(gather(self._index, query, allowed))
            in_period = [one for one in pool if one.signals["in_period"] and query.reminding > 0.5]
            ordered = dict.fromkeys([*in_period[:_IN_PERIOD_SCORED], *pool])
            return list(islice(self._fit_to_show(query, list(ordered)), SCORED))

    def _fit_to_show(self, query: Query, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """An earlier asking of the same question is no answer, and must not crowd one out."""
        asked = {query.text.casefold()}
        for one in candidates:
            text = one.record.text[:1000].casefold()
            if text in asked:
                continue
            asked |= {text} if one.signals["only_asks"] and not query.period else set()
            # If one fact of a message is muted, its others may still be heard of.
            records = facts_from(self._store, one.record.id) if self.silence.covers(one.record) else [one.record]
            yield from (Candidate(r, one.signals) for r in records if not self.silence.covers(r, query.text))

    def _is_discreet(self, query: Query, one: Candidate) -> bool:
        """A message that holds a confidence may still give its other fact."""
        if may_be_shown(query, one.facts, one.odds):
            return True
        if not (fact := one.fact) or not may_be_shown(
            query, [fact, *(f for f in one.facts if f.value in fact.text)], one.odds
        ):
            return False
        one.record, one.facts = fact, [fact]
        return True
