"""Reads the labelled lives in data/lives, whose README gives the format. `python -m models.lives FILE…` checks some."""

import re
import sys
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "data" / "lives"
LISTED = {
    name for group in tomllib.loads((FOLDER.parents[1] / "attributes.toml").read_text()).values() for name in group
}
FLAGS = ("plan", "passing", "event", "decision", "former", "private")
LINKS = ("repeats", "replaces", "ends", "reports")


@dataclass(frozen=True)
class Someone:
    relation: str = ""
    name: str = ""


@dataclass(eq=False)
class Label:
    turn: "Turn"
    who: Someone | None  # None for the user.
    attribute: str
    quote: tuple[int, int]
    value: tuple[int, int]
    flags: set[str] = field(default_factory=set)
    names: Someone | None = None
    links: dict["Label", str] = field(default_factory=dict)

    @property
    def words(self) -> str:
        return self.turn.text[slice(*self.value)]


@dataclass(eq=False)
class Turn:
    sort: str
    text: str
    labels: list[Label] = field(default_factory=list)


@dataclass
class Life:
    name: str
    chats: list[list[Turn]]

    @property
    def labels(self) -> list[Label]:
        return [label for chat in self.chats for turn in chat for label in turn.labels]


def is_held_back(file: Path) -> bool:
    """By the name alone, so that adding lives never moves one across."""
    return file.stem.endswith("7")


def lives(*, held_back: bool) -> list[Life]:
    return [read(file) for file in sorted(FOLDER.glob("*.txt")) if is_held_back(file) == held_back]


def read(file: Path) -> Life:
    life, faults = Life(file.stem, [[]]), []
    for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
        sort, _, text = line.strip().replace("\\n", "\n").partition(" ")
        try:
            if sort == "--":
                life.chats.append([])
            elif sort == "*":
                life.chats[-1][-1].labels.append(_label(text, life))
            elif sort in ("U", "A", "G", "F", "P") and text:
                life.chats[-1].append(Turn(sort, text))
            elif sort not in ("", "#"):
                raise ValueError("a line starts with U, A, G, F, P, *, # or --")
        except (ValueError, IndexError) as error:
            faults.append(f"{file.name}:{number}: {error}: {line[:140]}")
    if faults:
        raise ValueError("\n".join(faults))
    return Life(life.name, [chat for chat in life.chats if chat])


def _label(line: str, life: Life) -> Label:
    who, attribute, quoted, *marks = (cell.strip() for cell in line.split(" | "))
    chat = life.chats[-1]
    if not (parts := re.fullmatch(r"([^{}]*)\{([^{}]+)}([^{}]*)", quoted)):
        raise ValueError("the quote needs one {value}")
    if (start := chat[-1].text.find(quote := "".join(parts.groups()))) < 0 or chat[-1].sort == "A":
        raise ValueError("the quote is not in the user's message above")
    value = start + len(parts[1]), start + len(parts[1] + parts[2])
    if any(other.value[0] < value[1] and value[0] < other.value[1] for other in chat[-1].labels):
        raise ValueError("two values overlap")
    if attribute.startswith("~") == (attribute.lstrip("~") in LISTED):
        raise ValueError("an attribute has ~ before it if, and only if, it is not listed")
    subject = None if who == "me" else _someone(who, chat)
    label = Label(chat[-1], subject, attribute.lstrip("~"), (start, start + len(quote)), value)
    for mark in filter(None, (mark.strip() for mark in ";".join(marks).split(";"))):
        word, _, rest = mark.partition(" ")
        if mark in FLAGS:
            label.flags.add(mark)
        elif word == "names":
            label.names = _someone(rest, chat)
        elif word not in LINKS:
            raise ValueError(f"unknown mark {mark!r}")
        elif earlier := [other for other in life.labels if other.words.lower() == rest.lower()]:
            alike = [other for other in earlier if other.attribute == label.attribute] or earlier
            label.links[alike[-1]] = word
        else:
            raise ValueError(f"no earlier fact has the value {rest!r}")
    return label


def _someone(written: str, chat: list[Turn]) -> Someone:
    relation, _, name = (part.strip() for part in written.partition("@"))
    said = " ".join(turn.text for turn in chat).lower()
    if not (relation or name) or relation.lower() not in said or name.lower() not in said:
        raise ValueError(f"the words {written!r} are not in this chat")
    return Someone(relation, name)


def main() -> None:
    counts: Counter[str] = Counter()
    for file in map(Path, sys.argv[1:]):
        try:
            life = read(file)
        except ValueError as error:
            print(error)
            counts["faulty files"] += 1
            continue
        counts["user messages"] += sum(turn.sort != "A" for chat in life.chats for turn in chat)
        counts["facts"] += len(life.labels)
        counts.update(link for label in life.labels for link in label.links.values())
    print(dict(counts))
    sys.exit(bool(counts["faulty files"]))


if __name__ == "__main__":
    main()
