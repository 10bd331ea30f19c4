"""Reads a conversation of a ChatGPT export."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from assistant.history.formats.items import ImportItem, Node, SavedNote, chat_from_tree, moment, notes_in

_SPOKEN_TYPES = ("text", "multimodal_text")
_ENTITY = re.compile("\ue200entity\ue202([^\ue200\ue201]*)\ue201")
_CITATION = re.compile(" ?(?:\ue200[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】)|[\ue200-\ue206]")
_FENCED = re.compile(r"```(.*)```", re.DOTALL)
_DATED = re.compile(r"\[(\d{4}-\d\d-\d\d)\]\.?\s*(.+)")


def recognises(entry: dict[str, Any]) -> bool:
    return "mapping" in entry or "current_node" in entry


def read(entry: dict[str, Any], now: datetime) -> ImportItem:
    mapping = entry.get("mapping") or {}
    chat, messages = chat_from_tree(
        "chatgpt",
        entry.get("conversation_id") or entry.get("id"),
        entry.get("title"),
        moment(entry.get("create_time")) or moment(entry.get("update_time")),
        {name: _node(node.get("parent"), node.get("message") or {}) for name, node in mapping.items()},
        entry.get("current_node"),
        now,
    )
    if entry.get("is_do_not_remember"):
        return ImportItem(replace(chat, teaches=False), messages)
    notes = [note for node in mapping.values() for note in _notes(node.get("message") or {}, chat.at)]
    return ImportItem(chat, messages, notes=notes)


def _node(parent: str | None, message: dict[str, Any]) -> Node:
    role = (message.get("author") or {}).get("role")
    content = message.get("content") or {}
    at = moment(message.get("create_time"))
    if (
        role not in ("user", "assistant")
        or (message.get("recipient") or "all") != "all"
        or (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        or content.get("content_type", "text") not in _SPOKEN_TYPES
    ):
        return Node(parent, at=at)
    text = _text(content)
    return Node(parent, role, _CITATION.sub("", _ENTITY.sub(_name, text)) if role == "assistant" else text, at)


def _text(content: dict[str, Any]) -> str:
    parts = content.get("parts") or [content.get("text")]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return parts if isinstance(parts, str) else "\n".join(text for text in texts if isinstance(text, str) and text)


def _name(entity: re.Match[str]) -> str:
    """A linked name is marked as a citation is, but the sentence needs it: ["city", "Porto", …]."""
    try:
        return str(json.loads(entity[1])[1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _notes(message: dict[str, Any], chat_at: datetime) -> Iterator[SavedNote]:
    content = message.get("content") or {}
    at = moment(message.get("create_time")) or chat_at
    if message.get("recipient") == "bio":
        yield from notes_in(_text(content), at)
    for field in ("user_profile", "user_instructions"):
        # The user's words stand in a fence, after the vendor's own advice to its model.
        if text := content.get(field):
            yield from notes_in(fenced[1] if (fenced := _FENCED.search(text)) else text, at)
    for line in (content.get("model_set_context") or "").splitlines():
        dated = _DATED.search(line)
        yield from notes_in(dated[2], moment(f"{dated[1]}T12") or at) if dated else notes_in(line, at)
