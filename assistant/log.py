"""The log of unexpected errors. It is given an event and an exception, never text, so it can hold no user's words.

Of the exception it keeps the type and the places in our own code. Its message and its variables are never read.
"""

import errno
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from itertools import islice
from pathlib import Path
from traceback import walk_tb

import msgspec

from assistant.settings import data_folder

MOST_BYTES = 50_000  # In each of two files.
_MOST_CAUSES = 3
_MOST_PLACES = 8
_SECONDS_BETWEEN_REPEATS = 600
_DESCRIPTION = r"[\w.]+(\[E\w+\])?( at( assistant[\w.]*:\d+:[\w.<>]+)+)?"
_ENTRY = re.compile(rf"[\d-]{{10}}T[\d:]{{5}}Z [\w.+]+ [a-z_]+ {_DESCRIPTION}( from {_DESCRIPTION})*", re.ASCII)
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

_last_written: dict[tuple[Path, str], float] = {}


class Event(Enum):
    CRASHED = auto()
    FAILED = auto()  # A call, or work in the background. The user is told, and Fireside goes on.
    SET_ASIDE = auto()  # Idle work left a record, to go on with the others.
    THREAD_ENDED = auto()


def log_file() -> Path:
    return data_folder() / "errors.log"


def record(event: Event, error: BaseException) -> None:
    """It never fails, as whoever calls it is already dealing with a failure."""
    with suppress(Exception):
        causes = " from ".join(map(_describe, islice(_chain(error), _MOST_CAUSES)))
        file, entry, now = log_file(), f"{event.name.lower()} {causes}", time.monotonic()
        if now >= _last_written.get((file, entry), -_SECONDS_BETWEEN_REPEATS) + _SECONDS_BETWEEN_REPEATS:
            _last_written[file, entry] = now
            _append(file, f"{time.strftime('%Y-%m-%dT%H:%MZ', time.gmtime())} {_version()} {entry}\n")


def latest(count: int) -> list[str]:
    """Oldest first, and without any line that is not in the form of an entry."""
    lines: list[str] = []
    for file in (_older(log_file()), log_file()):
        with suppress(OSError):
            if file.is_file():
                with file.open(encoding="ascii", errors="replace") as text:
                    lines += text.read(2 * MOST_BYTES).splitlines()
    return [line for line in lines if _ENTRY.fullmatch(line)][-count:]


def _append(file: Path, line: str) -> None:
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if file.stat().st_size + len(line) > MOST_BYTES:
            file.replace(_older(file))
    with os.fdopen(os.open(file, _APPEND, 0o600), "wb") as end:
        end.write(line.encode("ascii", "replace"))


def _older(file: Path) -> Path:
    return file.with_suffix(".old.log")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Also through `from None`, which is there to hide a message."""
    while error is not None:
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__


def _describe(error: BaseException) -> str:
    kind = next(filter(_is_public, type(error).__mro__))
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno in errno.errorcode:
        name += f"[{errno.errorcode[error.errno]}]"
    places = [
        f"{module}:{line or 0}:{frame.f_code.co_qualname}"
        for frame, line in walk_tb(error.__traceback__)
        if (module := str(frame.f_globals.get("__name__"))).partition(".")[0] == __package__
    ]
    return f"{name} at {' '.join(places[-_MOST_PLACES:])}" if places else name


def _is_public(kind: type) -> bool:
    """Python's, ours or a library's. A class that is made as the program runs, or in a script, may have any name."""
    module = sys.modules.get(kind.__module__)
    if getattr(module, kind.__name__, None) is not kind:
        return False
    if kind.__module__.partition(".")[0] in (__package__, *sys.stdlib_module_names):
        return True
    return Path(getattr(module, "__file__", None) or "").is_relative_to(Path(msgspec.__file__).parents[1])


@cache
def _version() -> str:
    from importlib import metadata

    return metadata.version("fireside")
