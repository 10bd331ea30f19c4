"""Getting into a vault: by unlocking it, or by joining the process that has. Only the first loads the heavy parts."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from time import monotonic, sleep
from typing import TYPE_CHECKING

from assistant.errors import NotServed, VaultInUse, VaultLocked, WrongPassphrase
from assistant.service.calls.base import Link, LocalLink, OpeningLink
from assistant.service.clients import Kind
from assistant.service.credentials import Credential
from assistant.service.sharing import remote_link, wire
from assistant.service.sharing.address import read_address
from assistant.settings import Settings, load_settings

if TYPE_CHECKING:
    from assistant.chat.models import ModelChoice
    from assistant.service.host import Host
    from assistant.vault.vault import Vault

SECONDS_BEFORE_A_WINDOW_SHOWS = 0.4
SECONDS_FOR_A_BUSY_VAULT = 20.0  # Another process may be unlocking it, or locking it.
_NOT_IN_THE_KEYRING = "The keyring does not unlock this vault. Type the passphrase."


def create(folder: Path, passphrase: str, kind: Kind, model: "ModelChoice") -> tuple[Link, str | None]:
    """With the recovery key."""
    from assistant.vault.vault import Vault

    settings, vault = load_settings(), Vault.create(folder, passphrase)
    recovery_key, vault.recovery_key = vault.recovery_key, None
    return _hosted(vault, settings, Credential("passphrase", passphrase), kind, model), recovery_key


def unlock(folder: Path, credential: Credential, kind: Kind, model: "ModelChoice") -> Link:
    from assistant.vault.vault import Vault

    settings = load_settings()
    if credential.kind == "passphrase":
        vault: Vault | None = Vault.open(folder, credential.secret)
    elif credential.kind == "recovery":
        vault = Vault.open_with_recovery_key(folder, credential.secret)
    else:
        vault = Vault.open_with_keyring(folder)
    if vault is None:
        raise WrongPassphrase(_NOT_IN_THE_KEYRING)
    return _hosted(vault, settings, credential, kind, model)


def join(folder: Path, credential: Credential, kind: Kind, model: "ModelChoice") -> Link:
    if (address := read_address(folder)) is None:
        require_vault(folder)
        raise NotServed
    if credential.kind == "keyring":
        from assistant.vault.folder import keyring_secret

        if (secret := keyring_secret(folder.expanduser())) is None:
            raise WrongPassphrase(_NOT_IN_THE_KEYRING)
        credential = Credential("keyring", secret.hex())
    return remote_link.RemoteLink(address, wire.Join(credential, kind, _as_named_anywhere(model)))


def join_or_unlock(folder: Path, credential: Credential, kind: Kind, model: "ModelChoice") -> Link:
    load_settings()  # A mistake in them is told here, whoever has the vault open.
    patience = monotonic() + SECONDS_FOR_A_BUSY_VAULT
    while True:
        try:
            with suppress(NotServed):
                return join(folder, credential, kind, model)
        except VaultLocked:  # Its host is waiting for other commands to end.
            patience = monotonic() + SECONDS_FOR_A_BUSY_VAULT
        try:
            return unlock(folder, credential, kind, model)
        except VaultInUse:
            if monotonic() > patience:
                raise
        sleep(0.1)


def warm_up(folder: Path) -> None:
    """Import what unlocking will need, unless there is a process to join."""
    if read_address(folder) is None:
        import_module("assistant.service.sharing.listener")


def require_vault(folder: Path) -> None:
    """Tells of a missing vault, or of one in a newer format, before anything is typed."""
    if read_address(folder) is None:
        from assistant.vault.folder import require_readable

        require_readable(folder.expanduser().absolute())


def _hosted(vault: "Vault", settings: Settings, credential: Credential, kind: Kind, model: "ModelChoice") -> Link:
    """A window can be typed in while a large vault is read."""
    start = partial(_host, vault, settings, credential, kind, model)
    if kind != "window":
        return LocalLink(host := start(), host.owner)
    reader = ThreadPoolExecutor(1, "opening")
    opening = reader.submit(start)
    reader.shutdown(wait=False)
    if wait([opening], SECONDS_BEFORE_A_WINDOW_SHOWS).done:
        return LocalLink(host := opening.result(), host.owner)
    return OpeningLink(opening)


def _host(vault: "Vault", settings: Settings, credential: Credential, kind: Kind, model: "ModelChoice") -> "Host":
    with ExitStack() as on_failure:
        on_failure.callback(vault.close)
        from assistant.service.host import Host
        from assistant.service.sharing.listener import serve

        host = Host(vault, settings, kind, model)
        on_failure.callback(host.close)
        with suppress(OSError):  # A full disk must not lock the user out. Others are then told that it is in use.
            host.before_closing.append(serve(host, credential))
        on_failure.pop_all()
    return host


def _as_named_anywhere(model: "ModelChoice") -> str | None:
    """The host has another working folder."""
    if not isinstance(model, str | Path):
        return None
    return os.path.abspath(model) if os.path.isfile(model) else str(model)  # noqa: PTH100, PTH113 - they never raise.
