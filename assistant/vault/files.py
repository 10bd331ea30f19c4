"""Durable file operations, and plain errors when they fail."""

import hashlib
import os
import platform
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
def replacing(path: Path, unfinished: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole and durable, or not at all."""
    try:
        with open(unfinished, "wb", opener=for_owner_only) as file:
            yield file
            file.flush()
            _sync(file.fileno())
        unfinished.replace(path)
    except BaseException:
        with suppress(OSError):
            unfinished.unlink()
        raise
    sync_folder(path.parent)


def for_owner_only(name: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(name, flags, 0o600)


def unfinished_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.unfinished")


def write_durably(path: Path, content: bytes) -> None:
    with replacing(path, unfinished_name(path)) as file:
        file.write(content)


def sync_folder(path: Path) -> None:
    if sys.platform != "win32":  # Windows can't open a folder, and NTFS journals its entries.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network disks refuse this, and have only fsync.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def try_to_lock(file: BinaryIO) -> bool:
    """Until the file is closed. False if it is locked already. Windows needs none to keep an open file in place."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def place_of(folder: Path) -> bytes:
    """Tells this folder from its copies, here or on another computer, wherever it is moved on its disk."""
    return hashlib.sha256(ascii((platform.node(), folder.stat().st_ino)).encode()).digest()[:16]


def destroy(folder: Path) -> None:
    """Delete a generation, its key first: once that has gone, whatever the disk keeps of the rest is noise."""
    destroy_keys(folder)
    shutil.rmtree(folder)
    sync_folder(folder.parent)


def destroy_keys(folder: Path) -> None:
    for key in sorted(folder.glob("key*"), reverse=True):
        # A hard-linked copy of the vault shares these bytes, and is not ours to ruin.
        if key.stat().st_nlink == 1:
            with suppress(OSError), key.open("r+b", buffering=0) as file:  # A full disk may refuse even this.
                file.write(bytes(key.stat().st_size))
                _sync(file.fileno())
        key.unlink()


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
