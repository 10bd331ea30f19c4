"""Streams the answer of a turn, and stores it as far as it got."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from assistant.chat.answerer import Answer
from assistant.chat.asker import Asker
from assistant.chat.chats import Chats
from assistant.chat.statistics import says_misunderstood
from assistant.chat.stream import Stream, Written
from assistant.heap import release_freed_memory
from assistant.inference.model_queue import ModelQueue
from assistant.records import Conversation, Message, TurnLog, new_id
from assistant.vault.access import RecordWriter
from assistant.views.replies import ReplyStart, TurnRequest

Begun = tuple[ReplyStart, Stream]


@dataclass(frozen=True)
class Job:
    request: TurnRequest
    asker: Asker
    chat: Conversation
    started: float


class Delivery:
    def __init__(self, store: RecordWriter, queue: ModelQueue, chats: Chats) -> None:
        self._store = store
        self._queue = queue
        self._chats = chats

    def stream(self, job: Job, question: Message, answer: Answer, begun: Message | None = None) -> Begun:
        key = job.chat.id

        def draws_on(ids: set[str]) -> bool:
            in_chat = (key, *(message.id for message in self._store.messages(key)))
            return answer.shown is None or not ids.isdisjoint((*answer.shown, *in_chat))

        start = ReplyStart(
            new_id(),
            key,
            question.id,
            answer.memories,
            list(answer.sources),
            question.request is not None,
            key in job.asker.awaiting_yes,
        )
        return start, Stream(self._queue, answer.write, partial(self._keep, job, question, answer, begun), draws_on)

    def _keep(self, job: Job, question: Message, answer: Answer, begun: Message | None, written: Written) -> None:
        if not (written.text or written.thinking or begun):
            return
        start = begun or replace(question, text="", recalled=answer.quotes)
        reply = Message(
            conversation=question.conversation,
            text=start.text + written.text,
            role="assistant",
            at=job.request.now,
            position=question.position + 1,
            parent=question.id,
            answers=question.id,
            thinking=start.thinking + written.thinking,
            stopped=written.stopped,
            cut_short=written.cut_short,
            recalled=once([*start.recalled, *(memory.id for memory in (*answer.memories, *answer.searched))]),
            cited=once([*start.cited, *(source.id for source in answer.sources), *answer.read_whole]),
            request=question.request,
            planner=question.planner * answer.is_computed,
        )
        log = TurnLog(
            reply=reply.id,
            at=reply.at,
            prompt_tokens=answer.prompt_tokens,
            reply_tokens=written.tokens,
            first_token_seconds=round(written.first_token_at - job.started, 3),
            seconds=round(written.ended_at - job.started, 3),
            memories=len(reply.recalled),
            corrected=says_misunderstood(question.text),
        )
        if begun:  # A new record, so that nothing made from the shorter text is taken for the whole.
            self._store.discard([begun.id], put=[reply, log])
        else:
            self._store.put(*self._chats.set_aside(reply), reply, log)
        release_freed_memory()


def once(ids: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))
