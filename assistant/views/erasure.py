"""What an erasure will take and what it will leave, for the user to change and confirm."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from assistant.errors import BadInput
from assistant.text.display import counted

Part = Literal["", "text", "thinking", "name", "instructions"]
Key = tuple[str, Part]  # A record's id, and the field that loses words. With none, it is the whole record.
Noun = Literal["project", "chat", "document", "fact", "message", "draft", "plan", "title", "passage"]

_LONGEST_ANSWER = 500
_NUMBERS = re.compile(r"(?:(?P<verb>keep|untick|tick|erase) )?(?P<numbers>\d[\d ,–-]*(?: and \d[\d ,–-]*)?)\.?", re.I)


def names_items(answer: str) -> re.Match[str] | None:
    return _NUMBERS.fullmatch(" ".join(answer.split())) if len(answer) <= _LONGEST_ANSWER else None


@dataclass(frozen=True)
class Choice:
    ids: tuple[str, ...]
    ticked: frozenset[Key] = frozenset()  # Beyond what these ids reach.
    unticked: frozenset[Key] = frozenset()


@dataclass(frozen=True)
class Item:
    key: Key
    noun: Noun
    label: str
    text: str
    goes: bool
    why: str = ""  # It stays.


@dataclass(frozen=True)
class ErasurePlan:
    choice: Choice
    items: list[Item]
    notes: list[str]  # What else stays or changes.

    @property
    def amounts(self) -> str:
        counts = Counter(item.noun for item in self.items if item.goes)
        return ", ".join(counted(count, noun) for noun, count in counts.items()) or "nothing"

    def lines(self) -> Iterator[str]:
        for number, item in enumerate(self.items, 1):
            first, *rest = item.text.splitlines() or [""]
            why = f" (stays: {item.why})" if item.why else ""
            yield f"{number:>3} [{'x' if item.goes else ' '}] {item.label}{why}: {first}"
            yield from (f"        {line}" for line in rest)
        yield from (f"\n{note}" for note in self.notes)

    def toggled(self, items: Iterable[Item]) -> Choice:
        ticked, unticked = set(self.choice.ticked), set(self.choice.unticked)
        for item in items:
            undone, done = (ticked, unticked) if item.goes else (unticked, ticked)
            if item.key in undone:
                undone.remove(item.key)
            else:
                done.add(item.key)
        return Choice(self.choice.ids, frozenset(ticked), frozenset(unticked))

    def changed_by(self, answer: str) -> Choice | None:
        """For an answer such as "2", "keep 2, 5" or "erase 7-9". None for any other sort."""
        if (match := names_items(answer)) is None:
            return None
        chosen: dict[int, Item] = {}
        for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", match["numbers"]):
            if not 1 <= int(first) <= int(last or first) <= len(self.items):
                raise BadInput(f"The items are numbered from 1 to {len(self.items):,}. Nothing was erased.")
            chosen.update((n, self.items[n - 1]) for n in range(int(first), int(last or first) + 1))
        verb = (match["verb"] or "").lower()
        return self.toggled(i for i in chosen.values() if not verb or i.goes == (verb in ("keep", "untick")))
