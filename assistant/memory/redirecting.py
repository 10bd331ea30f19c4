"""A reply that was given a fact which is then dropped must still be found when its words are forgotten."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from assistant.records import Fact, Message, Record
from assistant.vault.access import RecordReader


def redirected(store: RecordReader, dropped: Iterable[Record | None]) -> Iterator[Message]:
    """Such replies, each naming the fact's message in its place."""
    moved = {fact.id: fact.message_ids[0] for fact in dropped if isinstance(fact, Fact) and fact.message_ids}
    for reply in store.all(Message) if moved else ():
        if reply.recalled and not moved.keys().isdisjoint(reply.recalled):
            yield replace(reply, recalled=tuple(dict.fromkeys(moved.get(key, key) for key in reply.recalled)))
