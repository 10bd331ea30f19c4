"""Keeps Python's collector and C's allocator out of the way of large loads."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For making many objects that last. Searching them for cycles would stall every thread, the screen's too."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()  # Thawing makes it all old, so that the next two collections pass over it.
            gc.unfreeze()
        if was_collecting:
            gc.enable()


def release_freed_memory() -> None:
    """glibc keeps what other threads have freed, which after a pass over a large vault is a fifth of all memory."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
