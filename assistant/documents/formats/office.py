"""Reads documents, books, slides and spreadsheets through anydoc, which parses them all into one model."""

import re
from collections.abc import Iterable, Iterator

import anydoc

from assistant.documents.formats import office_markup
from assistant.documents.formats.layout import STRUCK, Block, Outline, Part
from assistant.documents.formats.pictures import PictureReader
from assistant.documents.formats.tables import read_rows
from assistant.errors import BadInput

_OLE = b"\xd0\xcf\x11\xe0"
_PROTECTED = "It is protected by a password. Save a copy without one, and add that."
_UPRIGHT_SIGN = re.compile(r"\\mathrm\{([^\w{}\\]+|[\d.,]+)\}")  # Word marks each sign and figure so.
_SPACES = re.compile("  +")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def read(data: bytes) -> Iterator[Part]:
    kind = anydoc.format_from_bytes(data)
    if kind in ("doc", "ppt"):  # anydoc would give their deleted text as current.
        raise BadInput(f"It is in the old {kind.upper()} format. Save it as {kind.upper()}X.")
    if not kind and data.startswith(_OLE):  # Office wraps a protected file so, which hides its type.
        raise BadInput(_PROTECTED)
    data, asides = office_markup.prepared(data)
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise BadInput(_PROTECTED) from None
    except anydoc.ResourceLimitError as error:
        limit = error.limit.removeprefix("max_").replace("_", " ")
        raise BadInput(f"It is too large or intricate: it passes the limit on {limit}. Split it up.") from None
    yield from _Reader(document).read()
    yield from asides


class _Reader:
    def __init__(self, document: anydoc.Document) -> None:
        self._document = document
        self._assets = document.assets
        self._note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self._outline = Outline()
        self._pictures = PictureReader()
        self._met: list[int] = []  # The pictures in the text so far, until they are read.
        self._has_struck = False

    def read(self) -> Iterator[Part]:
        yield from self._blocks(self._document.blocks)
        for note in self._document.notes:
            yield Block(f"[{self._note_numbers[note.id]}] {self._flat(note.blocks)}", f"{note.kind.title()}s")
        yield from self._read_pictures()
        if self._has_struck:
            yield STRUCK

    def _blocks(self, blocks: Iterable[anydoc.Block], marker: str = "") -> Iterator[Part]:
        for block in blocks:
            if block.kind == "heading":
                yield self._outline.enter(block.level or 1, marker + self._flat([block]))
            elif items := block.list:
                for label, item in _labelled(items):
                    yield from self._blocks(item.blocks, label)
            elif (table := block.table) and _holds_data(table):
                yield from read_rows(((0, cells) for cells in self._rows(table)), self._outline.heading)
            elif inner := _inner_blocks(block):
                yield from self._blocks(inner)
            elif text := self._flat([block]):
                yield self._outline.block(marker + text)
            marker = ""
            yield from self._read_pictures()

    def _read_pictures(self) -> Iterator[Part]:
        while self._met:
            yield from self._pictures.read_embedded(self._assets[self._met.pop(0)].data, self._outline.heading)

    def _rows(self, table: anydoc.Table) -> Iterator[list[str]]:
        """A cell that spans rows is repeated in each."""
        above: list[str] = []
        for row in table.grid:
            cells = []
            for column, slot in enumerate(row):
                if cell := slot.cell:
                    cells.append(self._flat(cell.blocks))
                else:
                    cells.append(above[column] if slot.origin_col == column < len(above) else "")
            yield (above := cells)

    def _flat(self, blocks: Iterable[anydoc.Block]) -> str:
        return "\n".join(filter(None, map(self._text, blocks)))

    def _text(self, block: anydoc.Block) -> str:
        if block.kind == "math":
            return _formula(block.text)
        if items := block.list:
            return "\n".join(label + self._flat(item.blocks) for label, item in _labelled(items))
        inline = office_markup.with_scripts("".join(map(self._inline, block.content or ())))
        return block.text or _SPACES.sub(" ", inline).strip() or self._flat(_inner_blocks(block))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text" if inline.style and inline.style.strike:
                self._has_struck = True
            case "text":
                return inline.text or ""
            case "math":
                return _formula(inline.text)
            case "link":
                text = "".join(map(self._inline, inline.content or ()))
                return f"[{text}]" if text.isdecimal() else text  # As a book refers to a note.
            case "line_break":
                return "\n"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
            case "note_ref" if inline.note_id in self._note_numbers:
                return f"[{self._note_numbers[inline.note_id]}]"
            case "image":
                if inline.source and inline.source.asset_id is not None:
                    self._met.append(inline.source.asset_id)
                return f" {inline.alt} " if inline.alt else ""
        return ""


def _formula(latex: str | None) -> str:
    return "$" + _UPRIGHT_SIGN.sub(r"\1", latex or "") + "$"


def _inner_blocks(block: anydoc.Block) -> list[anydoc.Block]:
    if table := block.table:
        return [inner for row in table.grid for slot in row if slot.cell for inner in slot.cell.blocks]
    return block.blocks or []


def _holds_data(table: anydoc.Table) -> bool:
    """Forms and letters use tables to lay out whole sections, with tables of their own."""
    cells = (slot.cell for row in table.grid for slot in row)
    return table.kind == "data" and not any(block.table for cell in cells if cell for block in cell.blocks)


def _labelled(items: anydoc.List) -> Iterator[tuple[str, anydoc.ListItem]]:
    """Clauses are cited by their numbers, so those are kept as the document shows them."""
    for number, item in enumerate(items.items, items.start):
        label = str(number)
        if items.marker.endswith("alpha"):
            label = chr(ord("a") + (number - 1) % 26) * min((number + 25) // 26, 3)
        elif items.marker.endswith("roman") and number < 4000:
            label = ""
            for letters, value in _ROMAN.items():
                count, number = divmod(number, value)
                label += letters * count
        label = label.upper() if items.marker.startswith("upper") else label
        yield "- " if items.marker == "bullet" else f"{item.marker_label or f'{label}.'} ", item
