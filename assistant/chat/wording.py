"""The words that Fireside itself puts in a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from assistant.recall.memories import Recalled

PERSONA = (
    "You are Fireside, a helpful private assistant with a memory of earlier chats with the user. "
    "Never make up anything about the user's life."
)
NEVER_TOLD = "The user has not told you this. Say so, and do not guess."
NEVER_TOLD_REPLY = "You haven't told me that, as far as I can find. Tell me, and I'll remember it."


@dataclass(frozen=True)
class Note:
    """What goes beside a user's message. It stays there while the message is in the window, to keep the cache."""

    memories: tuple[Recalled, ...] = ()
    today: date | None = None
    never_told: bool = False


def system_text(profile: Sequence[str], instructions: str, summary: str) -> str:
    parts = [PERSONA]
    if profile:
        parts.append("Always keep in mind what the user told you:\n" + "\n".join(f'- "{line}"' for line in profile))
    if instructions:
        parts.append(instructions)
    if summary:
        parts.append(f"Earlier in this chat:\n{summary}")
    return "\n\n".join(parts)


def note_text(note: Note) -> str:
    lines = [f"Today is {note.today:%A} {spelled(note.today)}."] if note.today else []
    if note.memories:
        lines += ["From earlier chats:", *(memory_line(memory) for memory in note.memories)]
    if note.never_told:
        lines.append(NEVER_TOLD)
    return "\n".join(lines) + "\n\n" if lines else ""


def memory_line(memory: Recalled) -> str:
    who = memory.speaker or {"user": "the user", "assistant": "you", None: None}[memory.role]
    outdated = " (no longer true)" if memory.outdated else ""
    text = " ".join(memory.text.split())
    if who is None:
        return f"- On {spelled(memory.at)} you talked about {text}"
    return f'- On {spelled(memory.at)} {who} said{outdated}: "{text}"'


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
