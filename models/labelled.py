"""The model-labelled lines that train the write gate and the change model, and the part of them that is held back."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from assistant.inference.classifiers.fact_labels import KEPT_KINDS, KINDS, RELATIONS

DATA = Path(__file__).parent / "data"
# The second round of training dwells on the kinds of line that the first gets wrong.
FIRST_ROUND, SECOND_ROUND, EVERY_FILE = "*.tsv", "second/*.tsv", "**/*.tsv"


@dataclass(frozen=True)
class Line:
    kind: str
    delicate: bool
    other: bool
    text: str
    marked: tuple[tuple[int, int], ...]  # Where the fact lies in the text; all of it, if empty.
    context: str

    @property
    def kept(self) -> bool:
        return self.kind in KEPT_KINDS


@dataclass(frozen=True)
class Pair:
    earlier: str
    later: str
    relation: str


def is_held_back(text: str) -> bool:
    """By the text alone, so that adding lines never moves one across."""
    return zlib.crc32(text.casefold().encode()) % 10 == 0


def gate_lines(*, held_back: bool, files: str = EVERY_FILE) -> list[Line]:
    lines = []
    for label, subject, written, *context in _rows("gate", files):
        text = re.sub(r"\[\[|]]", "", written.replace("\\n", "\n"))
        found = enumerate(re.finditer(r"\[\[.*?]]", written.replace("\\n", "\n"), re.S))
        marked = tuple((span.start() - 4 * n, span.end() - 4 * (n + 1)) for n, span in found)
        if label.rstrip("!") not in KINDS:
            raise ValueError(f"Unknown kind {label!r} for {text!r}")
        lines.append(Line(label.rstrip("!"), label.endswith("!"), subject == "other", text, marked, "".join(context)))
    return [line for line in lines if is_held_back(line.text) == held_back]


def change_pairs(*, held_back: bool, files: str = EVERY_FILE) -> list[Pair]:
    pairs = []
    for earlier, *cells in _rows("change", files):
        for relation, _, later in (cell.partition(":") for cell in cells):
            if relation not in RELATIONS:
                raise ValueError(f"Unknown relation {relation!r} for {earlier!r}")
            pairs.append(Pair(earlier, later, relation))
    return [pair for pair in pairs if is_held_back(pair.earlier) == held_back]


def _rows(folder: str, pattern: str) -> list[list[str]]:
    files = sorted((DATA / folder).glob(pattern))
    return [line.strip().split("\t") for file in files for line in file.read_text("utf-8").splitlines() if line.strip()]
