"""What callers see of facts."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from assistant.records import Fact, FactKind, Quote


@dataclass(frozen=True)
class FactView:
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


def view(fact: Fact, now: datetime) -> FactView:
    past: Literal["replaced", "faded"] = "replaced" if fact.outdated(now) else "faded"
    return FactView(
        id=fact.id,
        text=fact.text,
        message_ids=fact.message_ids,
        current=fact.status == "kept" and fact.holds(now),
        on=fact.on,
        at=fact.at,
        state="review" if fact.status == "review" else "current" if fact.holds(now) else past,
        valid_until=fact.valid_until,
        kind=fact.kind,
        subject=fact.subject,
        speaker=fact.speaker,
        confidence=fact.confidence,
        codes=tuple(dict.fromkeys(code for quote in fact.quotes for code in quote.codes)),
        pinned=fact.pinned,
        muted=fact.muted,
        project=fact.project,
    )
