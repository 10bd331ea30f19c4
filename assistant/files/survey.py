"""One walk through a folder and the folders that it links to."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from assistant.errors import BadInput

MAX_FILES = 20_000
_NOT_THE_USERS = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini", "lost+found"}
_OF_WINDOWS = {"$RECYCLE.BIN", "System Volume Information"}
_UNFINISHED = ("~", "#", ".tmp", ".swp", ".kate-swp", ".crdownload", ".crswap", ".part", "___jb_tmp___", "___jb_old___")


def is_clutter(name: str) -> bool:
    """Hidden files, Word's lock files, and what tools leave about."""
    return name.startswith((".", "~$")) or name in _NOT_THE_USERS or name in _OF_WINDOWS


def is_inside(path: str, folder: str) -> bool:
    """Or the folder itself."""
    return f"{path}{os.sep}".startswith(folder.rstrip(os.sep) + os.sep)


class Found(NamedTuple):
    path: str  # As it was reached, which may be through a link.
    status: os.stat_result


@dataclass
class Survey:
    """All by real path, so that what two links lead to counts once."""

    tops: list[str]  # The folder, and what its links lead to outside it.
    files: dict[str, Found] = field(default_factory=dict)
    filled: dict[str, int] = field(default_factory=dict)  # Folders, with their inodes.
    empty: dict[str, int] = field(default_factory=dict)
    unreadable: dict[str, OSError] = field(default_factory=dict)


def survey(folder: str, wanted: Callable[[str], bool] = lambda _: True) -> Survey:
    """`wanted` chooses among the files, by the path at which they were reached."""
    root = os.path.realpath(folder)
    found = Survey([root])
    pending, links = [(folder, root)], list[str]()
    while pending or links:
        if pending:
            pending += reversed(_list(found, *pending.pop(), links, wanted))
            continue
        # Links come last, so that a file which can be reached without one goes by its own name.
        real = os.path.realpath(link := links.pop(0))
        if not is_inside(real, root) and not is_inside(root, real):
            found.tops.append(real)
            pending += [(link, real)] * _note(found, link, real, wanted)
    return found


def _list(
    found: Survey, folder: str, real: str, links: list[str], wanted: Callable[[str], bool]
) -> list[tuple[str, str]]:
    """Notes a folder's files and links, and returns its folders."""
    if real in found.filled:
        return []
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry for entry in listing if not is_clutter(entry.name)), key=lambda entry: entry.name)
        (found.filled if entries else found.empty)[real] = os.stat(folder).st_ino  # noqa: PTH116
    except OSError as error:
        found.unreadable[real] = error
        return []
    folders = []
    for entry in entries:
        if entry.is_symlink():
            links.append(entry.path)
        elif _note(found, entry.path, inner := os.path.join(real, entry.name), wanted):  # noqa: PTH118
            folders.append((entry.path, inner))
    return folders


def _note(found: Survey, path: str, real: str, wanted: Callable[[str], bool]) -> bool:
    """Returns whether it is a folder."""
    try:
        status = os.stat(path)  # noqa: PTH116 - making a Path would take longer than the call.
    except OSError as error:
        if real in found.tops or not isinstance(error, FileNotFoundError):  # Otherwise it went just now.
            found.unreadable[real] = error
        return False
    if stat.S_ISREG(status.st_mode) and not path.endswith(_UNFINISHED) and wanted(path):
        found.files.setdefault(real, Found(path, status))
        if len(found.files) > MAX_FILES:
            raise BadInput(f"This folder holds over {MAX_FILES:,} files, which is the limit. Give smaller ones.")
    return stat.S_ISDIR(status.st_mode)
