"""How a call gets to the host: at once in its own process, and over the socket from any other."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, ParamSpec, Protocol, TypeVar

from assistant.errors import VaultLocked
from assistant.inference.model_queue import Priority
from assistant.inference.protocol import Stopped
from assistant.service.clients import Client
from assistant.views.files import UNWATCHED, Watcher

if TYPE_CHECKING:
    from concurrent.futures import Future

    from assistant.chat.asker import Asker
    from assistant.service.core import Core
    from assistant.service.host import Host

P = ParamSpec("P")
R = TypeVar("R")
Group = TypeVar("Group", bound="Calls")
Body = Callable[..., Any]

BODIES: dict[str, Body] = {}  # By "Class.method": all that another process can ask for.


class Link(Protocol):
    def invoke(self, body: Body, group: "Calls", *args: Any, **kwargs: Any) -> Any: ...

    def close(self) -> None: ...

    def lock(self) -> None:
        """Leave, and close the vault for every client."""


class LocalLink:
    def __init__(self, host: "Host", client: Client) -> None:
        self._host, self._client = host, client

    @property
    def host(self) -> "Host":
        return self._host

    @property
    def client(self) -> Client:
        return self._client

    def invoke(self, body: Body, group: "Calls", *args: Any, **kwargs: Any) -> Any:
        with self.host.serving(self.client):
            return body(group, *args, **kwargs)

    def close(self) -> None:
        self.host.close()

    def lock(self) -> None:
        try:
            self.host.drop(self.client)
        finally:
            self.host.lock()
        self.host.close()


class OpeningLink(LocalLink):
    """To a host that is still reading its vault. Every call waits for that."""

    def __init__(self, opening: "Future[Host]") -> None:
        self._opening = opening

    @property
    def host(self) -> "Host":
        if self._opening.exception():  # Leaving tells what it was.
            raise VaultLocked
        return self._opening.result()

    @property
    def client(self) -> Client:
        return self.host.owner

    def close(self) -> None:
        self._opening.result().close()

    def lock(self) -> None:
        self._opening.result()
        super().lock()


def call(body: Callable[Concatenate[Group, P], R]) -> Callable[Concatenate[Group, P], R]:
    """The body runs in the host's process. Its annotations say how its arguments and its result travel."""
    BODIES[body.__qualname__] = body

    @wraps(body)
    def routed(group: Group, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = group._link.invoke(body, group, *args, **kwargs)
        return result

    return routed


class Calls:
    """Every call may block, and any thread may make it. The properties are for the bodies of calls."""

    GROUPS: ClassVar[dict[str, type["Calls"]]] = {}

    def __init__(self, link: Link) -> None:
        self._link = link

    def __init_subclass__(cls) -> None:
        cls.GROUPS[cls.__qualname__] = cls

    @property
    def _host(self) -> "Host":
        assert isinstance(self._link, LocalLink)
        return self._link.host

    @property
    def _client(self) -> Client:
        assert isinstance(self._link, LocalLink)
        return self._link.client

    @property
    def _core(self) -> "Core":
        return self._host.core

    def _asker(self, watcher: Watcher = UNWATCHED) -> "Asker":
        return self._host.asker(self._client, watcher.stopped)

    def _watched(self, watcher: Watcher, if_stopped: str) -> Watcher:
        return replace(watcher, stopped=self._client.stops(watcher.stopped), if_stopped=if_stopped)

    def _catch_up(self, watcher: Watcher = UNWATCHED) -> None:
        """Before documents are used. Under a window or a keeper nobody waits, as they are kept current meanwhile."""
        if not self._host.owner.stays:
            self._core.folders.catch_up(Watcher(stopped=self._client.stops(watcher.stopped)))

    def _claim(self, watcher: Watcher = UNWATCHED) -> AbstractContextManager[Stopped]:
        """The models, in this client's turn."""
        if self._client.gone:
            raise VaultLocked
        return self._core.queue.claim(Priority.TURN, self._client, self._client.stops(watcher.stopped))
