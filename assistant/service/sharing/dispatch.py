"""Runs the calls that come over one connection."""

from typing import Any

import msgspec

from assistant.errors import BadInput, FiresideError, NotAllowed

# A program that has the vault open has imported only the calls of the public API.
from assistant.service.calls import chats, erasure, files, memory, places, planner, settings, vault, window  # noqa: F401
from assistant.service.calls.base import BODIES, Calls, LocalLink
from assistant.service.calls.tokens import VisitorCalls
from assistant.service.sharing import wire
from assistant.service.sharing.wire import Connection
from assistant.views.files import Watcher


def answer_calls(connection: Connection, link: LocalLink) -> None:
    while True:
        call = wire.receive(connection, wire.Call | wire.Stop, wire.MOST_BYTES_OF_A_CALL)
        if isinstance(call, wire.Stop):  # It crossed with the result.
            continue
        try:
            answer: wire.Result | wire.Failure = wire.Result(wire.encode(_run(call, connection, link)))
        except Exception as error:
            answer = wire.Failure.of(error)
        wire.send(connection, answer)


def _run(call: wire.Call, connection: Connection, link: LocalLink) -> Any:
    if link.client.kind == "app" and call.name.partition(".")[0] != VisitorCalls.__qualname__:
        raise NotAllowed("A token can only recall, search, read the agenda and, with leave, remember.")
    body = BODIES.get(call.name)
    if body is None or call.arguments.keys() - (types := wire.types_of(body)).keys():
        raise FiresideError(wire.OTHER_VERSION)
    try:
        arguments = {name: wire.decode(value, types[name]) for name, value in call.arguments.items()}
    except msgspec.ValidationError as error:
        raise BadInput(f"{body.__name__.strip('_')} was given a value that it can't take. {error}.") from None
    if "watcher" in types:
        caller = _Caller(connection)
        arguments["watcher"] = Watcher(caller.tell, caller.has_stopped)
    return link.invoke(body, Calls.GROUPS[call.name.partition(".")[0]](link), **arguments)


class _Caller:
    """Whatever comes from it during its call, its end included, means stop."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stopped = False
        self._percent = -1

    def tell(self, done: int, total: int) -> None:
        # So few reports fit in the socket's buffer, and a caller that has stopped reading can't hold up its call.
        if total and (percent := min(100, 100 * done // total)) > self._percent:
            self._percent = percent
            try:
                wire.send(self._connection, wire.Advanced(done, total))
            except OSError:
                self._stopped = True

    def has_stopped(self) -> bool:
        try:
            self._stopped = self._stopped or self._connection.poll()
        except OSError:
            self._stopped = True
        return self._stopped
