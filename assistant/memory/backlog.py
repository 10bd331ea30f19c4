"""What idle work has yet to do. It follows the store, so that finding nothing to do costs nothing."""

from collections.abc import Sequence
from datetime import datetime
from heapq import heappop, heappush
from itertools import islice

from assistant.recall.danger_screen import is_unread
from assistant.records import (
    LEARNER,
    Conversation,
    Episode,
    Fact,
    Message,
    Record,
    Reflection,
    Studied,
    Title,
    studied_id,
)
from assistant.vault.access import RecordReader


class Backlog:
    """Read and changed under the store's lock. A dict stands for a set that keeps its order."""

    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._by_time: list[tuple[float, int, str]] = []
        self.unstudied: dict[str, None] = {}
        self.outdated: dict[str, None] = {}  # Messages, and facts that none holds, which an earlier learner read.
        self.switched: dict[str, None] = {}  # Messages whose version was chosen or set aside after they were studied.
        self.chats: dict[str, None] = {}  # Their episodes, title or project may be out of date.
        self.unpolished: dict[str, None] = {}
        self.suspect: dict[str, None] = {}  # Words that memory rests on, which show danger or were never read for it.
        self.set_aside: dict[str, str] = {}  # What work failed on, and how. It is tried again at the next unlock.
        with store.lock:
            for message in store.all(Message):
                self.chats[message.conversation] = None
                self._sort(message)
            self._follow([r for kind in (Title, Reflection, Fact, Episode) for r in store.all(kind)], ())
            store.subscribe(self._follow)

    def oldest(self, count: int) -> list[Message | Fact]:
        """They stay in the backlog until they are stored as studied."""
        with self._store.lock:
            taken: dict[str, tuple[float, int, str]] = {}
            while self._by_time and len(taken) < count:
                entry = heappop(self._by_time)
                if entry[2] in self.unstudied or entry[2] in self.outdated:
                    taken[entry[2]] = entry
            for entry in taken.values():
                heappush(self._by_time, entry)
            return [self._store.get(key, Message) or self._store.require(key, Fact) for key in taken]

    def last_added(self, count: int) -> list[Message]:
        with self._store.lock:
            return [self._store.require(i, Message) for i in islice(reversed(self.unstudied), count)][::-1]

    def give_up(self, record_id: str, error: Exception) -> None:
        with self._store.lock:
            self.set_aside[record_id] = type(error).__name__
            for waiting in (self.unstudied, self.outdated, self.chats, self.unpolished, self.suspect):
                waiting.pop(record_id, None)

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in removed:
            for waiting in (self.unstudied, self.outdated, self.switched, self.unpolished, self.suspect):
                waiting.pop(record.id, None)
            self.set_aside.pop(record.id, None)
            if isinstance(record, Message):
                self._changed(record.conversation)
        for record in put:
            if self._store.is_unsaved(record.id):
                continue
            if isinstance(record, Fact | Title | Reflection | Episode):
                self._check_sources(record)
            if isinstance(record, Fact):
                unheld = record.quotes[0].message_id is None and record.status == "kept"
                self._queue(self.outdated, record.id, record.since, 0, unheld and record.learner < LEARNER)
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
        is_outdated = bool(studied and (studied.learner < LEARNER or is_unread(self._store, message)))
        self._queue(self.unstudied, message.id, message.at, message.position, message.chosen and not studied)
        self._queue(self.outdated, message.id, message.at, message.position, message.chosen and is_outdated)
        if studied and studied.withdrawn == message.chosen:
            self.switched[message.id] = None
        else:
            self.switched.pop(message.id, None)

    def _queue(self, waiting: dict[str, None], record_id: str, at: datetime, position: int, is_due: bool) -> None:
        if not is_due or record_id in self.set_aside:
            waiting.pop(record_id, None)
        elif record_id not in waiting:
            waiting[record_id] = None
            heappush(self._by_time, (at.timestamp(), position, record_id))


def studied_record(store: RecordReader, message_id: str) -> Studied | None:
    return store.get(studied_id(message_id), Studied)
