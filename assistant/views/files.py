"""What long work tells its caller, while it runs and when it ends."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from assistant.errors import Cancelled
from assistant.records import Document
from assistant.text.display import counted

Progress = Callable[[int, int], None]
ExportFormat = Literal["markdown", "json"]


@dataclass(frozen=True)
class Watcher:
    """The caller's ear on long work, and their way to stop it."""

    progress: Progress | None = None
    stopped: Callable[[], bool] | None = None
    if_stopped: str = "Stopped."

    def tell(self, done: float, total: int) -> None:
        if self.stopped and self.stopped():
            raise Cancelled(self.if_stopped)
        if self.progress:
            self.progress(round(done), total)


UNWATCHED = Watcher()


@dataclass(frozen=True)
class Problem:
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


@dataclass
class ImportReport:
    chats: int = 0  # New ones, and those that gained messages.
    messages: int = 0
    attachments: int = 0
    facts: int = 0
    documents: int = 0
    entries: int = 0  # Of the planner.
    proposed: int = 0  # Sent to review.
    changed: int = 0  # Chats, facts and the like that were here, and that a Fireside export has a later word on.
    removed: int = 0  # Those that it says were removed.
    known: int = 0  # Chats with no new message.
    erased: int = 0  # Chats, messages and facts that stay out, because the user erased them.
    retention_days: int = 0
    skipped: dict[str, int] = field(default_factory=Counter)  # By reason.
    problems: list[Problem] = field(default_factory=list)

    def totals(self) -> str:
        lines = [f"Imported {counted(self.messages, 'message')} in {counted(self.chats, 'chat')}."]
        if self.attachments:
            lines.append(f"Kept {counted(self.attachments, 'pasted or attached text')} with them.")
        if self.facts or self.documents:
            lines.append(f"Imported {counted(self.facts, 'fact')} and {counted(self.documents, 'document')}.")
        if self.entries:
            changes = counted(self.entries, "change")
            lines.append(f"Imported {changes} to the agenda, lists and totals. An imported reminder does not ring.")
        if self.proposed:
            lines.append(f"Sent {counted(self.proposed, 'saved note')} to review.")
        if self.changed:
            lines.append(f"Brought {counted(self.changed, 'item')} up to date.")
        if self.removed:
            lines.append(f"Removed {counted(self.removed, 'item')} that had been removed there.")
        if self.known:
            lacked = "no new message" if self.changed or self.removed else "nothing new"
            lines.append(f"{counted(self.known, 'chat')} had {lacked}.")
        if self.erased:
            lines.append(f"Left out {counted(self.erased, 'item')} that you had erased.")
        lines += [f"Skipped {count:,}: {reason}." for reason, count in Counter(self.skipped).most_common()]
        if self.chats and self.retention_days:
            lines.append(f"This vault erases chats after {counted(self.retention_days, 'day')}, imported ones too.")
        return "\n".join(lines)

    def summary(self) -> str:
        return "\n".join([self.totals(), *map(str, self.problems)])


@dataclass
class AddReport:
    added: list[Document] = field(default_factory=list)
    replaced: list[Document] = field(default_factory=list)
    unchanged: list[Document] = field(default_factory=list)
    deleted: int = 0  # Documents whose watched files have gone.
    kept_out: int = 0  # Watched files whose documents the user removed.
    attachments: int = 0
    warnings: list[Problem] = field(default_factory=list)  # About files that were added in part.
    problems: list[Problem] = field(default_factory=list)

    def totals(self) -> str:
        lines = [f"Added {counted(len(self.added), 'document')}."]
        if self.replaced:
            lines.append(f"Replaced {len(self.replaced):,} that had changed.")
        if self.unchanged:
            lines.append(f"Left {len(self.unchanged):,} that had not changed.")
        if self.deleted:
            lines.append(f"Dropped {self.deleted:,} that had been deleted.")
        if self.kept_out:
            lines.append(f"Left out {self.kept_out:,} that you had removed. `fireside docs add` brings one back.")
        if self.attachments:
            lines.append(f"Passed over {counted(self.attachments, 'attachment')}.")
        return " ".join(lines)

    def summary(self) -> str:
        return "\n".join([self.totals(), *map(str, self.warnings), *map(str, self.problems)])


@dataclass(frozen=True)
class ExportReport:
    path: Path
    chats: int
    facts: int

    def summary(self) -> str:
        return (
            f"Exported {counted(self.chats, 'chat')} and {counted(self.facts, 'fact')} to {self.path}.\n"
            "The export is not encrypted: anyone who can open it can read it."
        )


@dataclass(frozen=True)
class DocumentView:
    id: str
    name: str
    path: str
    at: datetime
    passages: int
    conversation: str | None
    project: str
    folder: str = ""  # The watched one that it was found in.


@dataclass(frozen=True)
class FolderView:
    path: str
    project: str
    documents: int
    out_of_reach: list[Problem]  # The folder, or places in it.
    problems: list[Problem]  # Files that were refused, or read in part.

    @property
    def state(self) -> str:
        if self.out_of_reach:
            return (
                "out of reach" if any(place.file == self.path for place in self.out_of_reach) else "partly out of reach"
            )
        return f"{counted(len(self.problems), 'file')} not read in full" if self.problems else "up to date"
