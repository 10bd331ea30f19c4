"""Another app's way into a vault that is open. It never unlocks one, and its limits are kept at the other end."""

from pathlib import Path
from typing import Self

from assistant.errors import BadToken, NotServed, VaultLocked
from assistant.service.calls.tokens import VisitorCalls
from assistant.service.sharing import wire
from assistant.service.sharing.address import read_address
from assistant.service.sharing.remote_link import RemoteLink

_LOCKED = "The vault is locked. Open Fireside, or run `fireside serve`, and then try again."
_LONGEST_TOKEN = 200


class Visitor(VisitorCalls):
    """Raises VaultLocked, BadToken, NotAllowed or BadInput, none of which quotes what was asked or stored."""

    @classmethod
    def connect(cls, folder: Path, token: str) -> Self:
        """It is quick enough to do for each request."""
        if (address := read_address(folder)) is None:
            raise VaultLocked(_LOCKED)
        if len(token) > _LONGEST_TOKEN or not token.isascii():
            raise BadToken
        try:
            return cls(RemoteLink(address, wire.Visit(token.strip())))
        except NotServed:
            raise VaultLocked(_LOCKED) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()
