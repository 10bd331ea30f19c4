"""A chat's messages, each with what it taught or what it was given."""

from collections.abc import Collection, Sequence

from assistant.chat.chats import Chats
from assistant.memory.memory import Memory
from assistant.planner.planner import Planner
from assistant.recall.recall import Recall
from assistant.records import Entry, Message, Verdict, aware
from assistant.vault.access import RecordReader
from assistant.views.chats import ShownMessage

# Messages. The model always has these word for word, so to recall one is no news. Only these are searched for secrets,
# since searching all of a long chat would slow its opening.
_RECENT = 10
_RESOLVED_BACK = 24  # Messages. Masking the secrets in a memory takes milliseconds, too long to do for all of a chat.


class Provenance:
    def __init__(self, store: RecordReader, chats: Chats, recall: Recall, memory: Memory, planner: Planner) -> None:
        self._store = store
        self._chats = chats
        self._recall = recall
        self._memory = memory
        self._planner = planner

    def messages(self, key: str, unfolded: Collection[str]) -> list[ShownMessage]:
        """The memories of old replies are only counted, but for those in `unfolded`."""
        messages, versions = self._store.messages(key), self._chats.versions_by_id(key)
        return [
            self._shown(messages, place, tuple(version.id for version in versions.get(message.id, ())), unfolded)
            for place, message in enumerate(messages)
        ]

    def _only_confirms(self, reply: Message) -> bool:
        question = self._store.get(reply.answers, Message) if reply.request else None
        return question is not None and not question.rest

    def _shown(
        self, messages: Sequence[Message], place: int, versions: tuple[str, ...], unfolded: Collection[str]
    ) -> ShownMessage:
        message, from_the_end = messages[place], len(messages) - place
        if message.role == "user":
            has_secret = from_the_end <= _RECENT and self._memory.secrets_in(message.id) > 0
            learned, retired = self._memory.learned_from(message.id), self._memory.retired_by(message.id)
            tracked = tuple(self._planner.unconfirmed(message, aware(None)))
            return ShownMessage(message, versions, tuple(learned), has_secret, tuple(retired), tracked=tracked)
        # An opening question quotes its memory already, or leaves it unnamed out of tact.
        if not (message.recalled or message.cited) or message.position == 0 or self._only_confirms(message):
            return ShownMessage(message, versions)
        in_view = {earlier.id for earlier in messages[max(0, place - _RECENT) : place]}
        in_view.update(i for i in message.recalled if self._store.get(i, Entry))
        if from_the_end > _RESOLVED_BACK and message.id not in unfolded:
            return ShownMessage(message, versions, unresolved=len({*message.recalled, *message.cited} - in_view))
        memories = self._recall.resolve(message.recalled, aware(None))
        return ShownMessage(
            message,
            versions,
            memories=tuple(m for m in memories if not (m.message_ids and in_view.issuperset(m.message_ids))),
            marks={v.memory: v.wrong for v in self._store.derived(message.answers or message.id, Verdict)},
            sources=self._recall.documents.resolve(message.cited),
        )
