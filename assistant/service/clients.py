"""Who is using an open vault."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from assistant.chat.asker import Awaiting
    from assistant.chat.models import ModelChoice
    from assistant.chat.stream import Stream

# A program uses the Python API, a keeper is `fireside serve`, and an app has only a token.
Kind = Literal["program", "command", "window", "keeper", "app"]


@dataclass(eq=False)
class Client:
    kind: Kind
    model: "ModelChoice" = None
    token: str = ""  # The id of an app's.
    replies: "dict[str, Stream]" = field(default_factory=dict)
    incognito: set[str] = field(default_factory=set)
    awaiting_yes: "dict[str, Awaiting]" = field(default_factory=dict)
    gone: bool = False
    has_erased: bool = False
    _calls: int = 0
    _last_call: float = field(default_factory=monotonic)
    _counting: Lock = field(default_factory=Lock)

    @property
    def stays(self) -> bool:
        """It hears of events, and idle work runs while it is there."""
        return self.kind in ("window", "keeper")

    @property
    def seconds_quiet(self) -> float:
        return 0 if self._calls else monotonic() - self._last_call

    def stops(self, stopped: Callable[[], bool] | None) -> Callable[[], bool]:
        """Its work also stops when it leaves."""
        return lambda: self.gone or bool(stopped and stopped())

    @contextmanager
    def calling(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._counting:
            self._calls, self._last_call = self._calls + change, monotonic()
