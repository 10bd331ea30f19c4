"""The read gate's model-labelled examples, from models/data/read."""

from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

FOLDER = Path(__file__).parent
SMALL_TALK = ("social", "followup", "resume", "general")
_ONE_HELD_BACK_IN = 6


@dataclass(frozen=True)
class Example:
    text: str
    intent: str
    line: int  # Examples from one line are held back together.
    statement: str | None = None
    bond: str = ""  # Answers, implies, misses (a near miss) or intrudes (a lookalike).

    @property
    def held_back(self):
        return self.line % _ONE_HELD_BACK_IN == 0


def rows(pattern):
    paths = sorted((FOLDER / "data" / "read").glob(pattern))
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines() if line]


def load_examples():
    lines = [[(text, intent, None, "")] for intent, text in rows("intents-*")]
    for said, question, *requests, lookalike in rows("needs-*"):
        implied = [(request, "advice", said, "implies") for request in requests]
        lines.append([(question, "memory", said, "answers"), *implied, (lookalike, "general", said, "intrudes")])
    for said, *questions in rows("answers-*"):
        bonds = ("answers", "answers", "misses", "misses")
        lines.append([(text, "memory", said, bond) for text, bond in zip(questions, bonds, strict=True)])
    for said, reworded, *requests in rows("implied-*"):
        lines.append([(text, "advice", one, "implies") for text in requests for one in (said, reworded)])
    examples = [
        Example(text, intent, crc32((line[0][2] or line[0][0]).encode()), said, bond)
        for line in lines
        for text, intent, said, bond in line
    ]
    told = {example.statement: example.line for example in examples[::13] if example.statement}
    return examples + [Example(said, "telling", line) for said, line in told.items() if "?" not in said]
