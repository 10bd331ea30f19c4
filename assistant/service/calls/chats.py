"""Chats, their versions and their drafts."""

from dataclasses import asdict, fields

from assistant.errors import BadInput
from assistant.records import Conversation, Message, aware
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
        from assistant.recall.walls import Sight

        core = self._core
        return ShownChat(
            summary=self.summary(key),
            walled=Sight.of(core.store, core.store.get(key, Conversation)).walled,
            incognito=core.store.is_unsaved(key),
            messages=core.provenance.messages(key, unfolded),
            draft=core.chats.draft(key),
            to_review=len(core.memory.to_review()),
            damage=core.vault.damage,
            awaiting_yes=key in self._client.awaiting_yes,
        )

    @call
    def last(self, project: str | None = None) -> str | None:
        return self._core.chats.last(None if project is None else self._core.projects.called(project))

    @call
    def start(self, project: str = "", *, incognito: bool = False) -> str:
        """A project that is new is made. An incognito chat lasts until this client leaves it or the vault."""
        name = self._core.projects.enter(project, incognito=incognito)
        key = self._core.chats.start(name, incognito=incognito)
        self._client.incognito.update([key] * incognito)
        return key

    @call
    def leave(self, key: str) -> None:
        """An incognito chat goes, and so does one in which nothing was written."""
        self._core.erase_incognito(self._client.incognito & {key})
        self._core.chats.drop_if_blank(key)

    @call
    def message(self, message_id: str) -> Message:
        return self._core.chats.message(message_id)

    @call
    def find(self, words: str, project: str = "", *, quick: bool = True) -> list[Hit]:
        """By keyword, the last as a prefix. Unless `quick`, also by meaning and by time."""
        from assistant.chat.lookup import look_up

        return look_up(self._core.store, self._core.recall, words, project, aware(None), quick=quick)

    @call
    def rename(self, key: str, name: str) -> str:
        """Returns its title. An empty name brings back the automatic one."""
        self._core.chats.update(key, name=" ".join(name.split()))
        return self._core.chats.summary(key).title

    @call
    def pin(self, key: str, pinned: bool = True) -> None:
        self._core.chats.update(key, pinned=pinned)

    @call
    def archive(self, key: str, archived: bool = True) -> None:
        self._core.chats.update(key, archived=archived)

    @call
    def set_recall(self, key: str, recalls: bool) -> None:
        self._core.chats.update(key, recalls=recalls)
        self._core.clear_caches()  # The chat's window holds the memories of its earlier turns.

    @call
    def move(self, key: str, project: str) -> str:
        """Returns the project's name."""
        if self._core.chats.get_or_new(key, aware(None)).day:
            raise BadInput("The journal belongs to no project.")
        name = self._core.projects.enter(project, incognito=key in self._client.incognito)
        self._core.chats.update(key, project=name)
        self._core.memory.follow_chat(key)
        self._core.clear_caches()
        return name

    @call
    def options(self, key: str) -> ChatOptions:
        chat = self._core.chats.get_or_new(key, aware(None))
        return ChatOptions(**{field.name: getattr(chat, field.name) for field in fields(ChatOptions)})

    @call
    def set_options(self, key: str, options: ChatOptions) -> None:
        self._core.chats.update(key, **asdict(options))

    @call
    def choose_version(self, message_id: str) -> None:
        """Show this version, with the messages that followed it when it was last shown."""
        with self._claim():  # A reply under way is about to be put after the present one.
            self._core.chats.choose(message_id)

    @call
    def draft(self, key: str) -> str:
        return self._core.chats.draft(key)

    @call
    def keep_draft(self, key: str, text: str, instead_of: str = "") -> None:
        """A stored draft other than `instead_of` stays, after this one."""
        self._core.chats.keep_draft(key, text, instead_of)

    @call
    def sent_before(self, project: str = "") -> list[str]:
        """What the user sent, newest first."""
        return self._core.chats.prompt_history(project)

    @call
    def statistics(self) -> Statistics:
        from assistant.chat.statistics import gather

        return gather(self._core.store, self._core.vault.disk_bytes, aware(None))
