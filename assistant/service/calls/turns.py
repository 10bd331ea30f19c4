"""Replies."""

from collections.abc import Iterator
from contextlib import suppress

from assistant.errors import VaultLocked
from assistant.records import Message, aware
from assistant.service.calls.base import Calls, call
from assistant.views.chats import Inspection, Status
from assistant.views.files import UNWATCHED, Watcher
from assistant.views.replies import Piece, ReplyStart, ReplyStep, TurnRequest


class TurnCalls(Calls):
    def begin(self, request: TurnRequest, watcher: Watcher = UNWATCHED) -> "Reply":
        """Waits in line. The watcher hears when its turn has come, and can withdraw it until it is stored."""
        return Reply(self, self._begin(request, watcher))

    @call
    def prepare(self, request: TurnRequest) -> None:
        if (asker := self._asker()).model is not None:
            self._core.turns.prepare(request, asker)

    @call
    def load_models(self, key: str | None = None) -> None:
        self._core.load_models(key, self._asker())

    @call
    def open_with_follow_up(self, key: str) -> Message | None:
        """In an empty chat, ask how a recent event went, if one is due."""
        with self._core.store.lock:
            return self._core.turns.open_with_follow_up(key, aware(None))

    @call
    def inspect(self, key: str) -> Inspection | None:
        with self._core.queue.step:
            return self._core.turns.answerer.contexts.inspect(key)

    @call
    def status(self, key: str | None) -> Status:
        model = self._core.models.loaded
        log = self._core.chats.last_log(key) if key else None
        writing = log.seconds - log.first_token_seconds if log else 0
        return Status(
            model=model.name if model else None,
            context_size=model.context_size if model else self._core.settings.context_tokens,
            prompt_tokens=log.prompt_tokens + log.reply_tokens if log else 0,
            tokens_per_second=(log.reply_tokens - 1) / writing if log and writing > 0 else 0,
            activity=self._host.scheduler.activity,
        )

    @call
    def _begin(self, request: TurnRequest, watcher: Watcher) -> ReplyStart:
        self._host.follow_settings()
        self._catch_up(watcher)
        start, stream = self._core.turns.begin(request, self._asker(watcher), lambda: watcher.tell(1, 1))
        self._client.replies[start.id] = stream
        if self._client.gone:
            stream.stop()
        return start

    @call
    def _read(self, reply_id: str, key: str) -> ReplyStep:
        if (stream := self._client.replies.get(reply_id)) is None:
            return ReplyStep(None)
        if (piece := stream.read()) is None:
            if self._client.gone:  # It did not come to its end by itself.
                raise VaultLocked
            self._client.replies.pop(reply_id, None)
            self._host.scheduler.answered(key)
        return ReplyStep(piece, stream.cut_short)

    @call
    def _stop(self, reply_id: str, *, abandoned: bool = False) -> None:
        if stream := self._client.replies.get(reply_id):
            stream.stop()
        if abandoned:
            self._client.replies.pop(reply_id, None)


class Reply:
    """Iterate it for the text as it is generated."""

    def __init__(self, turns: TurnCalls, start: ReplyStart) -> None:
        self.conversation = start.conversation
        self.memories = start.memories
        self.sources = start.sources  # The passages of documents that it is given.
        self.cut_short = False  # It ended at the limit on its length. `resume` writes more.
        self.start = start
        self._turns = turns
        self._ended = False

    def __iter__(self) -> Iterator[str]:
        return (piece.text for piece in self.pieces() if piece.text and not piece.thinking)

    def pieces(self) -> Iterator[Piece]:
        """Instead of iterating the reply: its tokens, thinking included."""
        try:
            while not self._ended:
                step = self._turns._read(self.start.id, self.conversation)
                self._ended, self.cut_short = step.piece is None, step.cut_short and step.piece is None
                if step.piece:
                    yield step.piece
        finally:
            self._end(abandoned=True)  # Leaving the loop early ends the reply.

    def stop(self) -> None:
        """End the reply and keep what was written. Any thread may call this."""
        self._end(abandoned=False)

    def _end(self, *, abandoned: bool) -> None:
        if not self._ended:
            with suppress(VaultLocked):  # Locking has done both.
                self._turns._stop(self.start.id, abandoned=abandoned)
