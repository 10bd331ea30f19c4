"""A chat model that says what a test tells it to. It is for logic only: one token is one word or mark."""

import re

from assistant.inference.protocol import Piece

TOKEN = re.compile(r"\s*(?:\w{1,12}|\S)|\s+")


class ScriptedModel:
    """Each of `replies` is a text, a list of pieces and tool calls, or an exception to raise."""

    name = "scripted"
    supports_tools = False

    def __init__(self, replies=(), context_size=2048, parameters=360_000_000):
        self.replies = list(replies)
        self.context_size = context_size
        self.parameters = parameters
        self.prompts = []
        self.cache = []
        self.side_cache = []
        self.evaluated = 0
        self.before_each_piece = lambda: None
        self._ids = {}

    def count(self, text):
        return len(TOKEN.findall(text))

    def encode(self, turns, *, unfinished=False, tools=()):
        text = "".join(f"<{turn.role}>{turn.text}<end>" for turn in turns)
        return self._tokens(text.removesuffix("<end>") if unfinished else text + "<assistant>")

    def decode(self, tokens):
        pieces = list(self._ids)
        return "".join(pieces[token] for token in tokens)

    def prefill(self, tokens, stopped, *, aside=False):
        cache = self.side_cache if aside else self.cache
        kept = next((n for n, (a, b) in enumerate(zip(cache, tokens, strict=False)) if a != b), len(cache))
        self.evaluated += max(len(tokens) - kept, 0)
        cache[:] = tokens

    def generate(self, tokens, sampling, stopped, *, aside=False):
        assert len(tokens) + sampling.max_tokens <= self.context_size
        self.prompts.append(self.decode(tokens))
        self.prefill(tokens, stopped, aside=aside)
        reply = self.replies.pop(0) if self.replies else "I see."
        if isinstance(reply, Exception):
            raise reply
        outputs = [Piece(text) for text in TOKEN.findall(reply)] if isinstance(reply, str) else reply
        for output in outputs[: sampling.max_tokens]:
            self.before_each_piece()
            if stopped():
                return
            (self.side_cache if aside else self.cache).extend(self._tokens(getattr(output, "text", "")))
            yield output

    def complete(self, turns, schema, max_tokens, stopped):
        return None

    def clear(self):
        self.cache, self.side_cache = [], []

    def _tokens(self, text):
        return [self._ids.setdefault(piece, len(self._ids)) for piece in TOKEN.findall(text)]
