"""The memory tools that a capable model may call during a reply."""

from collections.abc import Generator, Mapping, Sequence
from datetime import datetime
from typing import Any

from assistant.chat.wording import memory_line
from assistant.inference.protocol import ChatModel, Piece, Sampling, Stopped, ToolCall, Turn
from assistant.memory.memory import Memory
from assistant.recall.recall import Recall
from assistant.records import Message

_MAX_ROUNDS = 2


def tools_for(model: ChatModel) -> Sequence[Mapping[str, Any]]:
    return Memory.TOOLS if model.supports_tools and Memory.is_capable(model) else ()


class ToolRunner:
    def __init__(self, recall: Recall, memory: Memory, question: Message, now: datetime) -> None:
        self._recall = recall
        self._memory = memory
        self._question = question
        self._now = now
        self.recalled: list[str] = []

    def write(
        self, model: ChatModel, turns: Sequence[Turn], tokens: Sequence[int], sampling: Sampling, stopped: Stopped
    ) -> Generator[Piece, None, None]:
        for _ in range(_MAX_ROUNDS + 1):
            said, calls = "", []
            for output in model.generate(tokens, sampling, stopped):
                if isinstance(output, ToolCall):
                    calls.append(output)
                else:
                    said += "" if output.thinking else output.text
                    yield output
            if not calls or stopped():
                return
            results = "\n".join(self._run(call) for call in calls)
            turns = [
                *turns,
                Turn("assistant", said.strip() or "I will check my memory."),
                Turn("user", f"{results}\nNow answer my last message, with no more tools."),
            ]
            tokens = model.encode(turns, tools=tools_for(model))
            if len(tokens) >= model.context_size:
                return

    def _run(self, call: ToolCall) -> str:
        argument = next((value for value in call.arguments.values() if isinstance(value, str)), "")
        if call.name == "save_memory":
            saved = self._memory.save_from_tool(argument, self._question.id, self._now)
            return "save_memory: saved." if saved else "save_memory: not saved, as the user's message does not say it."
        if call.name == "search_memory":
            memories = self._recall.recall(argument, self._question.conversation, self._now).memories
            memories = tuple(memory for memory in memories if self._question.id not in memory.message_ids)
            self.recalled += [memory.id for memory in memories]
            return "\n".join(["search_memory found:", *map(memory_line, memories)]) if memories else "Nothing found."
        return "There is no such tool."
