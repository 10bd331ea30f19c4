"""Words that are being erased, and which of them would give the rest away."""

import re
from collections.abc import Set
from datetime import datetime
from functools import cached_property

from assistant.inference.classifiers.word_ranks import EVERYDAY_BELOW, RARE_FROM, Ranks
from assistant.text.dates_words import MONTHS, WEEKDAYS
from assistant.text.sentences import split_sentences
from assistant.text.words import FUNCTION_WORDS, content_words, fold, stem, words

_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+")
_ROOT_LETTERS = 6  # So that "allergic" finds "allergy".
_RESPELT = "eily"  # A stem may end in these where its word does not: "hoping" gives "hope".
_SOUGHT_ONE_BY_ONE = 20
_SIGNS = {code: " " for code in range(128) if not chr(code).isalnum()}
_FEWEST_KEYS = 2
_FEWEST_WORDS_QUOTED = 3


def root(word: str) -> str:
    start = stem(word)
    return start[:_ROOT_LETTERS] if start.isalpha() else start


def roots_of(text: str) -> set[str]:
    return set(map(root, set(content_words(text))))


class Sieve:
    """Which of some roots a text has. It is quick enough for every message of a vault."""

    def __init__(self, roots: Set[str]) -> None:
        self._roots = roots
        self._starts = {root.rstrip(_RESPELT) for root in roots}
        self._seen: set[str] = set()
        self._wanted: dict[str, str] = {}

    def __call__(self, text: str) -> set[str]:
        folded = fold(text) if self._roots else ""
        if len(self._roots) <= _SOUGHT_ONE_BY_ONE and not any(start in folded for start in self._starts):
            return set()
        said = set(folded.translate(_SIGNS).split() if folded.isascii() else words(folded))
        if new := said - self._seen:
            self._seen |= new
            self._wanted.update((word, root(word)) for word in new - FUNCTION_WORDS if root(word) in self._roots)
        return {self._wanted[word] for word in self._wanted.keys() & said}


class Original:
    def __init__(self, text: str, at: datetime, ranks: Ranks, *, in_profile: bool = False) -> None:
        self.text = text
        self.at = at
        self.in_profile = in_profile
        self._ranks = ranks

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each root, and a word that has it."""
        return {root(word): word for word in sorted(set(content_words(self.text)), key=lambda w: (self._rank(w), w))}

    @cached_property
    def rare(self) -> set[str]:
        """With names and codes."""
        return {r for r, word in self.spellings.items() if self._rank(word) >= RARE_FROM}

    @cached_property
    def keys(self) -> set[str]:
        """Its rare words, or else the least common that it has."""
        ranked = sorted(self.spellings, key=lambda r: (self._rank(self.spellings[r]), r), reverse=True)
        uncommon = [r for r in ranked if self._rank(self.spellings[r]) >= EVERYDAY_BELOW]
        return {*self.rare, *uncommon[:_FEWEST_KEYS]} or {r for r in ranked[:1] if len(r) > 2}

    @cached_property
    def telling(self) -> set[str]:
        """All but its everyday words."""
        return self.keys | {r for r, word in self.spellings.items() if self._rank(word) >= EVERYDAY_BELOW}

    def is_quoted_in(self, sentence: str) -> bool:
        said = f" {' '.join(words(sentence))} "
        return any(phrase in said for phrase in self._phrases)

    @cached_property
    def _phrases(self) -> list[str]:
        sentences = (words(sentence) for sentence in split_sentences(self.text) if roots_of(sentence) & self.keys)
        return [f" {' '.join(sentence)} " for sentence in sentences if len(sentence) >= _FEWEST_WORDS_QUOTED]

    @cached_property
    def _names(self) -> set[str]:
        return {fold(name) for name in _NAME.findall(self.text)}

    def _rank(self, word: str) -> int:
        if len(word) < (3 if word.isdigit() else 2) or word in WEEKDAYS or (word in MONTHS and len(word) > 3):
            return 0
        return RARE_FROM if word in self._names else self._ranks[word]
