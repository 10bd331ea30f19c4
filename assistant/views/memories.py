"""What front ends see of memory: facts, and what recall and search return."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from assistant.records import FactKind, Message, Quote, Role

YOU = "you"


@dataclass(frozen=True)
class Hit:
    message_id: str
    text: str
    score: float
    conversation: str
    role: Role
    at: datetime

    @classmethod
    def of(cls, message: Message, score: float) -> "Hit":
        return cls(message.id, message.text, score, message.conversation, message.role, message.at)


@dataclass(frozen=True)
class Recalled:
    id: str  # Of the message, fact or episode.
    text: str
    message_ids: tuple[str, ...]
    at: datetime
    role: Role | None = "user"  # None for an episode's summary.
    speaker: str | None = None
    outdated: bool = False
    on: date | None = None  # The day that it speaks of, if it names one.
    value: str = ""  # The few words that matter, if they are known.
    overtaken: bool = False  # It is outdated by what recall found, though no fact was retired.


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
    about: str
    attribute: str | None
    value: str | None
    confidential: bool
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
    crowded_out: bool  # It is pinned, but the profile has no room for it.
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
    earlier: tuple[FactView, ...] = ()  # What those that it replaced had replaced, newest first.


@dataclass(frozen=True)
class Timeline:
    """One attribute of one person. Each list is newest first."""

    heading: str
    attribute: str | None
    current: tuple[FactView, ...]
    history: tuple[FactView, ...]


class PersonView(Struct, frozen=True, tag=True):
    id: str  # What finds their page.
    name: str
    relation: str
    facts: int  # Current ones.

    @property
    def title(self) -> str:
        return f"{self.name} ({self.relation})" if self.relation and self.relation != self.name else self.name


@dataclass(frozen=True)
class AboutPage:
    person: PersonView
    timelines: tuple[Timeline, ...]
    others: tuple[PersonView, ...]  # Everyone else who has a page.
