"""Who is meant by "my sister", "Ana" or both. It is worked out from the facts each time, so it forgets with them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from assistant.records import Fact, Someone
from assistant.text.relatives import relation_of
from assistant.text.words import stem, words

_PRONOUNS = frozenset({"he", "him", "his", "hes", "she", "her", "shes", "they", "them", "their", "theyre", "it", "its"})


@dataclass(frozen=True)
class Person:
    """With neither a name nor a relation, it is not known who."""

    name: frozenset[str] = frozenset()
    relation: str = ""
    said: Someone = field(default=Someone(), compare=False)

    @property
    def is_known(self) -> bool:
        return bool(self.name or self.relation)

    @property
    def label(self) -> str:
        name = self.said.name
        return (name.title() if name.islower() or name.isupper() else name) or self.said.relation.lower() or "someone"

    def is_same(self, other: "Person") -> bool:
        """ "Ana" may be "Ana Silva", but a cousin is no colleague, whatever they are called."""
        if self.name and other.name:
            differ = self.relation and other.relation and self.relation != other.relation
            return (self.name <= other.name or other.name <= self.name) and not differ
        return self == other and self.is_known


def person(said: Someone) -> Person:
    relation = "" if said.relation.lower() in _PRONOUNS else said.relation
    return Person(frozenset(map(stem, words(said.name))), relation_of(relation), Someone(relation, said.name))


def introduced_by(fact: Fact) -> list[Person]:
    """Those whom it gives both a relation and a name."""
    pairs = [fact.who, fact.names if fact.who is None else None]
    if fact.who and fact.attribute == "name" and not fact.former:
        pairs.append(Someone(fact.who.relation, fact.value))
    return [found for said in pairs if said and (found := person(said)).name and found.relation]


class People:
    def __init__(self, introducing: Callable[[Person], Iterable[Fact]]) -> None:
        """`introducing` gives the facts that may introduce someone with this name or relation."""
        self._introducing = introducing

    def subject_of(self, fact: Fact) -> Person | None:
        """None for the writer."""
        return self.meant(fact.who or Someone(), fact) if fact.subject == "other" else None

    def meant(self, said: Someone, by: Fact) -> Person:
        """A relation means the one who had it at the time or, if none was known yet, the first to be named."""
        vague = person(said)
        if not vague.is_known or (vague.name and vague.relation):
            return vague
        known = sorted(
            (
                (fact, found)
                for fact in self._introducing(vague)
                if fact.status == "kept" and fact.speaker == by.speaker and fact.holds_in(by.project)
                for found in introduced_by(fact)
                if (found.is_same(vague) if vague.name else found.relation == vague.relation)
            ),
            key=lambda pair: pair[0].since,
        )
        parted = {found for fact, found in known if fact.who is None and (fact.former or fact.outdated(by.since))}
        then = [found for fact, found in known if fact.since <= by.since and (vague.name or found not in parted)]
        options = (
            then
            or [found for fact, found in known if fact.since > by.since][: 1 if vague.relation == "partner" else None]
        )
        return options[0] if options and all(options[0].is_same(other) for other in options) else vague
