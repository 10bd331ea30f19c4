"""What the fact reader, the sorter and the change judge are shown, in training and in use."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assistant.attributes import traits_of
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import stems

Span = tuple[int, int]

_WINDOW_BYTES = 450  # Bytes, since a character of Chinese is about a token.
_PIECE = re.compile(r"\S(?:.{0,139}(?=[\s，、]|$)|.{0,139})", re.S)
_TURNS = (70, 130, 130)  # Characters of each of the turns before a message.
_OPENING = 110
_AROUND_A_QUOTE = 80
_LONGEST_JUDGED = 240
_LONGEST_SORTED = 200


@dataclass(frozen=True)
class Excerpt:
    """Some sentences of a message, and what led up to them."""

    context: str
    text: str
    sentences: tuple[Span, ...]
    start: int = 0  # Its place in the message.


@dataclass(frozen=True)
class Told:
    """A fact, as the judge sees it."""

    who: str
    attribute: str
    quote: str
    value: str
    message: str = ""  # The quote's own, if it is at hand.

    def __str__(self) -> str:
        quote = self.quote[:_LONGEST_JUDGED]
        before, found, after = self.message.partition(quote)
        marked = quote.replace(self.value, f"[{self.value}]", 1) if self.value else quote
        around = f"{before[-_AROUND_A_QUOTE:]}{marked}{after[:_AROUND_A_QUOTE]}" if found else marked
        return " ".join(f"{self.who or 'me'}, {self.attribute or 'other'}: {around}".split())


def as_pair(earlier: Told, later: Told, *, same_chat: bool) -> tuple[str, str]:
    """A small network is slow to learn to compare words, so it is told what the two have in common."""
    old, new = stems(earlier.value), stems(later.value)
    common = "same" if old and old == new else "akin" if old & new else "named" if old & stems(later.quote) else "new"
    is_shared = earlier.attribute and earlier.attribute == later.attribute
    room = "apart" if not is_shared else "one" if traits_of(later.attribute).one else "many"
    return str(earlier), f"{'Now' if same_chat else 'Later'} {common} {room} {later}"


def as_sorted(quote: str, value: str) -> tuple[str, str]:
    return f"{value}: {quote[:_LONGEST_SORTED]}", value


def lead_up(turns: Sequence[tuple[bool, str]], game: str = "") -> str:
    """Each turn is whether it is the writer's own, and its words. `game` set up a role-play that may be going on."""
    shown = [
        f"U: {_ends(text, length)}" if own else f"A: {' '.join(text[-_OPENING:].split())}"
        for (own, text), length in zip(reversed(turns), reversed(_TURNS), strict=False)
        if text != game
    ]
    return " || ".join([*[f"G: {_ends(game, _OPENING + 50)}"] * bool(game), *reversed(shown)])


def is_in_a_game(context: str) -> bool:
    return context.startswith("G: ")


def excerpts(text: str, context: str) -> Iterator[Excerpt]:
    """All of a text. Later parts follow its opening, which is what says "here is an email that I got"."""
    group: list[Span] = []
    for span in _pieces(text):
        if group and len(text[group[0][0] : span[1]].encode()) > _WINDOW_BYTES:
            yield _excerpt(text, group, context)
            group = []
        group.append(span)
    if group:
        yield _excerpt(text, group, context)


def _pieces(text: str) -> Iterator[Span]:
    end = 0
    for sentence in split_sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        if len(sentence.encode()) <= _WINDOW_BYTES:
            yield start, end
        else:
            yield from (piece.span() for piece in _PIECE.finditer(text, start, end))


def _excerpt(text: str, group: Sequence[Span], context: str) -> Excerpt:
    start = group[0][0]
    if text[: min(start, _WINDOW_BYTES)].strip():
        just_before = " ".join(text[max(_OPENING, start - _TURNS[-1]) : start].split())
        game = context.partition(" || ")[0] + " || " if is_in_a_game(context) else ""
        context = f"{game}U: {shorten(text[: min(start, _WINDOW_BYTES)], _OPENING)} {just_before} …"
    return Excerpt(context, text[start : group[-1][1]], tuple((a - start, b - start) for a, b in group), start)


def _ends(text: str, length: int) -> str:
    short = text if len(text) <= length else f"{text[: length // 2]}… {text[-length // 2 :]}"
    return " ".join(short.split())
