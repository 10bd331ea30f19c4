"""Where the later word on each part of a record is not enough."""

from collections.abc import Iterable, Sequence, Set
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from msgspec.structs import replace

from assistant.erasure.reach import ERASED, cut
from assistant.memory.reinstating import changes_to
from assistant.recall.walls import moved_to
from assistant.records import Change, Conversation, Document, Entry, Fact, Message, Project, Studied, aware, derived_id
from assistant.sync.outcome import Outcome
from assistant.sync.removals import cut_from
from assistant.sync.sides import Side, Theirs
from assistant.text.sentences import split_sentences
from assistant.vault.access import facts_from
from assistant.vault.versions import Copy
from assistant.views.erasure import Part

SHOWN = Conversation | Document | Entry | Fact | Project
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WRITTEN: tuple[Part, ...] = ("text", "thinking")


def settle(outcome: Outcome, rivals: Sequence[tuple[Copy, Copy]], sides: Sequence[Side]) -> None:
    for one, other in rivals:
        if one.version.life != other.version.life:
            earlier, later = sorted((one, other), key=lambda copy: copy.version.life)
            if outcome.tombs.overlooked(earlier) and (fact := outcome.get(one.record.id, Fact)):
                _keep_the_other_edit(outcome, fact, earlier, later)
        elif message := outcome.get(one.record.id, Message):
            _keep_both_cuts(outcome, message, (one, other), sides)
        elif fact := outcome.get(one.record.id, Fact):
            _keep_the_other_edit(outcome, fact, *sorted((one, other), key=lambda copy: copy.version.edits[-1:]))
        elif project := outcome.get(one.record.id, Project):
            names = {getattr(copy.record, "name") for copy in (one, other)}  # noqa: B009
            for name in names - {known.name for known in outcome.all(Project)}:
                outcome.put(*moved_to(outcome, name, project.name))
    for key in {change.fact for change in outcome.changed_of(Change)}:
        _keep_the_last_correction(outcome, key)
    for fact in outcome.changed_of(Fact):
        _end_on_time(outcome, fact.id)
        if (before := outcome.store.get(fact.id, Fact)) and before.text != fact.text:
            outcome.drop_vectors(fact.id)


def study_together(outcome: Outcome, theirs: Sequence[Theirs]) -> None:
    """What each side learned alone may repeat or end what the other did. Idle work reads such messages again."""
    new = [studied for studied in outcome.changed_of(Studied) if not outcome.store.get(studied.id, Studied)]
    known = outcome.count(Studied)
    counts = (sum(type(c.record) is Studied for c in t.copies) if t.studied is None else t.studied for t in theirs)
    if len(new) < known and known not in counts:
        outcome.put(*(replace(studied, learner=0) for studied in new if facts_from(outcome, studied.message_id)))


def _keep_both_cuts(outcome: Outcome, message: Message, pair: tuple[Copy, Copy], sides: Sequence[Side]) -> None:
    """A message's words change only when an erasure cuts some out."""
    was_cut = False
    for part in _WRITTEN:
        texts = {getattr(copy.record, part) for copy in pair}
        stamps = [part in copy.version.stamps for copy in pair]
        was_cut |= len(texts) > 1 and any(stamps)
        if all(stamps):
            left = (s for stretch in getattr(message, part).split(ERASED) for s in split_sentences(stretch))
            message = replace(message, **{part: getattr(cut(message, part, _lacking(left, texts)), part)})
    if was_cut:
        copies = ((side, side.get(message.id)) for side in sides)
        cut_from(outcome, message, [side for side, copy in copies if getattr(copy, "text", None) == message.text])


def _lacking(sentences: Iterable[str], texts: Set[str]) -> list[str]:
    return [sentence for sentence in sentences if not all(sentence.strip() in text for text in texts)]


def _keep_the_other_edit(outcome: Outcome, fact: Fact, earlier: Copy, later: Copy) -> None:
    """If the later edit was made without knowing of the earlier, that one goes into the fact's history."""
    lost, stamps = earlier.record, earlier.version.edits
    if not isinstance(lost, Fact) or not stamps or stamps[-1] in later.version.edits or lost.edited == fact.edited:
        return
    key = derived_id(fact.id, stamps[-1])
    if not (outcome.get(key, Fact) or outcome.tombs.of(key)):
        # A clock that is ahead must not leave both standing.
        at = min(_EPOCH + timedelta(microseconds=max(stamps + later.version.edits)), aware(None))
        words = {name: getattr(lost, name) for name in ("edited", "kind", "attribute", "value", "sense", "on")}
        outcome.put(replace(fact, id=key, edit_of=fact.id, valid_until=at, pinned=False, **words))
        outcome.put(Change.of(key, "replaces", fact.id, at, None, asked_for=True))


def _keep_the_last_correction(outcome: Outcome, fact_id: str) -> None:
    """Each computer may have put another fact in its place."""
    asked = [change for change in changes_to(outcome, fact_id) if change.asked_for]
    for one, other in pairwise(sorted(asked, key=lambda change: (change.at, change.id))):
        is_news = bool(outcome.store.get(one.id, Change)) != bool(outcome.store.get(other.id, Change))
        if is_news and not changes_to(outcome, one.by):
            outcome.put(Change.of(one.by, "replaces", other.by, other.at, other.message_id, asked_for=True))
            _end_on_time(outcome, one.by)
    _end_on_time(outcome, fact_id)


def _end_on_time(outcome: Outcome, fact_id: str) -> None:
    fact, changes = outcome.get(fact_id, Fact), changes_to(outcome, fact_id)
    if fact and changes and (fact.valid_until is None or fact.valid_until > changes[0].at):
        outcome.put(replace(fact, valid_until=changes[0].at))
