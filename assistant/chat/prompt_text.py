"""The words that Fireside itself puts in a prompt. tests/benchmarks/layouts.py compares ways to lay them out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from assistant.chat.app_replies import day_meant
from assistant.text.display import spelled
from assistant.views.memories import Recalled, Source

# Told any more than this, a small model talks about its instructions, or refuses.
PLAIN_PERSONA = "You are Fireside, a helpful AI assistant."
PERSONA = (
    "You are Fireside, a warm, plain-spoken assistant that runs privately on the user's own computer and remembers "
    "earlier chats. A message may open with what the user said before: use that where it helps, in your own words, "
    "and otherwise ignore it. Answer a question about their life in one short sentence, and if they haven't told you, "
    "say so. Never guess about them. You can't send anything or browse the web."
)
_IN_DISTRESS = "(I am going through something hard. Be gentle and brief, and give no method or dose of anything.)"
# Given a set phrase for not knowing, SmolLM3 uses it whenever the files have other words than the question.
_FROM_THE_FILES = (
    "(Answer in one short sentence from the files above, which may put it in other words. "
    "If they do not give the answer, say that it is not mentioned. Do not guess.)"
)
_PROFILE = "Always keep in mind what the user told you:"
_SUMMARY = "Earlier in this chat:"
# How a line may start when a model copies this layout, and what shows that it has.
MAY_BE_SCAFFOLDING = re.compile(
    r"^[-*•\s]*(?:on \d|from the file|always keep|earlier in|user:|assistant:|[\"“(])", re.I
)
_SCAFFOLDING = re.compile(
    r"^\W*(?:on \d+ \w+(?: \d+)?,? (?:i|we) said\b[^:]{0,20}:|from the file .*:$|(?:user|assistant):)"
    rf"|{re.escape(_PROFILE)}|{re.escape(_SUMMARY)}|{re.escape(_IN_DISTRESS[1:34])}|^\"\"\"$",
    re.IGNORECASE,
)
_RECITAL = re.compile(r"\W*on \d+ \w+(?: \d+)?,? you (?:said|mentioned|told me|shared)[^:.]{0,20}:", re.IGNORECASE)
_QUOTATION = re.compile(r"[-*•\s]*[\"“](.{12,}?)[.\"”]+")


@dataclass(frozen=True)
class Note:
    """What goes beside a user's message. It stays there while the message is in the window, to keep the cache."""

    memories: tuple[Recalled, ...] = ()
    year: int | None = None  # Dates in this year go without it.
    sources: tuple[Source, ...] = ()
    in_distress: bool = False
    asks_the_files: bool = False
    read_ahead: tuple[Recalled, ...] = ()  # Those of its memories that the model read for a draft, and in that order.

    @property
    def in_order(self) -> list[Recalled]:
        first = [memory for memory in self.read_ahead if memory in self.memories]
        return first + sorted((memory for memory in self.memories if memory not in first), key=lambda memory: memory.at)


def system_text(persona: str, today: date | None, profile: Sequence[str], instructions: str, summary: str) -> str:
    """The date is here, since beside a message it is copied into the reply. It costs a chat its cache once a day."""
    parts = [persona]
    if today:
        parts.append(f"Date: {today:%A} {spelled(today)}")
    if profile:
        parts.append("\n".join([_PROFILE, *(f'- "{line}"' for line in profile)]))
    if instructions:
        parts.append(instructions)
    if summary:
        parts.append(f"{_SUMMARY}\n{summary}")
    return "\n\n".join(parts)


def note_text(note: Note) -> str:
    lines = [memory_line(memory, note.year) for memory in note.in_order]
    lines += [_IN_DISTRESS] * note.in_distress + [_FROM_THE_FILES] * note.asks_the_files
    return sources_text(note.sources) + ("\n".join(lines) + "\n\n" if lines else "")


def sources_text(sources: Sequence[Source]) -> str:
    """In the order of their files, and fenced, so that a document's "I" is not taken for the user."""
    in_order = sorted(sources, key=lambda source: (source.name, source.document, source.position))
    return "".join(
        f'From the file {label}:\n"""\n' + "\n\n".join(source.text for source in run) + '\n"""\n\n'
        for label, run in groupby(in_order, lambda source: source.label)
    )


def summary_request(text: str, request: str) -> str:
    """`request` is the user's own, once the text is the notes on a whole document."""
    asked = (
        f"Those are notes on my document. {request} Be brief."
        if request
        else "Summarise that in two or three sentences."
    )
    return f'"""\n{text}\n"""\n\n{asked}'


def memory_line(memory: Recalled, this_year: int | None = None) -> str:
    who = memory.speaker or {"user": "I", "assistant": "you", None: "we"}[memory.role]
    day, caveat = spelled(memory.at).removesuffix(f" {this_year}"), " (since changed)" * memory.outdated
    return f'On {day} {who} said{caveat}: "{" ".join(memory.text.split())}"{day_meant(memory)}'


def is_scaffolding(sentence: str, unasked: Sequence[Recalled]) -> bool:
    """A copy of the prompt's layout, or a recital of memories that the message did not ask for."""
    quotation = _QUOTATION.fullmatch(sentence)
    recited = _RECITAL.match(sentence) or (quotation and any(quotation[1] in memory.text for memory in unasked))
    return bool(_SCAFFOLDING.search(sentence) or (unasked and recited))
