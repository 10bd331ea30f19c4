"""Events on their way to the clients that stay. Like ones merge, so a client that stops reading costs nothing."""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from threading import Condition

from assistant.records import (
    Conversation,
    Document,
    Draft,
    Entry,
    Episode,
    Fact,
    Message,
    Project,
    Record,
    Reflection,
    RetentionRule,
    Title,
    Verdict,
)
from assistant.service.clients import Client
from assistant.views.events import ChatsChanged, Event, MemoryChanged, NoticesChanged, PlansChanged

# The client whose call is running. It needs no news of what it did itself.
caller: ContextVar[Client | None] = ContextVar("caller", default=None)

_EVENT_FOR: dict[type[Record], Event] = {
    **dict.fromkeys((Project, Conversation, Message, Title, Draft, Verdict), ChatsChanged()),
    **dict.fromkeys((Fact, Episode, Reflection, Document), MemoryChanged()),
    RetentionRule: NoticesChanged(),
}


class NewsFeed:
    def __init__(self) -> None:
        self._arrived = Condition()
        self._unread: dict[Client, dict[Event, None]] = {}

    def subscribe(self, client: Client) -> None:
        with self._arrived:
            self._unread[client] = {}

    def unsubscribe(self, client: Client) -> None:
        with self._arrived:
            self._unread.pop(client, None)
            self._arrived.notify_all()

    def publish(self, event: Event, to: Iterable[Client] | None = None) -> None:
        with self._arrived:
            for client in self._unread.keys() - {caller.get()} if to is None else self._unread.keys() & set(to):
                self._unread[client][event] = None
            self._arrived.notify_all()

    def of_records(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for event in {_EVENT_FOR[kind] for kind in {*map(type, put), *map(type, removed)} & _EVENT_FOR.keys()}:
            self.publish(event)
        # The entries of a message that is set aside for another version stop counting.
        if any(isinstance(one, Entry) or (isinstance(one, Message) and not one.chosen) for one in (*put, *removed)):
            self.publish(PlansChanged(), to=self._unread)

    def take(self, client: Client, seconds: float) -> list[Event]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._unread.get(client) != {}, seconds)
            events = list(unread := self._unread.get(client, {}))
            unread.clear()
            return events
