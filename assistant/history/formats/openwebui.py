"""Reads a chat of an Open WebUI export."""

import re
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from assistant.history.formats.items import ImportItem, Node, chat_from_tree, moment, notes_in, stable_id

# A block that was cut off runs to the end of the message.
_WORKINGS = re.compile(
    r"""<details\s+type=["'](?:reasoning|tool_calls|code_interpreter)["'].*?(?:</details>|\Z)""", re.DOTALL
)


def recognises(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("chat"), dict) or isinstance(entry.get("history"), dict)


def read(entry: dict[str, Any], now: datetime) -> ImportItem:
    inner = entry.get("chat") or entry
    history = inner.get("history") or {}
    nodes = {name: _node(message, message.get("parentId")) for name, message in (history.get("messages") or {}).items()}
    if not nodes:
        previous = None
        for message in inner.get("messages") or ():
            name = message.get("id") or stable_id(previous, message.get("content"))
            nodes[name], previous = _node(message, previous), name
    chat, messages = chat_from_tree(
        "openwebui",
        entry.get("id") or inner.get("id"),
        entry.get("title") or inner.get("title"),
        moment(entry.get("created_at")) or moment(inner.get("timestamp")),
        nodes,
        history.get("currentId"),
        now,
    )
    instructions = (inner.get("params") or {}).get("system") or inner.get("system")
    return ImportItem(
        replace(chat, pinned=bool(entry.get("pinned"))), messages, notes=list(notes_in(instructions, chat.at))
    )


def _node(message: dict[str, Any], parent: str | None) -> Node:
    role, text = message.get("role"), message.get("content") or ""
    text, at = _joined(text, "\n"), moment(message.get("timestamp"))
    if role != "assistant":
        return Node(parent, role if role == "user" else None, text, at)
    text, output = _WORKINGS.sub("", text).strip(), _WORKINGS.sub("", _output(message))
    # Where the two differ, the user has edited `content`.
    return Node(parent, role, output if text in output else text, at, was_missed=not text)


def _output(message: dict[str, Any]) -> str:
    """Where a reply is from version 0.10. Its reasoning has parts of the same type, so the item's type decides."""
    items = (item for item in message.get("output") or () if isinstance(item, dict) and item.get("type") == "message")
    return "\n".join(text for item in items if (text := _joined(item.get("content") or "", "")).strip())


def _joined(content: str | list[dict[str, Any]], between: str) -> str:
    return content if isinstance(content, str) else between.join(part["text"] for part in content if part.get("text"))
