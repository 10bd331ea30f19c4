"""Durable file operations, and plain errors when they fail."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from assistant.errors import StorageError


@contextmanager
def storage_errors(outcome: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"{outcome}: {error.strerror or error}. Check that {path} has free space and can be written to."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole and durable, or not at all."""
    unfinished = unfinished_name(path)
    try:
        with open(unfinished, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except BaseException:
        with suppress(OSError):
            unfinished.unlink()
        raise
    sync_folder(path.parent)


def unfinished_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.unfinished")


def write_durably(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def sync_folder(path: Path) -> None:
    if sys.platform != "win32":  # Windows can't open a folder, and NTFS journals its entries.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def destroy(folder: Path) -> None:
    """Delete a generation, its key first: once that has gone, whatever the disk keeps of the rest is noise."""
    for key in folder.glob("key*"):
        # A hard-linked copy of the vault shares these bytes, and is not ours to ruin.
        if key.stat().st_nlink == 1:
            with key.open("r+b") as file:
                file.write(bytes(key.stat().st_size))
                file.flush()
                os.fsync(file.fileno())
    shutil.rmtree(folder)
    sync_folder(folder.parent)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # Upkeep may be deleting it.
                total += Path(parent, name).stat().st_size
    return total


def require_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise OSError(f"it needs {needed / 1e6:,.1f} MB of disk space, and {free / 1e6:,.1f} MB is free")


def forbid_core_dumps() -> None:
    """A dump would hold the keys and every message."""
    if sys.platform == "win32":
        import ctypes

        no_error_reporting = 0x0002  # SEM_NOGPFAULTERRORBOX
        ctypes.windll.kernel32.SetErrorMode(ctypes.windll.kernel32.GetErrorMode() | no_error_reporting)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
