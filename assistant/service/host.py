"""The one object that owns an open vault: its parts, its idle work, its lock timer and its clients."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import Context
from functools import partial
from threading import Condition, Lock, Thread

from assistant.chat.asker import Asker
from assistant.chat.models import ModelChoice
from assistant.errors import FiresideError, VaultLocked
from assistant.inference.model_store.store import ModelStore
from assistant.inference.protocol import Stopped
from assistant.service.clients import Client, Kind
from assistant.service.core import Core
from assistant.service.lock_timer import LockTimer
from assistant.service.news import NewsFeed, caller
from assistant.service.scheduler import Scheduler
from assistant.service.tokens.registry import Tokens
from assistant.service.tokens.visits import Visits
from assistant.settings import Settings, load_settings, settings_stamp
from assistant.vault.vault import Vault
from assistant.views.events import Dismissed

SECONDS_TO_LEAVE = 10.0  # For a window to store its drafts.
_QUIET_SECONDS = 2.0  # A command that makes no call for so long is waiting for its user, or for a pipe.


class Host:
    def __init__(self, vault: Vault, settings: Settings, kind: Kind, model: ModelChoice) -> None:
        """Its first client is the process that unlocked the vault."""
        self.news = NewsFeed()
        self.core = Core(vault, settings, self.news)
        self.tokens = Tokens(self.core.store)
        self.visits = Visits(self.core, self.tokens)
        self.scheduler = Scheduler(self.core, self.news)
        self.lock_timer = LockTimer(lambda: self.core.settings.lock_after_minutes, self._time_is_up)
        self.before_closing: list[Callable[[], None]] = []
        self._settings_stamp = settings_stamp()
        self._roster = Condition()
        self._clients: set[Client] = set()
        self._admitting = True
        self._closing = Lock()
        self._failure: FiresideError | None = None
        self.owner = self.admit(kind, model)

    def admit(self, kind: Kind, model: ModelChoice, token: str = "") -> Client:
        with self._roster:
            if not self._admitting:
                raise VaultLocked("The vault is being locked. Open it again in a moment.")
            self._clients.add(client := Client(kind, model, token))
            if client.stays:
                self.news.subscribe(client)
                self.scheduler.enable(True)
            if kind not in ("command", "app"):
                self.core.folders.follow()
            return client

    def drop(self, client: Client) -> None:
        """Its replies are kept as far as they got, and its incognito chats go."""
        client.gone = True
        self.news.unsubscribe(client)
        try:
            with suppress(VaultLocked):
                for reply in list(client.replies.values()):
                    reply.stop()
                client.replies.clear()
                self.core.erase_incognito(client.incognito)
        finally:
            with self._roster:
                self._clients.discard(client)
                self.scheduler.enable(any(other.stays for other in self._clients))
                if not any(other.kind == "window" for other in self._clients):
                    self.lock_timer.reset()
                self._roster.notify_all()

    @contextmanager
    def serving(self, client: Client) -> Iterator[None]:
        """Around each call. An app's are not use, nor are a window's, as it makes them whenever anything changes."""
        with client.calling(), self.lock_timer.in_use() if client.kind in ("program", "command") else nullcontext():
            token = caller.set(client)
            try:
                if client.gone:
                    raise VaultLocked
                yield
            except Exception:
                if client.gone:  # Whatever failed did so because the vault closed under it.
                    raise VaultLocked from None
                raise
            finally:
                caller.reset(token)

    def asker(self, client: Client, withdrawn: Stopped | None = None) -> Asker:
        if client.kind == self.owner.kind == "program":
            model = client.model or self.owner.model
        else:
            model = client.model or self.core.settings.model or ModelStore().chosen()
        return Asker(client, model, client.stops(withdrawn), client.awaiting_yes)

    def follow_settings(self) -> None:
        """Take up a change that a command or an editor made."""
        if (stamp := settings_stamp()) != self._settings_stamp:
            self._settings_stamp = stamp
            with suppress(FiresideError):  # The next command or start says what is wrong with the file.
                Context().run(self.core.apply, load_settings())  # It is news to the caller too.

    def lock(self) -> None:
        self._shut_down(locked=True)

    def close(self) -> None:
        """For the owner, who alone hears of a failure to finish an erasure."""
        try:
            self.drop(self.owner)
            if self.owner.kind == "command":
                self._let_commands_end()
        finally:
            self._shut_down(locked=False)
        if failure := self._failure:
            self._failure = None
            raise failure

    def _let_commands_end(self) -> None:
        """Those that join while the present ones run are the last, or this process might never end."""

        def is_at_work(client: Client) -> bool:
            return client.kind == "command" and client in self._clients and client.seconds_quiet < _QUIET_SECONDS

        with self._roster:
            for _ in range(2):
                present = list(self._clients)
                while any(map(is_at_work, present)):
                    self._roster.wait(0.1)
                self._admitting = False

    def _time_is_up(self) -> None:
        """A keeper or a program keeps the vault open, so only the windows lock."""
        stays_open = self.owner.kind in ("keeper", "program")
        with self._roster:
            windows = [client for client in self._clients if client.kind == "window"]
            self._admitting &= stays_open
        Thread(target=partial(self._dismiss, windows, locked=True) if stays_open else self.lock, name="locking").start()

    def _dismiss(self, clients: Collection[Client], *, locked: bool) -> None:
        self.news.publish(Dismissed(locked), to=clients)
        for client in clients:
            client.gone |= not client.stays
        with self._roster:
            self._roster.wait_for(lambda: all(client.gone for client in clients), SECONDS_TO_LEAVE)
        for client in clients:
            self.drop(client)

    def _shut_down(self, *, locked: bool) -> None:
        with self._closing:
            if self.core.store.closed:
                return
            with self._roster:
                self._admitting = False
                clients = list(self._clients)
            try:
                self._dismiss(clients, locked=locked)
                self.lock_timer.stop()
                self.scheduler.stop()
                self.core.folders.close()
            finally:
                self._close_vault()

    def _close_vault(self) -> None:
        try:
            for work in self.before_closing:
                work()
            self.core.close()
        except FiresideError as error:
            self._failure = error
