"""The four things that an app can do. Each checks its token before the work, and again before the answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from threading import Lock

from msgspec.structs import replace

from assistant.errors import BadInput, MessageTooLong, NotAllowed
from assistant.memory.controls import MAX_FACT_CHARACTERS
from assistant.planner.ledger import Ledger, project_of
from assistant.recall.disclosure import MOST_FOUND, Leave
from assistant.recall.walls import Sight
from assistant.records import Entry, Message, Record, Token
from assistant.service.core import Core
from assistant.service.tokens.notes import Notes
from assistant.service.tokens.registry import Tokens
from assistant.views.memories import Recalled
from assistant.views.tokens import SharedMemory, SharedPlan

MOST_DAYS = 366
MOST_YEARS_AHEAD = 100  # A series is counted out from its start.
MOST_WRITTEN = 1000  # By one token.


class Visits:
    def __init__(self, core: Core, tokens: Tokens) -> None:
        self._core = core
        self._store = core.store
        self._tokens = tokens
        self._disclosure = core.recall.disclosure
        self._notes = Notes(core.store)
        self._one_at_a_time = Lock()  # So that busy apps can't crowd the user out.

    def recall(self, token_id: str, query: str, now: datetime) -> list[SharedMemory]:
        with self._as(token_id) as (_, leave):
            return self._given(token_id, "recall", self._disclosure.recall(_checked(query), leave, now), now)

    def search(self, token_id: str, query: str, limit: int, now: datetime) -> list[SharedMemory]:
        with self._as(token_id) as (_, leave):
            if limit < 1:
                raise BadInput("The number of results must be at least 1.")
            found = self._disclosure.search(_checked(query), min(limit, MOST_FOUND), leave, now)
            return self._given(token_id, "search", found, now)

    def agenda(self, token_id: str, start: date, end: date, now: datetime) -> list[SharedPlan]:
        with self._as(token_id) as (_, leave):
            if not 0 <= (end - start).days < MOST_DAYS:
                raise BadInput(f"Ask for 1 to {MOST_DAYS} days of the agenda, with the start before the end.")
            if end.year > now.year + MOST_YEARS_AHEAD:
                raise BadInput(f"That is over {MOST_YEARS_AHEAD} years ahead. Ask for nearer days.")
            outlook = self._core.planner.outlook(now, Sight(leave.project, walled=True))
            items = outlook.agenda(start, end)
            texts = list({item.text for item in items})
            is_fit = dict(zip(texts, self._disclosure.fit_to_give(texts), strict=True))
            with self._store.lock:
                ids = {i for i in {item.id for item in items} if self._may_give(outlook.ledger, i, leave)}
                items = [item for item in items if item.id in ids and is_fit[item.text]]
                self._tokens.note(token_id, "agenda", {item.id for item in items}, now)
            return [SharedPlan(i.text, i.kind, i.on, i.at, i.until, i.vague, i.repeats) for i in items]

    def remember(self, token_id: str, text: str, now: datetime) -> SharedMemory:
        """The answer is the same whether or not the fact waits for review, which would tell what else is known."""
        with self._as(token_id) as (token, leave):
            if not token.writes:
                raise NotAllowed("This token only reads. One made with `fireside tokens add NAME --write` can write.")
            fact = self._notes.as_a_fact(_checked(text), token.name, leave.project, now, self._core.date_orders.usual())
            with self._store.lock:
                written = self._tokens.written(token)
                if all(other.quotes[0].text != fact.quotes[0].text for other in written):
                    if len(written) >= MOST_WRITTEN:
                        raise NotAllowed(f"This token has written {MOST_WRITTEN:,} facts, its limit. Make a new one.")
                    fact = replace(fact, project=self._tokens.project_of(token))  # It may have been renamed since.
                    self._tokens.note(token_id, "remember", [fact.id], now, put=[fact])
            return SharedMemory(fact.quotes[0].text, now, on=fact.on)

    @contextmanager
    def _as(self, token_id: str) -> Iterator[tuple[Token, Leave]]:
        with self._one_at_a_time:
            with self._store.lock:
                token = self._tokens.require(token_id)
                leave = Leave(self._tokens.project_of(token), {fact.id for fact in self._tokens.written(token)})
            yield token, leave

    def _given(self, token_id: str, tool: str, found: Sequence[Recalled], now: datetime) -> list[SharedMemory]:
        with self._store.lock:
            found = [memory for memory in found if self._store.get(memory.id, Record)]
            self._tokens.note(token_id, tool, [memory.id for memory in found], now)
        return [SharedMemory(m.text, m.at, m.outdated, m.on, m.speaker) for m in found]

    def _may_give(self, ledger: Ledger, thing_id: str, leave: Leave) -> bool:
        """Only if every message that made or moved it may be given. One time of a series answers for the series."""
        thing = ledger.things[thing_id]
        series = ledger.things.get(thing.entries[0].beside or "") if thing.entries[0].act == "move" else None
        entries = [*thing.entries, *(series.entries if series else ())]
        if any(self._store.is_unsaved(entry.id) or not self._store.get(entry.id, Entry) for entry in entries):
            return False
        messages = filter(None, (self._store.get(entry.message_id, Message) for entry in entries))
        is_own = project_of(self._store, (series or thing).entries[0]) == leave.project
        return is_own and all(self._disclosure.may_give(message, leave) for message in messages)


def _checked(text: str) -> str:
    if not text.strip():
        raise BadInput("That is empty. Give some words.")
    if len(text) > MAX_FACT_CHARACTERS:
        raise MessageTooLong(len(text), MAX_FACT_CHARACTERS, "characters")
    return text.strip()
