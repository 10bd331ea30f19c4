"""A page for each person: their values by attribute, each with its history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from assistant.attributes import ATTRIBUTES, traits_of
from assistant.errors import BadInput, NotFound
from assistant.memory.fact_view import FactViews
from assistant.memory.people import People, Person, person
from assistant.records import Fact, Someone
from assistant.text.words import content_words, fold
from assistant.views.memories import YOU, AboutPage, FactView, PersonView, Timeline

_ONESELF = ("", YOU, "me", "myself", "i")
_MOST_SUGGESTED = 12
_ORDER = {attribute: place for place, attribute in enumerate(ATTRIBUTES)}


@dataclass
class _Page:
    person: Person | None  # None for the user.
    facts: list[Fact] = field(default_factory=list)

    def view(self, now: datetime) -> PersonView:
        name, relation = (self.person.label, self.person.said.relation.lower()) if self.person else (YOU, "")
        count = sum(fact.holds(now) for fact in self.facts)
        return PersonView(name if relation in ("", name) else f"{relation} {name}", name, relation, count)


def page_of(who: str, facts: Sequence[Fact], views: FactViews, now: datetime) -> AboutPage:
    pages = _pages(facts, views.people())
    page = _find(" ".join(who.split()), pages, now)
    others = sorted((other.view(now) for other in pages if other is not page), key=lambda p: (-p.facts, p.name))
    return AboutPage(page.view(now), _timelines(views.all(page.facts, now)), tuple(others))


def _pages(facts: Sequence[Fact], people: People) -> list[_Page]:
    """The user's comes first. Someone who is introduced has that fact on their own page too."""
    own, pages = _Page(None), list[_Page]()
    found: dict[Person, _Page] = {}

    def page_for(someone: Person | None) -> _Page:
        if someone is None:
            return own
        if someone not in found:
            same = [page for page in pages if page.person and page.person.is_same(someone)]
            pages.extend([] if same else [_Page(someone)])
            found[someone] = same[0] if same else pages[-1]
        return found[someone]

    for fact in sorted(facts, key=lambda fact: fact.since):
        subject = people.subject_of(fact)
        page = page_for(subject or (person(Someone(name=fact.speaker)) if fact.speaker else None))
        page.facts.append(fact)
        if fact.names and fact.names.name and (theirs := page_for(people.meant(fact.names, fact))) is not page:
            theirs.facts.append(fact)
    return [own, *pages]


def _find(who: str, pages: Sequence[_Page], now: datetime) -> _Page:
    if fold(who) in _ONESELF:
        return pages[0]
    said = " ".join(content_words(who))
    name, relation = person(Someone(name=said)).name, person(Someone(relation=said)).relation
    matches = [page for page in pages if fold(page.view(now).id) in (fold(who), said)] or [
        page
        for page in pages
        if page.person and said and (name <= page.person.name or relation in (page.person.relation, page.person.sort))
    ]
    if len(matches) == 1 or len({page.view(now).id for page in matches}) == 1:
        return matches[0]
    names = ", ".join(page.view(now).id for page in (matches or pages)[:_MOST_SUGGESTED])
    if matches:
        raise BadInput(f"“{who}” could be any of these: {names}. Give one of them.")
    raise NotFound(f"Nothing is known about “{who}”. There are pages for: {names}.")


def _timelines(facts: Sequence[FactView]) -> tuple[Timeline, ...]:
    grouped: defaultdict[str | None, list[FactView]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: fact.at, reverse=True):
        grouped[fact.attribute].append(fact)
    return tuple(
        Timeline(
            traits_of(attribute).heading,
            attribute,
            tuple(fact for fact in grouped[attribute] if fact.current),
            tuple(fact for fact in grouped[attribute] if not fact.current),
        )
        for attribute in sorted(grouped, key=lambda name: (_ORDER.get(name or "", len(_ORDER)), not name, name))
    )
