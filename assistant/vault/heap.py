"""glibc keeps what Lance's threads have freed, which after a pass over a large vault is a fifth of all memory."""

import ctypes
import sys


def release_freed_memory() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
