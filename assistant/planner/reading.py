"""A message as the planner reads it: what it asks, and each thing with its own time, list and amount."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.inference.classifiers.fact_inputs import excerpts
from assistant.inference.classifiers.plan_labels import AMOUNTS, CATEGORIES, ORDERS, QUESTIONS, THINGS
from assistant.inference.classifiers.plans import Mark, read_plans
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words

Distance = Callable[[Mark, Mark], int]

_ASKED_FROM = 0.6
_SURE_IN_PASSING = 0.7
_READ_AS_ONE = 600  # Characters.
_LONGEST = 6000  # More is a paste, whose dates and prices are not the user's own.
_LONGEST_THING = 120
_WORDS_OF_A_NOTE = 3
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])?\s*(?:\[ ?]\s*)?")
_DATED = ("event", "yearly", "remind", "moved")


@dataclass(frozen=True)
class Mention:
    tag: str  # Of the thing, or of the amount.
    words: str
    sentence: str  # With those words in brackets.
    when: str = ""
    old: str = ""
    listed: str = ""
    amount: str = ""
    category: str = ""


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
        return " ".join(
            self.text[a:b] for a, b in _sentences(self.text) if not any(a <= m.start < b for m in self.marks)
        )

    def _beside(self, start: int, end: int) -> str:
        """In a short note, what stands beside an amount says what it is of."""
        note = self.text[start:end]
        for mark in self.marks:
            note = note.replace(mark.words, " ", start <= mark.start < end)
        left = [word for word in re.findall(r"[\w'’]+", note) if content_words(word)]
        return " ".join(left) * (len(left) <= _WORDS_OF_A_NOTE)

    def mentions(self) -> Iterator[Mention]:
        spans = list(_sentences(self.text))

        def sentence_of(mark: Mark) -> int:
            return max(n for n, (start, _) in enumerate(spans) if start <= mark.start)

        def distance(one: Mark, other: Mark) -> int:
            return 1000 * abs(sentence_of(one) - sentence_of(other)) + max(one.start - other.end, other.start - one.end)

        things, amounts = ([m for m in self.marks if m.tag in tags] for tags in (THINGS, AMOUNTS))
        times, olds, names, purposes = (
            [m for m in self.marks if m.tag == tag] for tag in ("when", "old", "list", "for")
        )
        paired = _paired(amounts, [*purposes, *(m for m in things if m.tag == "did")], distance)
        heads = sorted([*(m for m in things if m not in paired.values()), *amounts], key=lambda mark: mark.start)
        dated = [m for m in heads if m.tag in _DATED]
        own_times = _shared_out(times, heads, lambda a, b: distance(a, b) + 40 * (b not in dated and bool(dated)))
        for head in heads:
            named = paired.get(head) if head in amounts else head
            kin = [m for m in heads if m.tag == head.tag or (m in amounts and head in amounts)]
            # In "on Friday I have the vet and a haircut" one time serves both.
            lender = min(
                (m for m in kin if own_times[m] and distance(m, head) < 1000),
                key=lambda m: distance(m, head),
                default=head,
            )
            start, end = spans[sentence_of(shown := named or head)]
            yield Mention(
                head.tag,
                shorten(named.words, _LONGEST_THING) if named else self._beside(start, end),
                bracketed(self.text[start:end], shown.start - start, shown.end - start),
                " ".join(mark.words for mark in own_times[head] or own_times[lender]),
                " ".join(mark.words for mark in olds if distance(mark, head) < 1000),
                min(names, key=lambda name: distance(name, head)).words if names else "",
                head.words * (head in amounts),
                _category(head, named) if head.tag == "spent" else "",
            )


def read(text: str, after: str) -> Said:
    """`after` is what the message before it did or asked."""
    if not text.strip() or len(text) > _LONGEST:
        return Said(text)
    if listing := _listing(text, after):
        return listing
    if len(text) > _READ_AS_ONE:
        marks = [
            replace(mark, start=mark.start + part.start, end=mark.end + part.start)
            for part in excerpts(text, "")
            for mark in _read_as_one(part.text, "").marks
            if mark.odds >= _SURE_IN_PASSING
        ]
        return Said(text, marks=marks)
    return _read_as_one(text, after)


def bracketed(sentence: str, start: int, end: int) -> str:
    return f"{sentence[max(0, start - 90) : start]}[{sentence[start:end]}]{sentence[end : end + 70]}"


def _read_as_one(text: str, after: str) -> Said:
    found = read_plans(text, after)
    likeliest = max((ORDERS, QUESTIONS), key=lambda kind: sum(found.intents[intent] for intent in kind))
    is_asked = sum(found.intents[intent] for intent in likeliest) >= _ASKED_FROM
    intent = max(likeliest, key=found.intents.__getitem__) if is_asked else "."
    marks = [
        m for m in found.marks if intent in ORDERS or m.tag not in (*THINGS, *AMOUNTS) or m.odds >= _SURE_IN_PASSING
    ]
    return Said(text, intent, [m for m in marks if re.search(r"\w", m.words)], found.scope, found.more > 0.5)


def _listing(text: str, after: str) -> Said | None:
    """An order to list things, and then a thing on each line, however many."""
    lines = list(re.finditer(r"\S.*\S|\S", text))
    if len(lines) < 5 or not lines[0][0].endswith(":") or any(len(line[0]) > _LONGEST_THING for line in lines):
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


def _category(amount: Mark, purpose: Mark | None) -> str:
    odds = [own + its for own, its in zip(amount.categories, (purpose or amount).categories, strict=True)]
    return CATEGORIES[odds.index(max(odds))]


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for sentence in split_sentences(text):
        start = text.index(sentence, end)
        yield start, (end := start + len(sentence))


def _paired(amounts: Sequence[Mark], purposes: Sequence[Mark], distance: Distance) -> dict[Mark, Mark]:
    """What each amount was for. As many of each go in order: "5 on tea, 8 on cake" has cake's price next to tea."""
    for own in (purposes, [mark for mark in purposes if mark.tag == "for"]):
        if len(own) == len(amounts) > 1:
            return dict(zip(amounts, sorted(own, key=lambda mark: mark.start), strict=True))
    return {
        amount: min(
            near, key=lambda mark: distance(mark, amount) + 30 * (mark.tag == "did" and amount.tag != "measure")
        )
        for amount in amounts
        if (near := [mark for mark in purposes if distance(mark, amount) < (2000 if mark.tag == "for" else 1000)])
    }


def _shared_out(times: Sequence[Mark], heads: Sequence[Mark], distance: Distance) -> dict[Mark, list[Mark]]:
    """Where things and times take turns, each time goes to the thing on the same side as the first time's."""
    own: dict[Mark, list[Mark]] = {head: [] for head in heads}
    leads = bool(times and heads and times[0].start < heads[0].start)
    for time in times if heads else ():
        nearest = min(heads, key=lambda head: distance(time, head) + 25 * ((time.start < head.start) != leads))
        if distance(time, nearest) < 1000 or nearest.tag in _DATED:
            own[nearest].append(time)
    return own
