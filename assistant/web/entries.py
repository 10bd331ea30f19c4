"""The entries of a chat, as the page is given them."""

import re
from typing import Any

import msgspec

from assistant.service.outgoing import Outgoing
from assistant.service.transcript import Entry, Notice, Said, commands_for
from assistant.text.display import printable
from assistant.web.markup import blocks

_SLASH_COMMAND = re.compile(r"[; ]+\(?/(continue|pause|regenerate)\b.*")


def for_the_page(entry: Entry) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.to_builtins(entry)
    if isinstance(entry, Said):
        plain |= {"text": printable(entry.text), "remark": without_commands(entry.remark)}
        if entry.role == "assistant" and not entry.aside:
            plain["blocks"] = blocks(entry.text)
    elif isinstance(entry, Notice):
        plain["text"] = without_commands(entry.text)
    return plain | {"kind": type(entry).__name__, "can": sorted(commands_for(entry))}


def being_written(turn: Outgoing) -> dict[str, Any] | None:
    replies = (entry for entry in turn.entries() if isinstance(entry, Said) and entry.role == "assistant")
    return next(map(for_the_page, replies), None)


def without_commands(words: str) -> str:
    """The page has buttons in their place."""
    return _SLASH_COMMAND.sub("", words)
