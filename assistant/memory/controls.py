"""What the user decides about facts."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from assistant.errors import BadInput, MessageTooLong
from assistant.memory.bars import bars, is_barred, is_quote_barred
from assistant.memory.danger import refuse_danger
from assistant.memory.fact_dates import timed
from assistant.memory.feedback import disputes
from assistant.memory.learner import Learner
from assistant.memory.model_wording import supports
from assistant.memory.own_wording import from_own_words, reread
from assistant.memory.reinstating import changes_to, reinstated
from assistant.memory.statements import KEPT_FROM
from assistant.memory.succession import is_bare
from assistant.memory.words import masked, place_in_chat
from assistant.recall.danger_screen import DangerScreen
from assistant.records import LEARNER, Conversation, Fact, Feedback, Message, Quote, Record, Someone, Studied, Verdict
from assistant.text.codes import find_codes
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten
from assistant.text.words import stems
from assistant.vault.access import RecordEraser, facts_behind

MAX_FACT_CHARACTERS = 2000


class Controls:
    def __init__(self, store: RecordEraser, screen: DangerScreen, learner: Learner) -> None:
        self._store = store
        self._screen = screen
        self._learner = learner

    def remember(
        self,
        text: str,
        now: datetime,
        message: Message | None = None,
        instead_of: Sequence[Fact] = (),
        project: str = "",
    ) -> Fact:
        """Kept word for word, secrets included."""
        source = message.id if message else None
        fact = from_own_words(self._learner.extractor, _checked(text), now, source, self._learner.orders.usual())
        if instead_of and instead_of[0].attribute != fact.attribute:
            fact = _in_the_place_of(fact, instead_of[0])
        project = instead_of[0].project if instead_of else self._project(fact, message, project)
        fact = replace(fact, project=project, screened=True, added=True)
        return self._learner.add(fact, [old.id for old in instead_of])

    def propose(self, text: str, at: datetime) -> Fact | None:
        text = shorten(mask(text, find_secrets(text)), MAX_FACT_CHARACTERS)
        quote = Quote(text, at, codes=tuple(find_codes(text)))
        refuse_danger(text)
        with self._store.lock:
            known = any(fact.quotes[0].text == text for fact in self._store.all(Fact))
            if known or not text or is_quote_barred(self._store, quote):
                return None
            self._store.put(fact := Fact(quotes=(quote,), status="review", confidence=0.5, screened=True))
            return fact

    def save_from_tool(self, claim: str, message: Message) -> bool:
        """What is saved is the user's own sentence. The model only points at it."""
        if not self._screen.admits(message):
            return False
        text = masked(*place_in_chat(self._store, message))
        for statement in self._learner.extractor.read(text).statements:
            if supports(statement.text, claim) and not is_barred(
                self._store, message.at, text, statement.reading.value
            ):
                fact = statement.fact(message.at, message.id, self._learner.orders.usual())
                self._learner.add(replace(fact, status="kept", project=self._project(fact, message)))
                return True
        return False

    def keep(self, fact_id: str) -> Fact:
        fact = self._store.require(fact_id, Fact)
        self._store.discard(self._called_wrong(fact), put=_feedback(fact, kept=True))
        if fact.status == "kept":
            return self.change(fact_id, confidence=1.0)
        if fact.learner != LEARNER:
            fact = reread(self._learner.extractor, fact, self._learner.orders.usual())
        held = self._learner.add(replace(fact, status="kept", confidence=1.0))
        if held.id != fact_id:
            self._store.discard([fact_id])
        return held

    def reject(self, fact_id: str) -> None:
        with self._store.lock:
            fact = self._store.require(fact_id, Fact)
            gone, _ = self._store.cascade([fact_id])
            put = [*reinstated(self._store, gone), *bars(self._store, fact.quotes), *_feedback(fact, kept=False)]
            quoting = (f for key in fact.message_ids for f in self._store.derived(key, Fact) if f.context)
            put += (replace(f, context=None, reworded=None) for f in quoting if _corrects(f, fact))
            # Words that were given to `remember` are held nowhere else, so they must leave the disk.
            self._store.erase([fact_id], put=put)

    def restore(self, fact_id: str) -> Fact:
        with self._store.lock:
            fact = replace(self._store.require(fact_id, Fact), valid_until=None, fades_at=None)
            changes = changes_to(self._store, fact_id)
            undone = [Feedback(message_id=c.message_id or c.by, text="", kept=True, undid_change=True) for c in changes]
            self._store.discard([change.id for change in changes], put=[fact, *undone, *_feedback(fact, kept=True)])
            return fact

    def edit(self, fact_id: str, text: str) -> Fact:
        text, order = _checked(text), self._learner.orders.usual()
        before = self._store.require(fact_id, Fact)
        read = reread(self._learner.extractor, replace(before, edited=text), order)
        # Words that share little with the old ones are no correction, and may be another sort of fact.
        if len(stems(text) & stems(before.text)) * 2 >= len(stems(before.text)) and "plan" in (before.kind, read.kind):
            dated = replace(before, quotes=(Quote(text, before.at),))
            dated = timed(dated, {before.kind: 1}, order, near=before.on)
            fades_at = dated.fades_at if before.fades_at else None
            read = replace(read, kind=dated.kind, on=dated.on, over_on=dated.over_on, fades_at=fades_at)
        with self._store.lock:
            fact = self._store.require(fact_id, Fact)
            # References are read from the quotes, and the old ones may be just what was wrong.
            first, *rest = (replace(quote, codes=()) for quote in fact.quotes)
            quotes = (replace(first, codes=tuple(find_codes(text))), *rest)
            standing = {name: getattr(fact, name) for name in ("pinned", "muted", "valid_until", "project", "asked")}
            self._store.put(replace(read, quotes=quotes, screened=True, **standing))
        return self.keep(fact_id)

    def mark(self, question_id: str, memory_id: str, *, wrong: bool) -> None:
        """What is called wrong waits for review, where it can be corrected."""
        with self._store.lock:
            self._store.require(memory_id, Record)
            if self._store.is_unsaved(question_id):
                raise BadInput("This chat is incognito, so it changes nothing. Mark that memory in another chat.")
            doubted = [replace(fact, status="review") for fact in facts_behind(self._store, memory_id) if wrong]
            self._store.put(Verdict(question=question_id, memory=memory_id, wrong=wrong), *doubted)

    def unmark(self, question_id: str, memory_id: str) -> None:
        with self._store.lock:
            marks = [verdict for verdict in self._store.derived(question_id, Verdict) if verdict.memory == memory_id]
            undone = {mark.id for mark in marks}
            cleared = [f for f in facts_behind(self._store, memory_id) if set() < set(self._called_wrong(f)) <= undone]
            self._store.discard(undone, put=[replace(f, status="kept") for f in cleared if f.confidence >= KEPT_FROM])

    def start_relearning(self) -> None:
        with self._store.lock:
            learned: list[Fact | Studied] = [*self._store.all(Fact), *self._store.all(Studied)]
            self._store.put(*(replace(record, learner=0) for record in learned if record.learner))

    def change(self, fact_id: str, **fields: Any) -> Fact:
        with self._store.lock:
            self._store.put(fact := replace(self._store.require(fact_id, Fact), **fields))
            return fact

    def _called_wrong(self, fact: Fact) -> list[str]:
        return [verdict.id for verdict in disputes(self._store, fact)]

    def _project(self, fact: Fact, message: Message | None, otherwise: str = "") -> str:
        chat = self._store.get(message.conversation, Conversation) if message else None
        return "" if fact.is_own_name else chat.project if chat else otherwise


def _in_the_place_of(fact: Fact, old: Fact) -> Fact:
    """A bare "York" takes its meaning from what it corrects."""
    if not is_bare(fact):
        return fact
    fact = replace(fact, kind=old.kind, subject=old.subject, who=old.who and Someone(), sense=old.sense, former=False)
    return replace(fact, attribute=old.attribute_within(fact.text), names=None)


def _corrects(fact: Fact, other: Fact) -> bool:
    return bool(fact.context and fact.context.message_id in other.message_ids and fact.id != other.id)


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
