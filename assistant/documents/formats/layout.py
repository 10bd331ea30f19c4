"""What every reader of documents gives back: blocks of text, each with where it stands, and what it left out."""

from dataclasses import dataclass

from assistant.errors import BadInput
from assistant.text.sentences import shorten

MAX_TAGS = 2_000_000  # In one part of a file. anydoc has this limit too, but reaches it slowly.
_LONGEST_HEADING = 100


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a table's row or a stretch of code."""

    text: str
    heading: str = ""
    page: int = 0
    line: int = 0  # Its first, where there are no pages or headings to go by.
    columns: str = ""  # For a row, the table's header, which is repeated in each passage.


@dataclass(frozen=True)
class Unread:
    """It reads on from "Left out", or, where there is a page, from "Left out 2 pages"."""

    what: str
    page: int = 0


@dataclass(frozen=True)
class Enclosure:
    """A file inside another, to be read as its name's type."""

    name: str
    data: bytes
    heading: str


Part = Block | Unread | Enclosure
STRUCK = Unread("struck-out text")
HIDDEN = Unread("hidden text")


def check_tags(markup: bytes) -> None:
    if markup.count(b"<") - markup.count(b"</") > MAX_TAGS:
        raise BadInput(f"Its text and formatting have over {MAX_TAGS:,} tags, which is the limit. Split it up.")


class Outline:
    """The headings above the present place."""

    def __init__(self) -> None:
        self._open: dict[int, str] = {}
        self.heading = ""

    def enter(self, level: int, title: str) -> Block:
        """A heading is text too: in notes and slides it is often all that there is."""
        if short := shorten(title, _LONGEST_HEADING):
            self._open = {above: text for above, text in self._open.items() if above < level} | {level: short}
            self.heading = " › ".join(self._open.values())
        return self.block(title)

    def block(self, text: str) -> Block:
        return Block(text, self.heading)
