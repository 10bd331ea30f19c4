"""The operating system's keyring, for unlocking without a passphrase."""

from contextlib import suppress
from typing import TYPE_CHECKING

from assistant.errors import FiresideError
from assistant.vault.keys import SecretSlot

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "Fireside"
# Named one by one, as add-on backends keep secrets in plain files.
PROTECTED_BACKENDS = {
    f"keyring.backends.{name}" for name in ("macOS", "Windows", "SecretService", "libsecret", "kwallet")
}


def _backend() -> "KeyringBackend":
    import keyring

    chosen = keyring.get_keyring()
    for backend in getattr(chosen, "backends", [chosen]):
        if type(backend).__module__ in PROTECTED_BACKENDS:
            backend.persist = "local machine"  # Read only on Windows, whose default roams to other computers.
            return backend  # type: ignore[no-any-return]
    raise FiresideError(
        "This computer has no protected keyring. Fireside uses the macOS Keychain, Windows Credential Locker, "
        "GNOME Keyring or KWallet; without one, keep using the passphrase."
    )


# Each backend raises its own platform's errors, hence the broad handlers below.


def save(slot: SecretSlot, secret: bytes) -> None:
    try:
        _backend().set_password(_SERVICE, slot.public.hex(), secret.hex())
    except FiresideError:
        raise
    except Exception:
        raise FiresideError("The keyring refused to store the key. Unlock the keyring, then try again.") from None


def load(slot: SecretSlot) -> bytes | None:
    with suppress(Exception):
        return bytes.fromhex(_backend().get_password(_SERVICE, slot.public.hex()) or "") or None
    return None


def remove(slot: SecretSlot) -> bool:
    """False if the secret may still be there."""
    with suppress(Exception):
        if _backend().get_password(_SERVICE, slot.public.hex()) is not None:
            _backend().delete_password(_SERVICE, slot.public.hex())
        return True
    return False
