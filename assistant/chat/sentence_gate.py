"""Streams a reply word by word, but holds back a sentence that needs judging until it is whole and judged."""

import re
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Protocol

from assistant.errors import ModelError
from assistant.inference.protocol import CutShort, Stopped
from assistant.text.sentences import split_sentences
from assistant.text.words import content_words
from assistant.views.replies import Piece

_FENCE = re.compile(r"\s*(?:```|~~~)")
_LINE_END = re.compile(r"\S[^\S\n]*(?=\n)")
# In a script without spaces, each character is as good as a word.
_WHOLE_WORD = re.compile(r"(?<!\S)\S++(?=\s)|[\u0e00-\u0eff\u3040-\u9fff]")
_WORDS_HELD_FIRST = 3  # A lead-in such as "Given that" must not be left hanging.


class Referee(Protocol):
    over: bool  # Nothing more of the model's is wanted.

    def must_see(self, text: str) -> bool:
        """Whether a sentence that starts like this has to be judged whole."""

    def judge(self, sentence: str) -> str:
        """What to show for it: itself, other words, or nothing."""

    def closing_words(self, *, spoke: bool) -> str:
        """What to add once the model has ended."""


class SentenceGate:
    def __init__(self, referee: Referee, begun: str = "") -> None:
        """`begun` is what an interrupted reply has shown already."""
        self._referee = referee
        self._sentence = (split_sentences(begun) or [""])[-1] if begun == begun.rstrip() else ""
        self._shown = len(self._sentence)
        self._spoke = bool(begun)
        self._gap = ""  # The line breaks before sentences that were left out.
        self._in_code = sum(map(bool, map(_FENCE.match, begun.splitlines()))) % 2 == 1

    def checked(
        self, outputs: Generator[Piece | CutShort, None, None], stopped: Stopped
    ) -> Generator[Piece | CutShort, None, None]:
        """One piece for each of the model's, and one at the end if anything is left to say."""
        cut = False
        try:
            with closing(outputs):
                for output in outputs:
                    if isinstance(output, CutShort):
                        cut = True
                    else:
                        yield output if output.thinking else Piece("".join(self._feed(output.text)))
                    if self._referee.over:
                        break
        except ModelError:
            if rest := self._settle(len(self._sentence)):
                yield Piece(rest)
            raise
        if stopped():
            return
        rest = "" if self._referee.over else self._settle(len(self._sentence))
        ending = self._referee.closing_words(spoke=self._spoke)
        if rest := rest + (" " if ending[:1].strip() and self._spoke else "") + ending:
            yield Piece(rest)
        if cut and not ending and not self._referee.over:
            yield CutShort()

    def _feed(self, text: str) -> Iterable[str]:
        self._sentence += text
        while not self._referee.over and (end := self._end_of_sentence()):
            yield self._settle(end)
        if self._in_code:
            yield self._release(len(self._sentence))
        elif not self._referee.over and not self._referee.must_see(self._sentence):
            yield self._release(self._safe_length())

    def _end_of_sentence(self) -> int:
        ends = [line.end() for line in [_LINE_END.search(self._sentence)] if line]
        if not self._in_code:
            first, *more = split_sentences(f"{self._sentence}x")
            ends += [self._sentence.index(first) + len(first)] if more else []
        return min(ends, default=0)

    def _safe_length(self) -> int:
        """A clause's first words wait, and small ones, so that a sentence can still end before a "since you…"."""
        safe = in_clause = 0
        for word in _WHOLE_WORD.finditer(self._sentence):
            in_clause += 1
            closes = word[0].endswith(",")
            if in_clause >= _WORDS_HELD_FIRST and (closes or content_words(word[0])):
                safe = word.end() - closes
            in_clause *= not closes
        return safe

    def _release(self, length: int) -> str:
        text, self._shown = self._sentence[self._shown : length], max(length, self._shown)
        return self._spaced(text) if len(text) == self._shown else text

    def _settle(self, end: int) -> str:
        sentence, shown = self._sentence[:end], self._shown
        self._sentence, self._shown = self._sentence[end:], max(shown - end, 0)
        said = sentence.strip()
        fence = bool(_FENCE.match(said))
        exempt = self._in_code or fence or shown >= end or not said
        self._in_code ^= fence
        verdict = said if exempt or not self._referee.must_see(said) else self._referee.judge(said)
        if verdict == said:
            return sentence[shown:] if shown else self._spaced(sentence)
        if shown:
            return ("." if sentence[shown:].startswith(",") else "…") + f" {verdict}".rstrip()
        space = sentence[: len(sentence) - len(sentence.lstrip())]
        if verdict:
            return self._spaced(space + verdict)
        self._gap = max(self._gap, space, key=lambda gap: gap.count("\n"))
        return ""

    def _spaced(self, start: str) -> str:
        """The start of a sentence, with the white space that is due before it."""
        if not (words := start.lstrip()):
            return start if self._spoke else ""
        space = max(start[: -len(words)], self._gap, key=lambda gap: gap.count("\n")) if self._spoke else ""
        self._spoke, self._gap = True, ""
        return space + words
