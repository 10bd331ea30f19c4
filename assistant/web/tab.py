"""One page that has proved the passphrase: its open chat, what is typed in it, and the work that it waits for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from secrets import token_urlsafe
from threading import Event, RLock
from time import monotonic
from typing import Any

from assistant.errors import BadInput, FiresideError
from assistant.records import new_id
from assistant.service.models import Models
from assistant.service.outgoing import Outgoing, Unsent
from assistant.service.session import Session
from assistant.text.limits import check_text
from assistant.views.files import Watcher
from assistant.views.replies import Action
from assistant.web import entries
from assistant.web.feed import Feed

_SECONDS_BETWEEN_FRAMES = 0.08
_SECONDS_BEFORE_A_SAVE = 20


class Tab:
    def __init__(self, session: Callable[[], Session], feed: Feed) -> None:
        self.secret, self.feed = token_urlsafe(32), feed
        self.key, self.is_incognito = new_id(), False
        self.turn: Outgoing | None = None
        self._session = session
        self._draft = self._stored_draft = ""
        self._saved_at = monotonic()
        self._jobs: set[Event] = set()
        self._switching = RLock()

    @property
    def session(self) -> Session:
        return self._session()

    @property
    def is_waiting(self) -> bool:
        return bool(self.turn or self._jobs)

    def go(self, key: str = "", project: str = "", incognito: bool = False) -> dict[str, str]:
        """To that chat, or to a new one. The draft of the chat that is left is sealed, unless it was incognito."""
        session = self.session
        with self._switching:
            if key != self.key:
                key = key or session.chats.start(project, incognito=incognito)
                turn = self.turn if self.turn and self.turn.key == self.key else None
                if self.is_incognito and turn:
                    turn.text = None  # It must not be kept as a draft.
                    turn.stop()
                self._keep_draft()
                if self.is_incognito or not turn:
                    session.chats.leave(self.key)
                self.key, self.is_incognito = key, incognito
                self._draft = self._stored_draft = session.chats.draft(key)
            session.idle.opened(key)
            if not self._draft:
                session.turns.open_with_follow_up(key)
            return {"key": key, "draft": self._draft}

    def typed(self, key: str, text: str) -> None:
        check_text(text)
        with self._switching:
            if key == self.key:
                self._draft = text
                if monotonic() > self._saved_at + _SECONDS_BEFORE_A_SAVE and not self.turn:
                    self._keep_draft()
        if not self.turn:
            self.session.idle.typed(text, key)

    def draft_after_erasure(self) -> str:
        """An erasure may have taken words from the stored draft, which must then not come back from the box."""
        with self._switching:
            if self._stored_draft not in (left := self.session.chats.draft(self.key)):
                self._draft, self._stored_draft = self._draft.replace(self._stored_draft, left, 1), left
            return self._draft

    def send(self, key: str, action: Action, text: str | None = None, instead_of: str = "") -> dict[str, Any]:
        """Returns when the reply has ended. Meanwhile the feed carries it."""
        session = self.session
        with self._switching:
            chat = session.chats.summary(key)
            if self.turn:
                raise BadInput("A reply is still being written. Wait for it, or stop it.")
            if key != self.key or (self.is_incognito and chat is None):  # An incognito one would come back stored.
                raise BadInput("That chat is no longer open. Start another.")
            self.turn = turn = Outgoing(key, action, text, instead_of, is_an_entry=bool(chat and chat.day))
            self._draft = "" if action == "send" else self._draft

        def changed() -> None:
            rest = _SECONDS_BETWEEN_FRAMES * bool(turn.answer.strip() or turn.thinking)
            self.feed.tell("reply", lambda: entries.being_written(turn), rest)

        try:
            turn.run(session, changed)
            with self._switching, suppress(FiresideError):  # At worst, a draft that was sent shows again.
                if turn.accepted and key == self.key and self._stored_draft:
                    self._keep_draft()
                elif not turn.accepted and turn.text and key != self.key:
                    session.chats.keep_draft(key, turn.text)
                session.idle.typed(self._draft, self.key)
        finally:
            self.turn = None
        leftovers = list(map(entries.for_the_page, turn.leftovers()))
        return {"accepted": turn.accepted, "may_have_erased": turn.about_memory, "leftovers": leftovers}

    def stop(self) -> None:
        if turn := self.turn:
            turn.stop()

    def add_document(self, name: str, data: bytes, project: str = "") -> str:
        with self._job() as stopped:
            watcher = Watcher(lambda done, total: self.feed.tell("progress", [name, done, total]), stopped)
            return self.session.files.add_upload(name, data, project, watcher).summary()

    def use_model(self, name: str) -> None:
        """Whatever it lacks is fetched first."""
        models = Models()
        if name not in models.names():
            raise BadInput("There is no model of that name. Choose one from the list.")
        with self._job() as stopped:
            for entry in reversed(models.missing(name)):

                def report(stage: str, done: int, total: int, name: str = entry.name) -> None:
                    self.feed.tell("progress", [f"{stage} {name}", done, total])

                models.pull(entry.name, report, stopped)
        self.session.settings.change(model=name)
        self.session.idle.opened(self.key)

    def cancel(self) -> None:
        for stop in list(self._jobs):
            stop.set()

    def touch(self) -> None:
        self.session.window.touch()

    def unsent(self) -> Callable[[Session], None]:
        """Ends its work. The result seals what was typed and not sent, and drops an incognito chat."""
        with self._switching:
            self.cancel()
            key, turns = self.key, list(filter(None, [self.turn]))
            keep = Unsent(turns, key, self._draft, self._stored_draft, incognito=self.is_incognito)
            self._stored_draft = self._draft

        def part(session: Session) -> None:
            keep(session)
            session.chats.leave(key)

        return part

    def _keep_draft(self) -> None:
        if self._draft != self._stored_draft and not self.is_incognito:
            self.session.chats.keep_draft(self.key, self._draft, self._stored_draft)
            self._stored_draft = self._draft
        self._saved_at = monotonic()

    @contextmanager
    def _job(self) -> Iterator[Callable[[], bool]]:
        self._jobs.add(stop := Event())
        try:
            yield stop.is_set
        finally:
            self._jobs.discard(stop)
