"""Fits a chat into the model's context. The prompt grows only at its end, so that the model's cache stays valid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from assistant.chat.model_policy import policy_for
from assistant.chat.prompt_text import Note, note_text, system_text
from assistant.errors import MessageTooLong
from assistant.inference.protocol import ChatModel, Dialogue, Tools, Turn
from assistant.records import Message
from assistant.views.memories import Source

RECENT_MESSAGES = 8  # Four exchanges stay verbatim whenever they fit at all.
_TURN_OVERHEAD = 6  # A guess at a template's markers. The final count is exact.
_SOURCES_BEFORE_TURNS = 3  # So many passages of documents outrank the recent turns.
_SHARE_BEFORE_AN_IDLE_STEP = 0.8
_GROWTH_BEFORE_AN_IDLE_STEP = 3  # So many times what a step would keep.


@dataclass(frozen=True)
class Prompt:
    dialogue: Dialogue
    tokens: int
    note: Note
    start: int  # The position of the first message in the window.
    notes: Mapping[str, Note]

    def shows(self, source: Source) -> bool:
        return any(source in note.sources for note in (*self.notes.values(), self.note))


@dataclass(frozen=True)
class Ingredients:
    history: Sequence[Message]
    text: str
    note_for: Callable[[Sequence[Message], Mapping[str, Note]], Note]  # Given what the window already holds.
    profile: Sequence[str] = ()
    pinned: Sequence[str] = ()  # The part of the profile that never gives way.
    instructions: str = ""
    summary_before: Callable[[int], str] = lambda _: ""
    notes: Mapping[str, Note] = field(default_factory=dict)
    start: int = 0
    today: date | None = None
    begun: str = ""  # The start of the reply.
    with_tools: bool = True
    most_sources: int | None = None


class PromptBuilder:
    def __init__(self, model: ChatModel, reply_tokens: int, tools: Tools = ()) -> None:
        self._model = model
        self._tools = tools
        self.policy = policy_for(model)
        self.budget = model.context_size - min(reply_tokens, model.context_size // 4)
        self._after_a_step = int(self.budget * self.policy.share_after_a_step)
        self.room_for_documents = min(self.budget * 3 // 2, 24_000)  # In characters: about two fifths of the prompt.

    def check_length(self, text: str, pinned: Sequence[str], instructions: str, today: date) -> None:
        frame = [Turn("system", system_text(self.policy.persona, today, pinned, instructions, "")), Turn("user", "")]
        limit = self.budget - self._model.measure(Dialogue(frame)) - _TURN_OVERHEAD
        if (size := self._model.count(text)) > limit:
            raise MessageTooLong(size, max(limit, 0))

    def build(self, given: Ingredients, *, make_room: bool = False) -> Prompt:
        """With `make_room`, old turns leave early, so that the new start can be evaluated while the user is idle."""
        window = [message for message in given.history if message.position >= given.start]
        if len(window) < RECENT_MESSAGES:
            window = list(given.history[-RECENT_MESSAGES:])
        limit = int(self.budget * _SHARE_BEFORE_AN_IDLE_STEP) if make_room else self.budget
        if self._fits(window, limit) and not (make_room and self._is_outgrown(window)):
            prompt = self._render(given, window, given.notes)
            if prompt.tokens <= limit or (len(window) <= RECENT_MESSAGES and prompt.tokens <= self.budget):
                return prompt
        # The cache is lost anyway, so take one large step, and drop the old notes with it.
        kept = max(len(self._tail(window, self._after_a_step)), RECENT_MESSAGES)
        return self._squeeze(given, self._tail(window[-kept:], self.budget))

    def _is_outgrown(self, window: Sequence[Message]) -> bool:
        """Long recent turns must stay, and a step that kept most of the window would lose the cache for little."""
        kept = max(self._after_a_step, sum(map(self._size, window[-RECENT_MESSAGES:])))
        return not self._fits(window, kept * _GROWTH_BEFORE_AN_IDLE_STEP)

    def _squeeze(self, given: Ingredients, window: list[Message]) -> Prompt:
        """Give things up, least needed first, until the prompt fits."""
        most_memories: int | None = None
        while True:
            while window and window[0].role != "user" and len(window) > RECENT_MESSAGES:
                window = window[1:]
            prompt = self._render(given, window, {}, most_memories)
            if prompt.tokens <= self.budget:
                return prompt
            if len(window) > RECENT_MESSAGES:
                window = window[1:]
            elif given.summary_before(prompt.start) or prompt.dialogue.tools:
                given = replace(given, summary_before=lambda _: "", with_tools=False)
            elif len(prompt.note.sources) > _SOURCES_BEFORE_TURNS:
                given = replace(given, most_sources=len(prompt.note.sources) - 1)
            elif len(prompt.note.memories) > 2:
                most_memories = len(prompt.note.memories) - 1
            elif window:
                window = window[1:]
            elif prompt.note.sources:
                given = replace(given, most_sources=len(prompt.note.sources) - 1)
            elif prompt.note.memories:
                most_memories = len(prompt.note.memories) - 1
            elif len(given.profile) > len(given.pinned) or prompt.note != Note():
                given = replace(given, profile=given.pinned, note_for=lambda *_: Note())
            elif given.begun:
                given = replace(given, begun=given.begun[len(given.begun) // 4 + 1 :])
            else:
                size = self._model.count(given.text)
                raise MessageTooLong(size, max(size - prompt.tokens + self.budget, 0))

    def _fits(self, messages: Sequence[Message], tokens: int) -> bool:
        return len(self._tail(messages, tokens)) == len(messages)

    def _size(self, message: Message) -> int:
        return self._model.count(message.text) + _TURN_OVERHEAD

    def _tail(self, messages: Sequence[Message], tokens: int) -> list[Message]:
        """The last messages that fit in about this many tokens."""
        for kept, message in enumerate(reversed(messages)):
            tokens -= self._size(message)
            if tokens < 0:
                return list(messages[len(messages) - kept :])
        return list(messages)

    def _render(
        self, given: Ingredients, window: Sequence[Message], notes: Mapping[str, Note], most_memories: int | None = None
    ) -> Prompt:
        after_history = given.history[-1].position + 1 if given.history else 0
        start = window[0].position if window else after_history
        notes = {message.id: notes[message.id] for message in window if message.id in notes}
        note = given.note_for(window, notes)
        note = replace(note, memories=note.memories[:most_memories], sources=note.sources[: given.most_sources])
        summary = given.summary_before(start) if len(window) < len(given.history) else ""
        persona = self.policy.persona
        turns = [
            Turn("system", system_text(persona, given.today, given.profile, given.instructions, summary)),
            *(Turn(m.role, note_text(notes.get(m.id, Note())) + _spoken(m)) for m in window if m.text),
            Turn("user", note_text(note) + given.text),
            *([Turn("assistant", given.begun)] if given.begun else []),
        ]
        dialogue = Dialogue(turns, self._tools if given.with_tools else (), fixed=persona)
        return Prompt(dialogue, self._model.measure(dialogue), note, start, notes)


def _spoken(message: Message) -> str:
    return f"{message.speaker}: {message.text}" if message.speaker else message.text
