"""What each open chat shows the model: its window, and the memories that were sent with its turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from weakref import ref

from assistant.chat.projects import instructions_of
from assistant.chat.prompt import RECENT_MESSAGES, Ingredients, Prompt, PromptBuilder
from assistant.chat.prompt_text import Note, note_text, sources_text
from assistant.inference.protocol import ChatModel
from assistant.memory.memory import Memory
from assistant.recall.memories import Recollection, comes_from
from assistant.recall.recall import Recall
from assistant.records import Conversation, Fact, Message, Reflection
from assistant.vault.access import RecordReader
from assistant.views.chats import Inspection


@dataclass
class _Window:
    start: int = 0
    notes: dict[str, Note] = field(default_factory=dict)


class Contexts:
    def __init__(self, store: RecordReader, recall: Recall, memory: Memory) -> None:
        self._store = store
        self._recall = recall
        self._memory = memory
        self._windows: dict[str, _Window] = {}
        self._last_sent: dict[str, tuple[ref[ChatModel], Prompt]] = {}  # A model that was replaced must be freed.

    def build(
        self,
        builder: PromptBuilder,
        chat: Conversation,
        history: Sequence[Message],
        text: str,
        wanted: Note,
        found: Recollection,
        now: datetime,
        *,
        make_room: bool = False,
        begun: str = "",
    ) -> Prompt:
        """Of what is `wanted` beside the message, the prompt gets what the window does not hold already."""
        window = self._windows.setdefault(chat.id, _Window())
        profile = self._memory.profile(chat, now)
        if found.for_others:
            profile = [item for item in profile if isinstance(item, Fact) and self._recall.may_be_told(item.id, found)]
            history = self._without_confidences(history, window.start, found)

        def note_for(shown: Sequence[Message], notes: Mapping[str, Note]) -> Note:
            present = {message.id for message in shown} | {fact.id for fact in profile}
            present |= {memory.id for note in notes.values() for memory in note.memories}
            unseen = tuple(m for m in wanted.memories if m.id not in present and not comes_from(m, present))
            given_before = {source.id for note in notes.values() for source in note.sources}
            unread = tuple(source for source in wanted.sources if source.id not in given_before)
            return replace(wanted, memories=unseen, sources=unread)

        given = Ingredients(
            history=builder.policy.history(history),
            text=text,
            note_for=note_for,
            profile=[fact.text for fact in profile],
            pinned=pinned_texts(profile),
            instructions=instructions_of(self._store, chat),
            summary_before=cache(lambda position: "" if found.for_others else self._memory.summary(chat.id, position)),
            notes={message_id: self._refreshed(note, found, now) for message_id, note in window.notes.items()},
            start=window.start,
            today=now.date(),
            begun=begun,
        )
        prompt = builder.build(given, make_room=make_room)
        window.start, window.notes = prompt.start, dict(prompt.notes)
        return prompt

    def sent(self, model: ChatModel, question: Message, prompt: Prompt) -> None:
        self._windows[question.conversation].notes[question.id] = prompt.note
        self._last_sent[question.conversation] = ref(model), prompt

    def inspect(self, key: str) -> Inspection | None:
        """Worked out only when asked for, as a turn has no time for it."""
        sent = self._last_sent.get(key)
        return _inspection(model, sent[1]) if sent and (model := sent[0]()) else None

    def clear(self) -> None:
        self._windows.clear()
        self._last_sent.clear()

    def _without_confidences(self, history: Sequence[Message], start: int, found: Recollection) -> list[Message]:
        """A reply repeats the message that it answers, and the memories that it was given."""
        telling = (
            message
            for message in history
            if message.position >= min(start, history[-1].position - RECENT_MESSAGES)
            and not all(self._recall.may_be_told(i, found) for i in (message.id, *message.recalled))
        )
        hidden = {message.answers or message.id for message in telling}
        return [message for message in history if hidden.isdisjoint((message.id, message.answers))]

    def _refreshed(self, note: Note, found: Recollection, now: datetime) -> Note:
        """A memory that was since corrected, muted or erased must not go on being shown as it was."""
        fresh = (self._recall.refreshed(memory, now) for memory in note.in_order)
        memories = tuple(m for m in fresh if m and self._recall.may_be_told(m.id, found))
        return replace(note, memories=memories, read_ahead=memories)


def pinned_texts(profile: Sequence[Fact | Reflection]) -> list[str]:
    return [item.text for item in profile if isinstance(item, Fact) and item.pinned]


def _inspection(model: ChatModel, prompt: Prompt) -> Inspection:
    shown = prompt.dialogue.turns
    system, *turns = (turn.text for turn in (shown if shown[-1].role == "user" else shown[:-1]))
    every_note = (*prompt.notes.values(), prompt.note)
    notes = [text for note in every_note if (text := note_text(note))]
    documents = "".join(sources_text(note.sources) for note in every_note).strip()
    spoken = [next((turn.removeprefix(note) for note in notes if turn.startswith(note)), turn) for turn in turns]
    parts = {
        "Instructions and profile": system,
        "Recent turns": "\n\n".join(spoken[:-1]),
        "Memories": "".join(note_text(replace(note, sources=())) for note in every_note).strip(),
        **({"Documents": documents} if documents else {}),
        "Message": spoken[-1],
    }
    sized = [(name, text, model.count(text)) for name, text in parts.items()]
    return Inspection(model.show(prompt.dialogue), prompt.tokens, model.context_size, sized)
