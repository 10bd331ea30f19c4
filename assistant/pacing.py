"""Lets long work on a thread of its own stand still while the user waits for a reply. Python has one core for both."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, sleep

_SECONDS_BETWEEN_LOOKS = 0.05
_LONGEST_PAUSE = 5.0  # Seconds. Replies that never end must not hold an erasure up for ever.
_is_busy: ContextVar[Callable[[], bool]] = ContextVar("is_busy", default=bool)


@contextmanager
def giving_way(is_busy: Callable[[], bool]) -> Iterator[None]:
    token = _is_busy.set(is_busy)
    try:
        yield
    finally:
        _is_busy.reset(token)


def give_way() -> None:
    """Between two steps, with no lock held that a reply needs. Outside `giving_way` it does nothing."""
    deadline = monotonic() + _LONGEST_PAUSE
    while _is_busy.get()() and monotonic() < deadline:
        sleep(_SECONDS_BETWEEN_LOOKS)
