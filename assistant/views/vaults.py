"""What front ends see of vaults and their upkeep."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class VaultReport:
    records: int  # Intact, or within reach of a repair.
    problems: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # What no repair can bring back.
    kept: list[Path] = field(default_factory=list)  # Where a repair left the damaged original.
    kept_holds_erased: bool = False  # An erasure was unfinished, so the original still holds what was forgotten.
    diverged: bool = False  # That is the only problem, and unlocking mends it.


@dataclass(frozen=True)
class Restored:
    records: int
    kept: list[Path]  # The vault that was replaced.


@dataclass(frozen=True)
class RetentionState:
    days: int  # 0 keeps chats for ever.
    last_erasure: str
    due: int  # Chats that go once learning has reached them.


@dataclass(frozen=True)
class Finding:
    check: str
    detail: str
    ok: bool = True


@dataclass(frozen=True)
class Profile:
    name: str
    size: int
    path: Path
