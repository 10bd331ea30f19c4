"""From the fact reader's view of a message to its statements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed
from datetime import datetime
from typing import cast

from msgspec.structs import replace

from assistant.attributes import traits_of
from assistant.inference.classifiers import facts as reader
from assistant.inference.classifiers.fact_inputs import Excerpt, Span, excerpts
from assistant.inference.classifiers.fact_reading import SentenceReading, ValueReading
from assistant.inference.protocol import Stopped
from assistant.memory.fact_dates import FADING, timed
from assistant.memory.feedback import UserFeedback
from assistant.records import LEARNER, DateOrder, Fact, FactKind, Quote
from assistant.text.codes import find_codes
from assistant.text.words import content_words

KEPT_FROM = 0.5
REVIEWED_FROM = 0.35
_MAY_BE_NEWS_FROM = 0.08
_WHOLE_UP_TO = 160  # Characters. The only fact of a longer sentence is cut out of it.
_AFTER_AN_INTRODUCTION = 8  # Characters.
_FADES_FROM = 0.6  # Fading is the graver mistake.
_PARTS_OF_A_LONG_TEXT = 4
_AFTER_A_PASTE = 0.45  # What is left of a statement's odds where a pasted text may still be going on.


@dataclass(frozen=True)
class Statement:
    message: str
    quote: Span
    reading: ValueReading
    sure: float

    @property
    def text(self) -> str:
        return self.message[slice(*self.quote)].strip(" \n,;:")

    @property
    def kind(self) -> FactKind:
        kinds, attribute = self.reading.kinds, self.reading.attribute
        fades = sum(kinds[kind] for kind in FADING) > _FADES_FROM
        # These put a fact in every prompt, so the attribute must agree.
        needs = {"name": "name", "instruction": "reply style", "temporary": "reply style"}
        fitting = (kind for kind in kinds if (kind in FADING) == fades and needs.get(kind, attribute) == attribute)
        return "name" if attribute == "name" else cast(FactKind, max(fitting, key=kinds.__getitem__))

    def fact(self, at: datetime, message_id: str | None = None, order: DateOrder | None = None) -> Fact:
        reading, traits = self.reading, traits_of(self.reading.attribute)
        fact = Fact(
            quotes=(Quote(self.text, at, message_id, tuple(find_codes(self.text))),),
            kind=self.kind,
            subject="other" if reading.who else "user",
            who=reading.who,
            attribute=reading.attribute,
            value=" ".join(self.message[slice(*reading.value)].strip(" \n.,;:!?").split()),
            former=reading.former,
            names=reading.names if traits.names else None,
            sense=reading.sense,
            learner=LEARNER,
            confidence=round(self.sure, 2),
            status="kept" if self.sure >= KEPT_FROM else "review",
            delicate=reading.private or traits.private,
        )
        if fact.quotes[0].codes and fact.kind in ("state", "temporary"):
            fact = replace(fact, kind="reference")
        around = self.message if len(self.message) <= 2 * _WHOLE_UP_TO else ""
        return timed(fact, reading.kinds, order, around)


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
        found.statements = [one for one in found.statements if not _is_in_passing(one, found.statements)]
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
    if (alone and end - start <= _WHOLE_UP_TO and len(rest) <= 0.6 * (end - start)) or not content_words(rest):
        return start, end
    closes = not text[value.quote[1] : end].strip(".!… ")
    return value.quote[0], end if closes else value.quote[1]


def _is_in_passing(one: Statement, others: Sequence[Statement]) -> bool:
    """ "My sister" is no second fact beside "My sister lives in Porto"."""
    names = one.reading.names
    return bool(names and not names.name and traits_of(one.reading.attribute).names) and any(
        other.reading.who == names and other.sure >= KEPT_FROM and other.kind not in FADING
        for other in others
        if other.quote[0] <= one.quote[0] and one.quote[1] <= other.quote[1] and other is not one
    )
