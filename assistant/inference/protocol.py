"""What a turn needs from a chat model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Stopped = Callable[[], bool]


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True)
class Sampling:
    temperature: float
    top_p: float
    max_tokens: int
    never_first: tuple[str, ...] = ()  # Words that the reply must not start with.


@dataclass(frozen=True)
class Piece:
    """The text of one generated token: empty while a character or a marker is incomplete."""

    text: str
    thinking: bool = False


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]


class ChatModel(Protocol):
    """Not thread-safe: the worker lets one caller in at a time."""

    name: str
    context_size: int
    parameters: int
    supports_tools: bool

    def count(self, text: str) -> int:
        """The number of tokens in plain text."""

    def encode(
        self, turns: Sequence[Turn], *, unfinished: bool = False, tools: Sequence[Mapping[str, Any]] = ()
    ) -> list[int]:
        """The prompt up to the start of the reply or, if `unfinished`, to the end of the last turn's text."""

    def decode(self, tokens: Sequence[int]) -> str:
        """A prompt as the model sees it, markers included."""

    def prefill(self, tokens: Sequence[int], stopped: Stopped, *, aside: bool = False) -> None:
        """Evaluate a prompt ahead of time. What is done before a stop stays in the cache."""

    def generate(
        self, tokens: Sequence[int], sampling: Sampling, stopped: Stopped, *, aside: bool = False
    ) -> Iterator[Piece | ToolCall]:
        """Reply, reusing whatever start of the prompt is in the cache. Work done `aside` has a cache of its own."""

    def complete(self, turns: Sequence[Turn], schema: Mapping[str, Any], max_tokens: int, stopped: Stopped) -> Any:
        """JSON that fits the schema, or None if stopped or cut short. The chat's cache is left as it was."""

    def clear(self) -> None:
        """Wipe the cache and the token buffer."""
