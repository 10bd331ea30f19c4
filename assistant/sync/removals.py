"""What goes in a merge. An erasure wins over whatever was done to its words, but takes nothing said since."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from assistant.memory.redirecting import redirected
from assistant.memory.reinstating import reinstated
from assistant.records import (
    Cause,
    Change,
    Conversation,
    Document,
    Draft,
    Fact,
    Message,
    Outlined,
    Passage,
    Project,
    Record,
    aware,
)
from assistant.sync.echoes import late_echoes
from assistant.sync.join import split_marks
from assistant.sync.outcome import Outcome
from assistant.sync.sides import Side
from assistant.vault.access import is_blank
from assistant.vault.versions import Copy, mark_of, travels

_Causes = dict[str, Cause]


def carry_out(outcome: Outcome, sides: Sequence[Side], waived: Sequence[Cause]) -> None:
    dead = _dead(outcome, waived)
    outcome.put(*redirected(outcome, (outcome.get(key, Fact) for key, cause in dead.items() if cause == "discarded")))
    echoes, cuts = late_echoes(outcome, sides, dead)
    for record in cuts:
        cut_from(outcome, record)
    for key in [key for key in dead if outcome.get(key, Conversation)]:
        _keep_if_used(outcome, outcome.require(key, Conversation), dead)
    _keep_what_stands(outcome, dead)
    projects = [project for key in dead if (project := outcome.get(key, Project))]
    # Whoever removed these has already seen to the facts that they had retired.
    outcome.drop([change for key in dead if (change := outcome.get(key, Change))])
    by_cause: defaultdict[Cause, set[str]] = defaultdict(set, {"erased": echoes})
    for key, cause in dead.items():
        by_cause[cause].add(key)
    for cause, keys in by_cause.items():
        _remove(outcome, keys, cause)
    _remove_orphans(outcome)
    _keep_walls(outcome, projects)


def own_cause(outcome: Outcome) -> Cause:
    """It is an erasure of our own only if the merge took words that no Removal tells of."""
    store = outcome.store
    going = (outcome.given.get(key) or store.copy(key) or Copy(r) for key, r in outcome.gone.items() if travels(r))
    was_cut = any(_has_lost_words(outcome, record) for record in outcome.changed)
    return outcome.cause if was_cut or not all(map(outcome.tombs.ending, going)) else "discarded"


def cut_from(outcome: Outcome, record: Record, holders: Sequence[Side] = ()) -> None:
    """A record has lost some words. What was made from them goes, which is all that none of `holders` has."""
    outcome.put(record)
    outcome.blame("erased")
    if isinstance(record, Message):
        stale = [r for r in outcome.derived(record.id, Record) if not any(side.get(r.id) for side in holders)]
        stale += outcome.derived(record.conversation, Outlined) if any(map(travels, stale)) else []
        _remove(outcome, {r.id for r in stale}, "erased")
        outcome.drop_vectors(record.id)


def _has_lost_words(outcome: Outcome, record: Record) -> bool:
    base = outcome.given.get(record.id) or outcome.store.copy(record.id)
    names = ("text", "thinking", "name", "instructions", "quotes", "evidence")
    return base is not None and any(getattr(base.record, n, None) != getattr(record, n, None) for n in names)


def _dead(outcome: Outcome, waived: Sequence[Cause]) -> _Causes:
    store, marks = outcome.store, outcome.tombs.by_mark
    touched = [key for key in store.ids() if mark_of(key) in marks] if marks else []
    copies = (outcome.given.get(key) or store.copy(key) for key in {*touched, *outcome.given})
    ends = ((copy.record.id, outcome.tombs.ending(copy)) for copy in copies if copy)
    return {key: tomb.cause for key, tomb in ends if tomb and tomb.cause not in waived}


def _remove(outcome: Outcome, keys: set[str], cause: Cause) -> None:
    back = [] if cause == "expired" else reinstated(outcome, outcome.cascade(keys)[0])
    outcome.remove(keys, cause)
    outcome.put(*back)


def _remove_orphans(outcome: Outcome) -> None:
    """What arrives may rest on something that went here long ago."""
    for key in [record.id for record in outcome.changed if record.sources]:
        if (record := outcome.get(key, Record)) is None:
            continue
        absent = [source for source in record.sources if outcome.get(source, Record) is None]
        if isinstance(record, Message) and record.conversation in absent and not outcome.tombs.of(record.conversation):
            outcome.put(Conversation(id=record.conversation, at=record.at))  # As for a chat whose row is damaged.
        if not (tombs := {source: tomb for source in absent if (tomb := outcome.tombs.of(source))}):
            continue
        cause: Cause = next((tomb.cause for tomb in tombs.values() if tomb.cause != "expired"), "expired")
        if isinstance(record, Message | Draft) and tombs.keys() == {record.conversation} and _is_the_users(record):
            outcome.put(Conversation(id=record.conversation, at=aware(record.at)))
        elif isinstance(record, Fact) and record.outlasts_retention and cause == "expired":
            outcome.put(record.cut_loose(tombs.keys()))
        elif rest := record.without(tombs.keys()):
            outcome.put(rest)
            outcome.drop_vectors(key)
            outcome.blame(cause)
        else:
            _remove(outcome, {key}, cause)


def _keep_if_used(outcome: Outcome, chat: Conversation, dead: _Causes) -> None:
    """What was written in a chat, by someone who had not heard that it was gone, stays."""
    cause, held = dead[chat.id], outcome.derived(chat.id, Record)
    is_used = any(_is_the_users(record) and record.id not in dead for record in held)
    if cause == "discarded" and (is_used or not is_blank(outcome, chat)):
        del dead[chat.id]
    elif cause == "expired" and (is_used or chat.pinned):  # So it was not as old as it looked.
        passages = (passage for record in held for passage in outcome.derived(record.id, Passage))
        for record in (chat, *(r for r in held if isinstance(r, Message | Document)), *passages):
            if dead.get(record.id) == "expired":
                _revive(outcome, record, dead)
    elif is_used:
        del dead[chat.id]
        kept = {name: getattr(chat, name) for name in ("id", "at", "project", "day", "teaches", "recalls")}
        chat = Conversation(**kept)
    if chat.id not in dead:
        outcome.put(replace(chat))


def _keep_what_stands(outcome: Outcome, dead: _Causes) -> None:
    """Retention and relearning spare what the user decided on. A document keeps the passages of its last reading."""
    for copy in [outcome.given.get(key) or outcome.store.copy(key) for key in dead]:
        if copy and outcome.tombs.overlooked(copy):
            _revive(outcome, copy.record, dead)
    expired = {key for key, cause in dead.items() if cause == "expired"}
    for fact in {fact.id: fact for key in expired for fact in outcome.derived(key, Fact)}.values():
        if fact.outlasts_retention and dead.get(fact.id, "expired") == "expired":
            dead.pop(fact.id, None)
            outcome.put(fact.cut_loose(expired))
    passages = [passage for key in (*dead, *outcome.given) if (passage := outcome.get(key, Passage))]
    for key in {passage.document for passage in passages} - dead.keys():
        if (document := outcome.get(key, Document)) and (edition := split_marks(document.edition)):
            for passage in outcome.derived(key, Passage):
                if mark_of(passage.id) not in edition:
                    dead.setdefault(passage.id, "discarded")
                elif passage.id in dead:
                    _revive(outcome, passage, dead)


def _keep_walls(outcome: Outcome, erased: Sequence[Project]) -> None:
    """A chat that stays must not be left in the open."""
    if erased:
        held: list[Conversation | Document] = [*outcome.all(Conversation), *outcome.all(Document)]
        bare = {record.project for record in held} - {project.name for project in outcome.all(Project)}
        outcome.put(*(replace(project, instructions="") for project in erased if project.name in bare))


def _revive(outcome: Outcome, record: Record, dead: _Causes) -> None:
    """The store gives a new life to whatever is put after its end."""
    del dead[record.id]
    outcome.put(replace(record))


def _is_the_users(record: Record) -> bool:
    if isinstance(record, Message):
        return record.role == "user" or bool(record.speaker)
    return isinstance(record, Draft) or (isinstance(record, Document) and not record.message)
