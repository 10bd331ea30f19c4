"""The dialogs that make a vault from a backup or a shared folder and then open it, or merge a backup in."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from textual import on
from textual.dom import DOMNode
from textual.widgets import Button

from assistant.service import profiles
from assistant.service.entrance import typed_twice
from assistant.settings import profile_folder
from assistant.text.display import counted
from assistant.tui.common.dialogs import Ask, Confirm, Pick, cancel_button
from assistant.tui.common.form import NEW_PASSPHRASE, Field, Form, typed_path
from assistant.tui.common.rows import Row
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread
from assistant.tui.unlock.switching import name_a_profile
from assistant.views.vaults import Restored

if TYPE_CHECKING:
    from assistant.service.session import Session

_TITLE, _VERB, _BUSY = "Restore a backup", "Restore", "Restoring…"
_FORGOTTEN = "forgotten"
_PLACES = (
    Row("As a new profile", "this vault stays as it is"),
    Row("In place of this vault", "which is set aside"),
    Row("Into this vault", "the two are merged"),
)
_ABOUT_MERGING = "This vault takes in its chats and changes, and loses what had been erased there."
_ABOUT_JOINING = (
    "Start syncing on the computer that has your vault, with /sync. Once the folder has been carried here, "
    "name it, and type that computer's passphrase."
)
_ABOUT_REPLACING = (
    "This vault will be locked in every window, and set aside once the backup is restored. "
    "It stays on the disk, sealed, until you destroy it in the settings.\n\n"
    "This profile then shows only what the backup holds, and opens with the backup's passphrase."
)


class _AskPassphrase(Ask):
    def __init__(self, file: Path, submit: Callable[[str], None]) -> None:
        super().__init__(_TITLE, (), submit, f"Type the passphrase that the vault had when {file.name} was made.")
        forgot = Button("Use the recovery key", id="forgot", compact=True)
        self._form = Form([Field("Passphrase", secret=True)], submit, _VERB, forgot, cancel_button(), busy=_BUSY)

    @on(Button.Pressed, "#forgot")
    def _forgotten(self) -> None:
        if not self._form.busy:
            self.answer(_FORGOTTEN)


async def choose_backup(node: DOMNode) -> Path | None:
    files: list[Path] = []

    def check(typed: str) -> None:
        profiles.check_backup(file := typed_path(typed))
        files.append(file)

    fields = [Field("File", placeholder="type its path, or drop it here", path=True)]
    question = Ask(_TITLE, fields, check, "The backup is only read, and stays as it is.", "Next", "Looking…")
    return files[-1] if await node.app.push_screen_wait(question) else None


async def restore_from_a_vault(node: DOMNode, session: "Session") -> None:
    """Beside the open one, in its place, or into it."""
    app = shell(node)
    if (file := await choose_backup(node)) is None:
        return
    if (place := await app.push_screen_wait(Pick(f"Restore {file.name}", _PLACES))) is None:
        return
    if place == 0:
        if name := await name_a_profile(node, await off_thread(profiles.unused_name, "restored")):
            await restore(node, file, name)
    elif place == 2:
        await _merge(node, session, file)
    elif await app.push_screen_wait(Confirm("Set this vault aside?", _ABOUT_REPLACING, "Go on")):
        app.lock_to_restore(file)


async def _merge(node: DOMNode, session: "Session", file: Path) -> None:
    told: list[str] = []

    def merge(passphrase: str) -> None:
        told.append(str(session.vault.merge_backup(file, passphrase)))

    text = f"{_ABOUT_MERGING} Type the passphrase that the vault had when {file.name} was made."
    if await node.app.push_screen_wait(Ask(_TITLE, [Field("Passphrase", secret=True)], merge, text, "Merge", _BUSY)):
        node.app.notify(told[-1])


async def join(node: DOMNode) -> None:
    """Make this profile's vault from a shared folder, and go in."""
    app = shell(node)
    typed: list[str] = []

    def make(folder: str, passphrase: str) -> None:
        profiles.join(typed_path(folder), profile_folder(app.profile), passphrase)
        typed.append(passphrase)

    fields = [Field("Folder", placeholder="such as ~/Sync/Fireside", path=True), Field("Passphrase", secret=True)]
    if await app.push_screen_wait(Ask("Join your other computer", fields, make, _ABOUT_JOINING, "Join", "Joining…")):
        app.switch_profile(app.profile, typed.pop(), "This computer has joined, with the same recovery key.")


async def restore(node: DOMNode, file: Path, profile: str, *, replace: bool = False) -> None:
    """Ask for what opens the backup, restore it, and go to its profile."""
    app = shell(node)
    done: list[tuple[str, Restored]] = []

    def with_passphrase(passphrase: str, recovery_key: str | None = None) -> None:
        restored = profiles.restore(file, profile_folder(profile), passphrase, recovery_key, replace=replace)
        done.append((passphrase, restored))

    def with_recovery_key(key: str, passphrase: str, again: str) -> None:
        profiles.check_recovery_key(key)
        with_passphrase(typed_twice(passphrase, again), key)

    if await app.push_screen_wait(_AskPassphrase(file, with_passphrase)) == _FORGOTTEN:
        text = f"Type the recovery key that the vault had when {file.name} was made, and choose a new passphrase."
        fields = [Field("Recovery key"), *NEW_PASSPHRASE]
        await app.push_screen_wait(Ask(_TITLE, fields, with_recovery_key, text, _VERB, _BUSY))
    if done:
        passphrase, restored = done.pop()
        notice = f"Restored {counted(restored.records, 'record')} from {file.name}."
        app.switch_profile(profile, passphrase, notice + " The vault that was here is set aside." * bool(restored.kept))
