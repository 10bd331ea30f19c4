"""The answer to "what do you know about me?", which names nothing to search for."""

from collections.abc import Sequence
from itertools import groupby

from assistant.attributes import traits_of
from assistant.recall.query import Query
from assistant.records import Fact
from assistant.text.words import stem, stems

_WHO_SOMEONE_IS = ("name", "home", "occupation", "partner", "child", "employer", "pet", "age", "address", "studies")


def portrait(query: Query, facts: Sequence[Fact]) -> list[Fact]:
    """The latest on each thing that says who the user is, and then the rest. Nothing, if it names someone else."""
    asked = set(map(stem, query.words))
    if any(stems(str(someone)) & asked for someone in {fact.who or fact.names for fact in facts} if someone):
        return []
    own = (fact for fact in facts if fact.subject == "user" and fact.attribute and not fact.speaker)
    lasting = [fact for fact in own if fact.holds(query.now) and not (fact.fades_at or fact.former)]
    lasting.sort(key=lambda fact: (fact.attribute, fact.at), reverse=True)
    places = {name: n for n, name in enumerate(_WHO_SOMEONE_IS)}
    ranked = {
        fact.id: (name not in places, rank, places.get(name or "", 0), fact.delicate, -fact.at.timestamp())
        for name, alike in groupby(lasting, lambda fact: fact.attribute)
        for rank, fact in enumerate(alike)
        if not (rank and traits_of(name).one)
    }
    return sorted((fact for fact in lasting if fact.id in ranked), key=lambda fact: ranked[fact.id])
