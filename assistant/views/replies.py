"""A request for a reply, and what comes back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from assistant.records import aware
from assistant.views.memories import Recalled, Source

Action = Literal["send", "edit", "regenerate", "resume"]


@dataclass(frozen=True)
class TurnRequest:
    action: Action
    conversation: str | None  # None starts a new one.
    text: str = ""
    instead_of: str = ""  # For an edit, the message that gets a new version.
    now: datetime = field(default_factory=lambda: aware(None))
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class ReplyStart:
    id: str
    conversation: str
    question: str  # The id of the message that it answers.
    memories: list[Recalled]
    sources: list[Source]
    about_memory: bool  # Its message is a request in plain words.
    awaiting_yes: bool  # It asks the user to confirm a "forget that…".


@dataclass(frozen=True)
class Piece:
    """The text of about one generated token: empty while a character or a marker is incomplete."""

    text: str
    thinking: bool = False
    aside: bool = False  # From the app, and not stored, as it holds what is about to be erased or a secret.
    progress: str = ""  # How far a long piece of work has got, as in "reading part 2 of 7".


@dataclass(frozen=True)
class ReplyStep:
    piece: Piece | None  # None once the reply has ended.
    cut_short: bool = False
