"""Cuts a document into passages, along its headings, pages and paragraphs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from assistant.documents.formats.layout import Block
from assistant.text.decoding import clean

PASSAGE_CHARACTERS = 700  # With its heading, about what the encoder reads and a small model can use three of.
_SHORTEST_CUT = PASSAGE_CHARACTERS // 3
_TOO_SHORT_ALONE = 120  # Such as a heading, a line that leads in, or a page's number.
# Where to cut a long block, best first: at a gap, a line that ends a sentence, a sentence, a line, a word.
_CUTS = [re.compile(cut) for cut in (r"\n\n+", r"[.!?:;]\n", r"[.!?] +|[。！？]", r"\n", r"\s+")]


@dataclass(frozen=True)
class Stretch:
    text: str
    heading: str
    place: str


def split(blocks: Iterable[Block]) -> Iterator[Stretch]:
    """No passage crosses a heading or a page. One that starts inside a table is given its header."""
    for _, section in groupby(blocks, lambda block: (block.heading, block.page)):
        runs: list[list[Block]] = []
        size = 0
        for part in (part for block in section for part in _parts(block)):
            if not runs or (size > _TOO_SHORT_ALONE and size + len(part.text) > PASSAGE_CHARACTERS):
                runs.append([])
                size = len(part.columns)
            runs[-1].append(part)
            size += len(part.text) + 2
        if len(runs) > 1 and size < _TOO_SHORT_ALONE:
            runs[-2:] = [runs[-2] + runs[-1]]
        yield from map(_joined, runs)


def _parts(block: Block) -> Iterator[Block]:
    text, start, line = block.text, 0, block.line
    if len(text) <= PASSAGE_CHARACTERS and text == text.strip():  # As most are, and copying them is slow.
        yield from [block] if text else []
        return
    while start < len(text):
        end = len(text) if len(text) - start <= PASSAGE_CHARACTERS else _cut(text, start)
        if text[start:end].strip():
            yield replace(block, text=text[start:end].strip("\n").rstrip(), line=line)
        line += text.count("\n", start, end) if line else 0
        start = end


def _cut(text: str, start: int) -> int:
    for pattern in _CUTS:
        if places := list(pattern.finditer(text, start + _SHORTEST_CUT, start + PASSAGE_CHARACTERS)):
            return places[-1].end()
    return start + PASSAGE_CHARACTERS


def _joined(run: list[Block]) -> Stretch:
    first, last_line = run[0], run[-1].line + run[-1].text.count("\n")
    place = f"page {first.page}" if first.page else ""
    if first.line:
        place = f"line {first.line}" if last_line == first.line else f"lines {first.line}–{last_line}"
    text = first.text if first.text.startswith(first.columns) else f"{first.columns}\n{first.text}"
    for before, block in pairwise(run):
        text += ("\n" if block.columns and block.columns == before.columns else "\n\n") + block.text
    return Stretch(clean(text.replace("\xa0", " ")), clean(first.heading), place)
