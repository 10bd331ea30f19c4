"""Turns records into the memories that a prompt gets: short, dated, marked if outdated, and with secrets masked."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from os.path import commonprefix

import numpy as np

from assistant.inference.encoders import Floats
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.index import Index, Indexed
from assistant.recall.passages import LONG, passage_at, passages, start_of
from assistant.records import Change, Episode, Fact, Message, Record, Verdict
from assistant.text.secrets import find_secrets, mask
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words
from assistant.vault.access import RecordReader, facts_from
from assistant.views.memories import Recalled

MEMORY_CHARACTERS = 400
_LONGEST_LINE = 12
_AROUND = 2000
_LEAD_IN = 80
_MOST_PLACES = 50
_NEIGHBOURS_SEARCHED_FOR_SECRETS = 4


class Presenter:
    def __init__(self, store: RecordReader, index: Index) -> None:
        self._store = store
        self._index = index
        self._screen = DangerScreen(store)

    def is_silenced(self, record: Indexed) -> bool:
        """The user asked not to hear of it, or called it wrong; that covers a fact and its messages alike.

        Nor is anything heard of that shows a life in danger.
        """
        if isinstance(record, Fact) and record.status != "kept":
            return True
        if isinstance(record, Message) and record.is_aside:
            return True
        if isinstance(record, Message) and any(f.muted for f in self._store.derived(record.answers or "", Fact)):
            return True  # A reply tends to repeat what it answers.
        if isinstance(record, Message) and record.recalled:
            repeated = (self._store.get(memory_id, Record) for memory_id in record.recalled)
            told = (m for m in repeated if isinstance(m, Fact) or (isinstance(m, Message) and not m.recalled))
            if any(map(self.is_silenced, told)):
                return True
        messages = (record.id,) if isinstance(record, Message) else record.message_ids
        facts = [record] if isinstance(record, Fact) else [f for i in messages for f in self._store.derived(i, Fact)]
        ids = {record.id, *messages, *(fact.id for fact in facts)}
        verdicts = (verdict for i in ids for verdict in self._store.derived(i, Verdict) if verdict.memory == i)
        unwanted = any(fact.muted for fact in facts) or any(verdict.wrong for verdict in verdicts)
        return unwanted or self._screen.has_refused(record)

    def passes_screen(self, memories: Iterable[Recalled]) -> bool:
        """Read for danger those that idle work has not reached. One that fails is silenced from now on."""
        records = [self._store.get(m.id, Record) for m in memories if not self._store.is_unsaved(m.id)]
        return all(self._screen.admits(record) for record in records if isinstance(record, Indexed))

    def is_outdated(self, record: Indexed, now: datetime) -> bool:
        if isinstance(record, Fact):
            return not record.holds(now)
        facts = facts_from(self._store, record.id)
        return any(fact.edited or not fact.holds(now) for fact in facts if fact.kind not in ("plan", "event")) or any(
            fact.outdated(now) for fact in facts
        )

    def successor(self, record: Indexed, now: datetime) -> Fact | None:
        """The latest fact in the line of those that replaced or ended this memory."""
        facts = [record] if isinstance(record, Fact) else facts_from(self._store, record.id)
        first = latest = next((fact for fact in facts if fact.outdated(now)), None)
        for _ in range(_LONGEST_LINE):
            changes = self._store.derived(latest.id, Change) if latest and latest.outdated(now) else []
            newer = (self._store.get(change.by, Fact) for change in changes if latest and change.fact == latest.id)
            latest = next(newer, None) or latest
        return latest if latest and latest is not first and not self.is_silenced(latest) else None

    def present(
        self, record: Indexed, now: datetime, vector: Floats | None = None, words: Iterable[str] = ()
    ) -> Recalled:
        """A long message is cut down to the part that is closest to the query."""
        outdated = self.is_outdated(record, now)
        if isinstance(record, Message):
            secrets = self._secrets_near(record)
            text = self.excerpt(record, vector, words, secrets)
            return Recalled(record.id, text, (record.id,), record.at, record.role, record.speaker, outdated)
        text = shorten(record.text, MEMORY_CHARACTERS)
        if isinstance(record, Episode):
            return Recalled(record.id, text, record.message_ids, record.at, role=None)
        source = self._store.get(record.quotes[0].message_id, Message)
        # Words such as "tomorrow" are true of the day on which they were first said.
        at = record.quotes[0].at
        cited = record.message_ids[:1] + record.message_ids[1:][-2:]  # Where it was first said, and last.
        return Recalled(record.id, text, cited, at, "user", source.speaker if source else None, outdated)

    def unmasked(self, message: Message) -> Recalled | None:
        """The sentences that hold its secrets."""
        secrets = self._secrets_near(message) + find_secrets(message.text)
        found = [s for s in split_sentences(message.text) if mask(s, secrets) != s] or [
            s for s in secrets if s in message.text
        ]
        return Recalled(message.id, " ".join(found), (message.id,), message.at) if found else None

    def excerpt(
        self, message: Message, vector: Floats | None, words: Iterable[str], secrets: Iterable[str] = ()
    ) -> str:
        if len(message.text) > LONG:
            return self._excerpt_of_long(message, vector, words, list(secrets))
        text = mask(message.text, list(secrets))
        pieces = passages(message.text) if len(text) > MEMORY_CHARACTERS else []
        if not pieces or vector is None:
            return text if len(text) <= MEMORY_CHARACTERS else shorten(text, MEMORY_CHARACTERS)
        wanted = set(words)
        closeness = np.array([0.02 * len(wanted.intersection(content_words(piece))) for piece in pieces])
        vectors = self._index.passage_vectors(self._index.rows.get(message.id, 0))
        if len(vectors) == len(pieces):
            closeness += vectors @ vector
        best = pieces[int(closeness.argmax())]
        # Cut from the masked text, as a secret may straddle two passages.
        start = text.find(mask(best, list(secrets))[:30])
        return ("…" if start > 0 else "") + shorten(
            text[max(start, 0) :][: 2 * MEMORY_CHARACTERS], MEMORY_CHARACTERS - 1
        )

    def _excerpt_of_long(
        self, message: Message, vector: Floats | None, words: Iterable[str], secrets: list[str]
    ) -> str:
        text = message.text
        closeness = np.zeros(passage_at(len(text) - 1) + 1, np.float32)
        vectors = self._index.passage_vectors(self._index.rows.get(message.id, 0))
        if vector is not None and len(vectors) == len(closeness):
            closeness += vectors @ vector
        lowered, found = text.lower(), []
        for word in words:
            places = [match.start() for match in islice(re.finditer(re.escape(word), lowered), _MOST_PLACES)]
            closeness[[min(passage_at(place), len(closeness) - 1) for place in places]] += 0.02 + 0.1 / (
                len(places) or 1
            )
            found += places
        best = int(closeness.argmax())
        start = min((place for place in found if passage_at(place) == best), default=start_of(best))
        start = (
            max(text.rfind(" ", start - _LEAD_IN, start - _LEAD_IN // 2) + 1, start - _LEAD_IN)
            if start > _LEAD_IN
            else 0
        )
        before, after = text[max(0, start - _AROUND) : start], text[start : start + _AROUND]
        # Masked as one, since a secret may straddle the cut.
        secrets = secrets + find_secrets(before + after)
        shown = mask(before + after, secrets)
        shown = shown[len(commonprefix([shown, mask(before, secrets)])) :]  # noqa: RUF071 - these are no paths.
        return "…" * bool(start) + shorten(shown, MEMORY_CHARACTERS - 1)

    def _secrets_near(self, message: Message) -> list[str]:
        """A secret is often known for one only by the turns before it, and is then echoed by the turns after."""
        texts = [*reversed([m.text for m in self._neighbours(message, "previous")]), message.text]
        texts += [m.text for m in self._neighbours(message, "next")]
        texts = [text if len(text) <= LONG else f"{text[:_AROUND]}\n{text[-_AROUND:]}" for text in texts]
        return [secret for n, text in enumerate(texts) for secret in find_secrets(text, texts[:n])]

    def _neighbours(self, message: Message, direction: str) -> Iterator[Message]:
        row = self._index.rows.get(message.id, 0)
        for _ in range(_NEIGHBOURS_SEARCHED_FOR_SECRETS):
            row = int(self._index[direction][row])
            if isinstance(neighbour := self._index.records[row], Message):
                yield neighbour
