"""Reads CSV and TSV as a table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from assistant.documents.formats.layout import Block
from assistant.documents.formats.tables import Row, read_rows
from assistant.errors import BadInput
from assistant.text.decoding import decode

_DELIMITERS = "\t;|,"  # A tie goes to the first: commas are also found in numbers.
_EXCELS_HINT = re.compile(r'"?sep=(.)"?(?=\n)')
_SAMPLE_CHARACTERS = 20_000


def read(data: bytes) -> Iterator[Block]:
    text = decode(data)
    if hint := _EXCELS_HINT.match(text):
        return read_rows(_rows(text[hint.end() :], hint[1]))
    return read_rows(_rows(text, max(_DELIMITERS, key=lambda sign: _even_rows(text[:_SAMPLE_CHARACTERS], sign))))


def _even_rows(text: str, delimiter: str) -> int:
    """How many rows it cuts into the same number of cells. `csv.Sniffer` is misled by a title above the header."""
    widths = Counter(len(cells) for _, cells in _rows(text, delimiter) if len(cells) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader, line = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise BadInput(f"A cell on line {line} is too long. Look there for a quote that is never closed.") from None
