"""What a reply rests on: the words that may bear it out, and the records whose erasure must stop it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from assistant.chat.evidence import Evidence, told_in
from assistant.chat.projects import instructions_of
from assistant.chat.prompt import Prompt
from assistant.memory.memory import Memory
from assistant.recall.documents import Findings
from assistant.recall.memories import Recollection
from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Conversation, Message
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled

_MESSAGES_SEARCHED = 20
_LEAD_UP_CHARACTERS = 600


class Grounds:
    def __init__(self, store: RecordReader, recall: Recall, memory: Memory) -> None:
        self._store = store
        self._recall = recall
        self._memory = memory

    def shown(
        self, chat: Conversation, found: Recollection, findings: Findings, prompt: Prompt, now: datetime
    ) -> frozenset[str] | None:
        if prompt.dialogue.tools:
            return None
        notes = (prompt.note, *prompt.notes.values())
        memories = [*found.memories, *(memory for note in notes for memory in note.memories)]
        ids = {record_id for memory in memories for record_id in (memory.id, *memory.message_ids)}
        ids |= {source.id for note in notes for source in note.sources}
        ids |= {quotation.source.id for quotation in findings.quotations}
        return frozenset(ids | {item.id for item in self._memory.profile(chat, now)})

    def evidence(
        self,
        chat: Conversation,
        told: str,
        window: Sequence[Message],
        found: Recollection,
        prompt: Prompt,
        now: datetime,
    ) -> Evidence:
        notes = (prompt.note, *prompt.notes.values())
        texts = [
            told,
            *(source.text for note in notes for source in note.sources),
            *(told_in(m.text, asking=False) for m in reversed(window) if m.role == "user"),
            *(item.text for item in self._memory.profile(chat, now)),
            instructions_of(self._store, chat),
        ]
        memories = dict.fromkeys([*found.memories, *(memory for note in notes for memory in note.memories)])
        return Evidence(texts, (m for m in memories if m not in found.misleading), self._lead_up)

    def was_said(self, question: Message, sight: Sight, word: str) -> bool:
        """In a fact, since people also just ask about the famous."""
        hits = self._recall.find(f"{word} ", _MESSAGES_SEARCHED, sight)
        return any(self._memory.learned_from(hit.message_id) for hit in hits if hit.message_id != question.id)

    def _lead_up(self, memory: Recalled) -> str:
        """The user's message that holds a memory, and their message before it."""
        if (source := self._store.get(next(iter(memory.message_ids), None), Message)) is None:
            return ""
        before = (m for m in reversed(self._store.messages(source.conversation)) if m.position < source.position)
        previous = next((message.text for message in before if message.role == "user"), "")
        return f"{previous[-_LEAD_UP_CHARACTERS:]} {source.text[:_LEAD_UP_CHARACTERS]}"


def beside_memory(findings: Findings, found: Recollection, *, is_about_life: bool, has_history: bool) -> Findings:
    """For a message that does not speak of a file. The user's own words come first, as they are mostly the newer."""
    if found.is_sure:
        return Findings()
    if not is_about_life:  # A request for help needs its memories, such as an allergy.
        return replace(findings, is_asked=False) if found.plausible and not findings.is_a_question else findings
    is_worth_a_try = findings.is_asked or (findings.closest and not (found.plausible or has_history))
    if is_worth_a_try and not found.answers:
        return replace(findings, is_asked=True)
    return replace(findings, sources=(), is_asked=False)  # Quoted only if memory has no answer.
