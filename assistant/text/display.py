"""Text made safe to show, and numbers in words."""

import re
from datetime import date, datetime

# Of the direction marks, only the two overrides can reverse a word or number. Right-to-left text needs the others.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace whatever a terminal would obey with a visible sign, such as ␛."""
    return _CONTROL.sub(lambda c: chr(0x2400 + ord(c[0])) if c[0] < " " else "\ufffd", text.replace("\r\n", "\n"))


def size(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def local(moment: datetime) -> datetime:
    """A time that has no local form, at the ends of the calendar, is left in its own zone."""
    try:
        return moment.astimezone()
    except (OverflowError, ValueError, OSError):
        return moment


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
