"""Getting the keys of a shared folder, by the passphrase of a computer that writes there."""

from pathlib import Path

from assistant.errors import BadInput, WrongPassphrase
from assistant.records import SyncState
from assistant.vault.header import Header
from assistant.vault.parcels import Sealer
from assistant.vault.shared_folder import SharedFolder, opened_by, remember
from assistant.vault.vault import Vault


def headers_in(folder: Path) -> dict[Path, Header]:
    """Raises unless it has something to join."""
    try:
        if headers := SharedFolder(folder).headers():
            return headers
    except OSError as error:
        raise BadInput(f"Can't read {folder}: {error.strerror}. Give the folder that your computers share.") from None
    raise BadInput(
        f"{folder} has no files of Fireside's yet. Start syncing on the computer that has your vault, and wait for "
        "its files to arrive."
    )


def keys_for(passphrase: str, headers: dict[Path, Header]) -> tuple[Sealer, frozenset[bytes]]:
    """With every master key that the folder has had."""
    for sealer, earlier in opened_by(passphrase, headers):
        return sealer, earlier | {sealer.keys.master}
    raise WrongPassphrase("That passphrase does not open the shared folder. Type the one that your other computer has.")


def join(folder: Path, path: Path, passphrase: str) -> None:
    """Make an empty vault that syncs with the folder. Unlocking it then takes in what is there."""
    sealer, masters = keys_for(passphrase, headers_in(folder))
    with Vault.create_with(path, sealer) as vault:
        remember(vault.path, folder)
        vault.commit([SyncState(sent=0, masters=masters)])
