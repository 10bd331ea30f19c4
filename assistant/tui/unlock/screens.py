"""The screens before the chat. They import nothing heavy, since one of them is the first frame."""

from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import Screen
from textual.widgets import Button, Static

from assistant.errors import FiresideError
from assistant.service.entrance import Entrance
from assistant.tui.common.dialogs import Ask
from assistant.tui.common.form import NEW_PASSPHRASE, Field, Form
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.common.words import plain


class CardScreen(Screen[None]):
    def compose(self) -> ComposeResult:
        app = shell(self)
        with Vertical(classes="card"):
            yield Static(plain(f"Fireside{app.profile_label}"), classes="brand")
            yield from self.contents()
        yield Static(plain(f"{app.keys_for('quit')} quits"), classes="card-hint")

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def proceed(self) -> None:
        if self.is_active:
            self.dismiss()


class Door(CardScreen):
    """A screen with a passphrase form, which the passphrase file or the keyring may make needless."""

    def __init__(self, entrance: Entrance) -> None:
        super().__init__()
        self.entrance = entrance

    @property
    def is_free(self) -> bool:
        """Work that has begun would go on behind a dialog, and open a vault that nobody waits for."""
        return self.is_active and not self.query_one(Form).busy

    def on_form_accepted(self) -> None:
        self.proceed()

    def on_mount(self) -> None:
        if not self.entrance.has_passphrase:
            self.call_after_refresh(self._offer_profiles)

    @task
    async def _offer_profiles(self) -> None:
        if await off_thread(self.entrance.has_neighbours):
            await self.query_one(".buttons").mount(Button("Switch profile", id="profiles", compact=True))

    @on(Button.Pressed, "#profiles")
    @task
    async def _switch_profile(self) -> None:
        from assistant.tui.unlock.switching import choose_profile

        if self.is_free:
            await choose_profile(self)

    def begin_unasked(self) -> None:
        if self.entrance.has_passphrase:  # What is typed now goes to the chat, so nothing may ask for a passphrase.
            self.query(".explanation, .field, .buttons").set(display=False)
            self.query_one(Form).say("Opening…")
        self.call_after_refresh(self._try_unasked)

    @task
    async def _try_unasked(self) -> None:
        form = self.query_one(Form)
        try:
            if await off_thread(self.entrance.enter_unasked) or await self.nothing_to_ask():
                self.proceed()
        except FiresideError as error:
            if self.entrance.has_passphrase:
                shell(self).failure = error
                self.app.exit()
            form.refusal = error
            form.say(str(error), refused=True)

    async def nothing_to_ask(self) -> bool:
        await off_thread(self.entrance.warm_up)
        return False


class Create(Door):
    def contents(self) -> ComposeResult:
        yield Static("Welcome." if self.entrance.has_passphrase else "Welcome. Choose a passphrase.", classes="heading")
        yield Static(
            "Everything you say stays on this computer, encrypted with it. "
            "A few unrelated words make a good one, and nobody can reset it for you.",
            classes="explanation",
        )
        fields = [Field("Passphrase", secret=True), Field("Once more", secret=True)]
        restore = Button("Restore a backup", id="restore", compact=True)
        join = Button("Join a computer", id="join", compact=True)
        yield Form(fields, self.entrance.create, "Create my vault", restore, join, busy="Making your vault…")

    def on_mount(self) -> None:
        self.begin_unasked()

    @on(Button.Pressed, "#restore")
    @task
    async def _restore(self) -> None:
        from assistant.tui.unlock.restoring import choose_backup, restore

        if self.is_free and (file := await choose_backup(self)):
            await restore(self, file, shell(self).profile)

    @on(Button.Pressed, "#join")
    @task
    async def _join(self) -> None:
        from assistant.tui.unlock.restoring import join

        if self.is_free:
            await join(self)


class Unlock(Door):
    def __init__(self, entrance: Entrance, *, locked: bool, replacement: Path | None = None) -> None:
        """`replacement` is a backup that the user wants in this vault's place."""
        super().__init__(entrance)
        self._locked = locked
        self._replacement = replacement

    @property
    def refusal(self) -> FiresideError | None:
        """Why the vault did not open, if that is more than a slip of the keys: it decides the exit code."""
        refusal = self.query_one(Form).refusal
        return refusal if refusal and not isinstance(refusal, ValueError) else None

    def contents(self) -> ComposeResult:
        yield Static("Locked." if self._locked else "Welcome back.", classes="heading")
        yield Static("A reminder is due. Unlock to see it.", id="waiting")
        if self._locked and self.entrance.keyring_enabled:
            yield Static("Enter alone unlocks with the system keyring.", classes="explanation")
        forgot = Button("I forgot it", id="forgot", compact=True)
        yield Form([Field("Passphrase", secret=True)], self.entrance.unlock, "Unlock", forgot, busy="Unlocking…")

    def show_waiting(self) -> None:
        self.query("#waiting").set(display=self.entrance.alarm.is_waiting)

    def on_mount(self) -> None:
        self.show_waiting()
        if not self._locked:
            self.begin_unasked()
        elif self._replacement:
            self.call_after_refresh(self._replace_with, self._replacement)

    async def nothing_to_ask(self) -> bool:
        return not await off_thread(self.entrance.exists)

    @task
    async def _replace_with(self, backup: Path) -> None:
        from assistant.tui.unlock.restoring import restore

        await restore(self, backup, shell(self).profile, replace=True)

    @on(Button.Pressed, "#forgot")
    @task
    async def _recover(self) -> None:
        text = "Type the recovery key that you were shown when this vault was made, and choose a new passphrase."
        fields = [Field("Recovery key"), *NEW_PASSPHRASE]
        await self.app.push_screen_wait(
            Ask("Get back in", fields, self.entrance.recover, text, "Recover", "Sealing the vault anew…")
        )
        if self.entrance.session:
            self.proceed()


class RecoveryKey(CardScreen):
    AUTO_FOCUS = ""  # One Enter too many must not skip the only showing.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "done"), Binding("c", "copy")]

    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key

    def contents(self) -> ComposeResult:
        yield Static("Write down your recovery key.", classes="heading")
        yield Static(plain(self._key), id="recovery-key")
        yield Static(
            "If you forget your passphrase, this is the only way back in. It is never shown again. "
            "Keep it away from this computer: whoever has it can open your vault.",
            classes="explanation",
        )
        done = Button("I have written it down (y)", "primary", id="done", compact=True)
        yield HorizontalGroup(done, Button("Copy (c)", id="copy", compact=True), classes="buttons")

    @on(Button.Pressed, "#done")
    def action_done(self) -> None:
        self.proceed()

    @on(Button.Pressed, "#copy")
    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._key)
        self.notify("Sent to the terminal's clipboard. Check that it pastes.")
