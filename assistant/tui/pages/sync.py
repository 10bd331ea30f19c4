"""The dialogs that set syncing up, and show how it stands."""

from textual import on
from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Button

from assistant.service.session import Session
from assistant.tui.common.dialogs import Ask, Dialog, cancel_button
from assistant.tui.common.form import Field, typed_path
from assistant.tui.common.tasks import off_thread
from assistant.views.sync import SyncStatus

ABOUT_SYNC = (
    "Name a folder that Syncthing, Dropbox or a USB stick carries between your computers. Only sealed files go into "
    "it. On a new computer, choose Join on the welcome screen."
)
_TITLE, _BUSY = "Sync with other computers", "Syncing…"


class _Standing(Dialog):
    """Dismissed with the id of the button."""

    AUTO_FOCUS = "#cancel"

    def __init__(self, status: SyncStatus) -> None:
        parts = [f"Through {status.folder}", "\n".join(map(str, status.computers)), status.summary(), *status.problems]
        super().__init__(_TITLE, "\n\n".join(filter(None, parts)))

    def contents(self) -> ComposeResult:
        move, stop = (
            Button("Change the folder", id="move", compact=True),
            Button("Stop syncing", id="stop", compact=True),
        )
        yield HorizontalGroup(cancel_button("Close"), move, stop, classes="buttons")

    @on(Button.Pressed, "#move, #stop")
    def _chosen(self, event: Button.Pressed) -> None:
        self.answer(event.button.id)


async def sync_now(owner: Widget, session: Session, typed_folder: str = "") -> None:
    """It asks for a folder if there is none yet."""
    status: SyncStatus | None = await off_thread(session.vault.sync_status)
    if status and status.folder and not typed_folder:
        status = await off_thread(session.vault.sync)
    else:
        status = await _with_a_folder(owner, session, typed_folder)
    while status:
        if status.needs_passphrase:
            status = await _with_their_passphrase(owner, session, status) or await off_thread(session.vault.sync_status)
        choice = await owner.app.push_screen_wait(_Standing(status)) if status.folder else None
        if choice == "stop":
            await off_thread(session.vault.stop_syncing)
            owner.notify("This computer no longer syncs. Its vault and the folder are as they were.")
        status = await _with_a_folder(owner, session, "") if choice == "move" else None


async def _with_a_folder(owner: Widget, session: Session, typed: str) -> SyncStatus | None:
    found: list[SyncStatus] = []

    def sync(folder: str) -> None:
        found.append(session.vault.sync(typed_path(folder)))

    fields = [Field("Folder", typed, "such as ~/Sync/Fireside", path=True)]
    return found[-1] if await owner.app.push_screen_wait(Ask(_TITLE, fields, sync, ABOUT_SYNC, "Sync", _BUSY)) else None


async def _with_their_passphrase(owner: Widget, session: Session, status: SyncStatus) -> SyncStatus | None:
    found: list[SyncStatus] = []

    def accept(passphrase: str) -> None:
        assert status.folder
        found.append(session.vault.sync_with_passphrase(status.folder, passphrase))

    fields, verb = [Field("Passphrase", secret=True)], "Merge for good" if status.is_another_vault else "Sync"
    question = Ask("The other computer's passphrase", fields, accept, status.about_passphrase, verb, _BUSY)
    if not await owner.app.push_screen_wait(question):
        return None
    owner.notify("This vault now has the other computer's passphrase and recovery key.")
    return found[-1]
