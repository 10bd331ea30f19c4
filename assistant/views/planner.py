"""What front ends see of the agenda, reminders and lists."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal


@dataclass(frozen=True)
class AgendaItem:
    """One time that something is on. All the times of a series have one id."""

    id: str
    text: str
    on: date
    at: datetime | None
    message_ids: tuple[str, ...]
    kind: Literal["event", "reminder", "task"] = "event"
    until: date | None = None  # The last day, if it has several.
    vague: bool = False  # No day was given: it is some time from `on` to `until`.
    repeats: str = ""  # Such as "every other Tuesday".
    project: str = ""

    @property
    def day(self) -> str:
        return day_in_words(self.on)

    @property
    def line(self) -> str:
        """All but its day."""
        until = f"{'some time up to' if self.vague else 'until'} {day_in_words(self.until)}" if self.until else ""
        notes = ", ".join(filter(None, (self.kind * (self.kind != "event"), until, self.repeats, self.project)))
        return f"{f'{self.at:%H:%M} ' if self.at else ''}{self.text}{f' ({notes})' * bool(notes)}"


@dataclass(frozen=True)
class ListItem:
    id: str
    text: str
    message_ids: tuple[str, ...]
    due: date | None = None
    project: str = ""

    @property
    def line(self) -> str:
        return f"{self.text} (due {day_in_words(self.due)})" if self.due else self.text


@dataclass(frozen=True)
class PlanChange:
    """One change, in words. Its id undoes it."""

    id: str
    text: str
    at: datetime
    undone: bool = False


def day_in_words(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"
