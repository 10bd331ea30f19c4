"""What a note's place in an Obsidian vault says of it: its title, its other names and its day."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

from assistant.documents.formats import obsidian
from assistant.documents.splitter import Stretch
from assistant.files.paths import storable
from assistant.text.display import spelled
from assistant.text.sentences import shorten

NOTES = (".md", ".canvas")
# In a vault, all else is there for a note to show: pictures, recordings, and the data of plugins.
_OFFICE = (".docx", ".pptx", ".xlsx", ".xls", ".odt", ".odp", ".ods", ".rtf")
_DOCUMENTS = (*_OFFICE, *NOTES, ".markdown", ".txt", ".csv", ".tsv", ".html", ".htm", ".pdf", ".epub", ".eml")
_HEAD_CHARACTERS = 21_000
_LONGEST_TITLE = 150
_LONGEST_BLANK = 16  # Bytes.
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
# Obsidian names daily notes by a format of Moment.js.
_MOMENT = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dddd": "%A", "ddd": "%a"}
_MOMENT |= {"DD": "%d", "Do": "%d", "D": "%d"}
_MOMENT_TOKEN = re.compile(rf"\[([^\]]*)\]|{'|'.join(_MOMENT)}")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")


class Notes:
    """For one reading of some files, during which a folder is looked at once."""

    def __init__(self) -> None:
        self._vault_of = cache(self._find_vault)
        self._daily_format = cache(_daily_format)

    def is_attachment(self, path: str) -> bool:
        return not path.lower().endswith(_DOCUMENTS) and self._vault_of(os.path.dirname(path)) is not None  # noqa: PTH120

    def titled(self, path: Path, pieces: list[Stretch]) -> list[Stretch]:
        """A note seldom says its own name, yet each part of it is looked for by that."""
        if path.suffix.lower() not in NOTES:
            return pieces
        vault, name, names = self._vault_of(str(path.parent)), storable(path.stem), _aliases(path)
        day = self.day(path)
        if not (vault or names or day):
            return pieces
        names = [f"{day:%A} {spelled(day)}", *names] if day else names
        title = shorten(f"{name} ({', '.join(names)})" if names else name, _LONGEST_TITLE)

        def heading(own: str) -> str:
            parts = own.split(" › ")
            return " › ".join(filter(None, [title, *parts[parts[0].casefold() == name.casefold() :]]))

        return [replace(piece, heading=heading(piece.heading)) for piece in pieces]

    def day(self, path: Path) -> date | None:
        if path.suffix.lower() not in NOTES:
            return None
        if (vault := self._vault_of(str(path.parent))) and (format := self._daily_format(vault)):
            name = "/".join(path.absolute().with_suffix("").parts[-format.count("/") - 1 :])
            # Folders by year and month repeat what the name says, and strptime takes nothing twice.
            for typed, pattern in ((path.stem, format.rpartition("/")[2]), (name, format)):
                with suppress(ValueError, re.error):
                    if "%y" in pattern.lower() and re.search("%[mbB]", pattern):
                        return datetime.strptime(_ORDINAL.sub("", typed), pattern).date()
        with suppress(ValueError):
            return date.fromisoformat(found[0]) if (found := _ISO_DAY.search(path.stem)) else None
        return None

    def _find_vault(self, folder: str) -> Path | None:
        place = Path(folder).absolute()
        if os.path.isdir(place / ".obsidian"):  # noqa: PTH112 - it never raises.
            return place
        return self._vault_of(str(place.parent)) if place.parent != place else None


def is_blank(path: str, size: int | None = None) -> bool:
    """Such as a note that was just made."""
    with suppress(OSError):
        size = Path(path).stat().st_size if size is None else size
        return size <= _LONGEST_BLANK and not Path(path).read_bytes().strip(b" \t\r\n\xef\xbb\xbf{}")
    return False


def _daily_format(vault: Path) -> str:
    try:
        format = json.loads((vault / ".obsidian" / "daily-notes.json").read_bytes())["format"]
        return _MOMENT_TOKEN.sub(lambda token: _MOMENT.get(token[0]) or token[1], format)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return ""


def _aliases(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return obsidian.aliases(obsidian.front_matter(file.read(_HEAD_CHARACTERS))[0])
    except (OSError, ValueError):  # Obsidian itself reads only UTF-8.
        return []
