"""The words that Fireside itself puts in a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from assistant.recall.documents import Source
from assistant.recall.memories import Recalled

# Told any more than this, a small model talks about its instructions, or refuses.
PLAIN_PERSONA = "You are Fireside, a helpful AI assistant."
PERSONA = (
    "You are Fireside, a warm and helpful assistant. Lines that start with a [date] are what the user told you "
    "in earlier chats. Use them where they help, and never make up facts about the user."
)
NOT_KNOWN = "You haven't told me that, as far as I can find."
NEVER_TOLD = "(Unless the answer is above, say that I haven't told you. Do not guess.)"


@dataclass(frozen=True)
class Note:
    """What goes beside a user's message. It stays there while the message is in the window, to keep the cache."""

    memories: tuple[Recalled, ...] = ()
    today: date | None = None
    never_told: bool = False
    year: int | None = None  # Dates in this year go without it.
    sources: tuple[Source, ...] = ()


def system_text(persona: str, profile: Sequence[str], instructions: str, summary: str) -> str:
    parts = [persona]
    if profile:
        parts.append("Always keep in mind what the user told you:\n" + "\n".join(f'- "{line}"' for line in profile))
    if instructions:
        parts.append(instructions)
    if summary:
        parts.append(f"Earlier in this chat:\n{summary}")
    return "\n\n".join(parts)


def note_text(note: Note) -> str:
    lines = [f"Today is {note.today:%A} {spelled(note.today)}."] if note.today else []
    lines += [memory_line(memory, note.year) for memory in sorted(note.memories, key=lambda memory: memory.at)]
    if note.never_told:
        lines.append(NEVER_TOLD)
    return sources_text(note.sources) + ("\n".join(lines) + "\n\n" if lines else "")


def sources_text(sources: Sequence[Source]) -> str:
    """In the order of their files, and fenced, so that a document's "I" is not taken for the user."""
    in_order = sorted(sources, key=lambda source: (source.name, source.document, source.position))
    return "".join(
        f'From the file {label}:\n"""\n' + "\n\n".join(source.text for source in run) + '\n"""\n\n'
        for label, run in groupby(in_order, lambda source: source.label)
    )


def memory_line(memory: Recalled, this_year: int | None = None) -> str:
    """Short, as each token is a wait, and not a sentence, which a small model would imitate."""
    who = memory.speaker or {"user": "", "assistant": "your own reply", None: "a summary"}[memory.role]
    labels = spelled(memory.at).removesuffix(f" {this_year}"), who, "no longer true" * memory.outdated
    return f"[{', '.join(filter(None, labels))}] {' '.join(memory.text.split())}"


def not_known_reply(related: Sequence[Recalled]) -> str:
    closest = next((memory for memory in related if memory.role == "user"), None)
    more = f'The closest is from {spelled(closest.at)}: "{closest.text}"' if closest else "Tell me, and I'll remember."
    return f"{NOT_KNOWN} {more}"


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
