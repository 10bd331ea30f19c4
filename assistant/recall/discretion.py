"""When a confidence may reach the model: health, money, sex, grief or trouble with the law."""

from collections.abc import Sequence

from assistant.attributes import traits_of
from assistant.recall.query import Query
from assistant.records import Fact
from assistant.text.words import stems

_ASKED_ABOUT_FROM = 0.1  # The odds that it is wanted.
_STEM_LETTERS = 5  # So that "allergies" names an allergy.


def may_be_shown(query: Query, facts: Sequence[Fact], odds: float) -> bool:
    """`facts` are those that a memory states. Words in which none was found may hold anything."""
    unnamed = unnamed_confidences(facts, query.text)
    if query.for_others:
        return bool(facts) and not unnamed
    is_asked_about = odds > _ASKED_ABOUT_FROM or query.reviews
    if query.reminding > 0.5:
        return is_asked_about or not unnamed
    return all(map(_bears_on_safety, unnamed))


def unnamed_confidences(facts: Sequence[Fact], request: str) -> list[Fact]:
    """A request names one by its value, or by what sort of thing it is."""
    said = _starts(request)
    return [
        fact for fact in facts if fact.delicate and said.isdisjoint(_starts(f"{fact.value} {fact.attribute or ''}"))
    ]


def _bears_on_safety(fact: Fact) -> bool:
    return fact.kind == "health" or traits_of(fact.attribute).heading in ("health", "food")


def _starts(text: str) -> set[str]:
    return {stem[:_STEM_LETTERS] for stem in stems(text)}
