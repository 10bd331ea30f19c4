"""The sentences and rows of a passage. Each is embedded and judged alone, or it drowns among its neighbours."""

import re
from dataclasses import dataclass

from assistant.records import Passage
from assistant.text.sentences import shorten, split_sentences

_FEWEST_CHARACTERS = 25  # A clause's number or a short title goes with what follows it.
_QUOTED_CHARACTERS = 330
_LONGEST = 500
_WRAPPED = re.compile(r"(?<=\S) ?\n(?=[a-z(])|(?<=.{59}[a-z,]) ?\n(?![-*•|]|\s|\d+[.)] )")


@dataclass(frozen=True)
class Sentence:
    text: str
    line: int


def sentences_of(passage: Passage) -> list[Sentence]:
    """At least one. Stored vectors follow this order, so a change here needs a new label in the index."""
    sentences: list[Sentence] = []
    short = ""
    first, _, rest = passage.text.partition("\n")
    body = rest if rest.strip() and first == passage.heading.rpartition(" › ")[2] else passage.text
    for number, line in enumerate(_WRAPPED.sub(" ", body).splitlines()):
        for part in split_sentences(line):
            short = " ".join(f"{short} {part}".split())
            if len(short) >= _FEWEST_CHARACTERS:
                sentences.append(Sentence(short, number))
                short = ""
    if short and sentences:
        sentences[-1] = Sentence(f"{sentences[-1].text} {short}", sentences[-1].line)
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
