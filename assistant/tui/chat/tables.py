"""A table as a grid or, where that would break a word, as one record for each row."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from assistant.tui.chat.wrapping import wrapped

_GAP = 2


def table_lines(rows: list[list[Text]], alignments: list[str], width: int, rule_style: str) -> list[Text]:
    """The first row holds the headings."""
    widths = _column_widths(rows, width - _GAP * (len(alignments) - 1))
    if widths is None:
        return [line for record in _records(rows) for line in wrapped(record, width)]
    heading, *body = (_row(row, widths, alignments) for row in rows)
    lines = [*heading, Text.assemble(("─" * (sum(widths) + _GAP * (len(widths) - 1)), rule_style))]
    needs_spacing = any(len(row) > 1 for row in body)
    for number, row in enumerate(body):
        lines += [Text(), *row] if needs_spacing and number else row
    return lines


def _column_widths(rows: list[list[Text]], room: int) -> list[int] | None:
    columns = ["\n".join(cell.plain for cell in column) for column in zip(*rows, strict=True)]
    widths = [max(1, *map(cell_len, column.replace("\n", " ").split(" "))) for column in columns]
    wanted = [max(map(cell_len, column.split("\n"))) for column in columns]
    if sum(widths) > room:
        return None
    while sum(widths) < room and (cramped := [n for n, width in enumerate(widths) if width < wanted[n]]):
        widths[min(cramped, key=widths.__getitem__)] += 1
    return widths


def _row(cells: list[Text], widths: list[int], alignments: list[str]) -> list[Text]:
    lines = []
    for parts in zip_longest(*map(wrapped, cells, widths), fillvalue=Text()):
        line = Text()
        for part, width, alignment in zip(parts, widths, alignments, strict=True):
            spare = width - part.cell_len
            left = {"right": spare, "center": spare // 2}.get(alignment, 0)
            line.append(" " * left).append(part).append(" " * (spare - left + _GAP))
        line.rstrip()
        lines.append(line)
    return lines


def _records(rows: list[list[Text]]) -> Iterator[Text]:
    headings, *body = rows
    if not body:
        yield from headings
    for number, row in enumerate(body):
        if number:
            yield Text()
        for heading, cell in zip(headings, row, strict=True):
            yield Text.assemble(heading, ": " if heading else "", cell)
