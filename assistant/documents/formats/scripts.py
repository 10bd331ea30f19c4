"""Raised and lowered text as plain text, so that 10³ does not become 103."""

import re

_PLAIN = "0123456789+-−–=()"
_RAISED = dict(zip(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", strict=True))
_LOWERED = dict(zip(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# The endings of ordinals, references in brackets, and signs such as ® mean the same on the line.
_CLEAR_ON_THE_LINE = re.compile(r"st|nd|rd|th|er?|re|ème|o|\[.*\]|\W*")


def raised(text: str) -> str:
    return text if _CLEAR_ON_THE_LINE.fullmatch(text.strip()) else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    if all(character in forms or character.isspace() for character in text):
        return "".join(forms.get(character, character) for character in text)
    return text.replace(text.strip(), f"{sign}({text.strip()})")
