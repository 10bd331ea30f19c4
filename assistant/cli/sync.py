"""`sync`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.errors import BadInput, FiresideError, StorageError, WrongPassphrase

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.sync import SyncStatus


def sync(
    folder: Annotated[Path | None, typer.Argument(metavar="FOLDER", readable=False, show_default=False)] = None,
    off: Annotated[bool, typer.Option("--off", help="Stop syncing this computer. Nothing is erased.")] = False,
    their_passphrase_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read the other computer's passphrase from this file.")
    ] = None,
    yes: context.Yes = False,
) -> None:
    """Sync with your other computers, through a folder that something else carries.

    The folder is remembered, and Fireside then syncs by itself. With no vault here, this joins the one in the folder.
    """
    from assistant.service import profiles

    if off and folder:
        raise BadInput("Give a folder or --off, not both.")
    if folder and not profiles.exists(context.folder()):
        profiles.check_shared_folder(folder)
        context.options.known = context.passphrase("The passphrase of your other computer")
        profiles.join(folder, context.folder(), context.options.known)
        output.say("This computer has joined, with the same passphrase and recovery key.")
    with context.entered() as session:
        if off:
            session.vault.stop_syncing()
            output.say("This computer no longer syncs. Its vault and the folder are as they were.")
            return
        status = session.vault.sync(folder)
        if status.needs_passphrase:
            status = _with_their_passphrase(session, status, their_passphrase_file, yes)
        _tell(status)


def _with_their_passphrase(session: "Session", status: "SyncStatus", file: Path | None, yes: bool) -> "SyncStatus":
    assert status.folder
    output.note("\n".join([*status.problems[:-1], status.about_passphrase]))
    if status.is_another_vault and session.chats.statistics().messages:
        context.confirm("Merge the two, for good?", yes)
    synced = None
    if context.options.entered_with and not file:
        with suppress(WrongPassphrase):
            synced = session.vault.sync_with_passphrase(status.folder, context.options.entered_with)
    if synced is None:
        prompt, option = "The other computer's passphrase", "--their-passphrase-file"
        theirs = context.first_line(file, "passphrase") if file else context.typed(prompt, option)
        synced = session.vault.sync_with_passphrase(status.folder, theirs)
    output.say("This vault now has the other computer's passphrase and recovery key.")
    return synced


def _tell(status: "SyncStatus") -> None:
    if status.is_away:
        raise StorageError(status.summary())
    output.say(status.summary())
    for computer in status.computers:
        output.say(str(computer))
    if status.problems:
        raise FiresideError("\n".join(status.problems))
