"""The relatives that a text speaks of, whichever words it uses for them."""

import re

from assistant.text.words import content_words, stem, words

_WORDS = {
    "mother": "mother mum mom mam mummy mommy mama",
    "father": "father dad daddy papa",
    "grandmother": "grandmother grandma gran granny nan nana",
    "grandfather": "grandfather grandpa grandad granddad",
    "partner": "partner wife husband spouse hubby girlfriend boyfriend gf bf fiance fiancee married",
    "sister": "sister sis",
    "brother": "brother bro",
    "son": "son boy lad",
    "daughter": "daughter girl",
    "aunt": "aunt auntie aunty",
    **{word: word for word in ("uncle", "cousin", "niece", "nephew", "grandson", "granddaughter")},
}
_RELATIVE_OF = {word: relative for relative, terms in _WORDS.items() for word in terms.split()}
_MENTION = re.compile(rf"\b(step[- ]?|half[- ])?({'|'.join(_RELATIVE_OF)})s?([- ]in[- ]law)?s?\b")


def relatives_in(text: str) -> set[tuple[str, bool, bool]]:
    """Each with whether it is a step or half relative, and whether an in-law."""
    return {(_RELATIVE_OF[word], bool(step), bool(in_law)) for step, word, in_law in _MENTION.findall(text.lower())}


def relation_of(said: str) -> str:
    """The same for "mum" and "mother", "cats" and "cat", and "big sister" and "sister"."""
    if len(found := relatives_in(said)) == 1 and "ex" not in words(said):
        relative, step, in_law = found.pop()
        return f"{'step' * step}{relative}{' in law' * in_law}"
    return " ".join(map(stem, content_words(said)))
