"""A GGUF's own chat template. It is rendered around placeholders, so it never sees or acts on anyone's text."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from assistant.errors import ModelError
from assistant.inference.llama.tool_calls import OPENINGS, parse_calls
from assistant.inference.protocol import ToolCall, Turn

Tools = Sequence[Mapping[str, Any]]

CHATML = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
_TRAINING_TAG = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")


class Template:
    def __init__(self, source: str, bos: str = "", eos: str = "") -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
        environment.globals.update(
            bos_token=bos,
            eos_token=eos,
            enable_thinking=False,
            raise_exception=_refuse,
            strftime_now=lambda layout: datetime.now().strftime(layout),
        )
        try:
            self._template = environment.from_string(_TRAINING_TAG.sub(r"\1\2with\3", source))
        except TemplateError as error:
            raise _unusable(error) from None
        self.before_reply = self._frames(["user"], ())[0][-1]
        self._has_system = self._keeps("system", "user", "assistant", "user")
        self._alternates = not self._keeps("assistant", "user", "user", "assistant", "assistant", "user")
        self.supports_tools = self._calls_can_be_read()

    def render(self, turns: Sequence[Turn], tools: Tools = (), *, unfinished: bool = False) -> list[tuple[str, str]]:
        """Pairs of the template's own text and the text of a turn that follows it."""
        turns = self._adapted(turns)
        frames, order = self._frames([turn.role for turn in turns], tools)
        pairs = [(frame, turns[number].text) for frame, number in zip(frames, order, strict=False)]
        return pairs if unfinished else [*pairs, (frames[-1], "")]

    def _adapted(self, turns: Sequence[Turn]) -> list[Turn]:
        adapted: list[Turn] = []
        for number, turn in enumerate(turns):
            if turn.role == "system" and (number or not self._has_system):
                turn = Turn("user", turn.text)
            previous = adapted[-1].role if adapted else "system"
            after_instructions = number == 1 and turns[0].role == "system"
            if adapted and turn.role == previous and (self._alternates or after_instructions):
                turn = Turn(turn.role, f"{adapted.pop().text}\n\n{turn.text}")
            elif self._alternates and (previous, turn.role) == ("system", "assistant"):
                adapted.append(Turn("user", "Hello."))
            adapted.append(turn)
        return adapted

    def _frames(self, roles: Sequence[str], tools: Tools) -> tuple[list[str], list[int]]:
        messages = [{"role": role, "content": f"\ue000{number}\ue001"} for number, role in enumerate(roles)]
        parts = _PLACEHOLDER.split(self._text(messages, tools))
        order = [int(number) for number in parts[1::2]]
        if not order or max(order) != len(roles) - 1:
            raise _unusable("it leaves out the message")
        return parts[::2], order

    def _text(self, messages: Sequence[Mapping[str, Any]], tools: Tools) -> str:
        offered = [tool if "function" in tool else {"type": "function", "function": tool} for tool in tools]
        try:
            return self._template.render(
                messages=messages, add_generation_prompt=True, **({"tools": offered} if offered else {})
            )
        except Exception as error:  # A template is a program, and may fail in any way.
            raise _unusable(error) from None

    def _keeps(self, *roles: str) -> bool:
        """Whether each turn is shown once and in order. Some templates drop the system's, or move it to the end."""
        try:
            return self._frames(roles, ())[1] == list(range(len(roles)))
        except ModelError:
            return False

    def _calls_can_be_read(self) -> bool:
        """Have the template write a call as its model would, and see whether we read it back."""
        parameters = {"type": "object", "properties": {"text": {"type": "string", "description": "Text."}}}
        tools = [{"name": "probe_tool", "description": "A tool.", "parameters": parameters}]
        function = {"name": "probe_tool", "arguments": {"text": "probe"}}
        messages: list[dict[str, Any]] = [
            {"role": "user", "content": "\ue000"},
            {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": function}]},
        ]
        try:
            offered = "probe_tool" in self._text(messages[:1], tools)
            reply = self._text(messages, tools).rpartition("\ue000")[2]
        except ModelError:
            return False
        calls = [
            call for opening in OPENINGS if opening in reply for call in parse_calls(reply[reply.index(opening) :])
        ]
        return offered and ToolCall("probe_tool", {"text": "probe"}) in calls


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def _unusable(reason: object) -> ModelError:
    return ModelError(f"This model's chat template can't be used ({reason}). Choose another model.")
