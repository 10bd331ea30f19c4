"""Windows that are about to take a vault over. Nobody has it open then, so a lock must reach them by the disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex


@contextmanager
def as_heir(folder: Path) -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether it may still take over."""
    mark = folder / f"heir-{token_hex(8)}"
    with suppress(OSError):  # Then it may not.
        mark.touch(0o600)
    try:
        yield mark.exists
    finally:
        with suppress(OSError):
            mark.unlink()


def disinherit(folder: Path) -> bool:
    """False if there was no heir."""
    marks = list(folder.glob("heir-" + "[0-9a-f]" * 16))
    for mark in marks:
        with suppress(OSError):
            mark.unlink()
    return bool(marks)
