"""What the user has really said or shown, and whether that bears out a claim about them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from assistant.chat.app_replies import day_meant
from assistant.inference.classifiers.support import support
from assistant.text.display import spelled
from assistant.text.relatives import relatives_in
from assistant.text.sentences import split_sentences
from assistant.text.words import content_words, stems
from assistant.views.memories import Recalled, Source

_PASSAGE_CHARACTERS = 400
_JOINED_CHARACTERS = 560  # With the claim, about as much as the verifier reads.
_READ_SINGLY = 2
_SPELT_UP_TO = 31
_STEM_LETTERS = 4  # So that "allergic" is borne out by "allergy".
_REPORTING = "said told mentioned named called name currently now per both yes"
_ASKS = re.compile(r"[?？][^\w?？]*+$")
_FENCE = re.compile(r"^[^\S\n]*+(?:`{3,}|~{3,}).*$", re.MULTILINE)
_NAME = re.compile(r"(?<=[^.!?:\s\"“] )[\"“*]*([A-ZÀ-Þ]\w+)|([A-ZÀ-Þ]\w{1,60}+)['’]s\b")
_NUMBER = re.compile(r"[1-9]\d*|[$£€¥₹]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_ATTRIBUTION = re.compile(
    r"^(?:(?:as|based on what|from what|according to what) )?(?:on [\w ,]{5,25} )?"
    r"you(?:'ve| have| had)? (?:\w+ly )?(?:told me|said|mentioned|shared)"
    r"(?: on \w+ \w+(?:,? \d{4})?| earlier| before)?(?: that|,|:)? (?=you|my|[A-Z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Support:
    supported: float = 0  # The probability that the user's words bear the claim out.
    answers: float = 0  # That they do, and that it is what was asked.
    new_words: int = 0  # In the claim, and not in theirs. Distortions hide in these.


@dataclass(frozen=True)
class _Passage:
    text: str
    around: str = ""  # What led up to it, and its day. A "she" or a "yesterday" is explained there.


class Evidence:
    def __init__(
        self, texts: Iterable[str], memories: Iterable[Recalled] = (), lead_up: Callable[[Recalled], str] = lambda _: ""
    ) -> None:
        """The texts may not hold the assistant's own words, which could have been a guess."""
        self._lead_up = lead_up
        self._passages: list[_Passage] = []
        self.recall(memories)
        self._passages += [_Passage(passage) for text in texts for passage in passages_of(text)]

    @classmethod
    def of_a_source(cls, source: Source, text: str) -> "Evidence":
        """Some of a passage's words. A name that they lack may be in its heading, or the file's name."""
        evidence = cls(())
        evidence._passages.append(_Passage(text, source.label))
        return evidence

    def recall(self, memories: Iterable[Recalled]) -> None:
        self._passages += [self._passage(memory) for memory in memories if memory.role == "user" or memory.speaker]

    def touches(self, text: str) -> bool:
        return any(shared_words(text, passage.text) for passage in self._passages)

    def has_every_word(self, claim: str) -> bool:
        return any(_stems(claim) <= _stems(passage.text) for passage in self._passages)

    def bears_out(self, claim: str, question: str = "", *, exactly: bool = True) -> Support:
        """`exactly` wants the claim's names, numbers and relatives in the words that support it. Advice has its own."""
        claim = _ATTRIBUTION.sub("", claim.replace("*", ""))
        passages = [p for p in self._closest(claim, question) if not exactly or _has_the_specifics(p, claim, question)]
        verdicts = support([passage.text for passage in passages], claim, question)
        found = [
            Support(1 - verdict["unsupported"], verdict["answers"], len(_new_words(claim, passage)))
            for passage, verdict in zip(passages, verdicts, strict=True)
        ]
        return max(found, key=lambda one: one.supported + one.answers, default=Support())

    def would_answer(self, told: Recalled | str, question: str) -> float:
        """The probability that quoting these words answers the question."""
        passage = _Passage(told) if isinstance(told, str) else self._passage(told)
        asked, present = relatives_in(question), relatives_in(f"{passage.text} {passage.around}")
        if not _has_names(passage, question) or (asked and present and asked.isdisjoint(present)):
            return 0
        return support([passage.text], passage.text, question)[0]["answers"]

    def _passage(self, memory: Recalled) -> _Passage:
        said = f"{memory.speaker}: {memory.text}" if memory.speaker else memory.text
        days = " ".join(f"{day:%A} {spelled(day)}" for day in (memory.at, memory.on) if day)
        return _Passage(said + day_meant(memory), f"{self._lead_up(memory)} {days}")

    def _closest(self, claim: str, question: str) -> list[_Passage]:
        """The passages with most of the claim's words, and then several together, if it joins them."""
        wanted, asked = _stems(claim), _stems(question)
        shared = {p: len(_stems(p.text) & wanted) + len(_stems(p.text) & asked) / 2 for p in self._passages}
        ranked = sorted(shared, key=lambda passage: -shared[passage])
        singly = [*ranked[:1], *(passage for passage in ranked[1:_READ_SINGLY] if shared[passage])]
        joined: list[_Passage] = []
        for passage in ranked:
            if wanted & _stems(passage.text) and sum(len(p.text) for p in [*joined, passage]) <= _JOINED_CHARACTERS:
                wanted -= _stems(passage.text)
                joined.append(passage)
        together = _Passage(" ".join(p.text for p in joined), " ".join(p.around for p in joined))
        return [*singly, *[together] * (len(joined) > 1)]


