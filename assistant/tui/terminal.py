"""What reaches the terminal besides the app's own frames."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any


class _Output(io.FileIO):
    """A failed write would end Textual's writer thread, and the app would then hang with the vault unlocked."""

    def __init__(self, descriptor: int, lost: Callable[[], None]) -> None:
        super().__init__(os.dup(descriptor), "w")
        self._lost = lost

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            self._lost()
            return len(data)


@contextmanager
def private_output(lost: Callable[[], None]) -> Iterator[None]:
    """Let Textual draw on duplicates, since native libraries write to descriptors 1 and 2 and redirect them."""
    with ExitStack() as restore, Path(os.devnull).open("wb") as nowhere:
        for descriptor, name in ((1, "__stdout__"), (2, "__stderr__")):
            original = getattr(sys, name)
            original.flush()
            # A Windows console needs Python's own class for it.
            raw = (
                os.fdopen(os.dup(descriptor), "wb") if os.name == "nt" else io.BufferedWriter(_Output(descriptor, lost))
            )
            duplicate = restore.enter_context(io.TextIOWrapper(raw, "utf-8", "replace"))
            restore.callback(setattr, sys, name, original)
            restore.callback(os.dup2, duplicate.fileno(), descriptor)
            restore.callback(original.flush)
            setattr(sys, name, duplicate)
            os.dup2(nowhere.fileno(), descriptor)
        yield
