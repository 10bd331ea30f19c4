"""Who is meant by "my sister", "Ana" or both. It is worked out from the facts each time, so it forgets with them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache

from assistant.recall.walls import Sight
from assistant.records import Fact, Someone
from assistant.text.relatives import relation_of
from assistant.text.words import stem, words

_NEVER_THE_ONLY = ("friend", "mate", "buddi", "colleagu", "cowork", "neighbo", "client", "cousin", "kid", "child")
_PRONOUNS = frozenset({"he", "him", "his", "hes", "she", "her", "shes", "they", "them", "their", "theyre", "it", "its"})


@dataclass(frozen=True)
class Person:
    """With neither a name nor a relation, it is not known who."""

    name: frozenset[str] = frozenset()
    relation: str = ""
    said: Someone = field(default=Someone(), compare=False)
    one_of_many: bool = field(default=False, compare=False)  # As "a friend" is.

    @property
    def is_known(self) -> bool:
        return bool(self.name or self.relation)

    @property
    def label(self) -> str:
        name = self.said.name
        return (name.title() if name.islower() or name.isupper() else name) or self.said.relation.lower() or "someone"

    @property
    def sort(self) -> str:
        """ "Sister", for a big sister."""
        return self.relation.rpartition(" ")[2]

    def is_same(self, other: "Person") -> bool:
        """ "Ana" may be "Ana Silva", but a cousin is no colleague, whatever they are called."""
        if self.name and other.name:
            differ = self.relation and other.relation and self.sort != other.sort
            return (self.name <= other.name or other.name <= self.name) and not differ
        return self == other and self.is_known and not (self.one_of_many or other.one_of_many)


def person(said: Someone) -> Person:
    relation = "" if said.relation.lower() in _PRONOUNS else said.relation
    return Person(frozenset(map(stem, words(said.name))), relation_of(relation), Someone(relation, said.name))


def introduced_by(fact: Fact) -> list[Person]:
    """Those whom it gives both a relation and a name."""
    pairs = [fact.who, fact.names if fact.who is None else None]
    if fact.who and fact.attribute == "name" and not fact.former:
        pairs.append(Someone(fact.who.relation, fact.value))
    return [found for said in pairs if said and (found := person(said)).name and found.relation]


_Introduction = tuple[Person, datetime, datetime | None]  # From when they had the relation, and until when.


class People:
    """Good for as long as no fact changes."""

    def __init__(self, introducing: Callable[[Person], Iterable[Fact]]) -> None:
        """`introducing` gives the facts that may introduce someone with this name or relation."""
        self._introducing = introducing
        self._person = cache(person)
        self._introductions = cache(self._find_introductions)

    def subject_of(self, fact: Fact) -> Person | None:
        """None for the writer."""
        return self.meant(fact.who or Someone(), fact) if fact.subject == "other" else None

    def meant(self, said: Someone, by: Fact) -> Person:
        """A relation means the one who had it at the time or, if none was known yet, the first to be named."""
        vague = self._person(said)
        if not vague.is_known or (vague.name and vague.relation):
            return vague
        if not vague.name and vague.relation.startswith(_NEVER_THE_ONLY):
            return replace(vague, one_of_many=True)
        known = self._introductions(vague, by.speaker, by.project)
        then = [
            one for one, since, until in known if since <= by.since and (vague.name or not until or by.since < until)
        ]
        later = [one for one, since, _ in known if since > by.since]
        options = then or later[: 1 if vague.relation == "partner" else None]
        if all(options[0].is_same(other) for other in options):
            return options[0] if options else vague
        return replace(vague, one_of_many=True)

    def _find_introductions(self, vague: Person, speaker: str | None, project: str) -> list[_Introduction]:
        found: dict[Person, tuple[datetime, datetime | None]] = {}
        for fact in sorted(self._introducing(vague), key=lambda fact: fact.since):
            usable = fact.status == "kept" and fact.speaker == speaker and Sight(project).sees(fact)
            for one in introduced_by(fact) if usable else ():
                if one.is_same(vague) if vague.name else vague.relation in (one.relation, one.sort):
                    since, until = found.get(one, (fact.since, None))
                    found[one] = since, (fact.since if fact.former else fact.valid_until) if fact.who is None else until
        return [(one, *times) for one, times in found.items()]
