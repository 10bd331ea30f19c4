"""Holds a small model's answer about the user's life to the user's own words.

Left alone, such a model turns "812" into "$8,120", or says that it has no access to personal data. So its answer is
begun for it, and each word is shown only once it is found in the memory. Where the model strays, the memory takes over.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise

from assistant.inference.protocol import ChatModel, Piece, Sampling, Stopped, Turn
from assistant.recall.memories import Recalled
from assistant.text.sentences import split_sentences
from assistant.text.words import FUNCTION_WORDS, words

_FREE_WORDS = FUNCTION_WORDS - {"not", "no", "dont", "doesnt", "didnt", "isnt", "wasnt", "cant", "wont", "havent"}
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$|(?<=\d)(?:st|nd|rd|th)$")
_TO_THE_USER = {
    **{"i am": "you are", "i was": "you were", "i": "you", "me": "you", "my": "your", "mine": "yours"},
    **{"myself": "yourself", "we": "you", "us": "you", "our": "your", "ours": "yours", "im": "you're"},
}
_FIRST_PERSON = re.compile(rf"\b(?!(?-i:US))(?ai:i['’]m|{'|'.join(_TO_THE_USER)})\b")
_SHARE_TO_BE_SAID = 0.8


def can_ground(answers: Sequence[Recalled]) -> bool:
    return bool(answers) and all(memory.role == "user" and not memory.speaker for memory in answers)


def write_grounded(
    model: ChatModel, turns: Sequence[Turn], answers: Sequence[Recalled], sampling: Sampling, stopped: Stopped
) -> Generator[Piece, None, None]:
    best, *others = answers
    lead = "You once told me" if best.outdated else "You told me"
    tokens = model.encode([*turns, Turn("assistant", lead)], unfinished=True)
    with closing(_texts(model.generate(tokens, sampling, stopped))) as written:
        first = next(written, "")
        if stopped():
            return
        yield Piece(lead)
        yield from map(Piece, held_to(best.text, chain([first], written)))
    if not stopped():
        yield from (Piece(f' You {"once" if other.outdated else "also"} said: "{other.text}"') for other in others)


def held_to(memory: str, written: Iterable[str]) -> Iterator[str]:
    """The rest of a sentence that began "You told me", as one text for each that the model wrote."""
    source = memory.split()
    telling = [n for n, word in enumerate(source) if _stems(word)]
    # It may begin at any sentence of the memory, but skipping a word could lose a subject or a "not".
    expected = [n for before, n in pairwise([-1, *telling]) if before < 0 or any(map(_ends, source[before:n]))]
    first = last = None
    held = shown = ""
    for text in written:
        held += text
        # A word is whole once a space follows it. Small words wait for the next that carries something.
        while word := next((w for w in re.finditer(r"\S+(?=\s)", held) if _stems(w[0]) or _ends(w[0])), None):
            place = next((n for n in expected if _stems(source[n]) == _stems(word[0])), None)
            if place is not None:
                first, last = place if first is None else first, place
                expected = [n for n in telling if n > place][:1]
                passed = held[: word.end()].rstrip(".!?,;:")
                shown, held = shown + passed, held[len(passed) :]
            if place is None or _ends(word[0]) or _ends(source[place]):
                yield shown + _rest(source, first, last)
                return
        yield shown
        shown = ""
    yield _rest(source, first, last)


def _rest(source: Sequence[str], first: int | None, last: int | None) -> str:
    """What completes the sentence: the memory from where the model left it and, if much is missing, all of it."""
    memory = " ".join(source)
    if first is None or last is None:
        return f': "{memory}"'
    end = next((n + 1 for n in range(last, len(source)) if _ends(source[n])), len(source))
    tail = ("," if source[last].endswith(",") else "") + "".join(f" {word}" for word in source[last + 1 : end])
    tail = _FIRST_PERSON.sub(lambda word: _TO_THE_USER[re.sub("['’]", "", word[0].lower())], tail).rstrip(".!") + "."
    complete = len(_stems(" ".join(source[first:end]))) >= _SHARE_TO_BE_SAID * len(_stems(memory))
    return tail if complete else f'{tail} Your words were: "{memory}"'


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in words(text) if word not in _FREE_WORDS}


def _ends(word: str) -> bool:
    return len(split_sentences(f"{word} x")) > 1 or bool(re.fullmatch(r"\d+\.", word))


def _texts(outputs: Iterable[object]) -> Generator[str, None, None]:
    yield from (output.text for output in outputs if isinstance(output, Piece) and not output.thinking)
    yield " "
