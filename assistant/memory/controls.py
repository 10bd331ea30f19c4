"""What the user decides about facts."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from assistant.errors import BadInput, MessageTooLong
from assistant.memory.changes import reinstated
from assistant.memory.danger import refuse_danger
from assistant.memory.extraction import OwnWords
from assistant.memory.fact_dates import timed
from assistant.memory.feedback import UserFeedback
from assistant.memory.learner import Learner
from assistant.memory.model_wording import supports
from assistant.memory.words import masked, place_in_chat, stems
from assistant.recall.danger_screen import DangerScreen
from assistant.records import Change, Conversation, Fact, Feedback, Message, Quote
from assistant.text.codes import find_codes
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten
from assistant.vault.access import RecordEraser

MAX_FACT_CHARACTERS = 2000
_READ_FROM_THE_WORDS = ("kind", "subject", "delicate", "on", "over_on", "fades_at")


class Controls:
    def __init__(self, store: RecordEraser, screen: DangerScreen, learner: Learner, tuning: UserFeedback) -> None:
        self._store = store
        self._screen = screen
        self._learner = learner
        self._tuning = tuning

    def remember(self, text: str, now: datetime, message: Message | None = None) -> Fact:
        """Kept word for word, secrets included. It fades only if it names its own end."""
        fact = self._learner.gate.whole(_checked(text)).fact(now, message.id if message else None)
        ends = fact.over_on or fact.kind == "temporary" or fact.on
        chat = self._store.get(message.conversation, Conversation) if message else None
        project = chat.project if chat and fact.kind != "name" else ""
        fades_at = fact.fades_at if ends else None
        return self._learner.add(replace(fact, project=project, fades_at=fades_at, screened=True, added=True))

    def propose(self, text: str, at: datetime) -> Fact | None:
        text = shorten(mask(text, find_secrets(text)), MAX_FACT_CHARACTERS)
        quote = Quote(text, at, codes=tuple(find_codes(text)))
        refuse_danger(text)
        with self._store.lock:
            known = any(fact.quotes[0].text == text for fact in self._store.all(Fact))
            if known or not text or self._tuning.is_barred(quote):
                return None
            self._store.put(fact := Fact(quotes=(quote,), status="review", confidence=0.5, screened=True))
            return fact

    def save_from_tool(self, claim: str, message: Message) -> bool:
        """What is saved is the user's own sentence. The model only points at it."""
        if not self._screen.admits(message):
            return False
        said = OwnWords(masked(*place_in_chat(self._store, message)))
        self._learner.gate.read([said])
        for statement in said.statements:
            kinds = statement.reading.kinds
            if statement.asserted and kinds["question"] + kinds["request"] < 0.5 and supports(statement.text, claim):
                fact = replace(statement.fact(message.at, message.id), status="kept")
                if not self._tuning.is_barred(fact.quotes[0]):
                    project = self._store.require(message.conversation, Conversation).project
                    self._learner.add(replace(fact, project="" if fact.kind == "name" else project))
                    return True
        return False

    def keep(self, fact_id: str) -> Fact:
        fact = self._store.require(fact_id, Fact)
        self._store.put(*_feedback(fact, kept=True))
        if fact.status == "kept":
            return self.change(fact_id, confidence=1.0)
        if not fact.message_ids:  # Proposed by an import, and not read yet.
            read = self._learner.gate.whole(fact.text).fact(fact.at)
            fact = replace(read, id=fact.id, quotes=fact.quotes, edited=fact.edited, screened=fact.screened)
        held = self._learner.add(replace(fact, status="kept", confidence=1.0))
        if held.id != fact_id:
            self._store.discard([fact_id])
        return held

    def reject(self, fact_id: str) -> None:
        with self._store.lock:
            fact = self._store.require(fact_id, Fact)
            gone, _ = self._store.cascade([fact_id])
            put = [*reinstated(self._store, gone), *self._tuning.bars(fact.quotes), *_feedback(fact, kept=False)]
            # Words that were given to `remember` are held nowhere else, so they must leave the disk.
            self._store.erase([fact_id], put=put)

    def restore(self, fact_id: str) -> Fact:
        with self._store.lock:
            fact = replace(self._store.require(fact_id, Fact), valid_until=None, fades_at=None)
            changes = [change for change in self._store.derived(fact_id, Change) if change.fact == fact_id]
            undone = [
                Feedback(message_id=c.message_id, text="", kept=True, undid_change=True)
                for c in changes
                if c.message_id
            ]
            self._store.discard([change.id for change in changes], put=[fact, *undone])
            return fact

    def edit(self, fact_id: str, text: str) -> Fact:
        text = _checked(text)
        statement = self._learner.gate.whole(text)
        with self._store.lock:
            fact = self._store.require(fact_id, Fact)
            # Words that share little with the old ones are no correction, and may be another sort of fact.
            is_correction = len(stems(text) & stems(fact.text)) * 2 >= len(stems(fact.text))
            read = replace(fact, quotes=(Quote(text, fact.at),)) if is_correction else statement.fact(fact.at)
            read = timed(read, {read.kind: 1}, near=fact.on if is_correction else None)
            # References are read from the quotes, and the old ones may be just what was wrong.
            first, *rest = (replace(quote, codes=()) for quote in fact.quotes)
            quotes = (replace(first, codes=tuple(find_codes(text))), *rest)
            meaning = {name: getattr(read, name) for name in _READ_FROM_THE_WORDS}
            self.change(fact_id, edited=text, quotes=quotes, screened=True, **meaning)
        return self.keep(fact_id)

    def change(self, fact_id: str, **fields: Any) -> Fact:
        with self._store.lock:
            self._store.put(fact := replace(self._store.require(fact_id, Fact), **fields))
            return fact


def _checked(text: str) -> str:
    if not text.strip():
        raise BadInput("A fact can't be empty. Type what should be remembered.")
    if len(text) > MAX_FACT_CHARACTERS:
        raise MessageTooLong(len(text), MAX_FACT_CHARACTERS, "characters")
    refuse_danger(text)
    return text.strip()


def _feedback(fact: Fact, *, kept: bool) -> list[Feedback]:
    quote = fact.quotes[0]
    if not quote.message_id:
        return []
    return [Feedback(id=f"feedback-{fact.id}", message_id=quote.message_id, text=quote.text, kept=kept)]
