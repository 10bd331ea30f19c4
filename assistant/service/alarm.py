"""Rings one profile's reminders for a window or `serve`. It outlives a lock, and then holds only their times."""

import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Event, Lock, Thread
from time import thread_time, time
from typing import TYPE_CHECKING

from assistant.errors import FiresideError
from assistant.service import desktop

if TYPE_CHECKING:
    from assistant.service.session import Session

if sys.platform != "win32":
    from time import tzset

_LONGEST_WAIT = 15.0  # Seconds. A wait stands still while the computer sleeps, and takes no notice of the clock.
_HEAD_START = 2.0  # For a Fireside that is unlocked, and may have the words to show.
_SHORTEST_REST, _REST_FOR_EACH_SECOND = 0.2, 20  # An import changes the plans many times a second.


class Alarm:
    def __init__(self, folder: Path, rang: Callable[[], object]) -> None:
        """`rang` is called from another thread."""
        self.is_waiting = False  # Since the lock, or from before it, a reminder is due.
        self._folder, self._rang = folder, rang
        self._session: Session | None = None
        self._times: list[datetime] = []
        self._is_stale = False
        self._lock, self._wanted, self._stopping = Lock(), Event(), Event()
        self._thread = Thread(target=self._run, name="alarm", daemon=True)

    def follow(self, session: "Session") -> None:
        """Reminders that were missed ring at once."""
        self._session = session
        self.plans_changed()
        if self._thread.ident is None:
            self._thread.start()

    def plans_changed(self) -> None:
        self._is_stale = True
        self._wanted.set()

    def let_go(self) -> None:
        """Just before the session closes."""
        with self._lock, suppress(FiresideError):
            session, self._session, self.is_waiting = self._session, None, False
            if session:
                come = [one for one in self._times if one.timestamp() <= time()]
                self._times = come + session.planner.due_times()
                self.is_waiting = bool(session.planner.due())
        self._wanted.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wanted.set()

    def look(self) -> None:
        if sys.platform != "win32":
            tzset()  # Or the process keeps the zone that it started in.
        with self._lock:
            come = [one for one in self._times if one.timestamp() <= time()]
            self._times = [one for one in self._times if one not in come]
            unannounced, words = come, list[str]()
            if self._session and (come or self._is_stale):
                with suppress(FiresideError):  # Locked just now, or the disk is full: it rings by its times.
                    unannounced, words = self._read(self._session)
            self.is_waiting |= bool(come)
        if come or unannounced:
            self._rang()
        if unannounced:
            desktop.announce(self._folder, max(one.timestamp() for one in unannounced), time(), words)

    def _read(self, session: "Session") -> tuple[list[datetime], list[str]]:
        """The times of those that no other client has rung, and their words if a notification may show them."""
        self._is_stale = False
        self._times, shows_words = session.planner.due_times(), session.settings.current().notification_words
        items = session.planner.ring()
        return [item.at for item in items if item.at], [item.text for item in items if shows_words]

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._wanted.clear()
            started = thread_time()
            self.look()
            self._stopping.wait(_SHORTEST_REST + (thread_time() - started) * _REST_FOR_EACH_SECOND)
            self._wanted.wait(self._seconds_to_wait())

    def _seconds_to_wait(self) -> float | None:
        if (first := min((one.timestamp() for one in self._times), default=None)) is None:
            return None
        return min(_LONGEST_WAIT, first - time() + (0 if self._session else _HEAD_START))
