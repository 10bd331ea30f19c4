"""The answer to "what do you know about me?", which names nothing to search for."""

from collections.abc import Sequence

from assistant.recall.query import Query
from assistant.records import Fact
from assistant.text.words import stem, stems

# Each is put to the pipeline. Beside it are the attributes that its answer covers.
WHO_SOMEONE_IS = {
    "What is my name?": ("name", "age"),
    "Where do I live now?": ("home", "address"),
    "What is my job now?": ("occupation", "employer"),
    "Who is my partner now?": ("partner",),
    "Who are my children?": ("child",),
    "What pets do I have?": ("pet",),
}
_SURE_FROM = 0.8


def wants_a_portrait(query: Query, facts: Sequence[Fact]) -> bool:
    asked, people = set(map(stem, query.words)), {fact.who or fact.names for fact in facts}
    return not query.for_others and all(asked.isdisjoint(stems(str(someone))) for someone in people if someone)


def other_traits(query: Query, facts: Sequence[Fact]) -> list[Fact]:
    """The latest that holds of each attribute. Confidences, and what the questions above are about, come last."""
    own = (f for f in facts if f.subject == "user" and f.attribute and f.confidence > _SURE_FROM and not f.speaker)
    lasting = [fact for fact in own if fact.holds(query.now) and not (fact.fades_at or fact.former)]
    latest = {fact.attribute: fact for fact in sorted(lasting, key=lambda fact: fact.at)}.values()
    asked = {name for names in WHO_SOMEONE_IS.values() for name in names}
    return sorted(latest, key=lambda fact: (fact.attribute in asked, fact.delicate, -fact.at.timestamp()))
