"""The memory tools that a capable model may call during a reply."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from datetime import datetime

from assistant.chat.app_replies import NOT_KNOWN, quoted
from assistant.chat.prompt_text import memory_line
from assistant.inference.protocol import ChatModel, CutShort, Dialogue, Sampling, Stopped, ToolCall, Tools, Turn
from assistant.memory.memory import Memory
from assistant.recall.memories import Recollection
from assistant.recall.recall import Recall
from assistant.recall.selection import MOST_ANSWERS
from assistant.records import Message
from assistant.settings import Settings
from assistant.views.memories import Recalled
from assistant.views.replies import Piece

_MOST_ROUNDS = 2
_MOST_CALLS_A_ROUND = 4
_LEAST_ROOM = 32  # Tokens, for a reply.
_LAST_ROUND = "\nAnswer now, with no more tools."


def tools_for(model: ChatModel, settings: Settings) -> Tools:
    return Memory.TOOLS if settings.tools and model.supports_tools and Memory.is_capable(model) else ()


class ToolRunner:
    def __init__(
        self,
        recall: Recall,
        memory: Memory,
        question: Message,
        found: Recollection,
        now: datetime,
        on_recall: Callable[[Sequence[Recalled]], None],
    ) -> None:
        self._recall = recall
        self._memory = memory
        self._question = question
        self._found = found
        self._now = now
        self._on_recall = on_recall
        self.recalled: list[Recalled] = []

    def write(
        self, model: ChatModel, dialogue: Dialogue, sampling: Sampling, stopped: Stopped
    ) -> Generator[Piece | CutShort, None, None]:
        spoke = False
        for rounds_left in reversed(range(_MOST_ROUNDS + 1)):
            said, calls = "", []
            for output in model.generate(dialogue, sampling, stopped):
                if isinstance(output, ToolCall):
                    calls.append(output)
                    continue
                if isinstance(output, Piece) and output.text and not output.thinking:
                    output = Piece(f"\n\n{output.text}") if spoke and not said else output
                    said, spoke = said + output.text, True
                yield output
            if not calls or stopped():
                return
            if not rounds_left:
                break
            del calls[_MOST_CALLS_A_ROUND:]
            results = [Turn("tool", self._run(call) + _LAST_ROUND * (rounds_left == 1)) for call in calls]
            turns = [*dialogue.turns, Turn("assistant", said.strip(), tuple(calls)), *results]
            dialogue = replace(dialogue, turns=turns, tools=dialogue.tools if rounds_left > 1 else ())
            if (room := model.context_size - model.measure(dialogue)) < _LEAST_ROOM:
                break
            sampling = replace(sampling, max_tokens=min(sampling.max_tokens, room))
        yield Piece("\n\n" * spoke + (quoted(self.recalled[:MOST_ANSWERS]) or NOT_KNOWN))

    def _run(self, call: ToolCall) -> str:
        argument = next((value for value in call.arguments.values() if isinstance(value, str)), "")
        if call.name == "save_memory":
            saved = self._memory.save_from_tool(argument, self._question.id, self._now)
            return "Saved." if saved else "Not saved, as the user's message does not say it."
        if call.name == "search_memory":
            found = self._recall.recall(argument, self._question.conversation, self._now).memories
            discreet = (memory for memory in found if self._recall.may_be_told(memory.id, self._found))
            memories = [memory for memory in discreet if self._question.id not in memory.message_ids]
            self.recalled += [memory for memory in memories if memory not in self.recalled]
            self._on_recall(memories)
            return "\n".join(map(memory_line, memories)) or "Nothing found."
        return "There is no such tool."
