"""The one merge: for a shared folder, a backup, an export, and a vault's folder that has diverged.

Copies are joined record by record, and what that leaves at odds is then mended. A mending is a change of our own, so
it travels like any other, and computers that mend the same thing do so alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from assistant.records import Cause, Conversation, Fact, Message, Record, Removal, RetentionRule
from assistant.sync import branches, conflicts, removals
from assistant.sync.echoes import mark_unvetted
from assistant.sync.join import joined
from assistant.sync.outcome import Outcome
from assistant.sync.sides import Ours, Side, Theirs
from assistant.vault.access import Merge, RecordMerger
from assistant.vault.versions import Copy, travels
from assistant.views.sync import Merged

Source = Literal["folder", "branch", "backup", "export"]


@dataclass(frozen=True)
class Effect:
    merged: Merged
    erased: bool  # Words have gone, which caches may hold.


def merge(store: RecordMerger, theirs: Sequence[Theirs], source: Source, beside: Sequence[Record] = ()) -> Effect:
    """All or nothing, in one change with the records `beside`. No reply or idle work may be under way."""
    # Whoever hands over a file wants what it holds, whichever vault has been wiped since or keeps chats for less long.
    waived: tuple[Cause, ...] = ("wiped", "expired") if source in ("backup", "export") else ()
    with store.lock:
        outcome = Outcome(store)
        sides: list[Side] = [Ours(store), *theirs]
        rivals = _join(outcome, theirs, waived, keeps_ours=source == "export")
        removals.carry_out(outcome, sides, waived)
        if source == "folder":  # Nobody would answer for a file's.
            mark_unvetted(outcome, sides)
        conflicts.settle(outcome, rivals, sides)
        for key in {m.conversation for m in (*outcome.changed, *outcome.gone.values()) if isinstance(m, Message)}:
            outcome.put(*branches.in_one_line(outcome.derived(key, Message)))
        conflicts.study_together(outcome, theirs)
        erases = outcome.cause != "discarded" or outcome.tombs.erasures > store.tombs.erasures
        merged = _counted(outcome)
        put, gone = [*outcome.changed, *beside], list(outcome.gone.values())
        store.take(Merge(put, gone, removals.own_cause(outcome), erases, outcome.given, source == "folder"))
        return Effect(merged, erases)


def _join(
    outcome: Outcome, theirs: Sequence[Theirs], waived: Sequence[Cause], *, keeps_ours: bool
) -> list[tuple[Copy, Copy]]:
    """Returns the pairs that differed."""
    given, store, rivals = outcome.given, outcome.store, []
    for copy in (copy for side in theirs for copy in side.copies):
        record = copy.record
        ours = given.get(record.id) or store.copy(record.id)
        if ours == copy or not travels(record) or store.is_unsaved(record.id):
            continue
        if ours is None:
            if not (
                record.cause in waived if isinstance(record, Removal) else waived and isinstance(record, RetentionRule)
            ):
                given[record.id] = copy
            continue
        if (both := joined(ours, copy, keeps_ours=keeps_ours)) != ours:
            given[record.id] = both
        if type(ours.record) is type(record):
            rivals.append((ours, copy))
    outcome.put(*(copy.record for copy in given.values()))
    outcome.tombs.note(removal for removal in outcome.changed_of(Removal) if not store.get(removal.id, Removal))
    return rivals


def _counted(outcome: Outcome) -> Merged:
    store = outcome.store
    new = [record for record in outcome.changed if not store.get(record.id, Record)]
    messages = [record for record in new if isinstance(record, Message)]
    shown = (r for r in outcome.changed if isinstance(r, conflicts.SHOWN) and store.get(r.id, Record) != r)
    lost = (r for r in outcome.gone.values() if isinstance(r, conflicts.SHOWN | Message) and store.get(r.id, Record))
    chats = {message.conversation for message in messages}
    return Merged(
        messages=len(messages),
        chats=len(chats),
        facts=sum(isinstance(record, Fact) for record in new),
        changes=sum(bool(store.get(r.id, Record)) or not isinstance(r, Fact | Conversation) for r in shown),
        erased=sum(1 for _ in lost),
    )
