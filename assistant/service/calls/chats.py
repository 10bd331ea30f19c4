"""Chats, their versions and their drafts."""

from dataclasses import asdict, fields

from assistant.records import Message, aware
from assistant.service.calls.base import Calls, call
from assistant.views.chats import ChatOptions, ChatSummary, ShownChat, Statistics
from assistant.views.memories import Hit


class ChatCalls(Calls):
    @call
    def listing(self) -> list[ChatSummary]:
        """Pinned chats first, then the most recent. None is incognito."""
        return self._core.chats.listing()

    @call
    def summary(self, key: str) -> ChatSummary | None:
        """None until something is stored in it."""
        return self._core.chats.summary(key) if self._core.chats.exists(key) else None

    @call
    def shown(self, key: str, unfolded: frozenset[str] = frozenset()) -> ShownChat:
        """The memories of old replies are only counted, but for the replies in `unfolded`."""
        core = self._core
        return ShownChat(
            summary=self.summary(key),
            incognito=core.store.is_unsaved(key),
            messages=core.provenance.messages(key, unfolded),
            draft=core.chats.draft(key),
            to_review=len(core.memory.to_review()),
            damage=core.vault.damage,
            awaiting_yes=key in self._client.awaiting_yes,
        )

    @call
    def last(self) -> str | None:
        return self._core.chats.last()

    @call
    def start_incognito(self) -> str:
        """It lives in memory, until this client leaves it or the vault."""
        self._client.incognito.add(key := self._core.chats.start_incognito())
        return key

    @call
    def leave_incognito(self, key: str) -> None:
        self._core.erase_incognito(self._client.incognito & {key})

    @call
    def message(self, message_id: str) -> Message:
        return self._core.chats.message(message_id)

    @call
    def find(self, words: str, limit: int = 50) -> list[Hit]:
        """Messages by keyword alone, the last word as a prefix: quick enough for each key press, with no model."""
        return self._core.recall.find(words, limit)

    @call
    def rename(self, key: str, name: str) -> str:
        """Returns its title. An empty name brings back the automatic one."""
        self._core.chats.update(key, name=" ".join(name.split()))
        return self._core.chats.summary(key).title

    @call
    def pin(self, key: str, pinned: bool = True) -> None:
        self._core.chats.update(key, pinned=pinned)

    @call
    def options(self, key: str) -> ChatOptions:
        chat = self._core.chats.get_or_new(key, aware(None))
        return ChatOptions(**{field.name: getattr(chat, field.name) for field in fields(ChatOptions)})

    @call
    def set_options(self, key: str, options: ChatOptions) -> None:
        self._core.chats.update(key, **asdict(options) | {"project": self._core.chats.project_called(options.project)})

    @call
    def choose_version(self, message_id: str) -> None:
        """Show this version, with the messages that followed it when it was last shown."""
        with self._claim():  # A reply under way is about to be put after the present one.
            self._core.chats.choose(message_id)

    @call
    def keep_draft(self, key: str, text: str, instead_of: str = "") -> None:
        """A stored draft other than `instead_of` stays, after this one."""
        self._core.chats.keep_draft(key, text, instead_of)

    @call
    def sent_before(self) -> list[str]:
        """What the user sent, newest first."""
        return self._core.chats.prompt_history()

    @call
    def statistics(self) -> Statistics:
        from assistant.chat.statistics import gather

        return gather(self._core.store, self._core.vault.disk_bytes, aware(None))
