"""Backups and exports, which are written among the user's own files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from assistant.vault import files

_UNFINISHED = "fireside-{}.unfinished"  # In plain sight, as a kill leaves it behind.


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all. A symbolic link stays one, and its target is written."""
    target = path.resolve()
    clear_unfinished(target.parent)
    with files.replacing(target, target.with_name(_UNFINISHED.format(token_hex(8)))) as file:
        with suppress(OSError):  # Not every disk has locks.
            files.try_to_lock(file)
        yield file


def clear_unfinished(folder: Path) -> None:
    """Delete what a killed export or backup left. One that is still being written is locked."""
    for leftover in folder.glob(_UNFINISHED.format("[0-9a-f]" * 16)):
        with suppress(OSError):
            with leftover.open("rb") as file:
                abandoned = files.try_to_lock(file)
            if abandoned:
                leftover.unlink()
