"""Idle work, in pieces small enough to give way to a message. A quit loses none: the vault shows what is left."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from assistant import log
from assistant.errors import Cancelled, FiresideError
from assistant.inference.protocol import ChatModel, Stopped
from assistant.memory.backlog import Backlog
from assistant.memory.danger import reread
from assistant.memory.episodes import Episodes
from assistant.memory.feedback import UserFeedback
from assistant.memory.learner import Learner
from assistant.memory.model_wording import polish
from assistant.memory.reflection import new_reflections
from assistant.memory.versions import switch
from assistant.recall.danger_screen import DangerScreen
from assistant.records import Conversation, Episode, Fact, Message, Record
from assistant.vault.access import R, RecordEraser

_MESSAGES_A_STEP = 32
_MESSAGES_BEFORE_A_TURN = 3
_LONGEST_BEFORE_A_TURN = 4000  # Characters. Nothing interrupts that reading.
_CHATS_A_STEP = 200
_RECORDS_A_STEP = 60


class IdleWork:
    def __init__(
        self, store: RecordEraser, screen: DangerScreen, learner: Learner, tuning: UserFeedback, episodes: Episodes
    ) -> None:
        self._store = store
        self._screen = screen
        self._learner = learner
        self._tuning = tuning
        self._episodes = episodes
        self._backlog = Backlog(store)
        self._may_reflect = False

    @property
    def unstudied(self) -> int:
        return len(self._backlog.unstudied)

    @property
    def outdated(self) -> int:
        return len(self._backlog.outdated)

    def step(self, learn: bool, model: ChatModel | None, stopped: Stopped) -> bool:
        if self._switch_versions() or self._reread(stopped) or self._tuning.step():
            return True
        if messages := self._backlog.oldest(_MESSAGES_A_STEP):
            self._study(messages, learn, stopped)
            return True
        return self._outline(stopped) or self._reflect() or (model is not None and self._polish(model, stopped))

    def catch_up(self, key: str, learn: bool, now: datetime, can_wait: Callable[[str], bool] = lambda _: False) -> None:
        """The message that is being answered can wait: the model has it word for word."""
        self._switch_versions()
        waiting = self._backlog.last_added(_MESSAGES_BEFORE_A_TURN + 1)
        fresh = [m for m in waiting if m.conversation == key or abs(now - m.at) < timedelta(days=1)]
        fresh = [message for message in fresh if len(message.text) <= _LONGEST_BEFORE_A_TURN]
        if fresh:
            chat = self._store.get(key, Conversation)
            last = [] if chat and chat.day else self._store.messages(key)[-1:]
            if answered := [message for message in fresh if message not in last and not can_wait(message.text)]:
                self._study(sorted(answered, key=lambda message: message.at), learn)

    def unstudied_messages(self) -> list[Message]:
        return self._backlog.last_added(self.unstudied)

    def first_unstudied(self) -> datetime | None:
        return next((message.at for message in self._backlog.oldest(1)), None)

    def set_aside(self) -> dict[str, str]:
        with self._store.lock:
            return dict(self._backlog.set_aside)

    def _study(self, messages: Sequence[Message | Fact], learn: bool, stopped: Stopped = bool) -> None:
        self._guarded(messages, lambda some: self._learner.study(some, learn, stopped))
        self._may_reflect = True

    def _guarded(self, batch: Sequence[R], work: Callable[[Sequence[R]], object]) -> None:
        """A record that trips up our code is set aside, and holds up no other. A full disk is not its fault."""
        try:
            work(batch)
        except FiresideError:
            raise
        except Exception as error:
            if len(batch) == 1:
                log.record(log.Event.SET_ASIDE, error)
                self._backlog.give_up(batch[0].id, error)
            for record in batch if len(batch) > 1 else ():
                self._guarded([record], work)

    def _switch_versions(self) -> bool:
        with self._store.lock:
            switched = list(self._backlog.switched)
            for message_id in switched:
                switch(self._store, self._store.require(message_id, Message))
            return bool(switched)

    def _reread(self, stopped: Stopped) -> bool:
        waiting = self._backlog.suspect
        with self._store.lock:
            ids = list(islice(reversed(waiting), _MESSAGES_A_STEP))
            batch = [r for i in ids if isinstance(r := self._store.get(i, Record), Message | Fact)]
        if not ids:
            return False
        with suppress(Cancelled):
            self._guarded(batch, lambda some: reread(self._store, self._screen, some, stopped))
            with self._store.lock:
                for record_id in ids:
                    waiting.pop(record_id, None)
        return True

    def _outline(self, stopped: Stopped) -> bool:
        with self._store.lock:
            keys = list(islice(self._backlog.chats, _CHATS_A_STEP))
            stale: list[str] = []
            put: list[Record] = []
            finished = []
            for key in keys:
                discarded, records, done = self._outline_of(key)
                stale += discarded
                put += records
                finished += [key] * done
                if stopped() or len(put) >= _RECORDS_A_STEP:
                    break
            if stale or put:
                self._store.discard(stale, put=put)
            for key in finished:
                self._backlog.chats.pop(key, None)
            return bool(keys)

    def _outline_of(self, key: str) -> tuple[list[str], list[Record], bool]:
        outlines: list[tuple[list[str], list[Record], bool]] = []
        if chat := self._store.get(key, Conversation):
            self._guarded([chat], lambda _: outlines.append(self._episodes.outline(chat)))
        return outlines[0] if outlines else ([], [], True)

    def _reflect(self) -> bool:
        if not self._may_reflect:
            return False
        self._may_reflect = False
        if reflections := new_reflections(self._store):
            self._store.put(*reflections)
        return True

    def _polish(self, model: ChatModel, stopped: Stopped) -> bool:
        with self._store.lock:
            record = self._store.get(next(reversed(self._backlog.unpolished), None), Record)
        if not isinstance(record, Fact | Episode):
            return False
        self._guarded([record], lambda _: polish(self._store, model, record, stopped))
        return True
