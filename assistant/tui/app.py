"""The app: the way in, locking, switching profiles, and the rules that hold on every screen."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.message import Message
from textual.widgets import Static
from textual.worker import WorkerFailed

from assistant.errors import FiresideError, VaultLocked
from assistant.service.entrance import Entrance, Leaving
from assistant.tui import keys
from assistant.tui.common.boxes import LineBox, TextBox, for_a_box
from assistant.tui.common.form import Form
from assistant.tui.common.shell import SECONDS_BETWEEN_TOUCHES, Shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.keyboard import as_latin
from assistant.tui.typeahead import Stroke, Typeahead
from assistant.tui.unlock.screens import Create, Door, RecoveryKey, Unlock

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
        Binding("ctrl+c", "stop_reply", show=False, priority=True),
        Binding("ctrl+c", "help_quit", show=False),
    ]

    class Rang(Message):
        """A reminder has come due."""

    def __init__(self, profile: str, passphrase: str | None = None, model: "ModelChoice" = None) -> None:
        super().__init__(profile)
        self.animation_level = "none"
        self.chat: ChatScreen | None = None
        self._entrance = Entrance(
            profile, passphrase, model, lambda: self.post_message(self.Rang()), "assistant.tui.chat.screen"
        )
        self._last_chat: str | None = None
        self._notices_told: set[str] = set()
        self._touched_at = 0.0
        self._is_leaving = self._quitting = False
        self._typeahead = Typeahead(self, self._deliver, self._is_over_the_chat)
        # What is typed before the chat shows. None while it could be a passphrase.
        self._typed_early: list[Stroke] | None = None if passphrase is None else []
        self._has_warned_of_encoding = False

    @property
    def is_chatting(self) -> bool:
        return self.chat is not None

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from assistant.tui.driver import KeyboardDriver

        return KeyboardDriver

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
        if isinstance(event, Stroke) and not event.is_forwarded:
            await self._typeahead.take(event)
        else:
            await super().on_event(event)

    def on_not_utf8(self) -> None:
        if not self._has_warned_of_encoding:
            self._has_warned_of_encoding = True
            self.notify(
                "The terminal sent text that is not UTF-8, shown as \ufffd. Set it to UTF-8.", severity="warning"
            )

    def on_fireside_rang(self) -> None:
        if self.chat:
            self.chat.reminder.ring()
        for screen in self.screen_stack:
            if isinstance(screen, Unlock):
                screen.show_waiting()
                self.bell()

    def touch(self) -> None:
        if self.chat and abs(time() - self._touched_at) > SECONDS_BETWEEN_TOUCHES:
            self._touched_at = time()
            self._tell_the_lock_timer(self.chat.session)

    async def tell_notices(self) -> None:
        for notice in await off_thread(self.chat.session.vault.notices) if self.chat else ():
            if notice not in self._notices_told:
                self._notices_told.add(notice)
                self.notify(notice, severity="warning", timeout=_SECONDS_FOR_A_NOTICE)

    def switch_profile(self, profile: str, passphrase: str | None = None, notice: str = "") -> None:
        entrance = self._entrance.to(profile, passphrase)

        def arrive() -> None:
            self._entrance.alarm.stop()
            self.profile, self._entrance, self._last_chat = profile, entrance, None
            self._typed_early = None if passphrase is None else []
            self._enter(locked=False, notice=notice)

        self._leave("close", arrive)

    def lock_to_restore(self, backup: Path) -> None:
        self._leave("lock", partial(self._enter, locked=True, replacement=backup))

    def action_stop_reply(self) -> None:
        if not (self.chat and self.chat.is_active and self.chat.pane.turns):
            raise SkipAction
        self.chat.action_command("stop")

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
        self._entrance.alarm.stop()
        try:
            self._closer("close")()
        except FiresideError as error:
            self.failure = self.failure or error

    def panic(self, *renderables: object) -> None:
        """Textual's own ends the app as if the user had quit."""
        self.failure = self.failure or RuntimeError()
        self._fatal_error()

    async def _deliver(self, stroke: Stroke) -> None:
        if isinstance(stroke, events.Paste):
            stroke.text = for_a_box(stroke.text.replace("\r\n", "\n").replace("\r", "\n"))
        if self._typed_early is not None and self._awaits_the_chat(stroke):
            self._typed_early.append(stroke)
            return
        if isinstance(stroke, events.Key) and (latin := as_latin(stroke.key)) != stroke.key:
            is_text = stroke.character and isinstance(self.focused, LineBox | TextBox)
            if not (is_text or any(stroke.key in chosen.split(",") for chosen in self.keymap.values())):
                stroke.key = latin
        await super().on_event(stroke)

    def _awaits_the_chat(self, stroke: Stroke) -> bool:
        held = self.active_bindings.get(as_latin(stroke.key)) if isinstance(stroke, events.Key) else None
        is_for_the_app = held is not None and held.node is self
        return not is_for_the_app and (
            isinstance(self.screen, Door) or self.screen in (self.screen_stack[0], self.chat)
        )

    @task
    async def _enter(self, *, locked: bool, replacement: Path | None = None, notice: str = "") -> None:
        entrance = self._entrance
        if entrance.session is None and (locked or entrance.may_exist()):
            await self.push_screen_wait(Unlock(entrance, locked=locked, replacement=replacement))
        if entrance.session is None:
            await self.push_screen_wait(Create(entrance))
        if (session := entrance.session) is None:
            return
        if not locked and self._typed_early is None:
            self._typed_early = []
        if session.recovery_key:
            await self.push_screen_wait(RecoveryKey(session.recovery_key))
            session.recovery_key = None
        from assistant.tui.chat.screen import ChatScreen
        from assistant.tui.pages.models import choose_model

        self._listen(session)
        entrance.alarm.follow(session)
        if notice:
            self.notify(notice)
        if await off_thread(entrance.needs_a_model):
            await choose_model(self, session)
        self.chat, self._touched_at = ChatScreen(session, self._last_chat), 0
        await self.push_screen(self.chat)
        await self._catch_up_on_typing()
        self.touch()
        await self._follow_settings(session)
        self._notices_told.clear()
        await self.tell_notices()

    async def _catch_up_on_typing(self) -> None:
        await self._typeahead.settled()
        early, self._typed_early = self._typed_early, None
        self._typeahead.put_first(early or [])

    @task
    async def _listen(self, session: "Session") -> None:
        from assistant.views.events import Dismissed, IdleWorkFailed, NoticesChanged, PlansChanged, SettingsChanged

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
                        case PlansChanged():
                            self._entrance.alarm.plans_changed()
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

    def _leave(self, how: Leaving, then: Callable[[], None] | None = None) -> None:
        """`then` takes the lock screen's place, unless the vault closes with an error, which is told there."""
        if not self._is_leaving:
            self._is_leaving, self._typed_early = True, None
            self.workers.cancel_all()
            self._close_vault(how, self._closer(how), then)

    def _closer(self, how: Leaving) -> Callable[[], None]:
        chat, self.chat = self.chat, None
        self._last_chat = chat.pane.key if chat and not chat.pane.incognito else None
        return partial(self._entrance.leave, how, chat.pane.unsent() if chat else None)

    @task
    async def _close_vault(self, how: Leaving, close: Callable[[], None], then: Callable[[], None] | None) -> None:
        between, failure = self.screen_stack[0].query_one("#between", Static), None
        doing = "Locking…" if self._entrance.session else "Fireside"
        between.update("Another Fireside has closed. Opening the vault here…" if how == "take over" else doing)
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
        elif then and not failure:
            self.clear_notifications()  # Again, for one that was on its way.
            then()
        else:
            self._enter(locked=True)

    def _is_over_the_chat(self) -> bool:
        return self.chat is not None and self.screen is not self.chat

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
