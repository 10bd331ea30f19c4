"""Fits an export's new messages into a chat that the user may have pruned or carried on here."""

from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from assistant.records import Message

Tree = dict[str, Message]


def kept_out(theirs: Sequence[Message], absent: Set[str], erased: Set[str]) -> set[str]:
    """The erased messages, and those that would have gone with them had they been here: replies and versions."""
    out = set(erased)
    emptied = {message.parent for message in theirs if message.chosen and message.id in erased}
    for message in theirs:
        replies = message.answers in out or (message.parent in out and _is_reply(message) and not message.answers)
        is_version = not message.chosen and (message.parent in out or message.parent in emptied)
        if message.id in absent and (replies or is_version):
            out.add(message.id)
    return out


def merged(stored: Sequence[Message], theirs: Sequence[Message], new: Set[str]) -> list[Message]:
    """The new messages in their places, and the stored ones that change. In `theirs`, parents come first."""
    before = {message.id: message for message in stored}
    tree = _with_gaps_filled(before, theirs, new) if new else before
    tree = tree | {message.id: message for message in _carried_on(tree, theirs, new - tree.keys())}
    return [message for message in tree.values() if message != before.get(message.id)]


def _with_gaps_filled(ours: Tree, theirs: Sequence[Message], new: Set[str]) -> Tree:
    """What an earlier import could not read goes back where it was said, and all that followed moves down."""
    gaps = _gaps(ours, theirs, new)
    tree = dict(ours)
    nearest: dict[str | None, str | None] = {}  # For each of theirs, itself or else its last forebear in the tree.
    anchor: dict[str | None, str | None] = {}  # The same, among those that were here before.
    replies: Tree = {}
    for message in theirs:
        parent, old_parent = nearest.get(message.parent), anchor.get(message.parent)
        if message.id in gaps:
            tree[message.id] = replace(message, parent=parent, position=0, chosen=False)
            if parent and _is_reply(message) and (parent not in replies or not replies[parent].chosen):
                replies[parent] = message
        elif message.id in ours and ours[message.id].parent == old_parent:
            tree[message.id] = replace(ours[message.id], parent=parent)
        nearest[message.id] = message.id if message.id in tree else parent
        anchor[message.id] = message.id if message.id in ours else old_parent
    for message in ours.values():
        if message.id not in nearest and message.role == "user" and message.parent in replies:
            tree[message.id] = replace(message, parent=replies[message.parent].id)
    return _settled(tree, gaps, replies) if gaps else ours


def _gaps(ours: Tree, theirs: Sequence[Message], new: Set[str]) -> set[str]:
    """The new messages that come before a stored one, or that answer a question which had no reply."""
    earlier: set[str | None] = set()
    for message in reversed(theirs):
        if message.id in ours or message.id in earlier:
            earlier.add(message.parent)
    answered = {message.parent for message in theirs if message.id in ours}
    asked = {m.id for m in theirs if m.role == "user" and (m.id in ours or m.id in earlier)} - answered
    return {m.id for m in theirs if m.id in new and (m.id in earlier or (_is_reply(m) and m.parent in asked))}


def _settled(tree: Tree, gaps: Set[str], replies: Mapping[str, Message]) -> Tree:
    """Each after its parent, and the branch that was shown still shown."""
    children: dict[str | None, list[str]] = {}
    for message in tree.values():
        children.setdefault(message.parent if message.parent in tree else None, []).append(message.id)
    order = list(children[None])
    for parent in order:
        for child in children.get(parent, ()):
            tree[child] = replace(tree[child], position=max(tree[child].position, tree[parent].position + 1))
            order.append(child)
    for parent in reversed(order):
        goes_on = any(tree[child].chosen for child in children.get(parent, ()))
        if parent in gaps and goes_on:
            tree[parent] = replace(tree[parent], chosen=True)
        elif tree[parent].chosen and not goes_on and parent in replies:
            tree[replies[parent].id] = replace(tree[replies[parent].id], chosen=True)
    return tree


def _carried_on(ours: Tree, theirs: Sequence[Message], new: Set[str]) -> Iterator[Message]:
    shown = sorted((message for message in ours.values() if message.chosen), key=lambda message: message.position)
    # If the chat went on in both places, neither part may hide the other, so theirs follows ours.
    tail = shown[-1] if {message.id for message in shown} - {message.id for message in theirs} else None
    moved_on = any(message.chosen for message in theirs if message.id in new)
    nearest: dict[str | None, Message | None] = {}
    for message in theirs:
        parent = nearest.get(message.parent)
        if message.id in new:
            parent = tail if tail and message.chosen else parent
            position = max(message.position, parent.position + 1 if parent else 0)
            nearest[message.id] = placed = replace(message, parent=parent.id if parent else None, position=position)
            tail = placed if tail and message.chosen else tail
            yield placed
        elif stored := ours.get(message.id):
            nearest[message.id] = stored
            if moved_on and not tail:
                yield replace(stored, chosen=message.chosen)
        else:
            nearest[message.id] = parent


def _is_reply(message: Message) -> bool:
    return message.role == "assistant" and not message.speaker
