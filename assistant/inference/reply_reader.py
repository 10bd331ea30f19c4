"""Sorts a model's output, as it streams, into thinking, the answer and tool calls."""

import codecs
from collections.abc import Collection, Iterable

from assistant.inference.protocol import ToolCall
from assistant.inference.tool_calls import OPENINGS, parse_calls
from assistant.views.replies import Piece

_FINAL_CHANNEL = "<|channel|>final<|message|>"
# What opens a thought, and what closes it. Only the start of a reply can open one: later, it is text.
THOUGHTS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "<seed:think>": "</seed:think>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": f"<|end|><|start|>assistant{_FINAL_CHANNEL}",
    _FINAL_CHANNEL: "",
}
MEANINGFUL = " ".join([*THOUGHTS, *THOUGHTS.values(), *OPENINGS, "[ARGS]", "</function> <param name= </param>"])
# What is held is copied and searched again at each step, so it must stay short.
_READ_AT_ONCE = 4096
_LONGEST_CALLS = 8000


class ReplyReader:
    def __init__(self, end_of_prompt: str, tools: Collection[str] = (), *, begun: bool = False) -> None:
        """`tools` names those on offer. With `begun`, the prompt holds the answer's start, so a space counts."""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._tools = tools
        self._openings = OPENINGS if tools else ()
        self._closing = next((end for start, end in THOUGHTS.items() if end_of_prompt.rstrip().endswith(start)), "")
        self._held = ""
        self._backticks = 0
        self._started = begun  # Whether the thought, or the answer, has had more than white space.

    def feed(self, data: bytes) -> list[Piece]:
        """One piece for each token, but two if it ends a thought and starts the answer."""
        parts = (data[at : at + _READ_AT_ONCE] for at in range(0, len(data) or 1, _READ_AT_ONCE))
        pieces = [piece for part in parts for piece in self._sort(self._decoder.decode(part))]
        return [piece for piece in pieces if piece.text] or pieces[-1:]

    def _sort(self, text: str) -> list[Piece]:
        if len(self._held) > _LONGEST_CALLS:
            if self.has_called:
                return [Piece("")]
            self._tools = self._openings = ()  # It is text after all.
        self._held += text
        pieces: list[Piece] = []
        while True:
            if not self._started:
                self._held = self._held.lstrip()
            if self._closing:
                thought, closed = self._release([self._closing])
                pieces.append(Piece(thought, thinking=True))
                if not closed:
                    break
                self._held, self._closing, self._started = self._held.removeprefix(self._closing), "", False
            elif not self._started and (opening := next(filter(self._held.startswith, THOUGHTS), None)):
                self._held, self._closing = self._held.removeprefix(opening), THOUGHTS[opening]
            else:
                undecided = not self._started and any(opening.startswith(self._held) for opening in THOUGHTS)
                pieces.append(Piece("" if undecided else self._release(self._openings)[0]))
                break
        return pieces

    @property
    def has_called(self) -> bool:
        """The model has made its calls and runs on, as SmolLM3 does, to make up their results."""
        return self._up_to_the_last_call() != self._held and bool(self._calls())

    def finish(self) -> list[Piece | ToolCall]:
        """Whatever was held back: calls of tools on offer, or else the text as it was written."""
        return list(self._calls()) or ([Piece(self._held, thinking=bool(self._closing))] if self._held else [])

    def _calls(self) -> list[ToolCall]:
        in_code = self._backticks % 2 == 1
        if not self._tools or self._closing or in_code:
            return []
        calls, rest = parse_calls(self._up_to_the_last_call())
        return calls if not rest and all(call.name in self._tools for call in calls) else []

    def _up_to_the_last_call(self) -> str:
        calls, closing, after = self._held.rpartition("</tool_call>")
        another = any(opening.startswith(after.strip()[: len(opening)]) for opening in OPENINGS)
        return calls if closing and after.startswith("\n") and not another else self._held

    def _release(self, markers: Iterable[str]) -> tuple[str, bool]:
        """The held text up to a marker, or up to what may become one, and whether the marker is whole."""
        held = self._held
        starts = (
            (at, held.startswith(marker, at))
            for at in range(len(held))
            for marker in markers
            if marker.startswith(held[at : at + len(marker)])
        )
        at, whole = next(starts, (len(held), False))
        self._held = held[at:]
        self._started |= at > 0
        self._backticks += held.count("`", 0, at) * (not self._closing)
        return held[:at], whole
