"""The packages' compression. It is slow, but needed to keep to their limit."""

import lzma
from pathlib import Path

_FILTERS = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 9}]


def writing(path: Path) -> lzma.LZMAFile:
    return lzma.LZMAFile(path, "wb", filters=_FILTERS)
