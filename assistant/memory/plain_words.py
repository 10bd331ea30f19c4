"""Finds what a request in plain words refers to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from assistant.inference.classifiers.fact_inputs import lead_up
from assistant.memory.extraction import Extractor
from assistant.memory.requests import MemoryRequest, meant, split
from assistant.memory.standing_facts import StandingFacts
from assistant.memory.statements import REVIEWED_FROM
from assistant.memory.timelines import value_stems
from assistant.memory.words import masked, place_in_chat
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Conversation, Fact, Message, Quote, Record
from assistant.text.secrets import MASK, find_secrets
from assistant.text.sentences import shorten
from assistant.text.words import content_words, stems
from assistant.vault.access import RecordWriter, facts_behind, facts_from
from assistant.views.memories import Recalled

_MOST_MESSAGES = 50
_LONGEST_CORRECTION = 300


@dataclass(frozen=True)
class Meant:
    facts: Sequence[Fact] = ()
    messages: Sequence[Message] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(record.id for record in (*self.facts, *self.messages))


class PlainWords:
    def __init__(
        self, store: RecordWriter, recall: Recall, screen: DangerScreen, standing: StandingFacts, extractor: Extractor
    ) -> None:
        self._store = store
        self._recall = recall
        self._screen = screen
        self._standing = standing
        self._extractor = extractor

    def read(self, text: str) -> tuple[MemoryRequest, int] | None:
        """The request that opens a message, and where the rest starts."""
        return split(text, self._asking)

    def referred_to(self, what: str, key: str) -> Meant:
        if what:
            wanted = " ".join(content_words(what))
            hits = self._recall.find(f"{wanted} ", _MOST_MESSAGES) if wanted else []
            said = (self._store.get(hit.message_id, Message) for hit in hits if hit.role == "user")
            hidden = (
                m for m in self._store.all(Message) if not m.chosen and m.role == "user" and wanted
            )  # In no index.
            found = (*said, *(m for m in hidden if not self._store.is_unsaved(m.id) and stems(wanted) <= stems(m.text)))
            return Meant(meant(what, self._store.all(Fact)), [m for m in found if m and m.request != "forget"])
        shown = [message for message in self._store.messages(key) if not message.is_aside]
        asked = [message for message in shown if message.role == "user"][-1:]
        told = [fact for message in asked for fact in facts_from(self._store, message.id)]
        # Otherwise it is what the last reply brought up.
        brought_up = [r for message in shown[-1:] for i in message.recalled if (r := self._store.get(i, Record))]
        if told or not brought_up:
            return Meant(told, asked)
        return Meant([r for r in brought_up if isinstance(r, Fact)], [r for r in brought_up if isinstance(r, Message)])

    def disputed(self, key: str, now: datetime) -> Fact | None:
        """The fact that the chat's last reply rested on, if it did on one."""
        reply = next(reversed(self._store.messages(key)), None)
        if reply is None or reply.role != "assistant" or reply.request:
            return None
        sight = Sight.of(self._store, self._store.get(key, Conversation))
        given = [*reply.recalled, *(item.id for item in self._standing.profile(sight, now))]
        facts = [fact for memory_id in given for fact in facts_behind(self._store, memory_id)]
        question = self._store.get(reply.answers, Message)
        said = stems(reply.text) - stems(question.text if question else "")
        repeated = [fact for fact in facts if fact.holds(now) and fact.status == "kept" and said & value_stems(fact)]
        return max(repeated, key=lambda fact: len(said & value_stems(fact)) / len(value_stems(fact)), default=None)

    def corrected_by(self, text: str, key: str) -> Fact | None:
        """The fact that the app has just offered to correct, if this text says what is right."""
        offer = next(reversed(self._store.messages(key)), None)
        if not (offer and offer.role == "assistant" and offer.request == "dispute" and offer.recalled):
            return None
        if not (fact := self._store.get(offer.recalled[0], Fact)) or "?" in text or len(text) > _LONGEST_CORRECTION:
            return None
        # The reader knows a short answer by the question before it.
        asked = f"What is {'your' if fact.who is None else f'the {fact.who}’s'} {fact.attribute or 'news'}?"
        found = self._extractor.read(text, lead_up([(True, fact.text), (False, asked)])).statements
        sure = [statement.fact(fact.at) for statement in found if statement.sure >= REVIEWED_FROM]
        # Anything else is a change of subject, or says more than this, and is learned like any message.
        fits = (
            new.subject == fact.subject
            and (new.attribute == fact.attribute or (not fact.attribute and stems(text) & stems(fact.text)))
            for new in sure
        )
        return fact if len(sure) == 1 and all(fits) and not find_secrets(text) else None

    def mute(self, found: Meant) -> list[Fact]:
        # Words of danger are never brought up anyway, and get no fact.
        messages = [m for m in found.messages if m.chosen and not m.is_aside and self._screen.admits(m)]
        with self._store.lock:
            facts = [fact for old in found.facts if (fact := self._store.get(old.id, Fact))]
            covered = {message_id for fact in facts for message_id in fact.message_ids}
            facts += [self._as_fact(message) for message in messages if message.id not in covered]
            self._store.put(*(replace(fact, muted=True) for fact in facts))
        return facts

    def secrets(self, what: str, key: str, now: datetime) -> list[Recalled]:
        """Unmasked: the best memory of `what`, or else those that the last reply was given."""
        if what:
            memories = self._recall.recall(f"What is {what}?", key, now).memories[:1]
        else:
            memories = tuple(self._recall.resolve((i for m in self._store.messages(key)[-1:] for i in m.recalled), now))
        ids = (
            memory.message_ids[0]
            for memory in memories
            if MASK in memory.text and memory.role == "user" and memory.message_ids
        )
        return [memory for message_id in dict.fromkeys(ids) if (memory := self._recall.unmasked(message_id))]

    def _asking(self, text: str) -> float:
        return self._extractor.manner(text).asks

    def _as_fact(self, message: Message) -> Fact:
        """Muting is a mark on a fact, so a message that yielded none gets one."""
        text = shorten(masked(*place_in_chat(self._store, message)), 300)
        return Fact(quotes=(Quote(text, message.at, message.id),), speaker=message.speaker)
