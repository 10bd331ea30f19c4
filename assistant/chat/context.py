"""What each open chat shows the model: its window, and the memories that were sent with its turns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial

from assistant.chat.grounding import Answer, HeldAnswer
from assistant.chat.handling import handling_of
from assistant.chat.prompt import Ingredients, Prompt, PromptBuilder
from assistant.chat.tools import tools_for
from assistant.chat.wording import PLAIN_PERSONA, Note, note_text, sources_text
from assistant.inference.protocol import ChatModel
from assistant.memory.memory import Memory
from assistant.recall.documents import Source
from assistant.recall.memories import Recollection, comes_from
from assistant.recall.recall import Recall
from assistant.records import Conversation, Message


@dataclass(frozen=True)
class Inspection:
    """The exact prompt of a chat's last turn, and its parts as (name, text, tokens)."""

    prompt: str
    tokens: int
    context_size: int
    parts: list[tuple[str, str, int]]


@dataclass
class _Window:
    start: int = 0
    notes: dict[str, Note] = field(default_factory=dict)


class Contexts:
    def __init__(self, recall: Recall, memory: Memory) -> None:
        self._recall = recall
        self._memory = memory
        self._windows: dict[str, _Window] = {}
        self._last_sent: dict[str, Callable[[], Inspection]] = {}

    def build(
        self,
        model: ChatModel,
        builder: PromptBuilder,
        chat: Conversation,
        history: Sequence[Message],
        text: str,
        found: Recollection,
        now: datetime,
        *,
        make_room: bool = False,
        sources: Sequence[Source] = (),
    ) -> Prompt:
        window = self._windows.setdefault(chat.id, _Window())
        profile = self._memory.profile(chat.project, now)

        def note_for(shown: Sequence[Message], notes: Mapping[str, Note]) -> Note:
            present = {message.id for message in shown} | {fact.id for fact in profile}
            present |= {memory.id for note in notes.values() for memory in note.memories}
            unseen = tuple(m for m in found.memories if m.id not in present and not comes_from(m, present))
            dated = any(note.today == now.date() for note in notes.values())
            never_told = found.asks_memory and not found.answers
            given_before = {source.id for note in notes.values() for source in note.sources}
            unread = tuple(source for source in sources if source.id not in given_before)
            return Note(unseen, None if dated else now.date(), never_told, now.year, unread)

        given = Ingredients(
            history=handling_of(model).history(history),
            text=text,
            note_for=note_for,
            profile=[fact.text for fact in profile],
            instructions=chat.instructions,
            summary_before=cache(lambda position: self._memory.summary(chat.id, position)),
            notes={message_id: self._refreshed(note, now) for message_id, note in window.notes.items()},
            start=window.start,
            tools=tools_for(model),
        )
        prompt = builder.build(given, make_room=make_room)
        window.start, window.notes = prompt.start, dict(prompt.notes)
        return prompt

    def sent(self, model: ChatModel, question: Message, prompt: Prompt, answer: Answer | None) -> None:
        self._windows[question.conversation].notes[question.id] = prompt.note
        self._last_sent[question.conversation] = (
            partial(_held_inspection, model, answer)
            if isinstance(answer, HeldAnswer)
            else partial(_inspection, model, prompt)
        )

    def inspect(self, key: str) -> Inspection | None:
        """Worked out only when asked for, as a turn has no time for it."""
        return self._last_sent[key]() if key in self._last_sent else None

    def clear(self) -> None:
        self._windows.clear()
        self._last_sent.clear()

    def _refreshed(self, note: Note, now: datetime) -> Note:
        """A memory that was since corrected, muted or erased must not go on being shown as it was."""
        memories = (self._recall.refreshed(memory, now) for memory in note.memories)
        return replace(note, memories=tuple(memory for memory in memories if memory))


def _inspection(model: ChatModel, prompt: Prompt) -> Inspection:
    system, *turns = (turn.text for turn in prompt.turns)
    every_note = (*prompt.notes.values(), prompt.note)
    notes = [text for note in every_note if (text := note_text(note))]
    documents = "".join(sources_text(note.sources) for note in every_note).strip()
    spoken = [next((turn.removeprefix(note) for note in notes if turn.startswith(note)), turn) for turn in turns]
    parts = {
        "Instructions and profile": system,
        "Recent turns": "\n\n".join(spoken[:-1]),
        "Memories": "".join(note_text(replace(note, sources=(), today=None)) for note in every_note).strip(),
        **({"Documents": documents} if documents else {}),
        "Message": spoken[-1],
    }
    return _measured(model, prompt.tokens, parts)


def _held_inspection(model: ChatModel, answer: HeldAnswer) -> Inspection:
    parts = {"Instructions and profile": PLAIN_PERSONA, "Memories": answer.memory.text, "Message": answer.question}
    return _measured(model, answer.tokens, parts if answer.tokens else {})


def _measured(model: ChatModel, tokens: Sequence[int], parts: Mapping[str, str]) -> Inspection:
    return Inspection(
        prompt=model.decode(tokens),
        tokens=len(tokens),
        context_size=model.context_size,
        parts=[(name, text, model.count(text)) for name, text in parts.items()],
    )
