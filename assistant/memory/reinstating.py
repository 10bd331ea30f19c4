"""Lines of retired facts, and what becomes of them when that which retired them is gone."""

from collections.abc import Mapping, Sequence, Set
from datetime import datetime

from msgspec.structs import replace

from assistant.records import Change, Fact, Record
from assistant.vault.access import RecordReader


def reinstated(
    store: RecordReader, gone: Sequence[Record], rewritten: Mapping[str, Record] | None = None
) -> list[Fact | Change]:
    """The facts that these records had retired, as they stand without them. History stays so while anything ends it."""
    ids = {record.id for record in gone}
    records: list[Fact | Change] = []
    for fact_id in {record.fact for record in gone if isinstance(record, Change)} - ids:
        fact = (rewritten or {}).get(fact_id) or store.get(fact_id, Fact)
        if isinstance(fact, Fact) and (fact := fact if ids.isdisjoint(fact.sources) else fact.without(ids)):
            changes = changes_to(store, fact_id)
            outcomes = [_outcome(store, change, ids) if change.id in ids else change for change in changes]
            ends = [outcome.at if isinstance(outcome, Change) else outcome for outcome in outcomes if outcome]
            if fact.valid_until and all(fact.valid_until < change.at for change in changes):
                ends.append(fact.valid_until)
            records.append(replace(fact, valid_until=min(ends, default=None)))
            records += (outcome for outcome in outcomes if isinstance(outcome, Change) and outcome not in changes)
    return records


def _outcome(store: RecordReader, lost: Change, gone: Set[str]) -> Change | datetime | None:
    """What takes a lost change's place: one by the next fact in line that stays, or a time if only that is known."""
    line, seen = [lost], {lost.by}
    for change in line:
        if (by := store.get(change.by, Fact)) is None:
            continue
        if by.id not in gone:
            quote = next((q for q in by.quotes if q.message_id not in gone), replace(by.quotes[0], message_id=None))
            return Change.of(lost.fact, change.how, by.id, quote.at, quote.message_id)
        later = changes_to(store, by.id)
        if by.valid_until and not later:  # What ended it has gone with retention.
            return by.valid_until
        line += (next_one for next_one in later if next_one.by not in seen)
        seen.update(next_one.by for next_one in later)
    return None


def changes_to(store: RecordReader, fact_id: str) -> list[Change]:
    return sorted((c for c in store.derived(fact_id, Change) if c.fact == fact_id), key=lambda change: change.at)


def forerunners(store: RecordReader, fact: Fact) -> list[Fact]:
    """Those that it retired, those that they retired, and so on, newest first."""
    line = {fact.id: fact}
    waiting = [fact.id]
    for newer in waiting:
        for change in store.derived(newer, Change):
            if change.by == newer and change.fact not in line and (older := store.get(change.fact, Fact)):
                line[older.id] = older
                waiting.append(older.id)
    return sorted(list(line.values())[1:], key=lambda older: older.since, reverse=True)


def unretired(fact: Fact, changes: Sequence[Change], undone: Set[str]) -> Fact:
    """Less some of its changes. What ended it before any of them has gone with retention, and still counts."""
    ends = [change.at for change in changes if change.id not in undone]
    if fact.valid_until and all(fact.valid_until < change.at for change in changes):
        ends.append(fact.valid_until)
    return replace(fact, valid_until=min(ends, default=None))


def across_walls(store: RecordReader, moved: Sequence[Fact]) -> tuple[list[str], list[Fact]]:
    """These facts go to another project. The changes that would then cross its wall, and the facts as they will be."""
    facts = {fact.id: fact for fact in moved}

    def now(fact_id: str) -> Fact:
        return facts.get(fact_id) or store.require(fact_id, Fact)

    changes = {change.id: change for fact in moved for change in store.derived(fact.id, Change)}
    crossing = {key for key, change in changes.items() if now(change.fact).project != now(change.by).project}
    for fact_id in {changes[key].fact for key in crossing}:
        facts[fact_id] = unretired(now(fact_id), changes_to(store, fact_id), crossing)
    return list(crossing), list(facts.values())
