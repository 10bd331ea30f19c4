"""What callers see of facts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from assistant.memory.people import People, Person
from assistant.memory.standing_facts import StandingFacts
from assistant.memory.timelines import Timelines
from assistant.records import Fact, aware
from assistant.vault.access import RecordReader
from assistant.views.memories import YOU, FactView


class FactViews:
    def __init__(self, store: RecordReader, timelines: Timelines, standing: StandingFacts) -> None:
        self._store = store
        self._timelines = timelines
        self._standing = standing

    def people(self) -> People:
        return People(lambda said: filter(None, (self._store.get(i, Fact) for i in self._timelines.introducing(said))))

    def one(self, fact: Fact, now: datetime | None = None) -> FactView:
        return self.all([fact], now)[0]

    def all(self, facts: Iterable[Fact], now: datetime | None = None) -> list[FactView]:
        moment, facts, people = aware(now), list(facts), self.people()
        left_out = {f.id for f in self._standing.crowded_out(moment)} if any(f.pinned for f in facts) else set()
        return [_view(fact, people.subject_of(fact), moment, fact.id in left_out) for fact in facts]


def _view(fact: Fact, subject: Person | None, now: datetime, crowded_out: bool) -> FactView:
    past: Literal["replaced", "faded"] = "replaced" if fact.outdated(now) else "faded"
    has_shape = bool(fact.attribute and fact.value)
    return FactView(
        id=fact.id,
        text=fact.text,
        about=subject.label if subject else fact.speaker or YOU,
        attribute=fact.attribute if has_shape else None,
        value=f"{'formerly ' * fact.former}{fact.value}" if has_shape else None,
        confidential=fact.delicate,
        message_ids=fact.message_ids,
        current=fact.status == "kept" and fact.holds(now),
        on=fact.on,
        at=fact.at,
        state="review" if fact.status == "review" else "current" if fact.holds(now) else past,
        valid_until=fact.valid_until,
        kind=fact.kind,
        subject=fact.subject,
        speaker=fact.speaker,
        confidence=fact.confidence,
        codes=tuple(dict.fromkeys(code for quote in fact.quotes for code in quote.codes)),
        pinned=fact.pinned,
        crowded_out=crowded_out,
        muted=fact.muted,
        project=fact.project,
    )
