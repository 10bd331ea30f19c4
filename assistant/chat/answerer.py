"""Has the chat model answer a message: recall, the prompt, and a reply that is checked as it is written."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from assistant.chat import app_replies
from assistant.chat.context import Contexts, pinned_texts
from assistant.chat.document_check import DocumentCheck
from assistant.chat.evidence import told_in
from assistant.chat.grounds import Grounds, beside_memory
from assistant.chat.message_triage import alarms
from assistant.chat.models import ChatModels
from assistant.chat.projects import instructions_of
from assistant.chat.prompt import Prompt, PromptBuilder
from assistant.chat.prompt_text import Note, memory_line
from assistant.chat.sentence_gate import SentenceGate
from assistant.chat.situation import Asks, Situation, how_it_asks
from assistant.chat.stream import Write, saying
from assistant.chat.summary import Summary
from assistant.chat.tools import ToolRunner, tools_for
from assistant.chat.truth import TruthCheck
from assistant.errors import PromptTooLong
from assistant.inference.protocol import ChatModel, CutShort, Dialogue, Sampling, Stopped
from assistant.memory.memory import Memory
from assistant.recall.documents import Findings
from assistant.recall.memories import Recollection, comes_from
from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Conversation, Message
from assistant.text.secrets import MASK
from assistant.text.sentences import may_be_whole
from assistant.vault.access import RecordReader
from assistant.views.memories import Recalled, Source
from assistant.views.replies import Piece, TurnRequest

_TRIES_TO_FIT = 3
_A_SECRET = re.compile(
    r"\b(?:pass\w*|pwd?|pin|code|combination|key|token|secret|number|phrase|login|iban|cvv)s?\b", re.I
)


@dataclass(frozen=True)
class Answer:
    """A reply that is yet to be written, and what it is given."""

    write: Write
    memories: list[Recalled] = field(default_factory=list)
    sources: Sequence[Source] = ()
    prompt_tokens: int = 0
    searched: Sequence[Recalled] = ()  # Grows as the model uses its tools.
    quotes: tuple[str, ...] = ()  # The ids of the records that the app's own words quote.
    is_computed: bool = False  # The planner wrote all of it.
    shown: frozenset[str] | None = frozenset()  # The ids of the records behind its prompt. With tools, it may be any.
    read_whole: tuple[str, ...] = ()  # The ids of the documents that it is made from, and must go with.


_Outputs = Generator[Piece | CutShort, None, None]


class _Turn(NamedTuple):
    model: ChatModel
    chat: Conversation
    question: Message
    history: Sequence[Message]
    request: TurnRequest


@dataclass(frozen=True)
class _Gathered:
    """What a message, or a draft of one, brings to the prompt."""

    builder: PromptBuilder
    found: Recollection
    findings: Findings
    note: Note
    build: Callable[..., Prompt]


class Answerer:
    def __init__(self, store: RecordReader, models: ChatModels, recall: Recall, memory: Memory) -> None:
        self._store = store
        self._models = models
        self._recall = recall
        self._memory = memory
        self.contexts = Contexts(store, recall, memory)
        self._grounds = Grounds(store, recall, memory)
        self._read_ahead: dict[str, list[str]] = {}  # The memories' lines, in the chat where a draft was last prepared.
        self._how_it_asks = lru_cache(2)(how_it_asks)  # A message is often sent just as it was last prepared.

    def clear(self) -> None:
        self.contexts.clear()
        self._read_ahead = {}
        self._how_it_asks.cache_clear()

    def check_length(self, model: ChatModel, chat: Conversation, text: str, request: TurnRequest) -> None:
        """A message must leave room for the pinned facts, or they would be dropped to fit it."""
        pinned = pinned_texts(self._memory.profile(chat, request.now))
        self._builder(model, chat, request).check_length(text, pinned, instructions_of(self._store, chat), request.now)

    def prepare(self, model: ChatModel, chat: Conversation, request: TurnRequest, stopped: Stopped) -> None:
        fits = model.count(request.text) <= self._builder(model, chat, request).budget // 2
        draft = request.text if fits else ""
        history = self._store.messages(chat.id)
        gathered = self._gather(model, chat, history, draft, None, request)
        if may_be_whole(draft) and not stopped():
            self._asks(draft, history, gathered.found)
        if not stopped():
            prompt = gathered.build(make_room=not draft)
            self._read_ahead = {chat.id: list(map(memory_line, prompt.note.in_order))}
            model.prepare(prompt.dialogue, stopped)

    def answer(
        self,
        model: ChatModel,
        chat: Conversation,
        question: Message,
        history: Sequence[Message],
        request: TurnRequest,
        begun: str = "",
    ) -> Answer:
        """With `begun`, the reply carries on from those words."""
        turn = _Turn(model, chat, question, history, request)
        gathered = self._gather(model, chat, history, question.text, question.position, request)
        if sources := gathered.findings.to_summarise:
            summary = Summary(model, gathered.builder, question.text, sources)
            documents = tuple({source.document for source in sources})
            write = partial(summary.write, begun)
            return Answer(write, sources=summary.openings, shown=frozenset(documents), read_whole=documents)
        if gathered.findings.is_asked and not (begun or gathered.note.in_distress):
            return self._from_the_documents(turn, gathered)
        return self._reply(turn, gathered, begun)

    def has_it_in_a_document(self, question: Message, history: Sequence[Message]) -> bool:
        findings = self._recall.consult(question.text, question.conversation, question.at, history, 0)
        return findings.is_asked and (findings.is_meant or findings.answer is not None)

    def _from_the_documents(self, turn: _Turn, gathered: _Gathered) -> Answer:
        """If they don't answer, a message that may not have meant them then gets the reply that it would have had."""
        model, chat, question, history, request = turn
        findings, prompt = gathered.findings, gathered.build()
        self.contexts.sent(model, question, prompt)
        check = DocumentCheck(question.text, findings, is_small=gathered.builder.policy.easily_confused)
        tools = ToolRunner(self._recall, self._memory, question, gathered.found, request.now, lambda _: None)
        recalled = tools.recalled

        def write(stopped: Stopped) -> Generator[Piece | CutShort, None, None]:
            written = self._fitted(turn, prompt, gathered.build, partial(tools.write, model, stopped=stopped))
            yield from SentenceGate(check).checked(written, stopped)
            if check.has_answered or stopped():
                return
            is_general = self._asks(question.text, history, gathered.found) < Asks.PROBABLY
            may_be_told = not is_general and (history or gathered.found.plausible or not findings.closest)
            if findings.is_meant or not may_be_told:
                yield Piece(app_replies.not_in_the_documents(findings.closest, is_sure=check.denied))
                if findings.is_meant or findings.is_surely_asked or not is_general:
                    return
                yield Piece(f"\n\n{app_replies.APART_FROM_THE_DOCUMENTS} ")
            plain = self._with(model, chat, history, question.text, request, gathered.found, Findings(searched=True))
            otherwise = self._reply(turn, plain, "")
            recalled.extend(otherwise.memories)
            yield from otherwise.write(stopped)
            recalled.extend(otherwise.searched)

        return Answer(
            write=write,
            sources=tuple(filter(prompt.shows, findings.sources)),
            prompt_tokens=prompt.tokens,
            searched=recalled,
            shown=self._grounds.shown(chat, gathered.found, findings, prompt, request.now),
        )

    def _reply(self, turn: _Turn, gathered: _Gathered, begun: str) -> Answer:
        model, chat, question, history, request = turn
        found, note, now = gathered.found, gathered.note, request.now
        earlier = [message.text for message in history if message.role == "user"]
        asks = Asks.NO if note.sources else self._asks(question.text, history, found)
        if asks and not begun and (secret := _secret_asked_for(question.text, found)):
            return Answer(
                saying(Piece(app_replies.masked(secret))), [secret], shown=frozenset([secret.id, *secret.message_ids])
            )
        lead = gathered.builder.policy.lead if asks is Asks.SURELY and not (begun or found.reviews) else ""
        build = partial(gathered.build, begun=begun or lead)
        prompt = build()
        self.contexts.sent(model, question, prompt)

        window = [message for message in history if message.position >= prompt.start]
        told = told_in(question.text, asking=asks >= Asks.PROBABLY)
        evidence = self._grounds.evidence(chat, told, window, found, prompt, now)
        incognito = self._store.is_unsaved(chat.id)
        sight = Sight.of(self._store, chat)
        was_said, opener = partial(self._grounds.was_said, question, sight), "".join(earlier[:1])
        spare = gathered.findings
        situation = Situation(
            question.text, asks, found, evidence, was_said, opener, incognito, note.in_distress, sight, spare
        )
        is_too_hard = gathered.builder.policy.easily_confused and situation.is_too_hard_for_a_small_model
        is_for_the_app = situation.is_unanswerable or is_too_hard
        check = TruthCheck(situation, answered=bool(begun))
        tools = ToolRunner(self._recall, self._memory, question, found, now, evidence.recall)

        def outputs(stopped: Stopped) -> Generator[Piece | CutShort, None, None]:
            if not is_for_the_app or begun or prompt.dialogue.tools:
                written = self._fitted(turn, prompt, build, partial(tools.write, model, stopped=stopped))
                yield from _as_a_sentence(written) if lead else written

        def write(stopped: Stopped) -> Generator[Piece | CutShort, None, None]:
            if found.correction and not begun and not comes_from(found.correction, in_window):
                yield Piece(f"{app_replies.since_changed(found.correction)}\n\n")
            yield from SentenceGate(check, begun).checked(outputs(stopped), stopped)

        in_window = {message.id for message in window}
        return Answer(
            write=write,
            # The app may quote one that a small model was not shown.
            memories=[m for m in dict.fromkeys((*note.memories, *situation.stand_ins)) if not comes_from(m, in_window)],
            sources=tuple(filter(prompt.shows, note.sources)) or tuple(one.source for one in [spare.answer] if one),
            prompt_tokens=prompt.tokens,
            searched=tools.recalled,
            shown=self._grounds.shown(chat, found, spare, prompt, now),
        )

    def _fitted(
        self, turn: _Turn, prompt: Prompt, build: Callable[[], Prompt], write: Callable[[Dialogue, Sampling], _Outputs]
    ) -> _Outputs:
        for tries in range(1, _TRIES_TO_FIT + 1):
            fitted = prompt if tries == 1 else build()
            sampling = self._sampling(turn.chat, turn.request, turn.model.context_size - fitted.tokens)
            try:
                return (yield from write(fitted.dialogue, sampling))
            except PromptTooLong:
                if tries == _TRIES_TO_FIT:
                    raise

    def _asks(self, text: str, history: Sequence[Message], found: Recollection) -> Asks:
        previous = next((message.text for message in reversed(history) if message.role == "user"), "")
        asks = self._how_it_asks(text, previous, found.asking, found.foreign)
        return max(asks, Asks.PROBABLY) if found.is_sure and asks else asks

    def _gather(
        self,
        model: ChatModel,
        chat: Conversation,
        history: Sequence[Message],
        text: str,
        position: int | None,
        request: TurnRequest,
    ) -> _Gathered:
        """A draft has no position, as it is not stored."""
        found, findings = Recollection(), Findings()
        if text:
            found = self._recall.recall(text, chat.id, request.now, position)
            room = self._builder(model, chat, request).room_for_documents
            findings = self._recall.consult(text, chat.id, request.now, history, room)
            if findings.sources and not findings.is_meant:
                is_about_life = not found.foreign and self._asks(text, history, found) >= Asks.PROBABLY
                findings = beside_memory(findings, found, is_about_life=is_about_life, has_history=bool(history))
        return self._with(model, chat, history, text, request, found, findings)

    def _with(
        self,
        model: ChatModel,
        chat: Conversation,
        history: Sequence[Message],
        text: str,
        request: TurnRequest,
        found: Recollection,
        findings: Findings,
    ) -> _Gathered:
        builder, now, note = self._builder(model, chat, request), request.now, Note()
        if text:
            wanted = builder.policy.memories(found)
            # What the model has read stays for as far as the text still calls for it.
            fitting = {memory_line(m): m for m in (wanted if builder.policy.easily_confused else found.memories)}
            kept = tuple(fitting[line] for line in takewhile(fitting.__contains__, self._read_ahead.get(chat.id, ())))
            memories = tuple(dict.fromkeys((*wanted, *kept)))
            note = Note(memories, now.year, findings.sources, bool(alarms(history, now)), read_ahead=kept)
        if findings.is_asked and not note.in_distress:
            # Told that it may say that the files don't answer, a small model always does.
            note = replace(note, memories=(), asks_the_files=not builder.policy.easily_confused)
        build = partial(self.contexts.build, builder, chat, history, text, note, found, now)
        return _Gathered(builder, found, findings, note, build)

    def _sampling(self, chat: Conversation, request: TurnRequest, room: int) -> Sampling:
        settings = self._models.settings
        temperatures = (request.temperature, chat.temperature, settings.temperature)
        return Sampling(
            max_tokens=min(self._reply_tokens(chat, request), room),
            temperature=next((temperature for temperature in temperatures if temperature is not None), None),
            top_p=chat.top_p or settings.top_p,
        )

    def _builder(self, model: ChatModel, chat: Conversation, request: TurnRequest) -> PromptBuilder:
        settings = self._models.settings
        # The budget ignores a shorter reply, so that `prepare` and the turn agree on the window.
        reply_tokens = max(self._reply_tokens(chat, request), settings.max_reply_tokens)
        return PromptBuilder(model, reply_tokens, tools_for(model, settings))

    def _reply_tokens(self, chat: Conversation, request: TurnRequest) -> int:
        return request.max_tokens or chat.max_tokens or self._models.settings.max_reply_tokens


def _secret_asked_for(question: str, found: Recollection) -> Recalled | None:
    """A model that is shown a mask makes up what is under it."""
    best = next(iter((*found.answers, *found.memories)), None)
    return best if best and best.role == "user" and MASK in best.text and _A_SECRET.search(question) else None


def _as_a_sentence(outputs: Generator[Piece | CutShort, None, None]) -> Generator[Piece | CutShort, None, None]:
    """What follows a lead that is not shown starts with a capital. A quotation gets a lead of its own."""
    started = False
    with closing(outputs):
        for output in outputs:
            if not started and isinstance(output, Piece) and (text := output.text.lstrip(" \n,.;…")):
                started, output = True, Piece(f"You said{text}" if text[0] == ":" else text[0].upper() + text[1:])
            elif not started and isinstance(output, Piece):
                output = Piece("")
            yield output
