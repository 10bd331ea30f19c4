"""How new facts bear on old ones: they repeat, replace or end them, or stand beside them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from assistant.inference.classifiers import facts as judge
from assistant.inference.classifiers.fact_inputs import Told, as_pair
from assistant.inference.protocol import Stopped
from assistant.memory.feedback import disputes
from assistant.memory.redirecting import redirected
from assistant.memory.reinstating import changes_to, unretired
from assistant.memory.rivals import News, Rival, Rivals, is_plan
from assistant.memory.statements import KEPT_FROM
from assistant.memory.succession import after_an_ending, merged, repeats, successor, with_switches
from assistant.memory.timelines import Timelines
from assistant.records import Change, DateOrder, Fact, Feedback, How, Record, derived_id
from assistant.vault.access import RecordWriter

BY_A_DOUBTFUL_FACT = 0.9
_HOW: tuple[How, ...] = ("replaces", "ends", "reports")


class Revision:
    """Changes to facts, which later statements of the same batch can see before they are stored."""

    def __init__(self, store: RecordWriter, timelines: Timelines, caution: float, order: DateOrder | None) -> None:
        self.order = order
        self._store = store
        self._timelines = timelines
        self._rivals = Rivals(timelines, self.get)
        self._caution = caution
        self._as_read: dict[str, Fact | None] = {}
        self._facts: dict[str, Fact] = {}
        self._changes: dict[str, Change] = {}
        self._had_retired: dict[str, set[str]] = {}  # By what is read anew: those facts, and their messages.
        self._discarded: set[str] = set()

    def get(self, fact_id: str) -> Fact | None:
        if fact_id in self._discarded:
            return None
        return self._facts.get(fact_id) or self._as_read.setdefault(fact_id, self._store.get(fact_id, Fact))

    def facts_from(self, message_id: str) -> list[Fact]:
        ids = dict.fromkeys([*(fact.id for fact in self._store.derived(message_id, Fact)), *self._facts])
        return [fact for fact in map(self.get, ids) if fact and message_id in fact.message_ids]

    def write(self, fact: Fact) -> Fact:
        self._facts[fact.id] = fact
        self._timelines.add(fact)
        return fact

    def drop(self, fact: Fact) -> None:
        self._discarded.add(fact.id)

    def take(self, news: News, stopped: Stopped = bool) -> Fact | None:
        """Return the fact that now holds these words, if any."""
        if disputes(self._store, news.fact):
            return None if news.hint and not news.lasting_id else self.write(replace(news.fact, status="review"))
        fact, rivals = news.fact, self._rivals.of(news)
        relations = judge.relate([_pair(news, rival.facts[0]) for rival in rivals], stopped)
        judged = sorted(zip(rivals, relations, strict=True), key=lambda pair: pair[0].facts[0].since)
        has_changed = False
        for rival, relation in judged:
            if (how := self._how(news, rival, relation)) is None:
                continue
            for other in filter(None, (self.get(other.id) for other in rival.facts)):
                if other.since <= fact.since:
                    if self._may_retire(fact, other):
                        fact, has_changed = self._change(other, fact, how, is_correction=rival.at_hand), True
                elif not fact.outdated(other.since) and self._may_retire(other, fact):
                    fact, has_changed = self._retire(fact, how, other), True  # An import brought it.
        if has_changed:
            return self.write(replace(fact, status="kept", confidence=max(fact.confidence, KEPT_FROM)))
        repeated = (o for rival, relation in judged for o in rival.facts if repeats(fact, o, relation["repeats"]))
        if news.lasting_id:
            repeated = (o for o in repeated if news.may_join_earlier and (o.since, o.id) < (fact.since, fact.id))
        if not news.hint and (old := next(repeated, None)):
            if news.lasting_id:
                self.drop(fact)
            return self.write(merged(old, fact))
        if news.hint and news.lasting_id:
            self.drop(fact)
        return None if news.hint else self.write(fact)

    def correct(self, old: Fact, fact: Fact) -> Fact:
        """On the user's word, whatever the judge would say."""
        self.write(self._retire(replace(old, status="kept"), "replaces", fact, asked_for=True))
        return self.write(successor(with_switches(fact, old), old, self.order, is_correction=True))

    def _change(self, old: Fact, fact: Fact, how: How, *, is_correction: bool) -> Fact:
        """Retire the old one, and return the new one as its successor."""
        if old.at > fact.at:  # There and back again.
            if old.edited:
                return fact
            old, again = self._parted(old, fact)
            fact = self._retire(fact, "replaces", again)
        self.write(self._retire(old, how, fact))
        if how != "replaces":
            return after_an_ending(fact, old)
        # If it took them over before, the user may have changed them since.
        fact = fact if old.id in self._had_retired.get(origin(fact), ()) else with_switches(fact, old)
        return successor(fact, old, self.order, is_correction=is_correction)

    def _may_retire(self, by: Fact, old: Fact) -> bool:
        """Where the user has, or may have, had their say, only what stood before."""
        before = self._had_retired.get(origin(by))
        if any(feedback.undid_change for feedback in self._store.derived(origin(by), Feedback)):
            return old.id in (before or ())
        if before is None:
            return True
        return not before.isdisjoint((old.id, *old.message_ids)) or bool(by.message_ids and not old.edited)

    def start_afresh(self, source: str, fact_ids: Iterable[str]) -> None:
        """Undo what these facts of a message retired. A fact with no message is its own source."""
        by = set(fact_ids)
        stored = (change for fact_id in by for change in self._store.derived(fact_id, Change))
        known = {change.id: change for change in stored} | self._changes
        changes = [c for c in known.values() if c.by in by and not c.asked_for and c.id not in self._discarded]
        retired = self._had_retired[source] = set()
        for change in changes:
            if fact := self.get(change.fact):
                retired |= {fact.id, *fact.message_ids}
                self.write(unretired(fact, self._changes_to(fact.id), {change.id}))
            self._discarded.add(change.id)

    @contextmanager
    def whole_or_not_at_all(self) -> Iterator[None]:
        before = dict(self._facts), dict(self._changes), set(self._discarded)
        try:
            yield
        except BaseException:
            touched = list(self._facts)
            self._facts, self._changes, self._discarded = before
            self._refile(touched)
            raise

    def store(self, *records: Record) -> bool:
        """Store nothing if the user has meanwhile changed one of these facts."""
        with self._store.lock:
            try:
                if any(self._store.get(fact_id, Fact) is not fact for fact_id, fact in self._as_read.items()):
                    return False
                facts = (
                    f for f in self._facts.values() if f.id not in self._discarded and f != self._as_read.get(f.id)
                )
                changes = (c for c in self._changes.values() if self._discarded.isdisjoint((c.id, *c.sources)))
                stale = [record_id for record_id in self._discarded if self._store.get(record_id, Record)]
                replies = redirected(self._store, (self._store.get(key, Fact) for key in stale))
                self._store.discard(stale, put=[*facts, *changes, *replies, *records])
                return True
            finally:
                touched, self._facts, self._as_read = list(self._facts), {}, {}
                self._refile(touched)

    def _refile(self, fact_ids: Iterable[str]) -> None:
        for fact_id in fact_ids:
            self._timelines.remove(fact_id)
            if fact := self.get(fact_id):
                self._timelines.add(fact)

    def _changes_to(self, fact_id: str) -> list[Change]:
        known = {change.id: change for change in changes_to(self._store, fact_id)} | self._changes
        return [change for change in known.values() if change.fact == fact_id and change.id not in self._discarded]

    def _how(self, news: News, rival: Rival, relation: Mapping[str, float]) -> How | None:
        earlier = min(rival.facts[0], news.fact, key=lambda fact: fact.since)
        if is_plan(earlier):
            possible = _HOW
        else:  # Only a correction replaces what is on another timeline.
            possible = _HOW[:2] if rival.on_timeline or rival.at_hand or rival.by_its_words else _HOW[1:2]
        needed = rival.needed if news.fact.status == "kept" else max(rival.needed, BY_A_DOUBTFUL_FACT)
        needed += max(0, 1 - needed) * 2 * self._caution
        if sum(relation[how] for how in possible) < needed or (news.fact.status != "kept" and earlier is news.fact):
            return None
        return max(possible, key=relation.__getitem__)

    def _retire(self, fact: Fact, how: How, by: Fact, *, asked_for: bool = False) -> Fact:
        self._add(Change.of(fact.id, how, by.id, by.since, by.quotes[0].message_id, asked_for))
        return replace(fact, valid_until=min(by.since, fact.valid_until or by.since))

    def _add(self, change: Change) -> None:
        """One that the user asked for stays so."""
        known = self._changes.get(change.id) or self._store.get(change.id, Change)
        self._changes[change.id] = known if known and known.asked_for else change
        self._discarded.discard(change.id)

    def _parted(self, fact: Fact, between: Fact) -> tuple[Fact, Fact]:
        """What was said of it before something else held, and what after."""
        before = tuple(quote for quote in fact.quotes if quote.at <= between.since)
        again = replace(fact.resting_on(fact.quotes[len(before) :]), id=derived_id(fact.id, "after", between.id))
        for change in self._changes_to(fact.id):
            self._discarded.add(change.id)
            self._add(Change.of(again.id, change.how, change.by, change.at, change.message_id, change.asked_for))
        return replace(fact, quotes=before, valid_until=None), self.write(again)


def origin(fact: Fact) -> str:
    return fact.quotes[0].message_id or fact.id


def _pair(news: News, other: Fact) -> tuple[str, str]:
    same_chat = not news.chat.isdisjoint(other.message_ids)
    if other.since > news.fact.since:
        return as_pair(_told(news.fact), _told(other), same_chat=False)
    return as_pair(_told(other), _told(news.fact, news.message), same_chat=same_chat)


def _told(fact: Fact, message: str = "") -> Told:
    return Told(str(fact.who or ""), fact.attribute or "", fact.edited or fact.quotes[0].text, fact.value, message)
