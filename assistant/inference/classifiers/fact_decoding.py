"""From the fact reader's outputs for one excerpt to stretches of its text. Importing this module imports torch."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding

from assistant.inference.classifiers.fact_inputs import Excerpt, Span, as_sorted
from assistant.inference.classifiers.fact_labels import CLASSES, FLAGS, KEPT_KINDS, KINDS, OWN_WORDS, POINTERS
from assistant.inference.classifiers.fact_network import BEGINS, INSIDE, OUTSIDE, ReaderHeads, tokens_in
from assistant.inference.classifiers.fact_reading import SentenceReading, ValueReading
from assistant.records import Someone

_MAY_BE_A_FACT = 0.03
_FURTHER_VALUE_FROM = 0.3
_LONGEST_NAME = 8  # Tokens.
_JOINED = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]{2}|\d[.,:/-]\d|\w['’-]\w")  # No word ends inside these.
_POSSESSIVE = re.compile(r"['’]s?$", re.I)


Sorter = Callable[[list[str]], dict[str, Any]]


def decode(
    heads: ReaderHeads, sort: Sorter, states: Any, excerpt: Excerpt, encoding: Encoding, every_sentence: bool
) -> list[SentenceReading]:
    """`states` is a batch of one."""
    states = heads.norm(states)
    found = [(span, place) for span in excerpt.sentences if (place := tokens_in(encoding, 1, span))]
    if not found:
        return []
    logits, features = heads.of_sentences(states, [(0, *place) for _, place in found])
    tags = heads.tags(states[0]).softmax(1).numpy()
    readings = []
    for ((start, end), place), row, vector in zip(found, logits, features, strict=True):
        kinds = dict(zip(KINDS, row[:-1].softmax(0).tolist(), strict=True))
        span = start + excerpt.start, end + excerpt.start
        reading = SentenceReading(span, kinds, float(row[-1].sigmoid()), vector.numpy(), [])
        if every_sentence or reading.keep >= _MAY_BE_A_FACT:
            tagged = _tagged(tags, place, encoding)
            reading.values.extend(_values(heads, sort, states, _Text(excerpt, encoding), tagged))
        readings.append(reading)
    return readings


class _Text:
    def __init__(self, excerpt: Excerpt, encoding: Encoding) -> None:
        self.start = excerpt.start
        self.owners = np.array([-1 if text is None else text for text in encoding.sequence_ids])
        self._texts = excerpt.context, excerpt.text
        self._offsets = encoding.offsets

    def span(self, first: int, last: int) -> Span:
        """Of whole words."""
        text, start, end = self._texts[self.owners[first]], self._offsets[first][0], self._offsets[last][1]
        start = end - len(text[start:end].lstrip())
        while start > 0 and _is_inside_a_word(text, start):
            start -= 1
        while end < len(text) and _is_inside_a_word(text, end):
            end += 1
        return start, end

    def words(self, place: tuple[int, int] | None) -> str:
        said = self._texts[self.owners[place[0]]][slice(*self.span(*place))] if place else ""
        return _POSSESSIVE.sub("", " ".join(said.split()).strip('.,;:!?()"“”|…'))

    def stretch(self, first: int, last: int) -> str:
        return self._texts[1][slice(*self.span(first, last))].strip(" \n.,;:!?")

    def in_message(self, first: int, last: int) -> Span:
        start, end = self.span(first, last)
        return start + self.start, end + self.start


def _is_inside_a_word(text: str, place: int) -> bool:
    tries = (_JOINED.match(text, start) for start in range(max(0, place - 2), place))
    return any(match and match.end() > place for match in tries)


def _tagged(tags: Any, sentence: tuple[int, int], encoding: Encoding) -> list[tuple[int, int, float]]:
    """The likeliest value of a sentence, and any other that is likely enough."""
    free, starts = np.zeros(len(tags)), tags[:, BEGINS] > tags[:, INSIDE]
    free[sentence[0] : sentence[1] + 1] = 1e-6 + 1 - tags[sentence[0] : sentence[1] + 1, OUTSIDE]
    starts[1:] &= np.array(encoding.word_ids[1:]) != np.array(encoding.word_ids[:-1])
    found: list[tuple[int, int, float]] = []
    while (odds := float(free.max())) >= (_FURTHER_VALUE_FROM if found else 0):
        first = last = int(free.argmax())
        while not starts[first] and free[first - 1] > 0.45 * odds:
            first -= 1
        while not starts[last + 1] and free[last + 1] > 0.45 * odds:
            last += 1
        free[first : last + 1] = 0
        if odds > 0.6 or not any(first - 2 <= end and start <= last + 2 for start, end, _ in found):
            found.append((first, last, odds))
    return sorted(found)


def _values(
    heads: ReaderHeads, sort: Sorter, states: Any, text: _Text, tagged: Sequence[tuple[int, int, float]]
) -> Iterator[ValueReading]:
    if not tagged:
        return
    places = [(first, last) for first, last, _ in tagged]
    found = heads.of_values(states, torch.ones(states.shape[:2], dtype=torch.bool), [(0, *place) for place in places])
    pointers = [
        dict(zip(POINTERS, row.softmax(1).unflatten(0, (-1, 2)).numpy(), strict=True)) for row in found["pointers"]
    ]
    quotes = [_around(place, ends["quote"] * (text.owners == 1)) for place, ends in zip(places, pointers, strict=True)]
    pairs = (as_sorted(text.stretch(*quote), text.stretch(*place)) for quote, place in zip(quotes, places, strict=True))
    second = sort([words for pair in pairs for words in pair])
    clarity, attributes = ((found["attribute"] + second["attribute"]) / 2).softmax(1).max(1)
    flagged = found["flags"] + second["flags"] / 2 > 0
    senses = (127 * torch.cat([found["sense"], second["sense"]], 1) / 2**0.5).round().to(torch.int8)
    for n, ends in enumerate(pointers):
        attribute = CLASSES[int(attributes[n])]
        yield ValueReading(
            odds=tagged[n][2],
            value=text.in_message(*places[n]),
            quote=text.in_message(*quotes[n]),
            attribute=attribute if attribute != OWN_WORDS else _pointed(text, ends["attribute"]).lower() or None,
            clarity=float(clarity[n]),
            sense=senses[n].numpy().tobytes(),
            kinds=dict(zip(KEPT_KINDS, found["kind"][n].softmax(0).tolist(), strict=True)),
            who=_someone(text, ends["relation"], ends["name"]),
            names=_someone(text, ends["new relation"], ends["new name"]),
            **dict(zip(FLAGS, flagged[n].tolist(), strict=True)),
        )


def _around(value: tuple[int, int], ends: Any) -> tuple[int, int]:
    first, last = value
    return int(ends[0, : first + 1].argmax()), last + int(ends[1, last:].argmax())


def _someone(text: _Text, relation: Any, name: Any) -> Someone | None:
    """Doubt over which word says who must not pass for "nobody"."""
    nobody = relation[0, 0], name[0, 0]
    if nobody[0] * nobody[1] > 0.5:
        return None
    bar = max(0.5, min(nobody))
    found = Someone(_pointed(text, relation, bar), _pointed(text, name, bar))
    return Someone(name=found.name) if found.name and found.relation.lower() in found.name.lower() else found


def _pointed(text: _Text, ends: Any, none_above: float = 0.5) -> str:
    if ends[0, 0] > none_above:
        return ""
    first = int((ends[0] * (text.owners >= 0)).argmax())
    reach = slice(first, first + _LONGEST_NAME)
    return text.words((first, first + int((ends[1, reach] * (text.owners[reach] == text.owners[first])).argmax())))
