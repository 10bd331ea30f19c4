"""Holds a small model's answer about the user's life to the user's own words.

Left alone, such a model turns "812" into "$8,120", or says that it has no access to personal data. So its answer is
begun for it, and a word is shown only if it follows the memory. Where the model strays, the memory takes over.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

from assistant.chat.wording import PLAIN_PERSONA, not_known_reply, spelled
from assistant.inference.protocol import ChatModel, Piece, Sampling, Stopped, Turn
from assistant.recall.memories import Recalled
from assistant.text.periods import find_period
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words, fold

_TO_THE_USER = {
    **{"i am": "you are", "i was": "you were", "i": "you", "me": "you", "my": "your", "mine": "yours"},
    **{"myself": "yourself", "we": "you", "us": "you", "our": "your", "ours": "yours", "im": "you're", "ive": "you've"},
}
_FIRST_PERSON = re.compile(rf"\b(?!(?-i:US))(?ai:i['’]m|{'|'.join(_TO_THE_USER)})\b")
_SHARE_TO_BE_SAID = 0.8
_QUESTION_CHARACTERS = 200
_MOST_TOKENS = 128  # Of the prompt, and of what the model writes. A longer memory is quoted.


@dataclass(frozen=True)
class NotKnown:
    related: Sequence[Recalled]

    def write(self, sampling: Sampling, stopped: Stopped) -> Generator[Piece, None, None]:
        yield Piece(not_known_reply(self.related))


class HeldAnswer:
    """It is written apart from the chat, which would only distract the model and slow each token."""

    def __init__(self, model: ChatModel, question: str, answers: Sequence[Recalled]) -> None:
        self._model = model
        self.memory, *self._others = answers
        self._lead = "You once told me" if self.memory.outdated else "You told me"
        # The question serves only to pick a sentence. Without it, the prompt is ready before its last words are typed.
        self.question = shorten(question, _QUESTION_CHARACTERS) if len(split_sentences(self.memory.text)) > 1 else ""
        turns = [
            Turn("system", PLAIN_PERSONA),
            Turn("user", f"{self.memory.text}\n\n{self.question}".strip()),
            Turn("assistant", f"{self._lead} that"),
        ]
        tokens = model.encode(turns, unfinished=True)
        self.tokens = tokens if len(tokens) <= _MOST_TOKENS else []

    def prepare(self, stopped: Stopped) -> None:
        if self.tokens:
            self._model.prefill(self.tokens, stopped, aside=True)

    def write(self, sampling: Sampling, stopped: Stopped) -> Generator[Piece, None, None]:
        sampling = replace(sampling, max_tokens=min(sampling.max_tokens, _MOST_TOKENS))
        outputs = self._model.generate(self.tokens, sampling, stopped, aside=True) if self.tokens else ()
        with closing(_texts(outputs)) as written:
            first = next(written, "")
            if stopped():
                return
            yield Piece(self._lead)
            yield from map(Piece, held_to(self.memory.text, chain([f" that{first}"], written)))
        if not stopped():
            if find_period(self.memory.text, self.memory.at):  # Such as "tomorrow", which is true only of that day.
                yield Piece(f" You said so on {spelled(self.memory.at)}.")
            for other in self._others:
                yield Piece(f' You {"once" if other.outdated else "also"} said: "{other.text}"')


Answer = HeldAnswer | NotKnown


def held_to(memory: str, written: Iterable[str]) -> Iterator[str]:
    """The rest of a sentence that began "You told me", as one text for each that the model wrote."""
    sentences = [_FIRST_PERSON.sub(_turned, sentence).split() for sentence in split_sentences(memory)]
    # The ways to say each sentence. Any further freedom lets a small model lose a subject or a "not".
    ways = [
        [*opening, *sentence]
        for sentence in sentences
        for opening in (["that"], ["that", "your"])
        if "your" not in opening or content_words(sentence[0])
    ]
    said: list[str] = []
    shown, held = 0, ""
    for text in written:
        *whole, held = re.split(r"\s+", held + text)
        for word in filter(None, whole):
            following = [way for way in ways if way[len(said) :] and _bare(way[len(said)]) == _bare(word)]
            if not following:
                yield _rest(memory, ways, said, shown)
                return
            ways = following
            said.append(word.rstrip(".,;:!?") + re.sub(r"^.*?([.,;:!?]*)$", r"\1", ways[0][len(said)]))
        if any(len(way) == len(said) for way in ways):
            break
        # Small words wait, since only a word that carries something shows that the model is on its way.
        ready = len(said) if content_words(" ".join(said)) else 0
        yield "".join(f" {word}" for word in said[shown:ready])
        shown = ready
    yield _rest(memory, ways, said, shown)


def _rest(memory: str, ways: Sequence[list[str]], said: list[str], shown: int) -> str:
    """What completes the sentence: the memory from where the model left it and, if much is missing, all of it."""
    if not content_words(" ".join(said)):
        return f': "{memory}"'
    sentence = said + ways[0][len(said) :]
    rest = "".join(f" {word}" for word in sentence[shown:]).rstrip(".!") + "."
    complete = len(content_words(" ".join(sentence))) >= _SHARE_TO_BE_SAID * len(content_words(memory))
    return rest if complete else f'{rest} Your words were: "{memory}"'


def _turned(word: re.Match[str]) -> str:
    return _TO_THE_USER[re.sub("['’]", "", word[0].lower())]


def _bare(word: str) -> str:
    return fold(word).rstrip(".,;:!?")


def _texts(outputs: Iterable[object]) -> Generator[str, None, None]:
    yield from (output.text for output in outputs if isinstance(output, Piece) and not output.thinking)
    yield " "
