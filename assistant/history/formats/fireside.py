"""Reads and writes Fireside's own JSON export, which docs/import.md describes."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import astuple

from assistant.errors import BadInput
from assistant.history.formats import entry_checks
from assistant.history.formats.items import ImportItem, Unusable
from assistant.records import (
    Change,
    Conversation,
    Document,
    Draft,
    Entry,
    Episode,
    Fact,
    Feedback,
    Message,
    Outlined,
    Passage,
    Project,
    Reflection,
    Removal,
    Studied,
    Title,
    Verdict,
    Version,
)
from assistant.text.limits import MAX_MESSAGE_CHARACTERS
from assistant.vault.versions import is_possible

VERSION = 1
# Each kind needs only those before it.
Owner = Project | Fact | Change | Reflection | Feedback | Verdict | Document | Entry
Derived = Studied | Title | Episode | Outlined | Draft | Passage
_LAST_POSITION = 10**9


class _Contents(msgspec.Struct):
    messages: list[Message] = []
    derived: list[Derived] = []
    versions: dict[str, Version] = {}


def recognises(entry: dict[str, Any]) -> bool:
    return "fireside" in entry and "type" in entry


def write(items: Iterable[ImportItem], now: datetime) -> Iterator[bytes]:
    yield b"[\n" + msgspec.json.encode({"fireside": VERSION, "type": "Export", "at": now})
    for item in items:
        entry = {"fireside": VERSION, **msgspec.to_builtins(item.chat or item.owner)}
        entry |= {name: part for name in _Contents.__struct_fields__ if (part := getattr(item, name))}
        yield b",\n" + msgspec.json.format(msgspec.json.encode(entry), indent=1)
    yield b"\n]\n"


def read(entry: dict[str, Any], now: datetime) -> ImportItem:
    if entry["fireside"] != VERSION:
        raise BadInput("A newer Fireside wrote this export. Update Fireside, and import it again.")
    if entry["type"] == "Export":
        return ImportItem()
    try:
        record = msgspec.convert(entry, Conversation | Owner | Removal)
        contents = msgspec.convert(entry, _Contents)
    except msgspec.ValidationError:
        raise Unusable("a field is missing, or holds the wrong kind of value") from None
    _check_values((record, *contents.messages, *contents.derived))
    if not all(map(is_possible, (record, *contents.versions.values()))):
        raise Unusable("a version or a removal is malformed")
    if isinstance(record, Entry):
        entry_checks.check(record)
    if not isinstance(record, Conversation):
        return ImportItem(owner=record, derived=contents.derived, versions=contents.versions)
    messages = sorted(contents.messages, key=lambda message: message.position)
    positions = {message.id: message.position for message in messages}
    if len(positions) < len(messages) or record.id in positions:
        raise Unusable("two of its records have the same id")
    for message in messages:
        if message.conversation != record.id or not 0 <= message.position < _LAST_POSITION:
            raise Unusable("a message does not belong in its chat")
        if positions.get(message.parent or "", -1) >= message.position:
            raise Unusable("its messages are linked in a loop")
        if len(message.text) > MAX_MESSAGE_CHARACTERS:
            raise Unusable(f"a message is over {MAX_MESSAGE_CHARACTERS:,} characters")
    return ImportItem(record, messages, derived=contents.derived, versions=contents.versions)


def _check_values(value: object) -> None:
    """The file may have been edited, and what is stored must load at every later unlock."""
    if isinstance(value, datetime) and (value.utcoffset() is None or not 1 < value.year < 9999):
        raise Unusable("a time has no UTC offset, or is out of range")
    if isinstance(value, Fact) and not value.quotes:
        raise Unusable("a fact has no quotes")
    if isinstance(value, str):
        value.encode()
    elif isinstance(value, tuple | msgspec.Struct):
        for part in value if isinstance(value, tuple) else astuple(value):
            _check_values(part)
