"""A table as rows that can each be understood wherever a passage starts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat

from assistant.documents.formats.layout import Block
from assistant.errors import BadInput

MAX_COLUMNS = 20_000
_LONGEST_HEADER = 300  # A longer one would leave a passage no room for rows.
_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")

Row = tuple[int, Sequence[str]]  # Its line in the file, or 0, and its cells.


def read_rows(table: Iterable[Row], heading: str = "") -> Iterator[Block]:
    rows = ((line, _tidied(cells)) for line, cells in table)
    opening = list(islice(rows, _MOST_TITLE_ROWS))
    width = max((_filled(cells) for _, cells in opening), default=0)
    header: list[str] = []
    columns, above, after_gap = "", header, False
    for line, cells in chain(opening, rows):
        if not any(cells):
            after_gap = True
            continue
        # A title fills few columns. Words alone, after figures and a gap, head a second table on the same sheet.
        is_first_header = not header and _filled(cells) > max(1, width / 2)
        if is_first_header or (after_gap and _names_columns(cells) and _has_figures(above)):
            header, columns = cells, _joined(cells)
            yield Block(columns, heading, line=line, columns=columns if len(columns) <= _LONGEST_HEADER else "")
        elif len(columns) > _LONGEST_HEADER:
            yield Block(" | ".join(filter(None, _labelled(cells, header))), heading, line=line)
        else:
            # Few readers, and no small model, count bars to find a value's column.
            has_gap = "  |" in f" {_joined(cells)}" and _names_columns(header)
            yield Block(_joined(_labelled(cells, header) if has_gap else cells), heading, line=line, columns=columns)
        above, after_gap = cells, False


def _tidied(cells: Sequence[str]) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise BadInput(f"A table in it has over {MAX_COLUMNS:,} columns, which is the limit. Split it up.")
    return [" ".join(cell.split()) for cell in cells]


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _has_figures(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, (cell[:40] for cell in cells)))


def _names_columns(cells: list[str]) -> bool:
    return _filled(cells) > 1 and not _has_figures(cells)


def _joined(cells: list[str]) -> str:
    last = max(number for number, cell in enumerate(cells) if cell)
    return " | ".join(cells[: last + 1])


def _labelled(cells: list[str], header: list[str]) -> list[str]:
    pairs = zip(cells, chain(header, repeat("")), strict=False)
    return [f"{cell} ({name})" if cell and name else cell for cell, name in pairs]
