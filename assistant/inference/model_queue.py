"""Who has the models next: an erasure, then each client's turn in rotation, then a draft, then idle work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from threading import Condition, RLock, get_ident
from typing import Protocol

from assistant.errors import Cancelled
from assistant.inference.protocol import Stopped


class Priority(IntEnum):
    IDLE = 0
    PREPARE = 1
    TURN = 2
    URGENT = 3


_SECONDS_BETWEEN_LOOKS = 0.05
# Once a reply has gone unread for so long, whoever is next in line writes the rest of it.
_SECONDS_UNREAD, _SECONDS_UNREAD_BEFORE_IDLE_WORK = 0.25, 5.0


class Streaming(Protocol):
    """A reply, which holds the models between its pieces too."""

    @property
    def seconds_unread(self) -> float: ...

    def draws_on(self, ids: set[str]) -> bool: ...

    def write_ahead(self) -> None: ...

    def stop(self) -> None: ...


@dataclass(eq=False)
class _Place:
    priority: Priority
    client: object = None
    thread: int = field(default_factory=get_ident)
    reply: Streaming | None = None
    afterwards: list[Callable[[], None]] = field(default_factory=list)


class ModelQueue:
    """Work runs on its caller's thread, one piece at a time, and is told when something more urgent is waiting."""

    def __init__(self) -> None:
        self.step = RLock()  # Held for all work on a model. A reply lets go of it between its pieces.
        self._changed = Condition()
        self._holder: _Place | None = None
        self._line: list[_Place] = []

    @property
    def is_replying(self) -> bool:
        return (holder := self._holder) is not None and holder.reply is not None

    def is_awaited(self) -> bool:
        """Whether a message or a draft has the models, or wants them."""
        places = filter(None, (self._holder, *self._line))
        return any(place.priority in (Priority.PREPARE, Priority.TURN) for place in places)

    @contextmanager
    def claim(self, priority: Priority, client: object = None, withdrawn: Stopped = bool) -> Iterator[Stopped]:
        """Yields a function that tells when to give way. Raises Cancelled if withdrawn while it waits."""
        if self._is_held_here():
            yield withdrawn
            return
        place = _Place(priority, client)
        try:
            with self._in_line(place):
                while not self._take(place):
                    if withdrawn():
                        raise Cancelled("It was stopped before its turn came.")
                    self._wait_or_help(place)
            with self.step:
                yield lambda: withdrawn() or self._must_give_way(place)
        finally:
            if self._holder is place and place.reply is None:
                self.release()

    def hand_to(self, reply: Streaming) -> None:
        """Inside a claim. The reply goes on holding the models, until it calls `release`."""
        with self._changed:
            assert self._holder is not None
            self._holder.reply = reply
            self._changed.notify_all()

    def release(self) -> None:
        with self.step, self._changed:
            assert self._holder is not None
            holder = self._holder
            try:
                for work in holder.afterwards:
                    work()
            finally:
                self._holder = None
                self._line.sort(key=lambda place: place.client == holder.client)
                self._changed.notify_all()

    @contextmanager
    def held_back(self, stops: Callable[[Streaming], bool] = lambda _: False) -> Iterator[None]:
        """Nothing else runs or starts meanwhile, but for a reply that is under way and that `stops` spares."""
        if self._is_held_here():
            yield
            return
        with self._in_line(place := _Place(Priority.URGENT)):
            with self._changed:
                self._changed.wait_for(lambda: self._is_first(place) and (self._holder is None or self.is_replying))
                reply = self._holder.reply if self._holder else None
            if reply and stops(reply):
                reply.stop()
            yield

    def once_free(self, work: Callable[[], None]) -> None:
        """Inside `held_back`: do it now or, if a reply was spared, before anything follows that reply."""
        with self._changed:
            if self._holder and self._holder.reply:
                self._holder.afterwards.append(work)
                return
        with self.step:
            work()

    @contextmanager
    def _in_line(self, place: _Place) -> Iterator[None]:
        with self._changed:
            self._line.append(place)
        try:
            yield
        finally:
            with self._changed:
                self._line.remove(place)
                self._changed.notify_all()

    def _take(self, place: _Place) -> bool:
        with self._changed:
            if self._holder is None and self._is_first(place):
                self._holder = place
            return self._holder is place

    def _wait_or_help(self, place: _Place) -> None:
        patience = _SECONDS_UNREAD_BEFORE_IDLE_WORK if place.priority is Priority.IDLE else _SECONDS_UNREAD
        with self._changed:
            first, reply = self._is_first(place), self._holder.reply if self._holder else None
            if first and self._holder is None:
                return
            if not (first and reply and reply.seconds_unread > patience):
                self._changed.wait(_SECONDS_BETWEEN_LOOKS)
                return
        reply.write_ahead()

    def _is_first(self, place: _Place) -> bool:
        return max(self._line, key=lambda waiting: waiting.priority) is place

    def _is_held_here(self) -> bool:
        return (holder := self._holder) is not None and holder.reply is None and holder.thread == get_ident()

    def _must_give_way(self, place: _Place) -> bool:
        # A newer draft also displaces an older one.
        return place.priority < Priority.TURN and any(other.priority > Priority.IDLE for other in list(self._line))
