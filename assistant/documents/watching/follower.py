"""The thread that has the watched folders checked whenever something in them changes."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Thread
from time import monotonic

from assistant.files.paths import storable
from assistant.files.survey import is_clutter, is_inside

SECONDS_BETWEEN_CHECKS = 60.0  # With no events, which a network drive does not send.
_SECONDS_BETWEEN_LOOKS = 2.0  # At the folders themselves, to notice a drive being plugged in.
_SECONDS_WITHOUT_EVENTS = 4.0
_QUIET_MILLISECONDS, _LONGEST_BURST_MILLISECONDS = 200, 1000
# Linux needs a watch on each folder. Left to find them, the library would enter .git, and follow a link to anywhere.
_WATCHES_TREES = sys.platform != "linux"


@dataclass
class Places:
    tops: set[str] = field(default_factory=set)  # The watched folders, and what their links lead to.
    inner: set[str] = field(default_factory=set)


class Follower:
    def __init__(self, check: Callable[[], None], places: Callable[[], Places]) -> None:
        self.stopping = Event()
        self._check = check
        self._places = places
        self._thread = Thread(target=self._run, name="watched folders", daemon=True)

    def start(self) -> None:
        with suppress(RuntimeError):  # It is running already.
            self._thread.start()

    def stop(self) -> None:
        self.stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self.stopping.is_set():
            self._check()
            try:
                self._follow()
            except (OSError, RuntimeError):  # As when the system allows no more folders to be watched.
                self.stopping.wait(_SECONDS_WITHOUT_EVENTS)

    def _follow(self) -> None:
        """Until the folders are others."""
        from watchfiles import watch

        places, present = self._places(), self._present()
        folders = present if _WATCHES_TREES else places.inner.union(present)

        def matters(_: object, path: str) -> bool:
            inner = (path[len(top) :] for top in present if is_inside(path, top))
            return not all(any(map(is_clutter, rest.split(os.sep))) for rest in inner)  # noqa: PTH206

        due = 0.0  # Something may have changed before the events began.
        for changes in watch(
            *(folder for folder in folders if folder == storable(folder)),  # The library takes only valid Unicode.
            recursive=_WATCHES_TREES,
            watch_filter=matters,
            debounce=_LONGEST_BURST_MILLISECONDS,
            step=_QUIET_MILLISECONDS,
            stop_event=self.stopping,
            rust_timeout=int(1000 * _SECONDS_BETWEEN_LOOKS),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if changes or monotonic() >= due:
                self._check()
                # One more check follows a change, for the files that had not settled.
                due = 0 if changes else monotonic() + SECONDS_BETWEEN_CHECKS
            if (self._places(), self._present()) != (places, present):
                return

    def _present(self) -> dict[str, tuple[int, int]]:
        present = {}
        for top in self._places().tops:
            with suppress(OSError):
                status = os.stat(top)  # noqa: PTH116
                present[top] = status.st_dev, status.st_ino
        return present
