"""A chat that went on in two places. Neither part may hide the other, so the later one follows the earlier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from assistant.records import Message


def in_one_line(messages: Sequence[Message]) -> list[Message]:
    """Those that must change for the chosen ones to follow one another, and for each to come after its parent."""
    in_order = sorted(messages, key=lambda message: (message.position, message.at, message.id))
    shown = _shown(in_order)
    placed: dict[str, Message] = {}
    last = None
    for message in _branch_after_branch(shown):
        last = placed[message.id] = _after(message, last)
    positions = {message.parent: message.position for message in placed.values()}  # Versions share theirs.
    for message in in_order:
        if message.id not in placed:
            earlier = (placed[other.id] for other in reversed(shown) if other.position < message.position)
            parent = message.parent and (placed.get(message.parent) or next(earlier, None))
            hidden = _after(replace(message, chosen=False), parent or None)
            placed[message.id] = replace(hidden, position=positions.setdefault(hidden.parent, hidden.position))
    return [placed[message.id] for message in in_order if placed[message.id] != message]


def _shown(messages: Sequence[Message]) -> list[Message]:
    """A question has one reply, and none once it is itself set aside."""
    hidden = {message.id for message in messages if not message.chosen}
    replies = sorted((m for m in messages if m.chosen and m.answers), key=lambda m: (m.at, m.id))
    latest = {reply.answers: reply.id for reply in replies if reply.answers not in hidden}
    return [m for m in messages if m.chosen and (not m.answers or latest.get(m.answers) == m.id)]


def _branch_after_branch(shown: Sequence[Message]) -> Iterator[Message]:
    children: defaultdict[str | None, list[Message]] = defaultdict(list)
    earlier: dict[str | None, Message] = {}
    for message in shown:
        parent = earlier.get(message.answers) or earlier.get(message.parent)
        parent = parent or next((m for m in reversed(earlier.values()) if m.position < message.position), None)
        children[parent.id if parent else None].append(message)
        earlier[message.id] = message

    def last_first(parent: str | None) -> list[Message]:
        return sorted(children[parent], key=lambda m: (not m.answers, m.at, m.id), reverse=True)

    waiting = last_first(None)
    while waiting:
        yield (message := waiting.pop())
        waiting += last_first(message.id)


def _after(message: Message, parent: Message | None) -> Message:
    if parent is None:
        return replace(message, parent=None)
    return replace(message, parent=parent.id, position=max(message.position, parent.position + 1))
