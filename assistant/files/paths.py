"""The files that the user's paths stand for."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from assistant.errors import BadInput
from assistant.files.survey import survey
from assistant.views.files import Problem


def storable(path: Path | str) -> str:
    """A name in another encoding than the system's is not valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")


def find_files(
    paths: Iterable[Path], problems: list[Problem], wanted: Callable[[str], bool] = lambda _: True
) -> dict[Path, bool]:
    """Each file, and whether it was named itself. `wanted` chooses among those in folders, by path."""
    files: dict[Path, bool] = {}
    for path in (Path(os.path.expanduser(path)) for path in paths):  # noqa: PTH111 - it leaves "~$a.docx" alone.
        try:
            if not path.is_dir():
                path.stat()
                if not path.is_file():
                    raise BadInput("It is not an ordinary file. Save its contents to one first.")
                files[path] = True
            elif found := _walk(path, problems, wanted):
                files |= {file: files.get(file, False) for file in found}
            else:
                raise BadInput("This folder has no files that can be used.")
        except OSError as error:
            problems.append(_unreadable(error))
        except BadInput as error:
            problems.append(Problem(storable(path), str(error)))
    return files


def _walk(folder: Path, problems: list[Problem], wanted: Callable[[str], bool]) -> list[Path]:
    found = survey(str(folder), wanted)
    problems += map(_unreadable, found.unreadable.values())
    return [Path(file.path) for file in found.files.values()]


def _unreadable(error: OSError) -> Problem:
    return Problem(storable(error.filename), f"It can't be read: {error.strerror}. Check the path.")
