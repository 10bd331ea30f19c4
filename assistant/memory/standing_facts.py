"""The facts that are needed without being searched for: the profile, and plans."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from msgspec.structs import replace

from assistant.memory.fact_dates import ASKED_WITHIN
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.walls import Sight
from assistant.records import Fact, Record, Reflection
from assistant.text.sentences import shorten
from assistant.text.words import stems
from assistant.vault.access import RecordWriter

PROFILE_CHARACTERS = 800
PINNED_CHARACTERS = 2400  # Beside those.
_SURE_ENOUGH_FOR_EVERY_CHAT = 0.6
_PLANS_AT_HAND = 2
_Item = TypeVar("_Item", bound=Fact | Reflection)


class StandingFacts:
    def __init__(self, store: RecordWriter, screen: DangerScreen) -> None:
        self._store = store
        self._screen = screen
        self._profile: dict[str, Fact] = {}
        self._plans: dict[str, Fact] = {}
        with store.lock:
            self._follow(store.all(Fact), ())
            store.subscribe(self._follow)

    def profile(self, sight: Sight, now: datetime) -> list[Fact | Reflection]:
        """The name, then what was pinned, then the newest of the rest that fit."""
        facts = [fact if sight.sees_life else _bare(fact) for fact in self._standing(sight, now)]
        pinned = _fitting([fact for fact in facts if fact.pinned], PINNED_CHARACTERS)
        approved = [r for r in self._store.all(Reflection) if r.status == "approved" and not self._muted(r)]
        rest: list[Fact | Reflection] = [fact for fact in reversed(facts) if not fact.pinned]
        rest += filter(self._screen.admits, approved if sight.sees_life else ())
        rest = _fitting(sorted(rest, key=_is_name, reverse=True), PROFILE_CHARACTERS)
        return sorted([*pinned, *rest], key=_is_name, reverse=True)

    def crowded_out(self, now: datetime) -> list[Fact]:
        """The pinned facts for which the profile has no room."""
        pinned = [fact for fact in self._standing(Sight(), now) if fact.pinned]
        shown = _fitting(pinned, PINNED_CHARACTERS)
        return [fact for fact in pinned if fact not in shown]

    def upcoming(self, now: datetime) -> list[Fact]:
        coming = [fact for fact in self._open_plans(now) if fact.over_on and fact.over_on >= now.date()]
        return sorted(filter(self._screen.admits, coming), key=lambda fact: fact.on or fact.over_on or now.date())

    def follow_ups(self, now: datetime, sight: Sight) -> list[Fact]:
        """The most recent first. Those of a project are for its own chats."""
        today = now.date()
        passed = [f for f in self._open_plans(now) if f.over_on and timedelta() < today - f.over_on <= ASKED_WITHIN]
        passed = [fact for fact in passed if sight.sees(fact)]
        due = [fact for fact in passed if not (fact.asked or fact.muted) and self._screen.admits(fact)]
        return sorted(due, key=lambda fact: (fact.over_on, fact.at), reverse=True)

    def ask_after(self, fact: Fact) -> str:
        """Something sad or medical is not named, and needs no answer."""
        with self._store.lock:
            twins = [f for f in self._plans.values() if f.id == fact.id or _same_event(f, fact)]
            self._store.put(*(replace(twin, asked=True) for twin in twins))
        if fact.delicate:
            day = f"on {fact.on:%A}" if fact.on else "recently"
            return (
                f"You had something on your mind {day}. I'm here if you'd like to talk about it, and it's fine if not."
            )
        return f"On {fact.at.day} {fact.at:%B} you told me: “{shorten(fact.text, 200)}” How did it go?"

    def plans_near(self, at: datetime) -> list[str]:
        """News of a plan often does not name it: "it's off", "they loved me"."""
        days = {f.id: abs((f.over_on - at.date()).days) for f in self._open_plans(at) if f.over_on and f.at <= at}
        return [fact_id for fact_id in sorted(days, key=days.__getitem__)[:_PLANS_AT_HAND] if days[fact_id] <= 21]

    def _standing(self, sight: Sight, now: datetime) -> list[Fact]:
        """Oldest first."""
        with self._store.lock:
            facts = [f for f in self._profile.values() if f.holds(now) and sight.sees(f) and not f.muted]
        return sorted(filter(self._screen.admits, facts), key=lambda fact: (fact.since, fact.id))

    def _open_plans(self, now: datetime) -> list[Fact]:
        with self._store.lock:
            return [fact for fact in self._plans.values() if fact.holds(now)]

    def _muted(self, reflection: Reflection) -> bool:
        return any(fact.muted for source in reflection.sources for fact in self._store.derived(source, Fact))

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in (*removed, *put):
            self._profile.pop(record.id, None)
            self._plans.pop(record.id, None)
        for fact in put:
            if isinstance(fact, Fact) and fact.status == "kept":
                if fact.pinned or (fact.in_profile and fact.confidence >= _SURE_ENOUGH_FOR_EVERY_CHAT):
                    self._profile[fact.id] = fact
                if fact.speaker is None and fact.over_on:
                    self._plans[fact.id] = fact


def _is_name(item: Fact | Reflection) -> bool:
    return isinstance(item, Fact) and item.is_own_name


def _fitting(items: Sequence[_Item], room: int) -> list[_Item]:
    chosen = []
    for item in items:
        if len(item.text) <= room:
            chosen.append(item)
            room -= len(item.text)
    return chosen


def _same_event(one: Fact, other: Fact) -> bool:
    return one.over_on == other.over_on and len(stems(one.text) & stems(other.text)) > 1


def _bare(fact: Fact) -> Fact:
    """People give their name in one breath with their age and their children."""
    return replace(fact, edited=f"My name is {fact.value}.") if fact.is_own_name and fact.value else fact
