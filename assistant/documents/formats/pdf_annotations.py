"""What lies over a PDF's page: the fields of a form, comments, and marks that strike text out."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

_LABEL_REACH = 250  # In points.
_GENERATED_NAME = re.compile(r"\S*\d\S*|(?:Text|Check) ?(?:Box|Field) ?\d+")
_TICKED_FIELDS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def entries(page: Any, words: Any, form: Any) -> Iterator[str]:
    """What was typed into the page's fields, each with its label, and its comments."""
    for annotation, box in _annotations(page):
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        note = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == pdfium.FPDF_ANNOT_WIDGET:
            yield from _field(annotation, box, words, form)
        elif note and kind == pdfium.FPDF_ANNOT_FREETEXT:  # It is how a form with no fields is filled in.
            yield f"{_label(words, box, is_tick=False) or 'Comment'}: {note}"
        elif note and kind not in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP):
            yield f"Comment: {note}"


def strike_marks(page: Any) -> Iterator[Box]:
    for annotation, box in _annotations(page):
        if pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_STRIKEOUT:
            yield from _marked_lines(annotation) or [box]


def _field(annotation: Any, box: Box, words: Any, form: Any) -> Iterator[str]:
    def entry(key: bytes, inherited: Any = None) -> str:
        """Merging files often loses the form, and leaves its fields on the pages."""
        in_form = _string(inherited, form, annotation) if form and inherited else ""
        return in_form or _string(pdfium.FPDFAnnot_GetStringValue, annotation, key)

    value, state = entry(b"V", pdfium.FPDFAnnot_GetFormFieldValue), entry(b"AS")
    is_tick = pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in _TICKED_FIELDS if form else bool(state)
    if is_tick:
        value = "not ticked" if (state or value) in ("", "Off") else "ticked"
    if value:
        printed = _label(words, box, is_tick=is_tick)
        name = entry(b"TU", pdfium.FPDFAnnot_GetFormFieldAlternateName) or entry(
            b"T", pdfium.FPDFAnnot_GetFormFieldName
        )
        if printed and name.lower() not in printed.lower() and not _GENERATED_NAME.fullmatch(name):
            printed = f"{printed} ({name})"
        yield f"{printed or name}: {value}"


def _label(words: Any, field: Box, *, is_tick: bool) -> str:
    """The print beside a field or just above it. A box to tick usually comes before its words."""
    low, high = max(field.bottom, field.top - 20) + 2, field.top - 2
    left = Box(field.left - _LABEL_REACH, low, field.left, high)
    right = Box(field.right, low, field.right + _LABEL_REACH, high)
    above = Box(field.left - 5, field.top, field.right, field.top + 14)
    runs = [Box(*words.get_rect(index)) for index in range(words.count_rects())]
    for place in (right, left) if is_tick else (left, above):
        if near := [run for run in runs if _overlap(run, place)]:
            run = min(near, key=lambda run: min(abs(run.right - field.left), abs(run.left - field.right)))
            # The run may go on under the field, as a line to write on, and then to the next label.
            run = run._replace(right=min(run.right, field.left)) if place is left else run
            if label := " ".join(words.get_text_bounded(*run).split()).strip(" :_.…").rpartition("__")[2].strip():
                return label
    return ""


def _overlap(one: Box, other: Box) -> bool:
    return one.left < other.right and other.left < one.right and one.bottom < other.top and other.bottom < one.top


def _annotations(page: Any) -> Iterator[tuple[Any, Box]]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation, box = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_RECTF()
        if pdfium.FPDFAnnot_GetRect(annotation, box):
            yield annotation, Box(box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top))
        pdfium.FPDFPage_CloseAnnot(annotation)


def _marked_lines(annotation: Any) -> list[Box]:
    lines, corners = [], pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
        lines.append(Box(min(xs), min(ys), max(xs), max(ys)))
    return lines


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").strip("\0").splitlines()).strip()
