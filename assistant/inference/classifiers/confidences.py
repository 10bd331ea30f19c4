"""How likely a text is to touch on health, money, sex, grief or trouble with the law, even as a question."""

from assistant.attributes import ATTRIBUTES, vocabulary
from assistant.inference.encoders import Floats
from assistant.text.words import stems

CONFIDENCE_FROM = 0.5
IN_DOUBT_FROM = 0.1


def confidence_odds(text: str, vectors: Floats) -> float:
    said = stems(text)
    values = (
        value
        for name in ATTRIBUTES
        if ATTRIBUTES[name].private
        for value in vocabulary()[name].get("values", "").split(", ")
    )
    return float(any(value in said for value in values))
