"""The desktop's notification of a reminder: one, however many Firesides ring."""

import asyncio
import html
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from assistant.settings import DEFAULT_PROFILE, cache_folder
from assistant.text.display import printable

_SECONDS_TO_ANSWER = 10
_UNTIL_DISMISSED = 0


def announce(folder: Path, due: float, now: float, words: Sequence[str]) -> None:
    if _is_first(folder, due, now):
        profile = "" if folder.name == DEFAULT_PROFILE else f", in the profile {folder.name}"
        # The words go in the title, since a desktop reads the body as markup.
        show(printable("; ".join(words)) or "A reminder is due", f"See it in Fireside{profile}.")


def tell_of_failure(reason: str) -> None:
    show("Fireside can't go on", html.escape(reason, quote=False) if sys.platform == "linux" else reason)


def show(title: str, body: str) -> None:
    """Where there is no desktop, nothing happens."""
    logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)  # It would print a traceback.
    with suppress(Exception):  # Each system fails in its own way, and the window rings all the same.
        from desktop_notifier import DEFAULT_SOUND, DesktopNotifier, Icon

        # A new one each time, as it keeps what it has shown.
        notifier = DesktopNotifier("Fireside", Icon(name="fireside"))
        sending = notifier.send(title, body, sound=DEFAULT_SOUND, timeout=_UNTIL_DISMISSED)
        asyncio.run(asyncio.wait_for(sending, _SECONDS_TO_ANSWER))


def _is_first(folder: Path, due: float, now: float) -> bool:
    """Locked windows share only the disk. There an empty file is as old as the last notification."""
    from filelock import FileLock

    mark = cache_folder() / "notified" / sha256(os.fsencode(folder)).hexdigest()[:16]
    with suppress(OSError), FileLock(mark.with_name("lock"), _SECONDS_TO_ANSWER):
        # A mark from the future was made before the clock was put back.
        if mark.exists() and due <= mark.stat().st_mtime <= now + _SECONDS_TO_ANSWER:
            return False
        mark.touch(0o600)
        os.utime(mark, (now, now))
    return True
