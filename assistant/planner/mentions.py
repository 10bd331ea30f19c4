"""Each thing that a message speaks of, with its own time, list and amount."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assistant.inference.classifiers.plan_labels import AMOUNTS, CATEGORIES, THINGS
from assistant.inference.classifiers.plans import Mark
from assistant.planner.reading import Said
from assistant.text.sentences import shorten

_LONGEST_THING = 120
_DATED = ("event", "yearly", "remind", "moved")
_A_SENTENCE = 1000  # Distances count characters, and this for each sentence.


@dataclass(frozen=True)
class Mention:
    tag: str  # Of the thing, or of the amount.
    words: str
    sentence: str  # With those words in brackets.
    when: str = ""
    old: str = ""
    listed: str = ""
    amount: str = ""
    category: str = ""


def mentions_in(said: Said) -> list[Mention]:
    return list(_Grouping(said).mentions())


def bracketed(text: str, start: int, end: int) -> str:
    return f"{text[max(0, start - 90) : start]}[{text[start:end]}]{text[end : end + 70]}"


class _Grouping:
    def __init__(self, said: Said) -> None:
        self._said = said
        self._spans = list(said.sentences())
        self._sentence = {m: sum(start <= m.start for start, _ in self._spans[1:]) for m in said.marks}
        self._amounts = self._tagged(*AMOUNTS)
        self._purposes = self._paired()
        self._heads = [mark for mark in self._tagged(*THINGS, *AMOUNTS) if mark not in self._purposes.values()]
        self._times = self._shared_out()

    def mentions(self) -> Iterator[Mention]:
        for head in self._heads:
            named = self._purposes.get(head) if head in self._amounts else head
            shown = named or head
            start, end = self._spans[self._sentence[shown]]
            listed = min(self._tagged("list"), key=lambda name: self._distance(name, head), default=None)
            yield Mention(
                head.tag,
                shorten(named.words, _LONGEST_THING) if named else "",
                bracketed(self._said.text[start:end], shown.start - start, shown.end - start),
                " ".join(mark.words for mark in self._times_of(head)),
                " ".join(mark.words for mark in self._tagged("old") if self._distance(mark, head) < _A_SENTENCE),
                listed.words if listed else "",
                head.words * (head in self._amounts),
                _category(head, shown) if head.tag == "spent" else "",
            )

    def _tagged(self, *tags: str) -> list[Mark]:
        return [mark for mark in self._said.marks if mark.tag in tags]

    def _distance(self, one: Mark, other: Mark) -> int:
        apart = abs(self._sentence[one] - self._sentence[other])
        return _A_SENTENCE * apart + max(one.start - other.end, other.start - one.end)

    def _paired(self) -> dict[Mark, Mark]:
        """What each amount was for. As many of each go in order: "5 on tea, 8 on cake" has 8 next to tea."""
        for own in (self._tagged("for", "did"), self._tagged("for")):
            if len(own) == len(self._amounts) > 1:
                return dict(zip(self._amounts, own, strict=True))
        paired: dict[Mark, Mark] = {}
        for amount in self._amounts:
            near = {
                mark: self._distance(mark, amount) + 30 * (mark.tag == "did" and amount.tag != "measure")
                for mark in self._tagged("for", "did")
                if self._distance(mark, amount) < _A_SENTENCE * (2 if mark.tag == "for" else 1)
            }
            paired |= {amount: min(near, key=near.__getitem__)} if near else {}
        return paired

    def _shared_out(self) -> dict[Mark, list[Mark]]:
        """Where things and times take turns, each time goes to the thing on the same side as the first time's."""
        times, own = self._tagged("when"), {head: list[Mark]() for head in self._heads}
        for time in times if own else ():
            leads = times[0].start < self._heads[0].start
            cost = {
                head: self._distance(time, head)
                + 25 * ((time.start < head.start) != leads)
                + 40 * (head.tag not in _DATED)
                for head in own
            }
            nearest = min(cost, key=cost.__getitem__)
            if self._distance(time, nearest) < _A_SENTENCE or nearest.tag in _DATED:
                own[nearest].append(time)
        return own

    def _times_of(self, head: Mark) -> Sequence[Mark]:
        """In "on Friday I have the vet and a haircut" one time serves both."""
        alike = self._amounts if head in self._amounts else self._tagged(head.tag)
        dated = [mark for mark in alike if self._times.get(mark) and self._distance(mark, head) < _A_SENTENCE]
        return self._times[head] or self._times[min(dated, key=lambda mark: self._distance(mark, head), default=head)]


def _category(amount: Mark, purpose: Mark) -> str:
    odds = [own + its for own, its in zip(amount.categories, purpose.categories, strict=True)]
    return CATEGORIES[odds.index(max(odds))]
