"""Runs a reader in a process of its own, which is ended if it takes too much memory or time.

The parsers are native code, and can't otherwise be stopped. Files go to it, and text comes back, through pipes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue

import psutil

from assistant.documents.formats.layout import Part
from assistant.errors import BadInput
from assistant.text.display import size

MAX_MEMORY_BYTES = 1_500_000_000
MAX_SILENT_SECONDS = 120  # Of CPU time, so that neither a busy computer nor its sleep counts.
APP_ARGUMENT = "--read-documents"  # The self-contained app has no `python -m`.
_SECONDS_BETWEEN_CHECKS = 0.05
_SECONDS_KEPT = 5  # For the next file of a folder. Then it goes, with what its memory holds of the last.
_DONE, _FAILED = "done", "failed"

_idle: list["_Worker"] = []


class ReaderFailed(Exception):
    """The reader raised an error of its library's, or crashed."""


def read(module: str, data: bytes, check_stop: Callable[[], None]) -> Iterator[Part]:
    """With the `read` of that module of `formats`."""
    try:
        worker = _idle.pop()
        worker.retirement.cancel()
    except IndexError:
        worker = _Worker()
    ending = None
    try:
        ending = yield from worker.read(module, data, check_stop)
    finally:
        worker.rest() if ending else worker.end()
    if ending != _DONE:
        raise ending if isinstance(ending, BadInput) else ReaderFailed


class _Worker:
    retirement: threading.Timer

    def __init__(self) -> None:
        arguments = [APP_ARGUMENT] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
        self._process = psutil.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # The libraries' warnings can quote the file.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._replies: SimpleQueue[Part | BadInput | str | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def read(
        self, module: str, data: bytes, check_stop: Callable[[], None]
    ) -> Generator[Part, None, BadInput | str | None]:
        """It returns how the reader ended, or None if the process died."""
        try:
            pickle.dump((module, data), self._process.stdin)
            self._process.stdin.flush()
        except OSError:
            return None
        next_check, has_spoken, last_heard = 0.0, True, 0.0
        while True:
            if time.monotonic() > next_check:
                check_stop()
                memory, seconds = self._use()
                last_heard = seconds if has_spoken else last_heard
                _check_limits(memory, seconds - last_heard)
                next_check, has_spoken = time.monotonic() + _SECONDS_BETWEEN_CHECKS, False
            with suppress(Empty):
                if not isinstance(reply := self._replies.get(timeout=_SECONDS_BETWEEN_CHECKS), Part):
                    return reply
                has_spoken = True
                yield reply

    def rest(self) -> None:
        self.retirement = threading.Timer(_SECONDS_KEPT, self._retire)
        self.retirement.daemon = True
        _idle.append(self)
        self.retirement.start()

    def end(self) -> None:
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()

    def _retire(self) -> None:
        with suppress(ValueError):  # It was taken just now.
            _idle.remove(self)
            self.end()

    def _listen(self) -> None:
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)

    def _family(self) -> list[psutil.Process]:
        """On Windows, a virtual environment's Python only starts the real one."""
        with suppress(psutil.Error):
            return [self._process, *self._process.children()]
        return []

    def _use(self) -> tuple[int, float]:
        with suppress(psutil.Error):
            family = self._family()
            return sum(p.memory_info().rss for p in family), sum(sum(p.cpu_times()[:2]) for p in family)
        return 0, 0


def _check_limits(memory: int, silent_seconds: float) -> None:
    if memory > MAX_MEMORY_BYTES:
        raise BadInput(f"Reading it takes over {size(MAX_MEMORY_BYTES)} of memory, which is the limit. Split it up.")
    if silent_seconds > MAX_SILENT_SECONDS:
        raise BadInput(f"One part of it takes over {MAX_SILENT_SECONDS} s to read, which is the limit. Save it again.")


def serve() -> None:
    """The worker's side. It ends when its pipes close."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl+C means is for the app to say.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that a library that prints can't garble them.
    with suppress(EOFError):
        while True:
            for reply in _replies(*pickle.load(sys.stdin.buffer)):
                pickle.dump(reply, replies)
                replies.flush()


def _replies(module: str, data: bytes) -> Iterator[Part | BadInput | str]:
    try:
        yield from import_module(f"assistant.documents.formats.{module}").read(data)
    except BadInput as error:
        yield error
    except ImportError as error:
        yield BadInput(f"The library that reads it, {error.name}, can't be loaded. Install Fireside again.")
    except Exception:  # The parsers raise almost anything on a damaged file.
        yield _FAILED
    else:
        yield _DONE


if __name__ == "__main__":
    serve()
