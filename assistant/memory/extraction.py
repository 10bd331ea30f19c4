"""From the fact reader's view of a message to its statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed
from math import exp, log

from assistant.attributes import traits_of
from assistant.inference.classifiers import facts as reader
from assistant.inference.classifiers.fact_inputs import Excerpt, Span, excerpts, is_in_a_game
from assistant.inference.classifiers.fact_reading import SentenceReading, ValueReading
from assistant.inference.protocol import Stopped
from assistant.memory.fact_dates import FADING
from assistant.memory.feedback import UserFeedback
from assistant.memory.statements import KEPT_FROM, REVIEWED_FROM, WHOLE_UP_TO, Statement, tidied
from assistant.text.words import content_words

_MAY_BE_NEWS_FROM = 0.08
_NAMED_FROM = 0.25
_FURTHER_IF_UNCLEAR = 0.25
_AFTER_AN_INTRODUCTION = 8  # Characters.
# The reader would keep what a question takes for granted, and "Where does my brother keep bees?" may be a guess.
_ONLY_A_QUESTION = re.compile(
    r"(?:wh(?:at|ere|en|o|ich|y)|how)\b[^,;:]*\?|(?:is|are|do|does|did|was|has|have)\b[^,;:]{0,60}\?"
    r"|(?:wh(?:at|ere|en|o|y)|how)(?:'?s| is| are| do| does| did)(?: \S+){1,6}",
    re.I,
)
_PARTS_OF_A_LONG_TEXT = 4
_IN_A_GAME = 0.7
_AFTER_A_PASTE = 0.45  # What is left of a statement's odds where a pasted text may still be going on.


@dataclass
class Extracted:
    statements: list[Statement] = field(default_factory=list)  # With those that are too weak even for review.
    pretend: bool = False
    opens_game: bool = False


class Extractor:
    def __init__(self, tuning: UserFeedback) -> None:
        self._tuning = tuning
        self._of_a_long_text: dict[Excerpt, list[SentenceReading]] = {}  # So that an interruption loses none.

    def read(self, text: str, context: str = "", stopped: Stopped = bool) -> Extracted:
        parts = self._read_in_parts(text, context, stopped)
        announced = len(parts) > 1 and parts[0][0].borrowed < 0.5 < parts[0][-1].borrowed
        found = Extracted()
        for number, part in enumerate(parts):
            for sentence in part:
                share = _AFTER_A_PASTE if announced and number else _IN_A_GAME if is_in_a_game(context) else 1
                found.statements += self._statements(text, sentence, part, share)
                found.pretend |= sentence.kinds["fiction"] > 0.5
                found.opens_game |= sentence.opens_game > 0.5
        found.statements = tidied(found.statements)
        return found

    def whole(self, text: str) -> Statement:
        """Words that the user chose to have kept. If they hold several facts, they go on no one timeline."""
        sentences = reader.read(next(excerpts(text, "")), every_sentence=True) or [reader.read_as_one(text)]
        values = sorted((value for s in sentences for value in s.values), key=lambda value: -value.odds)
        sure = [value for value in values if value.odds >= KEPT_FROM]
        introduced = [value.who for value in sure if value.who]
        main = [value for value in sure if not (value.names and value.names in introduced)] or values[:1]
        if len({value.attribute for value in main}) == 1 and sentences[-1].span[1] == len(text):
            return Statement(text, (0, len(text)), _named_if_clear(main[0]), 1.0)
        lasting = min(main, key=lambda value: sum(value.kinds[kind] for kind in FADING))
        shapeless = changed(lasting, attribute=None, sense=b"", private=any(value.private for value in main))
        return Statement(text, (0, len(text)), shapeless, 1.0)

    def manner(self, text: str) -> SentenceReading:
        """Of a few words, taken as one sentence."""
        return reader.read_as_one(text)

    def drop_words(self) -> None:
        self._of_a_long_text = {}

    def _read_in_parts(self, text: str, context: str, stopped: Stopped) -> list[list[SentenceReading]]:
        parts = list(excerpts(text, context))
        known = {part: self._of_a_long_text[part] for part in parts if part in self._of_a_long_text}
        if len(parts) > _PARTS_OF_A_LONG_TEXT:
            self._of_a_long_text = known
        for part in parts:
            if part not in known:
                known[part] = reader.read(part, stopped)
        return list(filter(None, (known[part] for part in parts)))

    def _statements(
        self, text: str, sentence: SentenceReading, part: Sequence[SentenceReading], share: float
    ) -> Iterator[Statement]:
        if not sentence.values or _ONLY_A_QUESTION.fullmatch(text, *sentence.span):
            return
        main = max(sentence.values, key=lambda value: value.odds * (1 + value.clarity))
        keep = self._tuning.keep_probability(sentence, _worth_keeping(sentence, main, part))
        odds = [keep if value is main else _further(value, keep) for value in sentence.values]
        likely = [value for value, own in zip(sentence.values, odds, strict=True) if own >= REVIEWED_FROM]
        alone = sum(not any(_introduces(value, other) for other in likely) for value in likely) <= 1
        for value, sure in zip(sentence.values, odds, strict=True):
            if sure * share < _MAY_BE_NEWS_FROM or (value is not main and sure < KEPT_FROM and not value.former):
                continue
            takes_the_sentence = alone and not any(_introduces(value, other) for other in likely)
            start, end = _quote(text, sentence.span, value, takes_the_sentence)
            start = min([start, *(other.quote[0] for other in likely if _introduces(other, value))])
            yield Statement(text, (start, end), _named_if_clear(value), sure * share)


def _worth_keeping(sentence: SentenceReading, value: ValueReading, part: Sequence[SentenceReading]) -> float:
    """What is said around a request mostly matters to that task alone, unless it clearly has an attribute.

    The weights are a logistic fit, on the checks that docs/figures.md lists.
    """
    keep = min(max(sentence.keep, 1e-4), 1 - 1e-4)
    for_a_task = max(other.asks + other.borrowed + other.kinds["hypothetical"] for other in part)
    score = 0.48 * log(keep / (1 - keep)) + 1.9 * value.clarity - (1.4 + 0.9 * log(min(len(part), 4))) * for_a_task
    return 1 / (1 + exp(0.15 - score))


def _named_if_clear(value: ValueReading) -> ValueReading:
    """No attribute is better than a wrong one, which would put it on another's timeline."""
    return value if value.clarity >= _NAMED_FROM else changed(value, attribute=None)


