"""Whether a text is in English, which is all that the classifiers and the cross-encoder can read."""

import re
from functools import cache
from threading import Lock
from typing import Any

from assistant.text.words import fold

_LAST_LATIN_LETTER = "\u024f"
_MOST_CHARACTERS = 600
_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?")
# The widely written ones in Latin letters. With all 140, some language would fit any rare name.
_RIVALS = "ca cs da de es et fi fr hr hu id it lt lv ms nl no pl pt ro sk sl sq sv sw tl tr vi"
_SURELY_FOREIGN = 15  # Log-odds. Short English that is full of names comes close to it.
_PROBABLY_FOREIGN = 8
_loading = Lock()


def in_other_script(text: str) -> bool:
    """The cross-encoder sees such texts as all alike."""
    letters = [letter for letter in fold(text) if letter.isalpha()]
    return sum(letter > _LAST_LATIN_LETTER for letter in letters) > 0.3 * len(letters)


def is_foreign(text: str) -> bool:
    """Beyond doubt, since it switches the English classifiers off."""
    return in_other_script(text) or _odds_against_english(text) > _SURELY_FOREIGN


def may_be_english(text: str) -> bool:
    """For a sentence where another language is expected, so that less is needed to say no."""
    return not in_other_script(text) and _odds_against_english(text) < _PROBABLY_FOREIGN


def load_identifier() -> Any:
    """It takes most of a second, the first time."""
    with _loading:
        return _identifier()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(["en", *_RIVALS.split()])
    return identifier


def _odds_against_english(text: str) -> float:
    said = " ".join(_WORD.findall(text[:_MOST_CHARACTERS].lower().replace("’", "'")))
    scores: dict[str, float] = dict(load_identifier().rank(f" {said} "))  # The spaces mark the first and last words.
    english = scores.pop("en")
    return max(scores.values()) - english
