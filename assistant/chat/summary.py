"""Summarises more than a prompt holds. The model reads every passage, a part at a time, and each section is shown."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from math import ceil

from assistant.chat.evidence import is_vague, shared_words
from assistant.chat.prompt import PromptBuilder
from assistant.chat.prompt_text import is_scaffolding, summary_request
from assistant.inference.protocol import ChatModel, CutShort, Dialogue, Sampling, Stopped, Turn
from assistant.text.sentences import shorten, split_sentences
from assistant.views.memories import Source
from assistant.views.replies import Piece

_MOST_SECTIONS = 10  # Of one document.
_TOKENS_OF_A_SUMMARY = 120
_SHARE_OF_THE_PROMPT = 0.5
_MOST_TOKENS_OF_A_PART = 3000  # Even with room for more, a model passes over the middle of a long text.
_OPENING_CHARACTERS = 240
_LEAST_SHARE_OF_WORDS = 0.4
_PAGES_OR_LINES = re.compile(r"(page|line|slide)s? (\d+)(?:–(\d+))?")

Writing = Generator[Piece, None, str]


class Summary:
    def __init__(self, model: ChatModel, builder: PromptBuilder, request: str, sources: Sequence[Source]) -> None:
        self._model = model
        self._policy = builder.policy
        self._request = request
        self._room = min(int(builder.budget * _SHARE_OF_THE_PROMPT), _MOST_TOKENS_OF_A_PART)
        self._reply_tokens = min(_TOKENS_OF_A_SUMMARY, self._room // 3, model.context_size - builder.budget)
        self._sections = [
            section for _, own in groupby(sources, lambda source: source.document) for section in self._divided([*own])
        ]
        self.openings = [section[0][0] for section in self._sections]

    def write(self, begun: str, stopped: Stopped) -> Generator[Piece | CutShort, None, None]:
        """After `begun`, only the sections that it lacks."""
        done, total, shown = 0, sum(map(len, self._sections)), begun
        for number, section in enumerate(self._sections):
            if number < begun.count("\n\n") + bool(begun):
                done += len(section)
                continue
            notes = []
            for part in section:
                done += 1
                yield Piece("", progress=f"reading part {done} of {total}")
                notes.append((yield from self._condensed("\n\n".join(source.text for source in part), stopped)))
            text = yield from self._merged(notes, stopped)
            if stopped():
                return
            line = "\n\n" * bool(shown) + f"**{_label(section[0][0], section[-1][-1])}:** {text}"
            shown += line
            yield Piece(line)
        if not self._policy.easily_confused:
            yield Piece("", progress="summing up")
            overall = yield from self._merged(shown.split("\n\n"), stopped, self._request)
            if not stopped():
                yield Piece(f"\n\n**In short:** {overall}")

    def _divided(self, sources: Sequence[Source]) -> Iterator[list[Sequence[Source]]]:
        """Into sections, each of as many parts as it takes."""
        parts = [sources[start:end] for start, end in self._runs([source.text for source in sources])]
        size = ceil(len(parts) / _MOST_SECTIONS)
        return (parts[start : start + size] for start in range(0, len(parts), size))

    def _runs(self, texts: Sequence[str]) -> Iterator[tuple[int, int]]:
        start = tokens = 0
        for number, size in enumerate(map(self._model.count, texts)):
            if tokens and tokens + size > self._room:
                yield start, number
                start, tokens = number, 0
            tokens += size
        yield start, len(texts)

    def _merged(self, notes: list[str], stopped: Stopped, request: str = "") -> Writing:
        while len(notes) > 1 and not stopped():
            runs = list(self._runs(notes))
            if len(runs) == len(notes):  # No two fit together, as in a tiny context.
                return " ".join(notes)
            merged = []
            for start, end in runs:
                merged.append((yield from self._condensed("\n".join(notes[start:end]), stopped, request)))
            notes = merged
        return notes[0]

    def _condensed(self, text: str, stopped: Stopped, request: str = "") -> Writing:
        """The model's sentences that keep to the text, or else its own opening."""
        turns = [Turn("system", self._policy.persona), Turn("user", summary_request(text, request))]
        dialogue, written, is_cut = Dialogue(turns, fixed=self._policy.persona), "", False
        if not stopped() and self._model.measure(dialogue) + self._reply_tokens <= self._model.context_size:
            with closing(self._model.generate(dialogue, Sampling(self._reply_tokens, 0), stopped)) as outputs:
                for output in outputs:
                    is_cut = isinstance(output, CutShort)
                    written += output.text if isinstance(output, Piece) and not output.thinking else ""
                    yield Piece("")
        sentences = split_sentences(written)[: -1 if is_cut else None]
        kept = (sentence.lstrip("-*• ") for sentence in sentences if _keeps_to(sentence, f"{text} {request}"))
        return " ".join(dict.fromkeys(kept)) or f'It begins: "{shorten(text, _OPENING_CHARACTERS)}"'


def _keeps_to(sentence: str, text: str) -> bool:
    """It has no name or number of its own, and enough of the text's words."""
    shared, own = len(shared_words(sentence, text)), len(shared_words(sentence, sentence))
    is_said = not (is_scaffolding(sentence, ()) or sentence.endswith(":"))
    return is_said and is_vague(sentence, text) and shared > own * _LEAST_SHARE_OF_WORDS


def _label(first: Source, last: Source) -> str:
    start, end = _PAGES_OR_LINES.fullmatch(first.place), _PAGES_OR_LINES.fullmatch(last.place)
    if first.place == last.place:
        return first.label
    if start and end:
        return f"{first.name}, {start[1]}s {start[2]}–{end[3] or end[2]}"
    return f"{first.label} to {last.place.rpartition(' › ')[2]}"
