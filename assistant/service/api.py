"""Assistant: the public API, which docs/api.md describes."""

from collections.abc import Iterable
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from assistant.records import Message, NewMessage, aware
from assistant.service import entry
from assistant.service.calls.base import Calls, Link, call
from assistant.service.calls.files import FileCalls
from assistant.service.calls.idle import IdleCalls
from assistant.service.calls.turns import Reply, TurnCalls
from assistant.service.credentials import Credential
from assistant.text.limits import check_text
from assistant.views.files import AddReport, FolderView
from assistant.views.memories import FactView, Hit, Recalled
from assistant.views.planner import AgendaItem, ListItem
from assistant.views.replies import TurnRequest

if TYPE_CHECKING:
    from assistant.chat.models import ModelChoice

_EMBEDDED_IN_A_TURN = 64


class Assistant(Calls):
    """One profile's vault, unlocked. Get one from `create`, `open` or `connect`, and close it when done."""

    def __init__(self, link: Link, recovery_key: str | None = None) -> None:
        super().__init__(link)
        self.recovery_key = recovery_key

    @classmethod
    def create(cls, path: str | PathLike[str], passphrase: str, model: "ModelChoice" = None) -> Self:
        """Make a new vault. Show the user `.recovery_key`, which is never available again."""
        return cls(*entry.create(Path(path), passphrase, "program", model))

    @classmethod
    def open(cls, path: str | PathLike[str], passphrase: str, model: "ModelChoice" = None) -> Self:
        return cls(entry.unlock(Path(path), Credential("passphrase", passphrase), "program", model))

    @classmethod
    def connect(cls, path: str | PathLike[str], passphrase: str, model: "ModelChoice" = None) -> Self:
        """Join a vault that another process has open."""
        return cls(entry.join(Path(path), Credential("passphrase", passphrase), "program", model))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Keep a reply as far as it got, finish any erasure and, unless it was only joined, lock the vault."""
        self._link.close()

    def chat(
        self,
        text: str,
        conversation: str | None = None,
        now: datetime | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Store the message and start the reply, which is stored when it ends or is stopped."""
        check_text(text)
        return TurnCalls(self._link).begin(
            TurnRequest("send", conversation, text, "", aware(now), temperature, max_tokens)
        )

    def resume(
        self,
        conversation: str,
        now: datetime | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Write more of the chat's last reply, which was cut short or stopped. The two parts are stored as one."""
        return TurnCalls(self._link).begin(
            TurnRequest("resume", conversation, "", "", aware(now), temperature, max_tokens)
        )

    def prepare(self, draft: str, conversation: str | None = None, now: datetime | None = None) -> None:
        """Do ahead whatever makes sending this draft faster. Stores nothing."""
        TurnCalls(self._link).prepare(TurnRequest("send", conversation, draft, now=aware(now)))

    def add_messages(self, messages: Iterable[NewMessage]) -> list[Message]:
        """Store messages, all or none. They are durable and searchable on return."""
        return self._add_messages(list(messages))

    def consolidate(self, now: datetime | None = None) -> None:
        """Finish the idle work: facts, changes, episodes and retention."""
        IdleCalls(self._link).finish(now)

    def watch(self, folder: str | PathLike[str]) -> AddReport:
        """Read a folder's files as documents, and keep them current whenever the vault is open."""
        return FileCalls(self._link).watch(Path(folder))

    def unwatch(self, folder: str | PathLike[str]) -> None:
        """Its documents stay as they are."""
        FileCalls(self._link).unwatch(Path(folder))

    def watched(self) -> list[FolderView]:
        return FileCalls(self._link).watched()

    @call
    def messages(self, conversation: str) -> list[Message]:
        return self._core.store.messages(conversation)

    @call
    def search(self, query: str, k: int = 10, now: datetime | None = None) -> list[Hit]:
        check_text(query)
        return self._core.recall.search(query, k, aware(now))

    @call
    def recall(self, text: str, conversation: str | None = None, now: datetime | None = None) -> list[Recalled]:
        """The memories that `chat` would choose for this message, often none. Stores nothing."""
        check_text(text)
        return list(self._core.recall.recall(text, conversation, aware(now)).memories)

    @call
    def facts(self, history: bool = False, now: datetime | None = None) -> list[FactView]:
        return self._core.memory.facts(history, aware(now))

    @call
    def follow_ups(self, now: datetime | None = None) -> list[FactView]:
        return self._core.memory.follow_ups(aware(now))

    @call
    def agenda(self, start: date, end: date, now: datetime | None = None) -> list[AgendaItem]:
        """Events, reminders and tasks that are due, in order, with both days included and every series spelt out."""
        return self._core.planner.agenda(start, end, aware(now))

    @call
    def lists(self, now: datetime | None = None) -> dict[str, list[ListItem]]:
        """The open items of each list."""
        return self._core.planner.lists(aware(now))

    @call
    def remember(self, text: str) -> FactView:
        check_text(text)
        return self._core.memory.remember(text, aware(None))

    @call
    def forget(self, id: str) -> None:
        """Erase a fact, message, chat or document, with all derived from it. It is off the disk by `close`."""
        self._core.eraser.forget(id)

    @call
    def _add_messages(self, messages: list[NewMessage]) -> list[Message]:
        """Other clients have their turns while these are embedded, so their places are settled only afterwards."""
        from assistant.recall.passages import LONG

        self._host.follow_settings()
        core, (_, drafted) = self._core, self._core.chats.compose(messages)
        # A longer one waits for idle work, and keywords find it meanwhile.
        places = [place for place, message in enumerate(drafted) if len(message.text) <= LONG]
        drafted, embeddings = [drafted[place] for place in places], []
        for start in range(0, len(drafted), _EMBEDDED_IN_A_TURN):
            with self._claim():
                embeddings += core.recall.embeddings_for(drafted[start : start + _EMBEDDED_IN_A_TURN])
        with self._claim():
            new_chats, composed = core.chats.compose(messages)
            vectors = (replace(own, of=composed[place].id) for own, place in zip(embeddings, places, strict=True))
            core.store.put(*new_chats, *composed, *vectors)
            return composed
