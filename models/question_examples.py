"""Labelled messages from data/questions and data/read, and the statements that answer them."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from zlib import crc32

from assistant.inference.classifiers.question import ASKS, REMINDERS
from models.labelled import DATA
from models.lives import LISTED, Someone, lives

_ONE_HELD_BACK_IN = 10
_OF_AN_ATTRIBUTE = 90  # Statements. Each must be embedded.
_TALK = 4000
_SHOWN_WHOLE = 150
HELP = ("advice", "premise")
# What the coarser labels of data/read may mean.
_MEANINGS = {"memory": REMINDERS[:-1], "review": ("review", "detail", "when"), "followup": ASKS, "resume": ASKS}
_TIMES = (
    "on {day}", "back on {day}", "as of {day}", "on {day.day} {day:%B}", "on {day:%B} {day.day}, {day.year}",
    "in {day:%B}", "back in {day:%B}", "in {day:%B %Y}", "in {day.year}", "around mid-{day:%B}", "last {day:%A}",
    "last summer", "last year", "at christmas", "{day.month} months ago", "at the start of the year",
    "on {day:%d/%m/%Y}",
)  # fmt: skip


@dataclass(frozen=True)
class Statement:
    text: str
    before: str = ""  # The turn that led up to it.
    attribute: str = ""
    value: str = ""
    who: Someone | None = None
    all_attributes: tuple[str, ...] = ()  # Of its message.


@dataclass(frozen=True)
class Example:
    text: str
    asks: tuple[str, ...]  # It is one of these.
    leaning: str = "alone"
    attribute: str = ""
    statement: Statement | None = None
    bond: str = ""  # The statement answers it, is implied by it, or misses it narrowly.


def rows(pattern, held_back):
    lines = (line for path in sorted(DATA.glob(pattern)) for line in path.read_text("utf-8").splitlines())
    cells = (line.replace("\\n", "\n").split("\t") for line in lines if line.strip())
    return [row for row in cells if (crc32(max(row, key=len).encode()) % _ONE_HELD_BACK_IN == 0) == held_back]


@cache
def told(held_back):
    """The lives' statements by attribute, and under "" the talk that states nothing."""
    found = defaultdict(list)
    for chat in (chat for life in lives(held_back=held_back) for chat in life.chats):
        for place, turn in enumerate(chat):
            before, every = chat[place - 1].text if place else "", tuple(label.attribute for label in turn.labels)
            if turn.sort == "U" and not turn.labels and len(turn.text) < _SHOWN_WHOLE:
                found[""].append(Statement(turn.text, before))
            for label in (label for label in turn.labels if "passing" not in label.flags or label.attribute == "mood"):
                text = turn.text if len(turn.text) < _SHOWN_WHOLE else turn.text[slice(*label.quote)]
                found[label.attribute].append(Statement(text, before, label.attribute, label.words, label.who, every))
    return found


@cache
def embedded_statements(held_back):
    """Those of the lives that vectors are made for."""
    found = told(held_back)
    by_chance = {name: sorted(own, key=lambda one: crc32(one.text.encode())) for name, own in found.items()}
    return {name: own[: _OF_AN_ATTRIBUTE if name else _TALK] for name, own in by_chance.items()}


def written(statements, held_back):
    """The lines of data/questions, each filled in anew, with a statement that answers it."""
    unlisted = [name for name in statements if name and name not in LISTED and name.isascii()]
    for label, attribute, text, *previous in rows("questions/*.tsv", held_back):
        ask, attribute = label.rstrip("+"), attribute.strip("-")
        for name in random.sample(unlisted, min(12, len(unlisted))) if attribute == "~" else [attribute]:
            example = _filled(Example(text.replace("{attribute}", name), (ask,), attribute=name), statements)
            if example and label.endswith("+"):
                yield replace(example, leaning="follows", statement=None, bond="", attribute="")
                yield replace(example, text=f"{previous[0]} {example.text}", leaning="")
            elif example:
                yield example


def paired(held_back):
    """The lines of data/read."""
    for intent, text in rows("read/intents-*", held_back):
        leaning = {"followup": "follows", "resume": "resumes", "social": ""}.get(intent, "alone")
        yield Example(text, _MEANINGS.get(intent, HELP if intent == "advice" else (intent,)), leaning)
    memory = _MEANINGS["memory"]
    for said, question, *requests, lookalike in rows("read/needs-*", held_back):
        yield Example(question, memory, statement=Statement(said), bond="answers")
        yield Example(lookalike, ("general",), statement=Statement(said), bond="misses")
        yield from (Example(text, ("advice",), statement=Statement(said), bond="implies") for text in requests)
    for said, *questions in rows("read/answers-*", held_back):
        for text, bond in zip(questions, ("answers", "answers", "misses", "misses"), strict=True):
            yield Example(text, memory, statement=Statement(said), bond=bond)
    for *wordings, a, b, c, d in rows("read/implied-*", held_back):
        yield from (
            Example(t, ("advice",), "alone", "", Statement(random.choice(wordings)), "implies") for t in (a, b, c, d)
        )
    for said, alike, *questions, miss in rows("read/episodes-*", held_back):
        for ask, text in (question.split(": ", 1) for question in questions):
            yield Example(text, (ask,), statement=Statement(said), bond="answers")
            yield Example(text, (ask,), statement=Statement(alike), bond="misses")
        yield Example(miss, memory, statement=Statement(said), bond="misses")


def paired_statements(held_back):
    columns = {"needs": 1, "answers": 1, "implied": 2, "episodes": 2}
    return [
        text for name, count in columns.items() for row in rows(f"read/{name}-*", held_back) for text in row[:count]
    ]


def hasty(text):
    """As another person might type it."""
    chance = random.random()
    if chance < 0.2:
        return re.sub("['’?]", "", text.lower()).rstrip(".")
    if chance < 0.45 and text[-1].isalnum():
        asks = re.match(r"(?:wh|how|is |do |did |can |are |should |have )", text, re.I)
        return re.sub(r"\bi\b", "I", text[0].upper() + text[1:]) + ("?" if asks else ".")
    return text


def _filled(example, statements):
    text, of_another = example.text, "{who" in example.text
    own = statements.get(example.attribute, []) if example.attribute else []
    fitting = [one for one in own if (one.who is not None) == of_another and _is_named(one.who)]
    statement = random.choice(fitting) if fitting else None
    if "{value}" in text:
        if not statement:
            return None
        # A premise may be out of date, so any value is answered by any other.
        text = text.replace("{value}", (statement if example.asks == ("when",) else random.choice(fitting)).value)
    who = statement.who if statement and of_another else random.choice(_people())
    name = who.name.title() if who.name and (not who.relation or random.random() < 0.6) else f"my {who.relation}"
    day = date(2019, 1, 1) + timedelta(random.randrange(3300))
    text = text.replace("{whose}", f"{name}'s").replace("{who}", name)
    text = text.replace("{when}", random.choice(_TIMES).format(day=day))
    return replace(example, text=text, statement=statement, bond="answers" if statement else "")


def _is_named(who):
    return who is None or bool(who.name) or who.relation.lower() not in ("he", "she", "they", "it", "her", "his", "him")


@cache
def _people():
    everyone = (one.who for name in ("occupation", "age", "home") for one in told(False)[name])
    return [who for who in everyone if who and _is_named(who) and str(who).isascii()]
