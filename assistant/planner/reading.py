"""A message as the planner reads it: what it asks, and its marks, mended where they don't make a whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.inference.classifiers.fact_inputs import excerpts
from assistant.inference.classifiers.plan_labels import AMOUNTS, ORDERS, QUESTIONS, SPANS, THINGS, TOTALS
from assistant.inference.classifiers.plans import Mark, read_plans
from assistant.text.sentences import split_sentences
from assistant.text.words import stems

_ASKED_FROM, _BEYOND_DOUBT = 0.6, 0.995
_SURE_IN_PASSING, _SURE_IN_A_LONG_TEXT = 0.55, 0.9
_SURE_OF_A_WORD = 0.9
_READ_AS_ONE = 600  # Characters.
_LONGEST = 6000  # More is a paste, whose dates and prices are not the user's own.
_LONGEST_LINE = 120
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])?\s*(?:\[ ?]\s*)?")
_LOOSE_END = re.compile(r"(?: (?:an?|the|my|our|some|at|for|to|of|with|and))+$", re.I)
_OBJECT = re.compile(r" (?:an?|the|my|our|some)(?: (?!(?:and|but|so|because|soon|too)\b)[\w'’-]+){1,5}", re.I)
# A question about the user's life can look much like one for the planner, whose answer would hide memory's.
_CUES = {
    "?agenda": r"\b(?:coming|due|calend|agenda|diary|sched|appoint|meeting|events|remind|alarm)"
    r"|\b(?:have|got) (?:\w+ )?on\b",
    "?list": r"list|\b(?:left|remain|outstanding|pending|to.?(?:do|buy|get|pack)|tasks|chores|jobs|errands)",
    "?sum": r"\bhow (?:much|many|far|long)|total|\b(?:altogether|all in|sum|add|spen[dt]|cost|saved|earn|tally)",
}
_SERIES = ("item", "todo", *AMOUNTS)  # Two of these may stand side by side, with no comma.


@dataclass(frozen=True)
class Said:
    text: str
    intent: str = "."
    marks: Sequence[Mark] = ()
    scope: str = ""
    more: bool = False  # It also has something for the chat model.

    @property
    def is_order(self) -> bool:
        return self.intent in ORDERS

    def tagged(self, *tags: str) -> list[str]:
        return [mark.words for mark in self.marks if mark.tag in tags]

    @property
    def unmarked(self) -> str:
        """Its sentences that hold no mark."""
        return " ".join(self.text[a:b] for a, b in self.sentences() if not any(a <= m.start < b for m in self.marks))

    def sentences(self) -> Iterator[tuple[int, int]]:
        end = 0
        for sentence in split_sentences(self.text):
            start = self.text.index(sentence, end)
            yield start, (end := start + len(sentence))


def read(text: str, after: str) -> Said:
    """`after` is what the message before it did or asked."""
    if not text.strip() or len(text) > _LONGEST:
        return Said(text)
    if listing := _listing(text, after):
        return listing
    if len(text) <= _READ_AS_ONE:
        return _with_any_order(_read_as_one(text, after), after)
    marks = [
        replace(mark, start=mark.start + part.start, end=mark.end + part.start)
        for part in excerpts(text, "")
        for mark in _read_as_one(part.text, "").marks
        if mark.odds >= _SURE_IN_A_LONG_TEXT and mark.tag != "item"  # Any series of nouns looks like shopping.
    ]
    return Said(text, marks=marks)


def _read_as_one(text: str, after: str) -> Said:
    found = read_plans(text, after)
    likeliest = max((ORDERS, QUESTIONS), key=lambda kind: sum(found.intents[intent] for intent in kind))
    is_asked = sum(found.intents[intent] for intent in likeliest) >= _ASKED_FROM
    intent = max(likeliest, key=found.intents.__getitem__) if is_asked else "."
    tags = {mark.tag for mark in found.marks}
    is_clear = (tags and (after or found.intents[intent] > _BEYOND_DOUBT)) or (intent, tags) == ("?agenda", {"when"})
    if not (is_clear or re.search(_CUES.get(intent, ""), text, re.I)):
        intent = "."
    if intent == "!" and tags == {"topic"}:  # "Remind me when it is."
        intent = "?next"
    bar = 0 if intent in ORDERS else _SURE_IN_PASSING
    whole = list(_completed(text, _joined(text, found.marks)))
    if intent not in ORDERS:  # One word of a task is a scrap of it.
        whole = [mark for mark in whole if mark.tag != "todo" or " " in mark.words or mark.odds > _SURE_OF_A_WORD]
    marks = [mark for mark in whole if mark.tag not in (*THINGS, *AMOUNTS) or mark.odds >= bar]
    if lacking := _lacking(intent, marks):
        free = [one for one in found.guesses if all(one.end <= m.start or m.end <= one.start for m in marks)]
        marks += sorted((one for one in _joined(text, free) if one.tag in lacking), key=lambda one: one.odds)[-1:]
    return Said(text, intent, sorted(marks, key=lambda mark: mark.start), found.scope, found.more > 0.5)


def _with_any_order(said: Said, after: str) -> Said:
    """Beside a question on something else, an order is easily taken for talk. Its own sentences tell."""
    if said.is_order or not (said.tagged("list", "remind") and said.tagged(*THINGS) and said.unmarked):
        return said
    own = " ".join(sentence for sentence in split_sentences(said.text) if sentence not in said.unmarked)
    return replace(said, intent="!", more=True) if _read_as_one(own, after).intent == "!" else said


def _lacking(intent: str, marks: Sequence[Mark]) -> tuple[str, ...]:
    """A time is marked only as the time of something, and an amount is of something."""
    tags = {mark.tag for mark in marks}
    if intent in QUESTIONS:
        return ("topic",) * (intent in (*TOTALS, *SPANS, "?next") and tags.isdisjoint(("topic", "list")))
    if tags.intersection(AMOUNTS):
        return ("for", "did") * tags.isdisjoint(("for", "did", "list"))
    return THINGS * (tags.isdisjoint(THINGS) and intent in (".", "!") and "when" in tags)


def _joined(text: str, marks: Sequence[Mark]) -> list[Mark]:
    joined: list[Mark] = []
    for mark in (mark for mark in marks if re.search(r"\w", mark.words)):
        last = joined[-1] if joined else None
        if last and last.tag == mark.tag not in (*_SERIES, "topic") and text[last.end : mark.start] == " ":
            joined[-1] = replace(last, end=mark.end, words=text[last.start : mark.end], odds=max(last.odds, mark.odds))
        else:
            joined.append(mark)
    return [replace(mark, words=_LOOSE_END.sub("", mark.words)) if mark.tag in THINGS else mark for mark in joined]


def _completed(text: str, marks: Sequence[Mark]) -> Iterator[Mark]:
    """The reader may stop after a task's verb, or part a number from its unit."""
    marks = [mark for mark in marks if mark.tag != "list" or mark.odds > _SURE_OF_A_WORD or stems(mark.words)]
    taken = 0
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        rest, end = text[mark.end : following.start if following else None], mark.end
        if mark.tag in ("todo", "remind") and (its_object := _OBJECT.match(text, mark.end)) and " " not in mark.words:
            later = (other.start for other in marks if other.start > mark.start and other.tag != mark.tag)
            end = mark.end + len(text[mark.end : min(its_object.end(), next(later, len(text)))].rstrip())
        elif following and (mark.tag, following.tag, rest) == ("measure", "for", " ") and mark.words.isdigit():
            end = following.end
        if mark.start >= taken:
            yield replace(mark, end=end, words=text[mark.start : end]) if end > mark.end else mark
            taken = end


def _listing(text: str, after: str) -> Said | None:
    """An order to list things, and then a thing on each line, however many."""
    lines = list(re.finditer(r"\S.*\S|\S", text))
    if len(lines) < 5 or not lines[0][0].endswith(":") or any(len(line[0]) > _LONGEST_LINE for line in lines):
        return None
    opening = _read_as_one(text[: lines[3].end()], after)
    tags = [mark.tag for mark in opening.marks if mark.start > lines[0].end() and mark.tag in THINGS]
    if opening.intent != "!" or not tags or not set(tags) <= {"todo", "item"}:
        return None
    marks = [mark for mark in opening.marks if mark.end <= lines[0].end()]
    for line in lines[1:]:
        if words := _BULLET.sub("", line[0]):
            marks.append(Mark(tags[0], line.end() - len(words), line.end(), words, 1))
    return Said(text, "!", marks)
