"""What idle work has yet to do. It follows the store, so that finding nothing to do costs nothing."""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import islice

from assistant.recall.danger_screen import is_unread
from assistant.records import Conversation, Episode, Fact, Message, Record, Reflection, Studied, Title, studied_id
from assistant.vault.access import RecordReader


class Backlog:
    """Read and changed under the store's lock. A dict stands for a set that keeps its order."""

    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._by_time: list[tuple[float, int, str]] = []
        self.unstudied: dict[str, None] = {}
        self.switched: dict[str, None] = {}  # Messages whose version was chosen or set aside after they were studied.
        self.chats: dict[str, None] = {}  # Their episodes, title or project may be out of date.
        self.unpolished: dict[str, None] = {}
        self.suspect: dict[str, None] = {}  # Words that memory rests on, which show danger or were never read for it.
        self.unscreened: dict[str, None] = {}  # Messages that were studied without being read for danger.
        self.set_aside: dict[str, str] = {}  # What work failed on, and how. It is tried again at the next unlock.
        with store.lock:
            self._follow([r for kind in (Message, Title, Reflection, Fact, Episode) for r in store.all(kind)], ())
            store.subscribe(self._follow)

    def oldest(self, count: int) -> list[Message]:
        """They stay in the backlog until they are stored as studied."""
        with self._store.lock:
            taken: dict[str, tuple[float, int, str]] = {}
            while self._by_time and len(taken) < count:
                entry = heappop(self._by_time)
                if entry[2] in self.unstudied:
                    taken[entry[2]] = entry
            for entry in taken.values():
                heappush(self._by_time, entry)
            return [self._store.require(message_id, Message) for message_id in taken]

    def last_added(self, count: int) -> list[Message]:
        with self._store.lock:
            return [self._store.require(i, Message) for i in islice(reversed(self.unstudied), count)][::-1]

    def give_up(self, record_id: str, error: Exception) -> None:
        with self._store.lock:
            self.set_aside[record_id] = type(error).__name__
            for waiting in (self.unstudied, self.chats, self.unpolished, self.suspect, self.unscreened):
                waiting.pop(record_id, None)

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in removed:
            for waiting in (self.unstudied, self.switched, self.unpolished, self.suspect, self.unscreened):
                waiting.pop(record.id, None)
            self.set_aside.pop(record.id, None)
            if isinstance(record, Message):
                self._changed(record.conversation)
        for record in put:
            if self._store.is_unsaved(record.id):
                continue
            if isinstance(record, Fact | Title | Reflection | Episode):
                self._check_sources(record)
            if isinstance(record, Message):
                self._changed(record.conversation)
                self._sort(record)
            elif isinstance(record, Studied) and (message := self._store.get(record.message_id, Message)):
                self._sort(message)
            elif isinstance(record, Conversation):
                self._changed(record.id)
            elif isinstance(record, Fact | Episode):
                if record.reworded is None if isinstance(record, Fact) else not record.polished:
                    self.unpolished[record.id] = None
                else:
                    self.unpolished.pop(record.id, None)

    def _check_sources(self, record: Fact | Title | Reflection | Episode) -> None:
        if isinstance(record, Fact) and is_unread(self._store, record):
            self.suspect[record.id] = None
        for source in record.sources:
            message = self._store.get(source, Message)
            # Episodes cover nearly every message, so theirs wait with the rest.
            if message and (message.danger or (not isinstance(record, Episode) and is_unread(self._store, message))):
                self.suspect[source] = None

    def _changed(self, key: str) -> None:
        self.chats[key] = None

    def _sort(self, message: Message) -> None:
        if message.role != "user":
            return
        studied = studied_record(self._store, message.id)
        if studied or not message.chosen or message.id in self.set_aside:
            self.unstudied.pop(message.id, None)
        elif message.id not in self.unstudied:
            self.unstudied[message.id] = None
            heappush(self._by_time, (message.at.timestamp(), message.position, message.id))
        if studied and message.chosen and is_unread(self._store, message):
            self.unscreened[message.id] = None
        else:
            self.unscreened.pop(message.id, None)
        if studied and studied.withdrawn == message.chosen:
            self.switched[message.id] = None
        else:
            self.switched.pop(message.id, None)


def studied_record(store: RecordReader, message_id: str) -> Studied | None:
    return store.get(studied_id(message_id), Studied)
