"""The words on a PDF's page. Raised text, struck text and columns are told only from where things are drawn."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from assistant.documents.formats.pdf_annotations import Box, strike_marks
from assistant.documents.formats.scripts import lowered, raised

_SMALLER = 0.85  # Of the height of the text before it, at most, for a superscript.
_THICKEST_STROKE = 2.5  # In points.
_GAP_BETWEEN_CELLS = 0.9  # Of the text's height.
_COLUMN_NAME = re.compile(r"(?=.*[^\W\d])\D{1,40}|#")
_LINE_END_HYPHEN = 2  # PDFium's code for it.


class _Character(NamedTuple):
    text: str
    left: float = 0
    right: float = 0
    baseline: float = 0
    height: float = 0  # 0 for a space or a line's end that PDFium supplied.
    shift: int = 0  # 1 if it is raised, and -1 if it is lowered.


class _Cell(NamedTuple):
    text: str
    left: float
    right: float


def page_text(page: Any, words: Any, paths: list[Box]) -> tuple[str, bool]:
    """Also whether any was struck out."""
    strokes = defaultdict(list)  # By their height on the page.
    for box in (*(box for box in paths if box.top - box.bottom <= _THICKEST_STROKE), *strike_marks(page)):
        strokes[round((box.top + box.bottom) / 2)].append(box)
    characters = list(_characters(words))
    current = _unstruck(characters, strokes) if strokes else characters
    text = "\n".join(_with_columns(_lines(_with_shifts(current))))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), len(current) < len(characters)


def _characters(words: Any) -> Iterator[_Character]:
    handle, box, x, y = words.raw, pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    for index in range(words.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        text = "-\n" if code == _LINE_END_HYPHEN else chr(code) if 0 < code < 0x110000 and code != 13 else ""
        if text.isspace() and pdfium.FPDFText_IsGenerated(handle, index):
            yield _Character(text)
        elif text:
            pdfium.FPDFText_GetLooseCharBox(handle, index, box)
            pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
            yield _Character(text, box.left, box.right, y.value, box.top - box.bottom)


def _unstruck(characters: list[_Character], strokes: dict[int, list[Box]]) -> list[_Character]:
    """A stroke strikes text only if it ends with that text. A rule or a chart's line may cross some by chance."""

    def stroke_through(character: _Character) -> Box | None:
        middle = (character.left + character.right) / 2
        levels = range(*(round(character.baseline + share * character.height) for share in (0.15, 0.5)))
        return next((box for y in levels for box in strokes.get(y, ()) if box.left < middle < box.right), None)

    crossed = defaultdict(list)
    for index, character in enumerate(characters):
        if box := stroke_through(character):
            crossed[box].append(index)
    struck: set[int] = set()
    for box, indexes in crossed.items():
        first, last = characters[indexes[0]], characters[indexes[-1]]
        # One stroke through one character is a part of a symbol.
        if len(indexes) > 1 and max(first.left - box.left, box.right - last.right) < first.height / 2:
            struck.update(indexes)
    return [character for index, character in enumerate(characters) if index not in struck]


def _with_shifts(characters: list[_Character]) -> Iterator[_Character]:
    """PDFium takes the step up to a superscript, and the step down, for the ends of lines."""
    base = before = _Character("")
    gap, was_shifted = "", 0
    for character in characters:
        if not character.height:
            gap += character.text
            continue
        rise, distance = character.baseline - base.baseline, character.left - before.right
        is_small = character.height < _SMALLER * base.height and -base.height < 3 * distance < base.height
        shift = (0.15 < rise / base.height < 0.7) - (-0.5 < rise / base.height < -0.07) if is_small else 0
        if shift:
            gap = ""
        elif was_shifted and gap and abs(rise) < base.height / 10:
            gap = " " if distance > base.height / 8 else ""
        yield from map(_Character, gap)
        yield character._replace(shift=shift) if shift else character
        base = base if shift or character.text.isspace() else character
        before, gap, was_shifted = character, "", shift


def _lines(characters: Iterable[_Character]) -> Iterator[list[_Cell]]:
    """Each cut at its wide gaps."""
    for is_end, line in groupby(characters, lambda character: character.text == "\n"):
        cells: list[list[_Character]] = []
        edge = -math.inf
        for character in () if is_end else line:
            if not character.text.isspace():
                if character.left - edge > _GAP_BETWEEN_CELLS * character.height:
                    cells.append([])
                edge = character.right
            if cells:
                cells[-1].append(character)
        if cells:
            yield list(map(_cell, cells))


def _cell(characters: list[_Character]) -> _Cell:
    runs = groupby(characters, lambda character: character.shift)
    text = "".join((str, raised, lowered)[shift]("".join(character.text for character in run)) for shift, run in runs)
    right = max(character.right for character in characters if not character.text.isspace())
    return _Cell(text, characters[0].left, right)


def _with_columns(lines: Iterable[list[_Cell]]) -> Iterator[str]:
    """In a row with empty cells, each value is given the name above it: a debit must not pass for a credit."""
    header: list[_Cell] = []
    for cells in lines:
        above = [[name for name in header if name.left < cell.right and cell.left < name.right] for cell in cells]
        texts = [cell.text.strip() for cell in cells]
        fits = all(len(names) == 1 for names in above)
        is_prose = len(cells) == 1 and bool(header) and cells[0].left < header[0].right
        if is_prose or any(len(names) > 1 for names in above):
            header = []
        if len(cells) > 2 and not (fits and len(cells) <= len(header)) and all(map(_COLUMN_NAME.fullmatch, texts)):
            header = cells
        elif fits and 1 < len(cells) < len(header):
            texts = [f"{text} ({name.text.strip()})" for text, (name,) in zip(texts, above, strict=True)]
        yield " ".join(texts)
