"""The marked messages in data/planner. `python -m models.planner_examples FILE…` checks their format."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from assistant.inference.classifiers.plan_labels import AFTER, CATEGORIES, INTENTS, SCOPES, TAGS

FOLDER = Path(__file__).parent / "data" / "planner"
_LINE = re.compile(r"(?:(?P<after>\w+)> )?(?P<intent>[.!?][a-z]*)(?P<more>\+)?(?::(?P<scope>\w+))? (?P<marked>.+)")
_MARK = re.compile(r"\[([a-z]+)(?::([a-z]+))? ([^][]+)]")


@dataclass(frozen=True)
class Example:
    pieces: tuple[tuple[str, str, str], ...]  # Words, their tag and their category.
    intents: tuple[str, ...] = (".",)  # Any of these is right.
    more: bool = False
    scope: str | None = ""  # None where it is not known.
    after: str = ""
    may_be: tuple[str, ...] = ()  # The tags that its unmarked words may have, as nobody has marked them.

    @property
    def text(self):
        return "".join(words for words, _, _ in self.pieces)


@dataclass(frozen=True)
class Pair:
    heading: str
    text: str
    is_topic: bool
    fits: bool


def parsed(line):
    if not (found := _LINE.fullmatch(line.strip())):
        raise ValueError("no intent")
    parts = _MARK.split(found["marked"].replace("\\n", "\n"))
    pieces = [(parts[0], "", "")]
    for tag, category, words, between in zip(*[iter(parts[1:])] * 4, strict=True):
        if tag not in TAGS or (category not in CATEGORIES if tag == "spent" else category):
            raise ValueError(f"no such tag or category: {tag} {category or ''}")
        pieces += [(words, tag, category or ""), (between, "", "")]
    after, scope = found["after"] or "", found["scope"] or ""
    if found["intent"] not in INTENTS or after not in AFTER or scope not in SCOPES:
        raise ValueError("no such intent")
    example = Example(tuple(p for p in pieces if p[0]), (found["intent"],), bool(found["more"]), scope, after)
    if re.search(rf"\[(?:{'|'.join(TAGS[1:])})\b", example.text):
        raise ValueError("a mark is nested or left open")
    return example


def _lines(file):
    return (line for line in file.read_text("utf-8").splitlines() if line.strip() and not line.startswith("#"))


def written(held_back):
    files = (file for file in sorted(FOLDER.glob("*.txt")) if file.stem.endswith("7") == held_back)
    return [parsed(line) for file in files for line in _lines(file)]


def pairs(held_back):
    files = (file for file in sorted(FOLDER.glob("pairs/*.txt")) if file.stem.endswith("7") == held_back)
    for line in (line for file in files for line in _lines(file)):
        if line[0] in "=?":
            heading = line
        else:
            yield Pair(heading[2:], line[2:], heading[0] == "?", line[0] == "+")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for line in _lines(Path(name)):
            try:
                parsed(line)
            except ValueError as error:
                print(f"{name}: {error}: {line}")
