"""What front ends see of memory: facts, and what recall and search return."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from assistant.records import FactKind, Quote, Role


@dataclass(frozen=True)
class Hit:
    message_id: str
    text: str
    score: float
    conversation: str
    role: Role
    at: datetime


@dataclass(frozen=True)
class Recalled:
    id: str  # Of the message, fact or episode.
    text: str
    message_ids: tuple[str, ...]
    at: datetime
    role: Role | None = "user"  # None for an episode's summary.
    speaker: str | None = None
    outdated: bool = False


@dataclass(frozen=True)
class Source:
    """A passage, as a reply is given it."""

    id: str
    document: str
    name: str
    place: str  # Its page, heading or lines.
    text: str
    position: int

    @property
    def label(self) -> str:
        return f"{self.name}, {self.place}" if self.place else self.name


class FactView(Struct, frozen=True, tag=True):
    id: str
    text: str
    message_ids: tuple[str, ...]
    current: bool
    on: date | None
    at: datetime  # When it was last said.
    state: Literal["current", "review", "replaced", "faded"]
    valid_until: datetime | None
    kind: FactKind
    subject: Literal["user", "other"]
    speaker: str | None
    confidence: float
    codes: tuple[tuple[str, str], ...]
    pinned: bool
    muted: bool
    project: str


@dataclass(frozen=True)
class ChangeView:
    old: FactView
    new: FactView
    how: Literal["replaces", "ends", "reports"]
    at: datetime


@dataclass(frozen=True)
class Why:
    """The words that a fact rests on, what it replaced and what replaced it."""

    fact: FactView
    quotes: tuple[Quote, ...]
    changes: tuple[ChangeView, ...]
