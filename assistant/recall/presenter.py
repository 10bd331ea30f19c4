"""Presenting: memories as a prompt gets them, short, dated, marked if outdated, and with secrets masked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

from assistant.recall.excerpts import AROUND, MEMORY_CHARACTERS, excerpt
from assistant.recall.index import Index, Indexed
from assistant.recall.memories import MAX_CHARACTERS, MAX_MEMORIES, Recollection
from assistant.recall.passages import LONG
from assistant.recall.query import Query
from assistant.recall.scoring import Candidate
from assistant.recall.selection import MOST_ANSWERS, PLAUSIBLE, SURELY, Selection
from assistant.records import Episode, Fact, Message
from assistant.text.periods import find_period
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words, stems
from assistant.vault.access import RecordReader, facts_from
from assistant.views.memories import Recalled

ROOM_FOR_THE_BEST, ROOM, ROOM_IN_DOUBT = 300, 160, 80  # Characters.
_MOST_SOURCES = 3
_NEIGHBOURS_SEARCHED_FOR_SECRETS = 4


class Presenter:
    def __init__(self, store: RecordReader, index: Index) -> None:
        self._store = store
        self._index = index

    def recollection(self, found: Recollection, query: Query, chosen: Selection) -> Recollection:
        """The first that fit, with repeats collapsed into one."""
        kept: list[Recalled] = []
        places: dict[Candidate, int] = {}
        for one in chosen.shown:
            if len(kept) == MAX_MEMORIES:
                break
            room = ROOM if one.odds > PLAUSIBLE else ROOM_IN_DOUBT
            memory = self._worded(one, one.query or query, room if kept else ROOM_FOR_THE_BEST)
            if one in chosen.overtaken and not memory.outdated:
                memory = replace(memory, outdated=True, overtaken=True)
            if one.fact and one.fact.value in memory.text:
                memory = replace(memory, value=one.fact.value)
            place = next((n for n, other in enumerate(kept) if _repeats(memory, other)), None)
            if place is not None:
                sources = tuple(dict.fromkeys((*kept[place].message_ids, *memory.message_ids)))
                kept[place], places[one] = replace(kept[place], message_ids=sources[:_MOST_SOURCES]), place
            elif sum(len(other.text) for other in (*kept, memory)) <= MAX_CHARACTERS:
                places[one] = len(kept)
                kept.append(memory)
        answers = tuple(dict.fromkeys(kept[places[one]] for one in chosen.answers if one in places))
        return replace(
            found,
            memories=tuple(kept),
            answers=answers if chosen.is_a_list else answers[:MOST_ANSWERS],
            misleading=tuple(kept[places[one]] for one in chosen.misleading if one in places),
            is_sure=any(one.odds > SURELY and not one.lacks_someone for one in chosen.answers[:1]),
            is_a_list=chosen.is_a_list,
            correction=kept[places[chosen.correction]] if chosen.correction in places else None,
        )

    def present(self, record: Indexed, now: datetime, query: Query | None = None, room: int = ROOM) -> Recalled:
        if isinstance(record, Message):
            text = excerpt(self._index, record, query, room, self._secrets_near(record))
            outdated, on = self.is_outdated(record, text, now), _day_in(text, record.at)
            return Recalled(record.id, text, (record.id,), record.at, record.role, record.speaker, outdated, on)
        text = shorten(record.text, MEMORY_CHARACTERS)
        if isinstance(record, Episode):
            return Recalled(record.id, text, record.message_ids, record.at, role=None)
        source = self._store.get(record.quotes[0].message_id, Message)
        # Words such as "tomorrow" are true of the day on which they were first said.
        at, speaker = record.since, source.speaker if source else None
        cited = record.message_ids[:1] + record.message_ids[1:][-2:]  # Where it was first said, and last.
        return Recalled(
            record.id, text, cited, at, "user", speaker, not record.holds(now), record.on or _day_in(text, at)
        )

    def is_outdated(self, message: Message, shown: str, now: datetime) -> bool:
        """By the facts in the part of it that is shown."""
        return any(_is_over(fact, now) for fact in _within(facts_from(self._store, message.id), message, shown))

    def _worded(self, one: Candidate, query: Query, room: int) -> Recalled:
        """As its fact, if that says as much, or if only some of the message still holds."""
        if query.for_others and one.fact:  # The rest of its message may hold anything.
            return self.present(one.fact, query.now)
        query = replace(query, words=(*query.words, *content_words(one.fact.value))) if one.fact else query
        memory, fact = self.present(one.record, query.now, query, room), one.fact
        if not isinstance(one.record, Message) or not fact or fact.edited or fact.quotes[0].message_id != one.record.id:
            return memory
        is_mixed = len({_is_over(f, query.now) for f in (fact, *_within(one.facts, one.record, memory.text))}) > 1
        is_of_an_event = query.reading.share("detail", "when", "review") > 0.5
        if is_mixed and is_of_an_event:  # What happened stays so, whatever came after.
            return replace(memory, outdated=_is_over(fact, query.now))
        if stems(memory.text) <= stems(fact.text) or is_mixed:
            return replace(self.present(fact, query.now), outdated=_is_over(fact, query.now))
        # An allergy may be told in passing, beside a request that is much like this one.
        needed = (f for f in one.facts if (f is fact or f.kind == "health") and f.holds(query.now))
        if query.reminding < 0.5 and (cut := [f.text for f in needed if f.value not in memory.text]):
            return replace(memory, text=" …".join([memory.text, *dict.fromkeys(cut)]))
        # A short answer needs its question, and a "she" her name.
        is_shown = fact.text.startswith(quote := fact.quotes[0].text) and quote in memory.text
        return replace(memory, text=memory.text + fact.text[len(quote) :]) if is_shown else memory

    def unmasked(self, message: Message) -> Recalled | None:
        """The sentences that hold its secrets."""
        secrets = self._secrets_near(message) + find_secrets(message.text)
        found = [s for s in split_sentences(message.text) if mask(s, secrets) != s] or [
            s for s in secrets if s in message.text
        ]
        return Recalled(message.id, " ".join(found), (message.id,), message.at) if found else None

    def _secrets_near(self, message: Message) -> list[str]:
        """A secret is often known for one only by the turns before it, and is then echoed by the turns after."""
        texts = [*reversed([m.text for m in self._neighbours(message, "previous")]), message.text]
        texts += [m.text for m in self._neighbours(message, "next")]
        texts = [text if len(text) <= LONG else f"{text[:AROUND]}\n{text[-AROUND:]}" for text in texts]
        return [secret for n, text in enumerate(texts) for secret in find_secrets(text, texts[:n])]

    def _neighbours(self, message: Message, direction: str) -> Iterator[Message]:
        row = self._index.rows.get(message.id, 0)
        for _ in range(_NEIGHBOURS_SEARCHED_FOR_SECRETS):
            row = int(self._index[direction][row])
            if isinstance(neighbour := self._index.records[row], Message):
                yield neighbour


def _within(facts: Sequence[Fact], message: Message, shown: str) -> list[Fact]:
    said = stems(shown)
    quotes = ((fact, stems(quote.text)) for fact in facts for quote in fact.quotes if quote.message_id == message.id)
    return [fact for fact, quoted in quotes if len(quoted & said) >= len(quoted) / 2]


def _is_over(fact: Fact, now: datetime) -> bool:
    """What happened stays true, and so do the words of a plan whose day has passed."""
    return fact.outdated(now) or (fact.kind not in ("plan", "event") and bool(fact.edited or not fact.holds(now)))


def _day_in(text: str, said_at: datetime) -> date | None:
    period = find_period(text, said_at)
    return period.start.date() if period and (period.end - period.start).days <= 1 else None


def _repeats(memory: Recalled, other: Recalled) -> bool:
    if (memory.role, memory.speaker, memory.outdated) != (other.role, other.speaker, other.outdated):
        return False
    said, already = stems(memory.text), stems(other.text)
    same_source = not set(memory.message_ids).isdisjoint(other.message_ids)
    return (said == already and memory.on == other.on) or (same_source and said < already)
