"""Assistant, with the further calls that our own front ends need. Nothing here is public API."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from assistant.service import entry
from assistant.service.api import Assistant
from assistant.service.calls.base import Link
from assistant.service.calls.chats import ChatCalls
from assistant.service.calls.erasure import ErasureCalls
from assistant.service.calls.files import FileCalls
from assistant.service.calls.idle import IdleCalls
from assistant.service.calls.memory import MemoryCalls
from assistant.service.calls.places import JournalCalls, ProjectCalls
from assistant.service.calls.planner import PlannerCalls
from assistant.service.calls.settings import SettingsCalls
from assistant.service.calls.tokens import TokenCalls
from assistant.service.calls.turns import TurnCalls
from assistant.service.calls.vault import VaultCalls
from assistant.service.calls.window import WindowCalls
from assistant.service.clients import Kind
from assistant.service.credentials import Credential
from assistant.service.sharing.remote_link import RemoteLink

if TYPE_CHECKING:
    from assistant.chat.models import ModelChoice as ModelChoice


class Session(Assistant):
    def __init__(self, link: Link, recovery_key: str | None = None) -> None:
        super().__init__(link, recovery_key)
        self.chats, self.turns, self.memory = ChatCalls(link), TurnCalls(link), MemoryCalls(link)
        self.projects, self.journal = ProjectCalls(link), JournalCalls(link)
        self.files, self.erasure = FileCalls(link), ErasureCalls(link)
        self.idle, self.vault = IdleCalls(link), VaultCalls(link)
        self.settings, self.window = SettingsCalls(link), WindowCalls(link)
        self.planner, self.tokens = PlannerCalls(link), TokenCalls(link)

    @classmethod
    def enter(cls, folder: Path, credential: Credential, kind: Kind, model: "ModelChoice" = None) -> Self:
        """Join whoever has the vault open, or else unlock it. A keeper only does the latter."""
        return cls((entry.unlock if kind == "keeper" else entry.join_or_unlock)(folder, credential, kind, model))

    @classmethod
    def found(cls, folder: Path, passphrase: str, kind: Kind, model: "ModelChoice" = None) -> Self:
        """Make a new vault."""
        return cls(*entry.create(folder, passphrase, kind, model))

    @classmethod
    def recover(cls, folder: Path, key: str, passphrase: str, kind: Kind, model: "ModelChoice" = None) -> Self:
        """Enter with the recovery key, and set a new passphrase."""
        session = cls.enter(folder, Credential("recovery", key), kind, model)
        with ExitStack() as on_failure:
            on_failure.callback(session.close)
            session.vault.change_passphrase(passphrase)
            on_failure.pop_all()
        return session

    @property
    def is_guest(self) -> bool:
        """Whether another process has the vault open."""
        return isinstance(self._link, RemoteLink)

    def lock(self) -> None:
        """Close the vault for every client, this one included."""
        self._link.lock()