def _further(value: ValueReading, keep: float) -> float:
    """A second value that fits no attribute is mostly a detail of the first, and a doubtful one is not worth asking."""
    odds = min(keep, value.odds) * min(1, _FURTHER_IF_UNCLEAR + value.clarity)
    return odds if odds >= KEPT_FROM else odds / 2


def _introduces(one: ValueReading, other: ValueReading) -> bool:
    """As "my brother Tavi" does just before "keeps bees"."""
    is_just_before = one.value[1] <= other.value[0] and other.quote[0] - one.quote[1] <= _AFTER_AN_INTRODUCTION
    return bool(one.names and other.who and not one.who and traits_of(one.attribute).names and is_just_before)


def _quote(text: str, sentence: Span, value: ValueReading, alone: bool) -> Span:
    """A whole sentence is safest, as no "not" or "maybe" is cut off."""
    start, end = min(sentence[0], value.quote[0]), max(sentence[1], value.quote[1])
    rest = text[start : value.quote[0]] + text[value.quote[1] : end]
    if (alone and end - start <= WHOLE_UP_TO and len(rest) <= 0.6 * (end - start)) or not content_words(rest):
        return start, end
    closes = not text[value.quote[1] : end].strip(".!… ")
    return value.quote[0], end if closes else value.quote[1]
