"""What front ends see of chats and their turns."""

from dataclasses import dataclass, field
from datetime import date, datetime

from assistant.records import Message
from assistant.views.memories import ChangeView, FactView, Recalled, Source
from assistant.views.planner import PlanChange


@dataclass(frozen=True)
class ChatSummary:
    id: str
    title: str
    at: datetime  # Of its last message.
    messages: int
    pinned: bool
    project: str
    archived: bool
    recalls: bool
    day: date | None  # If it is a page of the journal.


@dataclass(frozen=True)
class ProjectView:
    name: str
    instructions: str
    walled: bool
    chats: int
    documents: int


@dataclass(frozen=True)
class Status:
    model: str | None  # None until one is loaded.
    context_size: int
    prompt_tokens: int
    tokens_per_second: float
    activity: str  # What the service is doing between turns, if that is worth showing.


@dataclass(frozen=True)
class Inspection:
    """The exact prompt of a chat's last turn, and its parts as (name, text, tokens)."""

    prompt: str
    tokens: int
    context_size: int
    parts: list[tuple[str, str, int]]


@dataclass(frozen=True)
class Statistics:
    turns: int
    mean_prompt_tokens: float
    first_token_p50_seconds: float
    first_token_p95_seconds: float
    reply_p50_seconds: float
    reply_p95_seconds: float
    recall_share: float
    unresolved_references: int
    chats: int
    messages: int
    facts: int
    episodes: int
    vault_bytes: int
    recent_prompt_tokens: tuple[int, ...]
    recent_first_token_seconds: tuple[float, ...]
    turns_by_day: tuple[int, ...]


@dataclass(frozen=True)
class ChatOptions:
    """What a chat sets for itself. None follows the settings."""

    instructions: str = ""
    model: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class ShownMessage:
    """A message, with what it taught or what it was given."""

    message: Message
    versions: tuple[str, ...] = ()  # The ids of all that were written in its place, if there are several.
    learned: tuple[FactView, ...] = ()
    has_secret: bool = False
    retired: tuple[ChangeView, ...] = ()
    memories: tuple[Recalled, ...] = ()
    marks: dict[str, bool] = field(default_factory=dict)  # By memory: True if called wrong, False if irrelevant.
    sources: tuple[Source, ...] = ()
    unresolved: int = 0  # How many memories and sources it has that were not looked up.
    tracked: tuple[PlanChange, ...] = ()  # What it changed in the agenda or a list, where no reply says so.


@dataclass(frozen=True)
class ShownChat:
    """All that a window shows of one chat."""

    summary: ChatSummary | None  # None until something is stored in it.
    walled: bool
    incognito: bool
    messages: list[ShownMessage]
    draft: str
    to_review: int
    damage: list[str]
    awaiting_yes: bool  # Its last reply asked the user to confirm a "forget that…".
