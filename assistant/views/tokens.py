"""What other apps are given, and what the user sees of their tokens."""

from dataclasses import dataclass
from datetime import date, datetime

from assistant.text.display import counted, local


@dataclass(frozen=True)
class SharedMemory:
    text: str
    at: datetime  # When it was said.
    outdated: bool = False
    on: date | None = None  # The day that it speaks of, if it names one.
    speaker: str | None = None  # In a chat between people.


@dataclass(frozen=True)
class SharedPlan:
    """One time that something is on."""

    text: str
    kind: str
    on: date
    at: datetime | None
    until: date | None  # The last day, if it has several.
    vague: bool  # No day was given: it is some time from `on` to `until`.
    repeats: str


@dataclass(frozen=True)
class TokenView:
    name: str
    writes: bool
    project: str
    at: datetime
    used_at: datetime | None
    calls: int
    read: int  # How many memories and plans it was given.
    written: int

    @property
    def leave(self) -> str:
        return f"{'reads and writes' if self.writes else 'reads'}{f' in {self.project}' * bool(self.project)}"

    @property
    def use(self) -> str:
        if not self.used_at:
            return "never used"
        done = f"read {self.read:,}{f', wrote {self.written:,}' * bool(self.written)}"
        return f"{done} in {counted(self.calls, 'call')}, last on {local(self.used_at):%Y-%m-%d %H:%M}"


@dataclass(frozen=True)
class TokenUseView:
    id: str  # Of the message, fact or plan.
    text: str  # As it stands now.
    tool: str
    at: datetime  # The last time.
    times: int

    @property
    def wrote(self) -> bool:
        return self.tool == "remember"

    @property
    def how(self) -> str:
        return "wrote" if self.wrote else f"read by {self.tool}{f', {self.times:,} times' * (self.times > 1)}"
