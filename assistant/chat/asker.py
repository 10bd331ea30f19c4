"""The client that wants something of the models."""

from dataclasses import dataclass, field

from assistant.chat.models import ModelChoice
from assistant.inference.protocol import Stopped
from assistant.views.erasure import ErasurePlan


@dataclass(frozen=True)
class Awaiting:
    """A "forget that…" that the user has yet to confirm."""

    plan: ErasurePlan
    rest: str  # Of its message.


@dataclass(frozen=True)
class Asker:
    client: object  # Turns go round the clients.
    model: ModelChoice  # Unless the chat has its own.
    withdrawn: Stopped = bool
    awaiting_yes: dict[str, Awaiting] = field(default_factory=dict)  # By chat.
