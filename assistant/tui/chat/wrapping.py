"""Lines are broken between words, or else within one, but not within a number."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

_WORD = re.compile(r"[^ ]+")
_NUMBER_OR_LETTER = re.compile(r"[-+−±$€£¥]*\.?\d+(?:[.,:/]\d+|[eE][-+]?\d+)*[%⁰¹²³⁴-⁹⁺⁻]*|.\ufe0f?")


class TooNarrowError(Exception):
    pass


def wrapped(text: Text, width: int, *, may_cut_numbers: bool = False) -> list[Text]:
    lines: list[Text] = []
    for line in text.split(allow_blank=True):
        line.expand_tabs(4)
        line.rstrip()
        lines += line.divide(_breaks(line.plain, width, may_cut_numbers)) if line.cell_len > width else [line]
    for line in lines:
        line.rstrip()
    return lines


def _breaks(line: str, width: int, may_cut_numbers: bool) -> list[int]:
    breaks, used, previous_end = [], 0, 0
    for start, piece in _pieces(line, width, may_cut_numbers):
        cells = cell_len(piece)
        used += start - previous_end + cells
        if used > width and start:
            breaks.append(start)
            used = cells
        previous_end = start + len(piece)
    return breaks


def _pieces(line: str, width: int, may_cut_numbers: bool) -> Iterator[tuple[int, str]]:
    for word in _WORD.finditer(line):
        if cell_len(word[0]) <= width:
            yield word.start(), word[0]
            continue
        for piece in _NUMBER_OR_LETTER.finditer(line, *word.span()):
            if cell_len(piece[0]) <= width:
                yield piece.start(), piece[0]
            elif may_cut_numbers:
                yield from enumerate(piece[0], piece.start())
            else:
                raise TooNarrowError
