"""What the list of chats needs of each one's messages, kept so that listing them after a turn reads only that chat."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from assistant.records import Conversation, Message, Record
from assistant.vault.access import RecordReader

_OPENING = 8  # Messages.


class Digest(NamedTuple):
    opening: list[Message]
    shown: int
    last_at: datetime | None
    newest_at: datetime | None  # Of any version, wherever it stands.


class Digests:
    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._known: dict[str, Digest] = {}
        store.subscribe(self._follow)

    def of(self, key: str) -> Digest:
        with self._store.lock:
            if (digest := self._known.get(key)) is None:
                shown = self._store.messages(key)
                newest = max((message.at for message in self._store.derived(key, Message)), default=None)
                digest = self._known[key] = Digest(
                    shown[:_OPENING], len(shown), shown[-1].at if shown else None, newest
                )
            return digest

    def clear(self) -> None:
        self._known.clear()

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in (*put, *removed) if self._known else ():
            if isinstance(record, Message | Conversation):
                self._known.pop(record.conversation if isinstance(record, Message) else record.id, None)
