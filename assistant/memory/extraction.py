"""From the fact reader's view of a message to its statements."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from dataclasses import replace as changed

from assistant.attributes import traits_of
from assistant.inference.classifiers import facts as reader
from assistant.inference.classifiers.fact_inputs import Excerpt, Span, excerpts
from assistant.inference.classifiers.fact_reading import SentenceReading, ValueReading
from assistant.inference.protocol import Stopped
from assistant.memory.fact_dates import FADING
from assistant.memory.feedback import UserFeedback
from assistant.memory.statements import KEPT_FROM, REVIEWED_FROM, WHOLE_UP_TO, Statement, tidied
from assistant.text.words import content_words

_MAY_BE_NEWS_FROM = 0.08
_AFTER_AN_INTRODUCTION = 8  # Characters.
_PARTS_OF_A_LONG_TEXT = 4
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
                found.statements += self._statements(text, sentence, _AFTER_A_PASTE if announced and number else 1)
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
            return Statement(text, (0, len(text)), main[0], 1.0)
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

    def _statements(self, text: str, sentence: SentenceReading, share: float) -> Iterator[Statement]:
        keep = self._tuning.keep_probability(sentence)
        best = max((value.odds for value in sentence.values), default=0)
        # Which words are the value may be in doubt, where it is not that the sentence has one.
        odds = [(2 * keep + v.odds) / 3 if v.odds == best else min(keep, v.odds) for v in sentence.values]
        likely = [value for value, own in zip(sentence.values, odds, strict=True) if own >= REVIEWED_FROM]
        alone = sum(not any(_introduces(value, other) for other in likely) for value in likely) <= 1
        for value, sure in zip(sentence.values, odds, strict=True):
            if sure * share < _MAY_BE_NEWS_FROM:
                continue
            is_main = alone and not any(_introduces(value, other) for other in likely)
            start, end = _quote(text, sentence.span, value, is_main)
            start = min(start, *(other.quote[0] for other in likely if _introduces(other, value)), end)
            yield Statement(text, (start, end), value, sure * share)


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
