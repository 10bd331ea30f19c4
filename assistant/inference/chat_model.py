"""A GGUF chat model on llama.cpp. `protocol.ChatModel` says what each method does."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import llama_cpp

from assistant.inference.llama.context import Context
from assistant.inference.llama.reading import MEANINGFUL, ReplyReader
from assistant.inference.llama.sampling import Choose, free_choice, schema_choice
from assistant.inference.llama.template import Tools
from assistant.inference.llama.vocabulary import Tokenizer
from assistant.inference.llama.weights import Weights, load_weights
from assistant.inference.protocol import Piece, Sampling, Stopped, ToolCall, Turn
from assistant.inference.threads import Threads, pool_released
from assistant.settings import Settings

_SIDE_CONTEXT_STEP = 256
_END_OF_PROMPT = 8


def load_chat_model(path: Path, settings: Settings) -> "LlamaChatModel":
    """The weights are loaded once a process. Each model returned has a cache of its own."""
    return LlamaChatModel(path.stem, load_weights(path, settings), settings)


class LlamaChatModel:
    def __init__(self, name: str, weights: Weights, settings: Settings) -> None:
        self.name = name
        self.context_size = min(settings.context_tokens, weights.trained_context)
        self.parameters = weights.parameters
        self.supports_tools = weights.template.supports_tools
        self._weights = weights
        self._vocabulary = weights.vocabulary
        self._tokenizer = Tokenizer(weights.vocabulary)
        self._threads = Threads(settings.threads)
        self._chat: Context | None = None
        self._side: Context | None = None

    def count(self, text: str) -> int:
        return len(self._tokenizer.plain(text))

    def encode(self, turns: Sequence[Turn], *, unfinished: bool = False, tools: Tools = ()) -> list[int]:
        return self._tokenizer.prompt(self._weights.template.render(turns, tools, unfinished=unfinished))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._vocabulary.decode(tokens)

    def prefill(self, tokens: Sequence[int], stopped: Stopped, *, aside: bool = False) -> None:
        with pool_released():
            context = self._side_context(len(tokens)) if aside else self._chat_context()
            context.fill(tokens, stopped, ahead=True)

    def generate(
        self, tokens: Sequence[int], sampling: Sampling, stopped: Stopped, *, aside: bool = False
    ) -> Iterator[Piece | ToolCall]:
        end = self.decode(tokens[-_END_OF_PROMPT:])
        # Tokenizers add and drop white space around markers.
        written_end, usual_end = ("".join(text.split()) for text in (end, self._weights.template.before_reply))
        begun = not (written_end.endswith(usual_end) or usual_end.endswith(written_end))
        reader = ReplyReader(end, self.supports_tools, begun=begun)
        context = self._side_context(len(tokens) + sampling.max_tokens) if aside else self._chat_context()
        written = list(tokens)
        try:
            with pool_released(), free_choice(sampling, self._vocabulary) as choose:
                for token in self._write(context, tokens, choose, sampling.max_tokens, stopped):
                    written.append(token)
                    yield from reader.feed(self._shown(token))
        finally:
            if context is self._chat and len(written) > len(tokens):
                self._tokenizer.remember_reply(written)
        if not stopped():
            yield from reader.finish()

    def complete(self, turns: Sequence[Turn], schema: Mapping[str, Any], max_tokens: int, stopped: Stopped) -> Any:
        tokens = self.encode(turns)
        if len(tokens) >= self.context_size or stopped():
            return None
        context = self._side_context(len(tokens) + max_tokens)
        with pool_released(), schema_choice(schema, self._vocabulary) as choose:
            written = list(self._write(context, tokens, choose, max_tokens, stopped))
        try:
            return None if stopped() else json.loads(self.decode(written), strict=False)
        except ValueError:
            return None

    def clear(self) -> None:
        self._close_side()
        chat, self._chat = self._chat, None
        if chat:
            chat.close()
        self._tokenizer.clear()

    def _close_side(self) -> None:
        side, self._side = self._side, None
        if side:
            side.close()

    def _side_context(self, tokens: int) -> Context:
        size = min(math.ceil(tokens / _SIDE_CONTEXT_STEP) * _SIDE_CONTEXT_STEP, self.context_size)
        if self._side is None or self._side.size < size:
            self._close_side()
            self._side = Context(self._weights, size, self._threads)
        return self._side

    def _chat_context(self) -> Context:
        self._chat = self._chat or Context(self._weights, self.context_size, self._threads)
        return self._chat

    def _write(
        self, context: Context, prompt: Sequence[int], choose: Choose, most: int, stopped: Stopped
    ) -> Iterator[int]:
        if not context.fill(prompt, stopped):
            return
        end = min(len(prompt) + most, context.size)
        for position in range(len(prompt), end):
            if stopped() or self._vocabulary.ends_reply(token := choose(context)):
                return
            yield token
            # While we waited at the yield, the cache may have been wiped or put to another use.
            if position + 1 == end or stopped() or len(context.tokens) != position:
                return
            context.append([token])

    def _shown(self, token: int) -> bytes:
        piece = self._vocabulary.piece(token)
        is_control = self._vocabulary.has(token, llama_cpp.LLAMA_TOKEN_ATTR_CONTROL)
        return b"" if is_control and piece.decode(errors="replace") not in MEANINGFUL else piece
