"""What front ends see of syncing and merging."""

from dataclasses import astuple, dataclass, field
from datetime import datetime
from operator import add
from pathlib import Path

from assistant.text.display import counted, local, spelled


@dataclass(frozen=True)
class Merged:
    messages: int = 0
    chats: int = 0
    facts: int = 0
    changes: int = 0  # To chats, facts, projects, documents and plans.
    erased: int = 0

    def __bool__(self) -> bool:
        return self != Merged()

    def __add__(self, other: "Merged") -> "Merged":
        return Merged(*map(add, astuple(self), astuple(other)))

    def __str__(self) -> str:
        parts = [f"{counted(self.messages, 'message')} in {counted(self.chats, 'chat')}"] * bool(self.messages)
        parts += [counted(self.facts, "fact")] * bool(self.facts)
        parts += [counted(self.changes, "other change" if parts else "change")] * bool(self.changes)
        lines = [f"Took in {', '.join(parts)}."] * bool(parts)
        lines += [f"Removed {counted(self.erased, 'item')} that had been removed there."] * bool(self.erased)
        return " ".join(lines) or "There was nothing new to take in."


@dataclass(frozen=True)
class ComputerView:
    name: str
    synced: datetime
    is_this_one: bool

    def __str__(self) -> str:
        when = local(self.synced)
        return f"{self.name}{' (this one)' * self.is_this_one}: last synced {spelled(when)}, {when:%H:%M}"


@dataclass(frozen=True)
class SyncStatus:
    """As the last round left it."""

    folder: Path | None = None  # None if this vault does not sync.
    at: datetime | None = None
    computers: list[ComputerView] = field(default_factory=list)
    merged: Merged = Merged()
    sent: bool = False
    is_away: bool = False  # The folder is not there, as when a stick is unplugged.
    arriving: list[str] = field(default_factory=list)  # Files that are incomplete, or follow one that is.
    problems: list[str] = field(default_factory=list)
    is_another_vault: bool = False  # The folder holds one that was made apart from this.
    about_passphrase: str = ""  # Why another computer's is needed, if it is.

    @property
    def needs_passphrase(self) -> bool:
        return bool(self.about_passphrase)

    @property
    def after_new_keys(self) -> str:
        return "Each other computer syncs again once it is given the passphrase, and no sooner." * bool(self.folder)

    @property
    def before_a_wipe(self) -> str:
        warning = (
            "It is erased on every computer that this one syncs with. To clear this one alone, stop syncing first."
        )
        return warning * bool(self.folder)

    def summary(self) -> str:
        if self.is_away:
            return f"{self.folder} is not there, so nothing was synced. Plug its drive in, or choose another folder."
        lines = [str(self.merged), *["This computer's changes are in the folder."] * self.sent]
        if self.arriving:
            lines.append(
                f"Waiting for {counted(len(self.arriving), 'file')}, such as {self.arriving[0]}, to be complete."
            )
        return " ".join(lines)
