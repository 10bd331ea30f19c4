"""One message on its way: waiting, stored, then answered. `run` works on a thread while the screen reads the fields."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Lock
from time import perf_counter

from assistant.errors import Cancelled, FiresideError
from assistant.failures import explain
from assistant.records import Message, new_id
from assistant.service.calls.turns import Reply
from assistant.service.session import Session
from assistant.service.transcript import Entry, Notice, Said
from assistant.views.files import Watcher
from assistant.views.replies import Action, TurnRequest


@dataclass(eq=False)
class Outgoing:
    key: str
    action: Action
    text: str | None = None
    instead_of: str = ""
    is_an_entry: bool = False  # Of the journal, so no reply is due.
    id: str = field(default_factory=new_id)
    after: int | None = None  # How many of the chat's messages stay above this turn.
    answer: str = ""
    thinking: str = ""
    progress: str = ""
    tokens_per_second: float = 0
    begun: bool = False
    aside: str = ""  # What the app showed with its answer, and did not store.
    accepted: bool = False  # The message was stored.
    about_memory: bool = False  # It is a request in plain words, which may have erased something.
    stopping: bool = False
    error: str = ""
    _reply: Reply | None = None
    _running: bool = False
    _deciding: Lock = field(default_factory=Lock)
    _ended: Event = field(default_factory=Event)

    def run(self, session: Session, changed: Callable[[], None]) -> None:
        try:
            with self._deciding:
                self._running = not self.stopping
            if self._running:
                self._read(self._start(session, changed), changed)
        except Cancelled:
            pass
        except Exception as error:
            self.error = explain(error)
        finally:
            self._ended.set()

    def withdraw(self) -> bool:
        """Ask it to stop. True if the service has not heard of it, and now never will."""
        with self._deciding:
            self.stopping = True
            return not self._running

    def stop(self) -> None:
        """Blocks until what was written is kept."""
        if not self.withdraw():
            if reply := self._reply:
                reply.stop()
            self._ended.wait()

    def entries(self) -> list[Entry]:
        remark = "" if self.begun else "waiting its turn"
        entries: list[Entry] = [] if self.text is None else [Said(self.id, "user", self.text, remark=remark)]
        if self.begun and (self.answer or not self.is_an_entry):
            doing = "stopping…" if self.stopping else "writing…" if self.answer else "thinking…"
            doing = f"{self.progress}…" if self.progress and not self.stopping else doing
            entries.append(Said(f"{self.id}-reply", "assistant", self.answer, thinking=self.thinking, remark=doing))
        return entries

    def leftovers(self) -> list[Entry]:
        """What to go on showing once it has ended, beside whatever was stored."""
        if self.error:
            kept = "Your message is back in the box below." if self.text and not self.accepted else ""
            return [Notice(self.id, f"{self.error} {kept}".strip(), failure=True)]
        if self.aside:
            return [Said(f"{self.id}-aside", "assistant", self.aside.strip("\n"), remark="not stored", aside=True)]
        if self.accepted and not (self.answer or self.thinking or self.is_an_entry):
            return [Notice(self.id, "No reply was written. /regenerate asks again.")]
        return []

    def _start(self, session: Session, changed: Callable[[], None]) -> Reply:
        def its_turn(*_: int) -> None:
            self.begun = True
            changed()

        before = session.messages(self.key)
        self.after = self._place(before)
        request = TurnRequest(self.action, self.key, self.text or "", self.instead_of)
        try:
            reply = session.turns.begin(request, Watcher(its_turn, lambda: self.stopping))
        except Exception:
            with suppress(FiresideError):  # If that can't be told, the message had better be handed back.
                new = set(session.messages(self.key)) - set(before)
                self.accepted = any((m.role, m.text) == ("user", self.text) for m in new)
            raise
        self.accepted, self.about_memory = True, reply.start.about_memory
        if self.action == "resume":
            self.answer, self.thinking = before[-1].text, before[-1].thinking
        return reply

    def _place(self, messages: list[Message]) -> int:
        if self.text is None:
            return max((number for number, m in enumerate(messages, 1) if m.role == "user"), default=len(messages))
        return next((number for number, m in enumerate(messages) if m.id == self.instead_of), len(messages))

    def _read(self, reply: Reply, changed: Callable[[], None]) -> None:
        self._reply = reply
        if self.stopping and not self.about_memory:  # The app's own answer says what it has done.
            reply.stop()
        first_at = 0.0
        for count, piece in enumerate(reply.pieces()):
            if piece.thinking:
                self.thinking += piece.text
            elif piece.aside:
                self.aside += piece.text
            else:
                self.answer += piece.text
            first_at = first_at or perf_counter()
            self.tokens_per_second = count / max(perf_counter() - first_at, 0.001) if count > 3 else 0
            self.progress = piece.progress or self.progress
            if piece.text or piece.progress:
                changed()


class Unsent:
    """All that a window holds unsent as it leaves the vault. Call it to seal that as drafts, again if that fails."""

    def __init__(self, turns: list[Outgoing], key: str, draft: str, stored_draft: str, *, incognito: bool) -> None:
        for turn in turns:
            turn.withdraw()
        self._turns = turns
        self._drafts = {key: draft} if draft != stored_draft else {}
        self._replaced = {key: stored_draft} if self._drafts else {}
        self._incognito = key if incognito else None

    def __call__(self, session: Session) -> None:
        while self._turns:
            (turn := self._turns.pop()).stop()
            if turn.text and not turn.accepted:
                self._drafts[turn.key] = joined(turn.text, self._drafts.get(turn.key, ""))
        for key in self._drafts.keys() - {self._incognito}:
            session.chats.keep_draft(key, self._drafts[key], self._replaced.get(key, ""))
            del self._drafts[key]


def joined(first: str, second: str) -> str:
    return f"{first}\n{second}" if second.strip() and second != first else first
