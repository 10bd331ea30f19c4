"""The host's end of the socket. Each connection has a thread of its own, so one that stalls holds up no other."""

import atexit
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing import connection as transport
from pathlib import Path
from secrets import token_hex
from threading import Lock, Thread
from time import sleep

from assistant.errors import FiresideError, VaultLocked
from assistant.service.calls.base import LocalLink
from assistant.service.clients import Client
from assistant.service.credentials import Credential
from assistant.service.host import Host
from assistant.service.sharing import wire
from assistant.service.sharing.address import ServiceAddress, new_address, publish, read_address, withdraw
from assistant.service.sharing.admission import Admission
from assistant.service.sharing.dispatch import answer_calls
from assistant.service.sharing.wire import Connection

_Greeting = wire.Join | wire.Visit | wire.Attach | wire.Lock

_SECONDS_BETWEEN_LOOKS = 1.0
MOST_STRANGERS = 64  # Connections that have yet to say who they are. Past this, the oldest is cut off.


def serve(host: Host, opened_with: Credential) -> Callable[[], None]:
    """Returns the way to stop."""
    folder = host.core.vault.path
    withdraw(folder, read_address(folder))
    address = new_address(folder)
    with ExitStack() as on_failure:
        on_failure.callback(withdraw, folder, address)
        listener = _Listener(host, address, Admission(host.core.vault, opened_with))
        on_failure.callback(listener.stop)
        publish(folder, address)
        on_failure.pop_all()
    listener.start()
    if host.owner.kind == "keeper" and sys.platform != "win32":
        Thread(target=listener.lock_if_cut_off, name="socket watch", daemon=True).start()
    atexit.register(clear_away := partial(withdraw, folder, address))  # For a program that never closes the vault.

    def stop() -> None:
        atexit.unregister(clear_away)
        listener.stop()
        clear_away()

    return stop


class _Listener(Thread):
    def __init__(self, host: Host, address: ServiceAddress, admission: Admission) -> None:
        super().__init__(name="listener", daemon=True)
        self._host = host
        self._address = address
        self._admission = admission
        # It is given no key, or it would shake hands itself, and wait for ever on a client that stalls.
        self._socket = transport.Listener(address.socket, backlog=MOST_STRANGERS)
        if sys.platform != "win32":
            Path(address.socket).chmod(0o600)
        self._lock = Lock()
        self._strangers: dict[Connection, None] = {}
        self._known: set[Connection] = set()
        self._by_ticket: dict[str, Client] = {}
        self._stopping = False

    def run(self) -> None:
        while not self._stopping:
            try:
                connection = self._socket.accept()
            except OSError:  # Such as having no descriptor to spare.
                sleep(0.1)
                continue
            with self._lock:
                self._strangers[connection] = None
                if len(self._strangers) > MOST_STRANGERS or self._stopping:
                    wire.hang_up(oldest := next(iter(self._strangers)))
                    del self._strangers[oldest]
            Thread(target=self._attend, args=[connection], name="client", daemon=True).start()

    def lock_if_cut_off(self) -> None:
        """Logging out removes the runtime folder, and a keeper could then be neither used nor locked."""
        while not self._stopping and Path(self._address.socket).exists():
            sleep(_SECONDS_BETWEEN_LOOKS)
        if not self._stopping:
            self._host.lock()

    def stop(self) -> None:
        self._stopping = True
        with suppress(OSError):
            transport.Client(self._address.socket).close()  # Wakes `accept`.
            if self.is_alive():
                self.join()
        with suppress(OSError):
            self._socket.close()
        with self._lock:
            for connection in (*self._strangers, *self._known):
                wire.hang_up(connection)

    def _attend(self, connection: Connection) -> None:
        try:
            with suppress(*wire.BROKEN, FiresideError):
                transport.deliver_challenge(connection, self._address.key)
                transport.answer_challenge(connection, self._address.key)
                self._greet(connection)
        finally:
            with self._lock:
                self._strangers.pop(connection, None)
                self._known.discard(connection)
                connection.close()

    def _greet(self, connection: Connection) -> None:
        try:
            match wire.receive(connection, _Greeting, wire.MOST_BYTES_OF_A_GREETING):
                case wire.Join() as join:
                    self._admission.check(join.credential)
                    self._keep_company(connection, self._host.admit(join.kind, join.model))
                case wire.Visit(secret):
                    self._keep_company(connection, self._host.admit("app", None, self._host.tokens.admit(secret)))
                case wire.Attach(ticket):
                    if (client := self._by_ticket.get(ticket)) is None:
                        raise VaultLocked
                    self._recognise(connection)
                    wire.send(connection, wire.Result())
                    answer_calls(connection, LocalLink(self._host, client))
                case wire.Lock():
                    with self._lock:
                        self._strangers.pop(connection, None)  # It stays open to hear that this is done.
                    self._host.lock()
                    wire.send(connection, wire.Result())
        except FiresideError as error:
            wire.send(connection, wire.Failure.of(error))

    def _keep_company(self, connection: Connection, client: Client) -> None:
        """Until the client leaves, or its process ends."""
        self._by_ticket[ticket := token_hex(16)] = client
        try:
            self._recognise(connection)
            self._host.follow_settings()
            wire.send(connection, wire.Result(wire.encode(ticket)))
            wire.receive(connection, wire.Leave, wire.MOST_BYTES_OF_A_GREETING)
        finally:
            del self._by_ticket[ticket]
            self._host.drop(client)
        if client.has_erased:  # As when it closes a vault of its own.
            self._host.core.vault.purge()
        wire.send(connection, wire.Result())

    def _recognise(self, connection: Connection) -> None:
        with self._lock:
            self._strangers.pop(connection, None)
            self._known.add(connection)
