"""The app: the way in, locking, and the rules that hold on every screen."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import time
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static
from textual.worker import WorkerFailed

from assistant.errors import FiresideError, VaultLocked
from assistant.text.display import printable
from assistant.tui import keys
from assistant.tui.common.form import Form
from assistant.tui.common.shell import SECONDS_BETWEEN_TOUCHES, Shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.unlock.entrance import Entrance, Leaving
from assistant.tui.unlock.screens import Create, RecoveryKey, Unlock

if TYPE_CHECKING:
    from assistant.service.session import ModelChoice, Session
    from assistant.tui.chat.screen import ChatScreen

_SECONDS_FOR_A_NOTICE = 30


class Fireside(Shell, inherit_bindings=False):
    TITLE = "Fireside"
    CSS_PATH = "fireside.tcss"
    ENABLE_COMMAND_PALETTE = False  # Textual's own would offer to save the screen to a file.
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.bindings(keys.ANYWHERE, priority=True),
        Binding("ctrl+c", "help_quit", show=False),
    ]

    def __init__(self, profile: str, passphrase: str | None = None, model: "ModelChoice" = None) -> None:
        super().__init__(profile)
        self.animation_level = "none"
        self.chat: ChatScreen | None = None
        self._entrance = Entrance(profile, passphrase, model)
        self._last_chat: str | None = None
        self._notices_told: set[str] = set()
        self._touched_at = 0.0
        self._is_leaving = self._quitting = False

    @property
    def is_chatting(self) -> bool:
        return self.chat is not None

    def compose(self) -> ComposeResult:
        yield Static("Fireside", id="between")

    def on_mount(self) -> None:
        self.apply(self.settings)
        if sys.platform != "win32":  # Windows ends the process without a signal.
            with suppress(RuntimeError):  # Only the main thread may handle signals.
                for ending in (signal.SIGTERM, signal.SIGHUP):
                    asyncio.get_running_loop().add_signal_handler(ending, self.exit)
        self._enter(locked=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste | events.MouseEvent) and not event.is_forwarded:
            self.touch()
        if isinstance(event, events.Paste):
            event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        await super().on_event(event)

    def touch(self) -> None:
        if self.chat and abs(time() - self._touched_at) > SECONDS_BETWEEN_TOUCHES:
            self._touched_at = time()
            self._tell_the_lock_timer(self.chat.session)

    async def tell_notices(self) -> None:
        for notice in await off_thread(self.chat.session.vault.notices) if self.chat else ():
            if notice not in self._notices_told:
                self._notices_told.add(notice)
                self.notify(notice, severity="warning", timeout=_SECONDS_FOR_A_NOTICE)

    def action_help_quit(self) -> None:
        self.notify(f"{self.keys_for('quit')} quits.")

    def action_lock(self) -> None:
        if self.chat and not self._saving():
            self._leave("lock")
        elif self._is_leaving:
            self._entrance.call_off_take_over()

    def action_quit(self) -> None:  # type: ignore[override]
        if self._saving():
            self.notify("One moment: that is still being saved.")
            return
        self._quitting = True
        if self.chat:
            self._leave("close")
        elif not self._is_leaving:
            self.failure = self.screen.refusal if isinstance(self.screen, Unlock) else None
            self.exit()

    def release(self) -> None:
        """Keep the draft and close the vault, however the app ended."""
        try:
            self._closer("close")()
        except FiresideError as error:
            self.failure = self.failure or error

    @task
    async def _enter(self, *, locked: bool) -> None:
        entrance = self._entrance
        if entrance.session is None and (locked or entrance.may_exist()):
            await self.push_screen_wait(Unlock(entrance, locked=locked))
        if entrance.session is None:
            await self.push_screen_wait(Create(entrance))
        if (session := entrance.session) is None:
            return
        if session.recovery_key:
            await self.push_screen_wait(RecoveryKey(session.recovery_key))
            session.recovery_key = None
        from assistant.tui.chat.screen import ChatScreen
        from assistant.tui.pages.models import choose_model

        self._listen(session)
        if await off_thread(entrance.needs_a_model):
            await choose_model(self, session)
        self.chat, self._touched_at = ChatScreen(session, self._last_chat), 0
        await self.push_screen(self.chat)
        self.touch()
        await self._follow_settings(session)
        self._notices_told.clear()
        await self.tell_notices()

    @task
    async def _listen(self, session: "Session") -> None:
        from assistant.views.events import Dismissed, IdleWorkFailed, NoticesChanged, SettingsChanged

        try:
            while True:
                for event in await off_thread(session.window.events):
                    match event:
                        case Dismissed(locked):
                            self._leave("close" if locked else "take over")
                            return
                        case SettingsChanged():
                            await self._follow_settings(session)
                        case NoticesChanged():
                            await self.tell_notices()
                        case IdleWorkFailed(reason):
                            self.notify(reason, severity="error")
                    self.news.publish(event)
        except VaultLocked:
            self._leave("close")

    @task
    async def _tell_the_lock_timer(self, session: "Session") -> None:
        await off_thread(session.window.touch)

    async def _follow_settings(self, session: "Session") -> None:
        if (settings := await off_thread(session.settings.current)) != self.settings:
            self.apply(settings)

    def _leave(self, how: Leaving) -> None:
        if not self._is_leaving:
            self._is_leaving = True
            self.workers.cancel_all()
            self._close_vault(how, self._closer(how))

    def _closer(self, how: Leaving) -> Callable[[], None]:
        chat, self.chat = self.chat, None
        self._last_chat = chat.pane.key if chat and not chat.pane.incognito else None
        return partial(self._entrance.leave, how, chat.pane.unsent() if chat else None)

    @task
    async def _close_vault(self, how: Leaving, close: Callable[[], None]) -> None:
        between, failure = self.screen_stack[0].query_one("#between", Static), None
        between.update("Another Fireside has closed. Opening the vault here…" if how == "take over" else "Locking…")
        self.clear_notifications()
        self._clipboard = ""
        with self.batch_update():
            while len(self.screen_stack) > 1:
                await self.pop_screen()
        try:
            await off_thread(close)
        except FiresideError as error:
            failure = error
            self.notify(str(error), severity="error", timeout=3600)
        self._is_leaving = False
        between.update("Fireside")
        if self._quitting:
            self.failure = failure
            self.exit()
        else:
            self._enter(locked=True)

    def _saving(self) -> bool:
        return not isinstance(self.screen, Unlock) and any(form.busy for form in self.screen.query(Form))

    def _handle_exception(self, error: Exception) -> None:
        """In place of Textual's report, which prints every variable."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        self.failure = self.failure or cause
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        self._exit_renderables.clear()

    def _fatal_error(self) -> None:
        self._close_messages_no_wait()
