"""The one window that all unlocked pages share. It is in the vault for as long as one of them is open."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from secrets import compare_digest
from threading import RLock, Thread
from time import monotonic
from typing import TYPE_CHECKING

from assistant.errors import BadInput, FiresideError, VaultLocked
from assistant.failures import explain
from assistant.service.entrance import Entrance, Leaving, typed_twice
from assistant.service.session import Session
from assistant.settings import profile_folder
from assistant.views.events import Dismissed, Event, IdleWorkFailed, PlansChanged
from assistant.web.feed import Feed
from assistant.web.guard import Guesses
from assistant.web.tab import Tab

if TYPE_CHECKING:
    from assistant.service.session import ModelChoice

MOST_TABS = 4  # Each holds a connection, and a browser makes six at most to one server.
_SECONDS_BETWEEN_TOUCHES = 1.0


class Window:
    def __init__(self, profile: str, model: "ModelChoice" = None) -> None:
        self.profile, self.folder = profile, profile_folder(profile)
        self.tabs: tuple[Tab, ...] = ()
        self.entrance = Entrance(profile, None, model, lambda: self.tell("PlansChanged"), __name__)
        self._guesses, self._changing = Guesses(), RLock()
        self._followed: Session | None = None
        self._seen_at = -inf

    @property
    def seconds_unseen(self) -> float:
        """Since a page was last open, locked or not."""
        return 0 if self.tabs else monotonic() - self._seen_at

    def note_a_page(self) -> None:
        self._seen_at = monotonic()

    def session(self) -> Session:
        if (session := self.entrance.session) is None:
            raise VaultLocked
        return session

    def tab_with(self, secret: str) -> Tab | None:
        return next((tab for tab in self.tabs if compare_digest(tab.secret.encode(), secret.encode())), None)

    def tell(self, kind: str, news: object = True, but: Tab | None = None) -> None:
        for tab in self.tabs:
            if tab is not but:
                tab.feed.tell(kind, news)

    def admit(self, feed: Feed, passphrase: str, again: str | None, recovery_key: str | None) -> Tab:
        """With `again` it is a new passphrase: for a new vault or, with the recovery key, for the one that there is."""
        if not passphrase:  # The entrance would ask the keyring, which proves nothing of whoever is at the port.
            raise BadInput("Type your passphrase.")
        with self._guesses.attempt(), self._changing:
            if recovery_key is not None:
                Session.recover(self.folder, recovery_key, typed_twice(passphrase, again or ""), "command").close()
            if self.entrance.session:
                self.session().vault.check_passphrase(passphrase)
            elif again is not None and recovery_key is None:
                self.entrance.create(passphrase, again)
            else:
                self.entrance.unlock(passphrase)
            session, tab = self.session(), Tab(self.session, feed)
            feed.tell("opened", {"secret": tab.secret, "recovery_key": session.recovery_key})
            self.tabs += (tab,)
            self._follow(session)
            session.recovery_key = None
            if len(self.tabs) > MOST_TABS:
                self.part_from(self.tabs[0])
            return tab

    def part_from(self, tab: Tab) -> None:
        with self._changing:
            if self.tabs == (tab,):
                self.leave("close")
            elif tab in self.tabs:
                self.tabs = tuple(other for other in self.tabs if other is not tab)
                tab.feed.tell("closed", "")
                with suppress(FiresideError):
                    tab.unsent()(self.session())

    def leave(self, how: Leaving, only: Session | None = None) -> None:
        """With `only`, nothing happens if that session has been left already."""
        with self._changing:
            if only and only is not self.entrance.session:
                return
            tabs, failure = self.tabs, ""
            if tabs and how != "take over":
                self.note_a_page()
                self.tell("leaving")
                self.tabs = ()
            try:
                self.entrance.leave(how, _one_by_one([tab.unsent() for tab in tabs]))
            except Exception as error:
                failure = explain(error)
            self._followed = None
            if session := self.entrance.session:
                self._follow(session)
                self.tell("resumed")
                return
            self.tabs = ()
            for tab in tabs:
                tab.feed.tell("closed", failure)

    def _follow(self, session: Session) -> None:
        if session is not self._followed:
            self._followed = session
            self.entrance.alarm.follow(session)
            Thread(target=self._listen, args=[session], name="page news", daemon=True).start()
        with suppress(VaultLocked):
            if not session.recovery_key:  # Its only showing must not be cut short.
                session.window.touch()

    def _listen(self, session: Session) -> None:
        how: Leaving = "close"
        with suppress(VaultLocked):
            while True:
                events = session.window.events(_SECONDS_BETWEEN_TOUCHES)
                if dismissal := next((event for event in events if isinstance(event, Dismissed)), None):
                    how = "close" if dismissal.locked else "take over"
                    break
                for event in events:
                    self._pass_on(event)
                if any(tab.is_waiting for tab in self.tabs):
                    session.window.touch()
        self.leave(how, only=session)

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, PlansChanged):
            self.entrance.alarm.plans_changed()
        self.tell(type(event).__name__, event.reason if isinstance(event, IdleWorkFailed) else True)


def _one_by_one(steps: list[Callable[[Session], None]]) -> Callable[[Session], None]:
    def take(session: Session) -> None:
        for step in steps:
            step(session)

    return take
