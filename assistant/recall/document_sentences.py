"""The sentences and rows of a passage. Each is embedded and judged alone, or it drowns among its neighbours."""

import re
from dataclasses import dataclass, replace

from assistant.records import Passage
from assistant.text.sentences import shorten, split_sentences

_FEWEST_CHARACTERS = 25  # A clause's number or a short title goes with what follows it.
_QUOTED_CHARACTERS = 330
_LONGEST = 500
_POINTS_BACK = re.compile(r"(?:It|They|This|These|He|She|Such)\b")
# A line that goes on from the one before, as in a PDF. A table's row never does.
_WRAPPED = re.compile(r"(?:(?<=\S)\n(?=[a-z(])|(?<=.{59}[a-z,])\n(?![-*•\s]|\d+[.)] ))(?!.* \| )")


@dataclass(frozen=True)
class Sentence:
    text: str
    line: int
    lead: str = ""  # What says what it is about: its paragraph's title, or the sentence that its "it" points to.

    @property
    def in_full(self) -> str:
        return f"{self.lead} {self.text}".strip()


def sentences_of(passage: Passage) -> list[Sentence]:
    """At least one. Stored vectors follow this order, so a change here needs a new label in the index."""
    sentences: list[Sentence] = []
    short = ""
    first, _, rest = passage.text.partition("\n")
    body = rest if rest.strip() and first == passage.heading.rpartition(" › ")[2] else passage.text
    for number, line in enumerate(_WRAPPED.sub(" ", body).splitlines()):
        parts = split_sentences(line)
        for before, part in zip(["", *parts], parts, strict=False):
            short = " ".join(f"{short} {part}".split())
            if len(short) >= _FEWEST_CHARACTERS:
                title = parts[0] if len(parts[0]) < _FEWEST_CHARACTERS else ""
                lead = title or (before if _POINTS_BACK.match(part) else "")
                sentences.append(Sentence(short, number, "" if lead in short else lead))
                short = ""
    if short and sentences:
        sentences[-1] = replace(sentences[-1], text=f"{sentences[-1].text} {short}")
    return sentences or [Sentence(short, 0)]


def in_context(sentences: list[Sentence], place: int) -> str:
    """With as much of its paragraph as makes a short quotation. An exception or a condition mostly follows its rule."""
    shown = {place: shorten(sentences[place].text, _LONGEST)}
    for near in (place + 1, place - 1, place + 2, place - 2):
        joins = 0 <= near < len(sentences) and not shown.keys().isdisjoint((near - 1, near + 1))
        if joins and sentences[near].line == sentences[place].line:
            fits = sum(map(len, shown.values())) + len(sentences[near].text) <= _QUOTED_CHARACTERS
            shown |= {near: sentences[near].text} if fits else {}
    return " ".join(shown[near] for near in sorted(shown))