def told_in(message: str, *, asking: bool) -> str:
    """A message without its questions, which would seem to bear out whatever they ask about."""
    sentences = split_sentences(_FENCE.sub("", message))
    telling = [sentence for sentence in sentences if not _ASKS.search(sentence)]
    if asking and len(telling) == len(sentences):  # With no question mark, it is taken to come first.
        del telling[:1]
    return "\n".join(telling)


def question_in(message: str) -> str:
    """Around pasted text, what is asked ends in a question mark, or else comes first."""
    typed = _FENCE.split(message)[0].strip() or message
    sentences = split_sentences(typed)
    asked = [sentence for sentence in sentences if _ASKS.search(sentence)][-2:] or sentences[:1]
    return " ".join(asked if content_words(" ".join(asked)) else sentences[-2:])


def passages_of(text: str) -> Iterator[str]:
    passage = ""
    for sentence in split_sentences(text):
        if passage and len(passage) + len(sentence) > _PASSAGE_CHARACTERS:
            yield from _cut(passage)
            passage = ""
        passage = f"{passage} {sentence}".strip()
    yield from _cut(passage)


def shared_words(one: str, other: str) -> set[str]:
    return _stems(one) & _stems(other)


def is_vague(sentence: str, question: str) -> bool:
    """It brings in no name, number or relative, and so can hardly be a guess at a fact."""
    return _has_the_specifics(_Passage(question), sentence, "")


def makes_up_a_number(claim: str, given: str) -> bool:
    """A small one may only be spelt out there."""
    return any(number.isdigit() and int(number[:3]) > _SPELT_UP_TO for number in _numbers(claim) - _numbers(given))


def specifics_in(text: str) -> set[str]:
    """Its numbers, and the stems of its names."""
    return set(filter(str.isdigit, _numbers(text))) | stems(" ".join(map("".join, _NAME.findall(text))))


def names_in(sentence: str) -> set[str]:
    return {word for name in re.findall(r"\b[A-ZÀ-Þ]\w+", sentence) for word in content_words(name)}


def _cut(text: str) -> Iterator[str]:
    return (text[at : at + _JOINED_CHARACTERS] for at in range(0, len(text), _JOINED_CHARACTERS))


def _has_the_specifics(passage: _Passage, claim: str, question: str) -> bool:
    """This needs no judgement, so it can't be talked round."""
    given = f"{passage.text} {passage.around}"
    relatives = relatives_in(claim) <= relatives_in(given)
    return relatives and _numbers(claim) <= _numbers(f"{question} {given}") and _has_names(passage, claim)


def _new_words(claim: str, passage: _Passage) -> set[str]:
    return _stems(claim) - _stems(f"{passage.text} {passage.around} {_REPORTING}")


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(_THOUSANDS.sub("", text)))


def _has_names(passage: _Passage, text: str) -> bool:
    """People type "toms" for "Tom's", and "sat" for "Saturday"."""
    known = set(content_words(f"{passage.text} {passage.around}"))
    names = content_words(" ".join(map("".join, _NAME.findall(text))))
    return all(known & {name, f"{name}s", name.removesuffix("s"), name[:3]} for name in names)


def _stems(text: str) -> set[str]:
    return {stem[:_STEM_LETTERS] for stem in stems(text)}
