"""Errors meant for the user. Each message says what to do, and never quotes what the user said."""


class FiresideError(Exception):
    exit_code = 1


class BadInput(FiresideError, ValueError):
    """An argument, a setting or a file that the user can correct."""


class NotFound(FiresideError, LookupError):
    """No record has the id that was asked for."""


class NoVault(FiresideError):
    exit_code = 10


class VaultInUse(FiresideError):
    exit_code = 11


class NotServed(FiresideError):
    def __init__(self, message: str = "No Fireside has this vault open. Open it, or run `fireside serve`.") -> None:
        super().__init__(message)


class VaultLocked(FiresideError):
    def __init__(self, message: str = "This vault was closed. Open it again.") -> None:
        super().__init__(message)


class WrongPassphrase(FiresideError):
    exit_code = 12


class BadToken(FiresideError):
    def __init__(self, message: str = "This token is wrong, or was revoked. `fireside tokens add` makes one.") -> None:
        super().__init__(message)


class NotAllowed(FiresideError):
    """A token does not give leave for this."""


class VaultDamaged(FiresideError):
    """The vault needs `fireside vault repair`."""


class StorageError(FiresideError):
    """A write failed, and nothing of it was stored."""


class ModelError(FiresideError):
    """A model can't be fetched, loaded or run."""


class PromptTooLong(ModelError):
    """A prompt did not fit after all. The model now measures more carefully, so a prompt built anew may."""


class Cancelled(FiresideError):
    """The user stopped a long piece of work."""


class MessageTooLong(BadInput):
    def __init__(self, size: int, limit: int, unit: str = "tokens") -> None:
        super().__init__(
            f"This message is {size:,} {unit} long, and the limit is {limit:,}. Shorten it, or send it in parts."
        )
        self.size = size
        self.limit = limit
