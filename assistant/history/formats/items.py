"""What every reader of chat history gives back, and the steps that they share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice

from dateutil.parser import isoparse

from assistant.records import Conversation, Document, Message, Record, Role, Version
from assistant.text.decoding import clean
from assistant.text.limits import MAX_MESSAGE_CHARACTERS
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten, split_sentences

_LONGEST_TITLE = 300
_MESSAGES_BEHIND_A_TITLE = 2
_READ_FOR_SECRETS = 1000
_LONGEST_NOTE = 400
_MILLISECONDS_FROM = 1e11
_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|\*[^*]+\*:?|_[^_]+_:?|[\W_]*")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")


class Unusable(Exception):
    """One item of an export can't be imported. Items are counted by this reason, so it quotes nothing."""


@dataclass(frozen=True)
class SavedNote:
    """A custom instruction or a saved memory, for the user to review."""

    text: str
    at: datetime


@dataclass(frozen=True)
class Attachment:
    """Text that came with a message. It is often someone else's, so it is kept as a document, which teaches no fact."""

    document: Document
    text: str


@dataclass(frozen=True)
class ImportItem:
    """One entry of an export. Each message comes after its parent."""

    chat: Conversation | None = None
    messages: Sequence[Message] = ()
    owner: Record | None = None  # In place of a chat: a fact, a document or the like.
    derived: Sequence[Record] = ()
    notes: Sequence[SavedNote] = ()
    attachments: Sequence[Attachment] = ()
    versions: Mapping[str, Version] | None = None  # In our own format, for those of its records that have changed.

    @property
    def records(self) -> list[Record]:
        return list(filter(None, (self.chat, self.owner, *self.messages, *self.derived)))


@dataclass(frozen=True)
class Node:
    """A place in a vendor's tree. One without a role or a text only links the others."""

    parent: str | None
    role: Role | None = None
    text: str = ""
    at: datetime | None = None
    was_missed: bool = False  # By the first release. A chat's id must not rest on it, or the chat would come in twice.


def stable_id(*parts: object) -> str:
    """The same in every import and every vault, so that nothing is added twice by any route."""
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def moment(value: object) -> datetime | None:
    """Local time from seconds, milliseconds or ISO 8601, which is in UTC unless it says. None for anything else."""
    try:
        if isinstance(value, str) and not re.fullmatch(r"[\d.]{9,}", value):
            parsed = isoparse(value.strip())
            value = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        seconds = float(value)  # type: ignore[arg-type]
        seconds /= 1000 if seconds > _MILLISECONDS_FROM else 1
        return datetime.fromtimestamp(seconds, UTC).astimezone() if 0 < seconds < _MILLISECONDS_FROM else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def notes_in(text: str | None, at: datetime) -> Iterator[SavedNote]:
    """One for each line or, in a long paragraph, each sentence, so that each can be kept or rejected."""
    for line in clean(text or "").splitlines():
        line = _BULLET.sub("", line.strip())
        if not _HEADING.fullmatch(line):
            yield from (
                SavedNote(part, at) for part in (split_sentences(line) if len(line) > _LONGEST_NOTE else [line])
            )


def chat_from_tree(
    vendor: str,
    key: object,
    title: str | None,
    at: datetime | None,
    nodes: Mapping[str, Node],
    last_shown: str | None,
    now: datetime,
) -> tuple[Conversation, list[Message]]:
    """The path to `last_shown` is the chat, or without one the path to the newest leaf. The rest become versions."""
    order = _parents_first(nodes)
    spoken = {name: text for name in order if nodes[name].role and (text := clean(nodes[name].text))}
    if not spoken:
        raise Unusable("it has no messages with text")
    if max(map(len, spoken.values())) > MAX_MESSAGE_CHARACTERS:
        raise Unusable(f"a message is over {MAX_MESSAGE_CHARACTERS:,} characters")
    first = min(spoken, key=lambda name: nodes[name].was_missed)
    began = nodes[first].at
    chat = Conversation(
        id=stable_id(vendor, key or (first, began and began.timestamp(), spoken[first])),
        name=_masked_title(title, list(islice(spoken.values(), _MESSAGES_BEHIND_A_TITLE))),
        at=at or min((node.at for node in nodes.values() if node.at), default=now),
    )
    shown = _path_to(last_shown, nodes)
    if shown.isdisjoint(spoken):
        parents = {node.parent for node in nodes.values()}
        leaves = [name for name in nodes if name not in parents][::-1]
        leaves.sort(key=lambda name: nodes[name].at or chat.at, reverse=True)
        after_words: set[str | None] = set(spoken)
        for name in order:
            if nodes[name].parent in after_words:
                after_words.add(name)
        shown = _path_to(next(leaf for leaf in leaves if leaf in after_words), nodes)
    messages = []
    latest: dict[str | None, Message | None] = {}
    for name in order:
        node = nodes[name]
        before = latest[name] = latest.get(node.parent)
        if node.role and name in spoken:
            latest[name] = message = Message(
                id=stable_id(chat.id, name),
                conversation=chat.id,
                text=spoken[name],
                role=node.role,
                at=node.at or (before or chat).at,
                position=before.position + 1 if before else 0,
                parent=before.id if before else None,
                chosen=name in shown,
            )
            messages.append(message)
    return chat, messages


def _masked_title(title: str | None, opening: Sequence[str]) -> str:
    """A vendor makes it from the first exchange, and may quote a password there."""
    name = shorten(clean(title or ""), _LONGEST_TITLE)
    texts = [text[:_READ_FOR_SECRETS] for text in opening] if name else []
    return mask(name, [secret for n, text in enumerate(texts) for secret in find_secrets(text, texts[:n])])


def _parents_first(nodes: Mapping[str, Node]) -> list[str]:
    children = defaultdict(list)
    for name, node in nodes.items():
        children[node.parent if node.parent in nodes else None].append(name)
    order = children[None]
    for name in order:
        order += children[name]
    if len(order) < len(nodes):
        raise Unusable("its messages are linked in a loop")
    return order


def _path_to(name: str | None, nodes: Mapping[str, Node]) -> set[str]:
    path = set()
    while name is not None and name in nodes:
        path.add(name)
        name = nodes[name].parent
    return path
