"""What crosses the socket: frames of JSON, each checked against its type. Nothing is ever unpickled."""

import os
import socket
import sys
from contextlib import suppress
from functools import cache
from inspect import signature
from multiprocessing import AuthenticationError
from multiprocessing import connection as transport
from pathlib import Path, PurePath
from typing import Any, get_type_hints

import msgspec
from msgspec import Raw, Struct

from assistant import errors
from assistant.errors import BadInput, FiresideError, MessageTooLong
from assistant.failures import explain
from assistant.service.calls.base import Body
from assistant.service.clients import Kind
from assistant.service.credentials import Credential

if sys.platform == "win32":
    Connection = transport.Connection | transport.PipeConnection
else:
    Connection = transport.Connection

MOST_BYTES_OF_A_GREETING = 64_000
MOST_BYTES_OF_A_CALL = 256_000_000
# The other end has gone, or is no Fireside. The handshake of Python 3.11 tells of the latter by an assertion.
BROKEN = (OSError, EOFError, AuthenticationError, AssertionError, RecursionError, ValueError, msgspec.DecodeError)
OTHER_VERSION = "The Fireside that has the vault open is of another version. Close it, and try again."


class _Frame(Struct, frozen=True, tag=True):
    pass


class Join(_Frame, frozen=True):
    """Answered with a ticket. The client is there for as long as this connection is."""

    credential: Credential
    kind: Kind
    model: str | None


class Visit(_Frame, frozen=True):
    """As Join, for an app with one of the vault's tokens."""

    secret: str


class Attach(_Frame, frozen=True):
    """Opens a connection for a client's calls, one at a time."""

    ticket: str


class Lock(_Frame, frozen=True):
    pass


class Leave(_Frame, frozen=True):
    pass


class Call(_Frame, frozen=True):
    name: str
    arguments: dict[str, Raw]


class Stop(_Frame, frozen=True):
    pass


class Advanced(_Frame, frozen=True):
    done: int
    total: int


class Result(_Frame, frozen=True):
    value: Raw = Raw(b"null")


class Failure(_Frame, frozen=True):
    kind: str
    message: str
    excess: tuple[int, int] = (0, 0)  # The size and the limit, for a message that is too long.

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        excess = (error.size, error.limit) if isinstance(error, MessageTooLong) else (0, 0)
        ours = next((kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__), FiresideError)
        return cls(ours.__name__, explain(error).encode(errors="backslashreplace").decode(), excess)

    def error(self) -> FiresideError:
        kind = getattr(errors, self.kind, None)
        if not (isinstance(kind, type) and issubclass(kind, FiresideError)):
            return FiresideError(self.message)
        error = MessageTooLong(*self.excess) if kind is MessageTooLong else kind(self.message)
        error.args = (self.message,)
        return error


def encode(value: object) -> Raw:
    try:
        return Raw(msgspec.json.encode(value, enc_hook=_plain))
    except UnicodeEncodeError:
        raise BadInput("This text is not valid Unicode. Convert it to UTF-8 and try again.") from None


def decode(data: Raw | bytes, kind: Any) -> Any:
    return msgspec.json.decode(data, type=kind, dec_hook=_rich)


def send(connection: Connection, frame: _Frame) -> None:
    connection.send_bytes(encode(frame))


def receive(connection: Connection, kind: Any, most_bytes: int | None = None) -> Any:
    return decode(connection.recv_bytes(most_bytes), kind)


def hang_up(connection: Connection) -> None:
    """Wakes a thread that is waiting on it, which closing it would not."""
    with suppress(OSError):
        if sys.platform == "win32":
            connection.close()
        else:
            with socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)


@cache
def types_of(body: Body) -> dict[str, Any]:
    return get_type_hints(body)


def named_arguments(body: Body, *args: Any, **kwargs: Any) -> dict[str, Any]:
    _, *arguments = signature(body).bind(None, *args, **kwargs).arguments.items()
    return dict(arguments)


def _plain(value: object) -> object:
    """A path is made whole, as each process has its own working folder, and travels as bytes, as it may be no text."""
    if isinstance(value, PurePath):
        return os.fsencode(Path(os.path.expanduser(value)).absolute()).hex()  # noqa: PTH111 - it never raises.
    if isinstance(value, str | int | float):  # A subclass, such as NumPy's.
        return next(kind(value) for kind in (str, int, float) if isinstance(value, kind))
    raise BadInput(f"A {type(value).__name__} can't be given here. docs/api.md says what each call takes.")


def _rich(kind: type, value: Any) -> Any:
    if kind is Path:
        return Path(os.fsdecode(bytes.fromhex(value)))
    raise NotImplementedError
