"""Lays a new reading of a message over the facts that it gave before, so that all that the user decided stands."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from assistant.memory.changes import Revision
from assistant.memory.fact_dates import FADING
from assistant.memory.feedback import disputes
from assistant.records import LEARNER, Fact, Feedback
from assistant.text.words import stems, words
from assistant.vault.access import RecordReader


@dataclass(frozen=True)
class Found:
    fact: Fact
    hint: bool = False
    barred: bool = False
    lasting_id: bool = False
    may_join_earlier: bool = False


def reconciled(
    store: RecordReader,
    revision: Revision,
    old: Sequence[Fact],
    found: Sequence[Found],
    message_id: str,
    reread: Callable[[Fact], Fact],
) -> Iterator[Found]:
    """What to file. An old fact that nothing takes over from is dropped from the revision."""
    waiting = list(found)
    for fact in (fact for fact in old if fact.quotes[0].message_id != message_id):
        waiting = _after_a_repeat(store, revision, fact, waiting, message_id)
    own = [fact for fact in old if fact.quotes[0].message_id == message_id]
    for fact in (fact for fact in own if fact.edited or fact.was_asked_for):
        waiting = [one for one in waiting if not _replaced_by_its_words(one.fact, fact)]
        yield Found(reread(fact), lasting_id=True)
    learned = [fact for fact in own if not (fact.edited or fact.was_asked_for)]
    heirs = _heirs(learned, waiting, partial(_is_decided, store))
    for fact in (fact for fact in learned if fact not in heirs.values()):
        if _is_decided(store, fact):
            yield Found(reread(fact), lasting_id=True)
        elif rest := fact.without({message_id}):
            revision.write(rest)
        else:
            revision.drop(fact)
    for place, one in enumerate(waiting):
        if heir_of := heirs.get(place):
            is_plain = not (heir_of.quotes[1:] or heir_of.valid_until or _is_decided(store, heir_of))
            may_join = is_plain and heir_of.learner == LEARNER
            yield Found(_succeeding(store, one.fact, heir_of), one.hint, lasting_id=True, may_join_earlier=may_join)
        elif not one.barred:
            parent = next((fact for fact in learned if _is_part_of(one.fact, fact) and _is_decided(store, fact)), None)
            yield Found(_with_decisions(store, one.fact, parent), one.hint and not parent.pinned) if parent else one


def _after_a_repeat(
    store: RecordReader, revision: Revision, fact: Fact, waiting: Sequence[Found], message_id: str
) -> list[Found]:
    said = next(quote.text for quote in fact.quotes if quote.message_id == message_id)
    stands = fact.edited or fact.was_asked_for or _is_decided(store, fact)
    again = [one for one in waiting if _lies_in(one.fact, said) and (stands or _has_the_value(one.fact, fact))]
    if not (again or stands):
        revision.write(fact.resting_on(tuple(quote for quote in fact.quotes if quote.message_id != message_id)))
    return [one for one in waiting if one not in again]


def _replaced_by_its_words(new: Fact, own: Fact) -> bool:
    """Of a sentence with several facts, an edit stands for only its own."""
    return _lies_in(new, own.quotes[0].text) and (
        new.attribute == own.attribute or new.quotes[0].text in own.quotes[0].text
    )


def _heirs(old: Sequence[Fact], found: Sequence[Found], decided: Callable[[Fact], bool]) -> dict[int, Fact]:
    """By the place of the new fact that takes its id. The likeliest pairs are settled first."""

    def likeness(one: Found, fact: Fact) -> tuple[bool, bool, float]:
        own, other = stems(one.fact.quotes[0].text), stems(fact.quotes[0].text)
        return _has_the_value(one.fact, fact), one.fact.status == "kept", len(own & other) / (len(own | other) or 1)

    pairs = [
        (likeness(one, fact), place, fact)
        for fact in old
        for place, one in enumerate(found)
        if _lies_in(one.fact, fact.quotes[0].text)
        and (not one.hint or (_has_the_value(one.fact, fact) and not decided(fact)))
        and (not one.barred or _has_the_value(one.fact, fact) or one.fact.quotes[0] == fact.quotes[0])
    ]
    heirs: dict[int, Fact] = {}
    for _, place, fact in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if place not in heirs and fact not in heirs.values():
            heirs[place] = fact
    return heirs


def _succeeding(store: RecordReader, new: Fact, old: Fact) -> Fact:
    heir = replace(new, id=old.id, quotes=(new.quotes[0], *old.quotes[1:]), valid_until=old.valid_until)
    if new.fades_at and old.quotes[1:]:  # Saying it again renewed it.
        heir = replace(heir, fades_at=new.fades_at + (old.at - old.since))
    return _with_decisions(store, replace(heir, reworded=old.reworded if new.quotes[0] == old.quotes[0] else None), old)


def _with_decisions(store: RecordReader, new: Fact, old: Fact) -> Fact:
    new = replace(new, pinned=old.pinned, muted=old.muted, asked=old.asked)
    if _was_restored(old):
        new = replace(new, fades_at=None)
    if disputes(store, old):
        return replace(new, status="review")
    return replace(new, status="kept", confidence=1.0) if old.pinned or _was_kept(store, old) else new


def _is_decided(store: RecordReader, fact: Fact) -> bool:
    return fact.pinned or fact.muted or _was_restored(fact) or _was_kept(store, fact) or bool(disputes(store, fact))


def _is_part_of(new: Fact, old: Fact) -> bool:
    """A sentence that was one fact may now be several. A muted message stands behind a fact made of its start."""
    said = old.quotes[0].text
    return not old.attribute and (_lies_in(new, said) or (old.muted and said.endswith("…")))


def _was_kept(store: RecordReader, fact: Fact) -> bool:
    return bool((feedback := store.get(f"feedback-{fact.id}", Feedback)) and feedback.kept)


def _was_restored(fact: Fact) -> bool:
    return fact.kind in FADING and fact.fades_at is None


def _lies_in(fact: Fact, quote: str) -> bool:
    return f" {' '.join(words(fact.value))} " in f" {' '.join(words(quote))} " or fact.value in quote


def _has_the_value(new: Fact, old: Fact) -> bool:
    return words(new.value) == words(old.value)
