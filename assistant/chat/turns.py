"""One turn: store the message, recall, build the prompt, stream the reply, store it."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from time import perf_counter

from msgspec.structs import replace

from assistant.chat.chats import Chats, check_sampling, check_text
from assistant.chat.context import Contexts
from assistant.chat.grounding import HeldAnswer
from assistant.chat.handling import handling_of
from assistant.chat.models import ChatModels
from assistant.chat.prompt import PromptBuilder
from assistant.chat.reply import Reply, Stream, Written
from assistant.chat.statistics import says_misunderstood
from assistant.chat.tools import ToolRunner, tools_for
from assistant.errors import BadInput
from assistant.heap import release_freed_memory
from assistant.inference.protocol import ChatModel, Piece, Sampling, Stopped
from assistant.inference.threads import on_the_other_cores
from assistant.memory.memory import Memory
from assistant.recall.documents import Source
from assistant.recall.memories import Recollection, comes_from
from assistant.recall.recall import Recall
from assistant.records import Conversation, Message, NewMessage, Record, TurnLog
from assistant.vault.store import Store
from assistant.worker import Priority, Worker


@dataclass(frozen=True)
class Request:
    now: datetime
    temperature: float | None = None
    max_tokens: int | None = None


class Turns:
    def __init__(
        self, store: Store, worker: Worker, models: ChatModels, chats: Chats, recall: Recall, memory: Memory
    ) -> None:
        self._store = store
        self._worker = worker
        self._models = models
        self._chats = chats
        self._recall = recall
        self._memory = memory
        self.contexts = Contexts(recall, memory)

    def send(self, text: str, key: str | None, request: Request, instead_of: Message | None = None) -> Reply:
        """Answer a new message or, with `instead_of`, a new version of an earlier one."""
        check_sampling(request.temperature, request.max_tokens)
        check_text(text)
        if not text.strip():
            raise BadInput("The message is empty. Type something to send.")
        started = perf_counter()
        with self._worker.claim(Priority.TURN):
            chat = self._chats.get_or_new(key, request.now)
            model = self._models.get(chat.model)
            self._builder(model, chat, request).check_length(text, chat.instructions)
            if not self._recall.has_models:
                # Importing the encoders takes seconds, in which the model can read the chat so far.
                with on_the_other_cores(partial(self._evaluate, model, chat, "", Recollection(), (), request.now)):
                    self._recall.load_models()
            new_chats, (question,) = self._chats.compose([NewMessage(chat.id, text, at=request.now)])
            set_aside = []
            if instead_of:
                question = replace(question, position=instead_of.position, parent=instead_of.parent)
                set_aside = self._chats.set_aside(instead_of)
            with ThreadPoolExecutor(1) as meanwhile:  # Storing mostly waits for the disk.
                storing = meanwhile.submit(self._store.put, *new_chats, *set_aside, question)
                self._recall.read_ahead(text)
                storing.result()
            return self._answer(model, chat, question, request, started)

    def regenerate(self, key: str, request: Request) -> Reply:
        """Answer the chat's last message from the user again. An earlier reply is kept as a version."""
        started = perf_counter()
        with self._worker.claim(Priority.TURN):
            chat = self._chats.get(key)
            question = next((m for m in reversed(self._store.messages(key)) if m.role == "user"), None)
            if question is None:
                raise BadInput("There is no message to answer yet. Send one first.")
            return self._answer(self._models.get(chat.model), chat, question, request, started)

    def prepare(self, draft: str, key: str | None, now: datetime) -> None:
        check_text(draft)
        with self._worker.claim(Priority.PREPARE) as stopped:
            if stopped():
                return
            chat = self._chats.get_or_new(key, now)
            model = self._models.get(chat.model)
            builder = self._builder(model, chat, Request(now))
            self._recall.load_models()
            if model.count(draft) > builder.budget // 2:
                draft = ""
            handling = handling_of(model)
            found = handling.narrowed(self._recall.recall(draft, chat.id, now, unfinished=True))
            if stopped():
                return
            sources = self._recall.documents.choose(draft, chat.id, builder.room_for_documents)
            # It is too early to say that nothing was found.
            shown = Recollection(found.memories)
            if not sources and isinstance(answer := handling.answer(model, draft, found), HeldAnswer):
                answer.prepare(stopped)
                shown = Recollection()
            self._evaluate(model, chat, draft, shown, sources, now, stopped)

    def open_with_follow_up(self, key: str, now: datetime) -> Message | None:
        if self._store.messages(key) or self._store.is_unsaved(key) or not (due := self._memory.follow_ups(now)):
            return None
        if (question := self._memory.opening(now)) is None:
            return None
        new_chats, (message,) = self._chats.compose([NewMessage(key, question, role="assistant", at=now)])
        # It quotes the fact, so it must be found when the fact is forgotten.
        message = replace(message, recalled=tuple(fact.id for fact in due))
        self._store.put(*new_chats, message)
        return message

    def announce(self, key: str, text: str) -> Reply:
        """A reply from the app itself, which is shown but not stored."""

        def write(_: Stopped) -> Generator[Piece, None, None]:
            yield Piece(text)

        with self._worker.claim(Priority.TURN):
            return Reply(key, [], Stream(self._worker, write, lambda _: None))

    def _evaluate(
        self,
        model: ChatModel,
        chat: Conversation,
        draft: str,
        shown: Recollection,
        sources: Sequence[Source],
        now: datetime,
        stopped: Stopped,
    ) -> None:
        builder, history = self._builder(model, chat, Request(now)), self._store.messages(chat.id)
        prompt = self.contexts.build(
            model, builder, chat, history, draft, shown, now, make_room=not draft, sources=sources
        )
        model.prefill(model.encode(prompt.turns, unfinished=True, tools=tools_for(model)), stopped)

    def _answer(
        self, model: ChatModel, chat: Conversation, question: Message, request: Request, started: float
    ) -> Reply:
        now = request.now
        history = [message for message in self._store.messages(chat.id) if message.position < question.position]
        self._memory.catch_up(chat.id, now)
        handling = handling_of(model)
        found = handling.narrowed(self._recall.recall(question.text, chat.id, now, before=question.position))
        builder = self._builder(model, chat, request)
        room, rivals = builder.room_for_documents, handling.rivals(found)
        sources = self._recall.documents.choose(question.text, chat.id, room, question.position, rivals=rivals)
        found = Recollection(found.memories) if sources else found
        answer = handling.answer(model, question.text, found)
        shown = Recollection() if answer else found
        prompt = self.contexts.build(model, builder, chat, history, question.text, shown, now, sources=sources)
        sources = tuple(filter(prompt.shows, sources))
        self.contexts.sent(model, question, prompt, answer)
        settings = self._models.settings
        sampling = Sampling(
            temperature=_first(request.temperature, chat.temperature, settings.temperature),
            top_p=_first(chat.top_p, settings.top_p),
            max_tokens=min(self._reply_tokens(chat, request), model.context_size - len(prompt.tokens)),
        )
        tools = ToolRunner(self._recall, self._memory, question, now)

        in_window = {message.id for message in history if message.position >= prompt.start}
        used = [memory for memory in found.memories if not comes_from(memory, in_window)]

        def keep(written: Written) -> None:
            recalled = [*(memory.id for memory in used), *tools.recalled]
            self._keep(question, written, recalled, sources, len(prompt.tokens), now, started)

        def write(stopped: Stopped) -> Generator[Piece, None, None]:
            if answer:
                return answer.write(sampling, stopped)
            return tools.write(model, prompt.turns, prompt.tokens, handling.sampling(sampling, prompt.turns), stopped)

        return Reply(chat.id, used, Stream(self._worker, write, keep), sources)

    def _keep(
        self,
        question: Message,
        written: Written,
        recalled: Sequence[str],
        sources: Sequence[Source],
        tokens: int,
        now: datetime,
        started: float,
    ) -> None:
        if not (written.text or written.thinking):
            return
        reply = Message(
            conversation=question.conversation,
            text=written.text,
            role="assistant",
            at=now,
            position=question.position + 1,
            parent=question.id,
            answers=question.id,
            thinking=written.thinking,
            stopped=written.stopped,
            recalled=tuple(dict.fromkeys(recalled)),
            cited=tuple(source.id for source in sources),
        )
        log: Record = TurnLog(
            reply=reply.id,
            at=now,
            prompt_tokens=tokens,
            reply_tokens=written.tokens,
            first_token_seconds=round(written.first_token_at - started, 3),
            seconds=round(written.ended_at - started, 3),
            memories=len(reply.recalled),
            corrected=says_misunderstood(question.text),
        )
        self._store.put(*self._chats.set_aside(reply), reply, log)
        release_freed_memory()

    def _builder(self, model: ChatModel, chat: Conversation, request: Request) -> PromptBuilder:
        # The budget ignores a shorter reply, so that `prepare` and the turn agree on the window.
        return PromptBuilder(model, max(self._reply_tokens(chat, request), self._models.settings.max_reply_tokens))

    def _reply_tokens(self, chat: Conversation, request: Request) -> int:
        return request.max_tokens or chat.max_tokens or self._models.settings.max_reply_tokens


def _first(*values: float | None) -> float:
    return next(value for value in values if value is not None)
