"""Reads a PDF page by page: its text, its fields and comments, and the print in its pictures."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from assistant.documents.formats.layout import STRUCK, Block, Enclosure, Part, Unread
from assistant.documents.formats.pdf_annotations import Box, entries
from assistant.documents.formats.pdf_text import page_text
from assistant.documents.formats.pictures import LONGEST_SIDE, PictureReader
from assistant.errors import BadInput

MAX_PAGES = 10_000
_LOGO_SIDE = 130  # In points.
_THINNEST_PRINT = 6
_LONGEST_STAMP = 600  # More text than this over a picture is the page's own, and the picture is its background.
_PIXELS_A_POINT = 3
_FEWEST_CONTENTS_LINES = 8
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN_WORD = re.compile(r"\b(\w+)-\n(\w+)")
_WORD = re.compile(r"\w+")
_LEADER = re.compile(r" ?(?:[.·…] ?){5,}+")
_CONTENTS_LINE = re.compile(r"^.* … (\d{1,5})$\n?", re.MULTILINE)


def read(data: bytes) -> Iterator[Part]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise BadInput("It is protected by a password. Save a copy without one, and add that.") from None
        raise
    with document:
        if len(document) > MAX_PAGES:
            raise BadInput(f"It has over {MAX_PAGES:,} pages, which is the limit. Split it up.")
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            yield Unread("its XFA form, which must first be printed to a PDF")
        reader = _Reader(document)
        for index in range(len(document)):
            try:
                yield from reader.read_page(index + 1)
            except pypdfium2.PdfiumError:
                yield Unread("that could not be opened", index + 1)
        for attachment in map(document.get_attachment, range(document.count_attachments())):
            yield Enclosure(attachment.get_name(), bytes(attachment.get_data()), attachment.get_name())


class _Reader:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._pictures = PictureReader()
        self._words: set[str] = set()
        document.init_forms()

    def read_page(self, number: int) -> Iterator[Part]:
        page = self._document[number - 1]
        words, objects = page.get_textpage(), list(page.get_objects())
        text, has_struck = page_text(page, words, _boxes(objects, pdfium.FPDF_PAGEOBJ_PATH))
        filled = "\n".join(entries(page, words, self._document.formenv))
        if has_struck:
            yield STRUCK
        if _is_garbled(words):
            text = ""
        in_pictures = list(self._read_pictures(page, words, objects, text))
        yield from (replace(part, page=number) if isinstance(part, Block) else part for part in in_pictures)
        if objects and not (text.strip() or any(isinstance(part, Block) and part.text for part in in_pictures)):
            yield Unread("with only a picture, in which no text was found", number)
        text = _LEADER.sub(" … ", "\n".join(line.strip() for line in text.splitlines()))
        if self._lists_pages(text):
            yield Unread("the table of contents")
            text = _CONTENTS_LINE.sub("", text)
        yield Block(self._mended(text), page=number)
        yield Block(filled, page=number)
        page.close()

    def _read_pictures(self, page: Any, words: Any, objects: list[Any], text: str) -> Iterator[Part]:
        """With no text, the whole page is looked at, since its letters may be drawn as shapes."""
        area = whole = Box(*page.get_bbox())
        if text.strip():
            boxes = _boxes(objects, pdfium.FPDF_PAGEOBJ_IMAGE)
            if not (boxes := [box for box in boxes if max(box.right - box.left, box.top - box.bottom) > _LOGO_SIDE]):
                return
            lefts, bottoms, rights, tops = zip(*boxes, strict=True)
            area = whole if page.get_rotation() else Box(min(lefts), min(bottoms), max(rights), max(tops))
            printed = [part for part in objects if part.type == pdfium.FPDF_PAGEOBJ_TEXT]
            hidden = pdfium.FPDF_TEXTRENDERMODE_INVISIBLE  # As a scanner lays the text that it recognised.
            is_recognised = any(pdfium.FPDFTextObj_GetTextRenderMode(part) == hidden for part in printed)
            if is_recognised or all(len(words.get_text_bounded(*box)) > _LONGEST_STAMP for box in boxes):
                return
            for part in printed:
                pdfium.FPDFTextObj_SetTextRenderMode(part, hidden)
        elif not objects:
            return
        margins = [area.left - whole.left, area.bottom - whole.bottom, whole.right - area.right, whole.top - area.top]
        crop = [max(margin, 0) for margin in margins]
        width, height = page.get_width() - crop[0] - crop[2], page.get_height() - crop[1] - crop[3]
        if min(width, height) < _THINNEST_PRINT:
            return
        scale = min(_PIXELS_A_POINT, LONGEST_SIDE / max(width, height))
        picture = page.render(scale, crop=crop, may_draw_forms=False, draw_annots=False).to_pil()
        known = "".join(text.lower().split())  # Some scanners lay their text under the picture.
        for part in self._pictures.read(picture):
            if isinstance(part, Block):
                lines = [line for line in part.text.split("\n") if "".join(line.lower().split()) not in known]
                part = Block("\n".join(lines))
            yield part

    def _lists_pages(self, text: str) -> bool:
        """Leaders also lead to amounts. Page numbers only rise, and stay within the file."""
        numbers = [int(number) for number in _CONTENTS_LINE.findall(text)]
        rise = len(numbers) >= _FEWEST_CONTENTS_LINES and numbers == sorted(numbers)
        return rise and numbers[-1] <= len(self._document)

    def _mended(self, text: str) -> str:
        """A hyphen at a line's end may belong to the word, so it goes only if the file has the word without it."""

        def joined(halves: re.Match[str]) -> str:
            return ("" if (halves[1] + halves[2]).lower() in self._words else "-").join(halves.groups())

        text = _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
        self._words.update(_WORD.findall(text.lower()))
        return _BROKEN_WORD.sub(joined, text.replace("\u00ad\n", ""))


def _boxes(objects: list[Any], kind: int) -> list[Box]:
    return [_on_page(part) for part in objects if part.type == kind]


def _on_page(part: Any) -> Box:
    """An object inside another has its place in that one's terms."""
    box = part.get_bounds()
    while part := part.container:
        box = part.get_matrix().on_rect(*box)
    return Box(*box)


def _is_garbled(words: Any) -> bool:
    """Some files give their letters' shapes, but not which letters they are."""
    sample = range(0, words.count_chars(), 10)
    return sum(pdfium.FPDFText_HasUnicodeMapError(words, index) == 1 for index in sample) > len(sample) / 2
