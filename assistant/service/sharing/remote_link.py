"""A client's end of the socket. Each call that is under way has a connection of its own."""

from contextlib import suppress
from multiprocessing import connection as transport
from threading import Lock
from typing import Any

import msgspec

from assistant.errors import BadInput, FiresideError, NotServed, VaultInUse, VaultLocked
from assistant.service.calls.base import Body, Calls
from assistant.service.sharing import wire
from assistant.service.sharing.address import ServiceAddress
from assistant.service.sharing.wire import Connection
from assistant.vault.files import forbid_core_dumps
from assistant.views.files import UNWATCHED, Watcher

_Answer = wire.Result | wire.Failure | wire.Advanced

SECONDS_TO_ANSWER = 15.0
_SECONDS_BETWEEN_LOOKS = 0.05
_GONE = "The vault was locked, or the Fireside that had it open has ended. Open it again."


class RemoteLink:
    def __init__(self, address: ServiceAddress, greeting: wire.Join | wire.Visit) -> None:
        forbid_core_dumps()
        self._address = address
        self._presence, ticket = _open(address, greeting)
        self._ticket = wire.decode(ticket, str)
        self._lock = Lock()
        self._spare: list[Connection] = []
        self._busy: set[Connection] = set()
        self._closed = False

    def invoke(self, body: Body, group: Calls, *args: Any, **kwargs: Any) -> Any:
        arguments = wire.named_arguments(body, *args, **kwargs)
        watcher = arguments.pop("watcher", UNWATCHED)
        call = wire.encode(wire.Call(body.__qualname__, {name: wire.encode(v) for name, v in arguments.items()}))
        if len(call) > wire.MOST_BYTES_OF_A_CALL:
            raise BadInput(
                f"That is over {wire.MOST_BYTES_OF_A_CALL // 10**6} MB, the limit of a call. Send it in parts."
            )
        self._busy.add(connection := self._connection())
        try:
            answer = _exchange(connection, call, watcher)
        except BaseException:
            self._put_back(connection, usable=False)  # Closing it stops the call, if it can be stopped.
            raise
        self._put_back(connection, usable=True)
        if isinstance(answer, wire.Failure):
            raise answer.error()
        try:
            return wire.decode(answer.value, wire.types_of(body)["return"])
        except msgspec.ValidationError:
            raise FiresideError(wire.OTHER_VERSION) from None

    def close(self) -> None:
        """Returns once the host has kept its replies as far as they got, and taken what it erased off the disk."""
        with self._lock:
            was_closed, self._closed = self._closed, True
            spare, self._spare = self._spare, []
        for connection in spare:
            connection.close()
        answer = None
        if not was_closed:
            with self._presence, suppress(*wire.BROKEN):
                wire.send(self._presence, wire.Leave())
                if self._presence.poll(SECONDS_TO_ANSWER):
                    answer = wire.receive(self._presence, wire.Result | wire.Failure)
        with self._lock:
            for connection in list(self._busy):  # A host that is suspended would keep their threads for ever.
                wire.hang_up(connection)
        if isinstance(answer, wire.Failure) and not isinstance(error := answer.error(), VaultLocked):
            raise error

    def lock(self) -> None:
        try:
            self.close()
        finally:
            lock(self._address)

    def _connection(self) -> Connection:
        with self._lock:
            if self._closed:
                raise VaultLocked
            if self._spare:
                return self._spare.pop()
        try:
            return _open(self._address, wire.Attach(self._ticket))[0]
        except NotServed:
            raise VaultLocked(_GONE) from None

    def _put_back(self, connection: Connection, *, usable: bool) -> None:
        with self._lock:
            self._busy.discard(connection)
            if self._closed or not usable:
                connection.close()
            else:
                self._spare.append(connection)


def lock(address: ServiceAddress) -> bool:
    """Has the host close the vault, which takes no passphrase. False if no host is there."""
    try:
        connection = _connect(address)
    except NotServed:
        return False
    with connection, suppress(*wire.BROKEN):  # The host's process may end before it can answer.
        wire.send(connection, wire.Lock())
        connection.recv_bytes()
    return True


def _connect(address: ServiceAddress) -> Connection:
    """Each end proves that it has read the address file, before anything secret is sent."""
    try:
        connection = transport.Client(address.socket)
    except OSError:
        raise NotServed from None
    try:
        if not connection.poll(SECONDS_TO_ANSWER):
            raise VaultInUse("The Fireside that has the vault open does not answer. If it is suspended, resume it.")
        transport.answer_challenge(connection, address.key)
        transport.deliver_challenge(connection, address.key)
    except BaseException as error:
        connection.close()
        raise NotServed if isinstance(error, wire.BROKEN) else error from None
    return connection


def _open(address: ServiceAddress, greeting: wire.Join | wire.Visit | wire.Attach) -> tuple[Connection, msgspec.Raw]:
    frame, connection = wire.encode(greeting), _connect(address)
    try:
        if isinstance(answer := _exchange(connection, frame, UNWATCHED), wire.Failure):
            raise answer.error()
    except BaseException:
        connection.close()
        raise
    return connection, answer.value


def _exchange(connection: Connection, frame: msgspec.Raw, watcher: Watcher) -> wire.Result | wire.Failure:
    stopped = watcher.stopped
    try:
        connection.send_bytes(frame)
        while True:
            while stopped and (stopped() or not connection.poll(_SECONDS_BETWEEN_LOOKS)):
                if stopped():
                    wire.send(connection, wire.Stop())
                    stopped = None
            answer: _Answer = wire.receive(connection, _Answer)
            if not isinstance(answer, wire.Advanced):
                return answer
            if watcher.progress:
                watcher.progress(answer.done, answer.total)
    except wire.BROKEN:
        raise VaultLocked(_GONE) from None
