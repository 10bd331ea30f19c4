"""What is never brought up, however well it fits."""

from collections.abc import Iterable

from assistant.recall.danger_screen import DangerScreen
from assistant.recall.index import Indexed
from assistant.recall.query import subject_words
from assistant.records import Fact, Message, Record, Verdict
from assistant.text.words import fold, stem, stems
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled


class Silence:
    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._screen = DangerScreen(store)

    def covers(self, record: Indexed, question: str = "") -> bool:
        """The user asked not to hear of it, or called it wrong; that covers a fact and its messages alike.

        Nor is what they called irrelevant to a like question, or anything that shows a life in danger.
        """
        if isinstance(record, Fact) and record.status != "kept":
            return True
        if isinstance(record, Message) and (record.is_aside or record.unvetted):
            return True
        if isinstance(record, Message) and record.role == "assistant" and record.planner:
            return True  # What the planner computed is soon out of date.
        if isinstance(record, Message) and any(f.muted for f in self._store.derived(record.answers or "", Fact)):
            return True  # A reply tends to repeat what it answers.
        if isinstance(record, Message) and record.recalled:
            repeated = (self._store.get(memory_id, Record) for memory_id in record.recalled)
            told = (m for m in repeated if isinstance(m, Fact) or (isinstance(m, Message) and not m.recalled))
            if any(map(self.covers, told)):
                return True
        messages = (record.id,) if isinstance(record, Message) else record.message_ids
        facts = [record] if isinstance(record, Fact) else [f for i in messages for f in self._store.derived(i, Fact)]
        ids = {record.id, *messages, *(fact.id for fact in facts)}
        verdicts = (verdict for i in ids for verdict in self._store.derived(i, Verdict) if verdict.memory == i)
        unwanted = any(fact.muted for fact in facts) or any(v.wrong or self._is_like(v, question) for v in verdicts)
        return unwanted or self._screen.has_refused(record)

    def passes_screen(self, memories: Iterable[Recalled]) -> bool:
        """Read for danger those that idle work has not reached. One that fails is silenced from now on."""
        records = [self._store.get(m.id, Record) for m in memories if not self._store.is_unsaved(m.id)]
        return all(self._screen.admits(record) for record in records if isinstance(record, Indexed))

    def _is_like(self, verdict: Verdict, question: str) -> bool:
        if not question or not (marked := self._store.get(verdict.question, Message)):
            return False
        asked = set(map(stem, subject_words(question)))
        return fold(question) == fold(marked.text) or len(asked & stems(marked.text)) >= max(len(asked) / 2, 1)
