"""The relatives that a text speaks of, whichever words it uses for them."""

import re

from assistant.text.words import fold, stem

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
    """The same for "mum" and "mother", or "cats" and "cat". The last word is the sort of relation, and that alone."""
    plain = _MENTION.sub(lambda m: f"{'step' * bool(m[1])}{_RELATIVE_OF[m[2]]}{'-in-law' * bool(m[3])}", said.lower())
    parts = [stem(fold(word)) for word in plain.split() if word not in ("my", "our", "the", "a", "an")]
    # A friend's mother is no mother of the user's, and an ex-wife no wife.
    is_another = len(parts) > 1 and (parts[0] == "ex" or any(word.endswith("s") for word in plain.split()[:-1]))
    return ("-" if is_another else " ").join(parts)
