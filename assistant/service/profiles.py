"""What is done to a vault from outside: making, finding, checking, mending and locking it."""

from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from assistant.errors import BadInput, StorageError, VaultInUse, WrongPassphrase
from assistant.service.heirs import disinherit
from assistant.service.sharing import remote_link
from assistant.service.sharing.address import read_address, withdraw
from assistant.settings import profile_folder, profiles_folder
from assistant.views.vaults import Profile, Restored, VaultReport


def exists(folder: Path) -> bool:
    from assistant.vault.folder import holds_vault

    return holds_vault(folder)


def listing() -> list[Profile]:
    from assistant.vault.files import size_of

    return [Profile(path.name, size_of(path), path) for path in sorted(profiles_folder().glob("*/")) if exists(path)]


def others(profile: str) -> list[str]:
    """The names of those that can be switched to. It costs nothing while there are none."""
    names = []
    for path in sorted(set(profiles_folder().glob("*/")) - {profile_folder(profile)}):
        with suppress(BadInput, StorageError):  # A copy made by hand may have a name that no profile can.
            if profile_folder(path.name) == path and exists(path):
                names.append(path.name)
    return names


def new_name(typed: str) -> str:
    """As it will be listed."""
    if exists(folder := profile_folder(typed.strip())):
        raise BadInput(f"There is already a profile named {folder.name}. Choose another name.")
    return folder.name


def unused_name(stem: str) -> str:
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if not exists(profile_folder(name)))


def create(folder: Path, passphrase: str, show: Callable[[str], None]) -> None:
    """`show` is given the recovery key."""
    from assistant.vault.vault import Vault

    with Vault.create(folder, passphrase) as vault:
        show(vault.recovery_key or "")


def destroy(folder: Path, confirm: Callable[[Profile], None]) -> None:
    from assistant.vault.files import size_of
    from assistant.vault.folder import Folder

    with Folder(folder) as held:
        confirm(Profile(held.path.name, size_of(held.path), held.path))
        withdraw(held.path, read_address(held.path))
        disinherit(held.path)
        held.destroy()


def lock(folder: Path) -> bool:
    """False if it was locked already."""
    had_heirs = disinherit(folder)
    was_served = (address := read_address(folder)) is not None and remote_link.lock(address)
    if disinherit(folder) or had_heirs or was_served:  # A host that was just ending may have left new ones.
        return True
    require_unused(folder)
    return False


def require_unused(folder: Path) -> None:
    """For what needs the vault to itself."""
    from assistant.vault.folder import Folder

    Folder(folder).release()


def verify(folder: Path, passphrase: str) -> VaultReport:
    """Also of a vault that will not open, or that is open elsewhere."""
    from assistant.service.credentials import Credential
    from assistant.service.session import Session
    from assistant.vault import repair

    try:
        return repair.verify(folder, passphrase)
    except VaultInUse:
        with Session.enter(folder, Credential("passphrase", passphrase), "command") as session:
            return session.vault.verify(passphrase)


def repair(folder: Path, passphrase: str, recovery_key: str | None) -> VaultReport:
    """With the recovery key, the passphrase is a new one."""
    from assistant.vault import repair

    return repair.repair(folder, passphrase, recovery_key=recovery_key)


def check_backup(file: Path) -> None:
    from assistant.vault import backup

    backup.check_backup(file)


def restore(file: Path, folder: Path, passphrase: str, recovery_key: str | None, *, replace: bool) -> Restored:
    from assistant.vault import backup

    try:
        return backup.restore(file, folder, passphrase, recovery_key=recovery_key, replace_vault=replace)
    except WrongPassphrase:
        if recovery_key is not None:
            raise
        # The usual advice, `fireside vault recover`, is for a vault.
        raise WrongPassphrase("Wrong passphrase for this backup. Try again, or use its recovery key.") from None


def check_shared_folder(shared: Path) -> None:
    from assistant.sync import joining

    joining.headers_in(shared.expanduser().absolute())


def join(shared: Path, folder: Path, passphrase: str) -> None:
    """Make a vault that syncs with the computers which share that folder."""
    from assistant.sync import joining

    joining.join(shared.expanduser().absolute(), folder, passphrase)


def check_recovery_key(typed: str) -> None:
    """Only its shape."""
    from assistant.vault.keys import recovery_secret

    recovery_secret(typed)
