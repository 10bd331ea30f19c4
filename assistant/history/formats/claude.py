"""Reads a conversation, or the memories, of a Claude export."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from assistant.errors import BadInput
from assistant.history.formats.items import Attachment, ImportItem, Node, chat_from_tree, moment, notes_in, stable_id
from assistant.records import Document, Message, Role
from assistant.text.decoding import clean
from assistant.text.sentences import shorten

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_LONGEST_NAME = 200
_MEMORY_FIELDS = {"conversations_memory", "memory_files", "project_memories"}


class Manifest(BadInput):
    """Harmless beside the files that it links to."""


def recognises(entry: dict[str, Any]) -> bool:
    return "chat_messages" in entry or "data_files" in entry or not _MEMORY_FIELDS.isdisjoint(entry)


def read(entry: dict[str, Any], now: datetime) -> ImportItem:
    if "chat_messages" in entry:
        return _conversation(entry, now)
    if "data_files" in entry:
        raise Manifest(
            "This is Claude's manifest, which only links to your data. Open it, download conversations-000.zip "
            "(and any further parts) and memories-000.zip from their `export_url` links, and import those."
        )
    texts = [entry.get("conversations_memory"), *(entry.get("project_memories") or {}).values()]
    notes = [note for text in texts for note in notes_in(text, now)]
    for file in entry.get("memory_files") or ():
        notes += notes_in(_without_front_matter(file.get("content") or ""), moment(file.get("updated_at")) or now)
    return ImportItem(notes=notes)


def _conversation(entry: dict[str, Any], now: datetime) -> ImportItem:
    nodes: dict[str, Node] = {}
    files: dict[str, list[tuple[str, str]]] = {}
    previous = None
    for message in entry["chat_messages"] or ():
        text = _text(message)
        name = message.get("uuid") or stable_id(previous, text)
        parent = message.get("parent_message_uuid") or previous
        files[name] = list(_files(message))
        is_only_files = bool(files[name]) and not text.strip()
        text = f"[Attached: {', '.join(file for file, _ in files[name])}]" if is_only_files else text
        role, at = _ROLES.get(message["sender"].lower()), moment(message.get("created_at"))
        nodes[name] = Node(parent, role, text, at, was_missed=is_only_files)
        previous = name
    shown = entry.get("current_leaf_message_uuid")
    at = moment(entry.get("created_at"))
    chat, messages = chat_from_tree("claude", entry.get("uuid"), entry.get("name"), at, nodes, shown, now)
    ours = {stable_id(chat.id, name) for name, node in nodes.items() if node.was_missed}
    messages = [replace(message, learn=False) if message.id in ours else message for message in messages]
    by_id = {stable_id(chat.id, name): found for name, found in files.items()}
    return ImportItem(chat, messages, attachments=_attachments(messages, by_id))


def _files(message: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and text of each paste and upload. A paste may have no name, and a picture has no text."""
    for file in message.get("attachments") or ():
        if isinstance(file, dict) and (text := clean(str(file.get("extracted_content") or ""))):
            yield shorten(clean(str(file.get("file_name") or "")), _LONGEST_NAME) or "paste.txt", text


def _attachments(messages: Sequence[Message], files: dict[str, list[tuple[str, str]]]) -> list[Attachment]:
    """Each version of an edited message carries its files again. They are kept once, with the version shown."""
    found: dict[str, Attachment] = {}
    for message in sorted(messages, key=lambda message: not message.chosen):
        for name, text in files[message.id]:
            key, chat = stable_id(message.conversation, name, text), message.conversation
            document = Document(id=key, name=name, path=name, at=message.at, conversation=chat, message=message.id)
            found.setdefault(key, Attachment(document, text))
    return list(found.values())


def _text(message: dict[str, Any]) -> str:
    if not (blocks := message.get("content")):
        return message.get("text") or ""
    spoken = (block.get("text") for block in blocks if block.get("type") in ("text", "voice_note"))
    return "\n\n".join(text.strip() for text in spoken if text and text.strip())


def _without_front_matter(text: str) -> str:
    return text.split("\n---", 1)[-1] if text.startswith("---") else text
