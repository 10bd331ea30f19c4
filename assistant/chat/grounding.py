"""Holds a small model's answer about the user's life to the user's own words.

Left alone, such a model turns "812" into "$8,120", or says that it has no access to personal data. So its answer is
begun for it, and a word is shown only if it follows the memory. Where the model strays, the memory takes over.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

from assistant.chat.wording import NOT_KNOWN, spelled
from assistant.inference.protocol import ChatModel, Piece, Sampling, Stopped, Turn
from assistant.recall.memories import Recalled
from assistant.records import Message
from assistant.text.periods import find_period
from assistant.text.sentences import split_sentences
from assistant.text.words import content_words, fold

_TO_THE_USER = {
    **{"i am": "you are", "i was": "you were", "i": "you", "me": "you", "my": "your", "mine": "yours"},
    **{"myself": "yourself", "we": "you", "us": "you", "our": "your", "ours": "yours", "im": "you're", "ive": "you've"},
}
_FIRST_PERSON = re.compile(rf"\b(?!(?-i:US))(?ai:i['’]m|{'|'.join(_TO_THE_USER)})\b")
_FORMULA = re.compile(r"You (?:once )?told me")
_SHARE_TO_BE_SAID = 0.8


def without_imitation(sampling: Sampling, turns: Sequence[Turn]) -> Sampling:
    """Once a chat holds such answers, a small model starts each reply like them, or with "I'm sorry, but" a refusal."""
    primed = any(turn.role == "assistant" and _FORMULA.match(turn.text) for turn in turns)
    return replace(sampling, never_first=("You", "I")) if primed else sampling


def without_refusals(history: Sequence[Message]) -> list[Message]:
    """With one "You haven't told me" in sight, a small model refuses to name the capital of Italy."""
    refusals = [message for message in history if message.answers and message.text.startswith(NOT_KNOWN)]
    hidden = {message_id for reply in refusals for message_id in (reply.id, reply.answers)}
    return [message for message in history if message.id not in hidden]


def can_ground(answers: Sequence[Recalled]) -> bool:
    return bool(answers) and all(memory.role == "user" and not memory.speaker for memory in answers)


def write_grounded(
    model: ChatModel, turns: Sequence[Turn], answers: Sequence[Recalled], sampling: Sampling, stopped: Stopped
) -> Generator[Piece, None, None]:
    best, *others = answers
    lead = "You once told me" if best.outdated else "You told me"
    tokens = model.encode([*turns, Turn("assistant", f"{lead} that")], unfinished=True)
    with closing(_texts(model.generate(tokens, sampling, stopped))) as written:
        first = next(written, "")
        if stopped():
            return
        yield Piece(lead)
        yield from map(Piece, held_to(best.text, chain([f" that{first}"], written)))
    if not stopped():
        if find_period(best.text, best.at):  # Such as "tomorrow", which is true only of that day.
            yield Piece(f" You said so on {spelled(best.at)}.")
        yield from (Piece(f' You {"once" if other.outdated else "also"} said: "{other.text}"') for other in others)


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
