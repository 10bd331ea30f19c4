"""One turn: store the message, and have the app or the model answer it."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace as changed
from datetime import date, datetime, timedelta
from functools import partial
from time import perf_counter

from msgspec.structs import replace

from assistant.chat.answerer import Answer, Answerer
from assistant.chat.app_replies import PASTE_KEPT
from assistant.chat.asker import Asker
from assistant.chat.chats import Chats, check_sampling
from assistant.chat.commands import Commands, Done
from assistant.chat.delivery import Begun, Delivery, Job, once
from assistant.chat.journal import time_of_entry
from assistant.chat.message_triage import MessageTriage, care_for, own_reply
from assistant.chat.models import ChatModels, name_of
from assistant.chat.pastes import Pastes, without_its_mark
from assistant.chat.stream import saying
from assistant.errors import BadInput, Cancelled, MessageTooLong, ModelError
from assistant.inference.model_queue import ModelQueue, Priority
from assistant.inference.protocol import ChatModel, CutShort, Stopped
from assistant.inference.threads import on_the_other_cores
from assistant.memory.memory import Memory
from assistant.memory.requests import for_the_model
from assistant.planner.exchange import Outcome
from assistant.planner.tracker import Tracker
from assistant.recall.recall import Recall
from assistant.records import Entry, Message, NewMessage, Record
from assistant.text.limits import check_text
from assistant.text.sentences import may_be_whole
from assistant.vault.access import RecordWriter
from assistant.views.replies import Piece, TurnRequest

_LONGEST_READ_AHEAD = 600  # Characters. Triage can't be interrupted, and a longer draft is likely to change.


class Turns:
    def __init__(
        self,
        store: RecordWriter,
        queue: ModelQueue,
        models: ChatModels,
        chats: Chats,
        recall: Recall,
        memory: Memory,
        commands: Commands,
        tracker: Tracker,
        pastes: Pastes,
    ) -> None:
        self._store = store
        self._queue = queue
        self._models = models
        self._chats = chats
        self._recall = recall
        self._memory = memory
        self._commands = commands
        self._tracker = tracker
        self._pastes = pastes
        self._triage = MessageTriage()
        self._stream = Delivery(store, queue, chats).stream
        self.answerer = Answerer(store, models, recall, memory)

    def begin(self, request: TurnRequest, asker: Asker, its_turn: Callable[[], None]) -> Begun:
        """Waits for the models. If it is withdrawn in time, it raises Cancelled and nothing is stored."""
        check_sampling(request.temperature, request.max_tokens)
        if request.action in ("send", "edit"):
            check_text(request.text)
            if not request.text.strip():
                raise BadInput("The message is empty. Type something to send.")
        started = perf_counter()
        with self._queue.claim(Priority.TURN, asker.client, asker.withdrawn):
            its_turn()
            job = Job(request, asker, self._chats.get_or_new(request.conversation, request.now), started)
            if job.chat.day:
                return self._write_in_the_journal(job, job.chat.day)
            return {"regenerate": self._regenerate, "resume": self._resume}.get(request.action, self._send)(job)

    def prepare(self, request: TurnRequest, asker: Asker) -> None:
        """Does nothing while a reply is being written."""
        check_text(request.text)

        def is_moot() -> bool:
            return asker.withdrawn() or self._queue.is_replying

        with suppress(Cancelled), self._queue.claim(Priority.PREPARE, asker.client, is_moot) as stopped:
            chat = self._chats.get_or_new(request.conversation, request.now)
            # The model comes last, as it alone loses its work when the message is sent.
            if may_be_whole(request.text) and len(request.text) <= _LONGEST_READ_AHEAD and not stopped():
                history = self._store.messages(chat.id)
                self._triage.read(request.text, history, request.now)
                self._tracker.read(
                    Message(conversation=chat.id, text=request.text, role="user", at=request.now, position=0), history
                )
            if not (stopped() or chat.day):
                self._recall.load_models()
                self.answerer.prepare(self._models.get(chat.model or asker.model), chat, request, stopped)

    def open_with_follow_up(self, key: str, now: datetime) -> Message | None:
        chat = self._chats.get_or_new(key, now)
        if self._store.messages(key) or self._store.is_unsaved(key) or chat.day:
            return None
        if (opening := self._memory.opening(chat, now)) is None:
            return None
        new_chats, (message,) = self._chats.compose([NewMessage(key, opening[0], role="assistant", at=now)])
        # It quotes the fact, so it must be found when the fact is forgotten.
        message = replace(message, recalled=(opening[1],))
        self._store.put(*new_chats, message)
        return message

    def clear(self) -> None:
        self._triage.clear()
        self._tracker.clear()
        self.answerer.clear()

    def _send(self, job: Job) -> Begun:
        """A new message, or a new version of an earlier one."""
        request, key = job.request, job.chat.id
        if not self._recall.has_models:
            # Importing the encoders takes seconds, in which the model can load and read the chat so far.
            with on_the_other_cores(partial(self._warm_up, job)):
                self._recall.load_models()
        question, beside = self._composed(job)
        danger = self._triage.read(request.text, self._before(question), request.now).danger
        command, tracked = None, Outcome()
        attachment: list[Record] = []
        if danger:  # Care comes before any command, and needs no chat model. A "yes" after it must erase nothing.
            job.asker.awaiting_yes.pop(key, None)
        else:
            incognito = self._store.is_unsaved(key)
            if command := self._commands.read(request.text, key, request.now, job.asker, incognito=incognito):
                question = replace(question, text=command.text, request=command.action, rest_from=command.rest_from)
            if command is None or command.action == "remember":
                tracked = self._tracker.take(question, job.chat, self._before(question))
            has_nothing = tracked.reply and not (tracked.entries or tracked.shown)
            if has_nothing and self.answerer.has_it_in_a_document(question, self._before(question)):
                tracked = Outcome()
            if question.rest and (tracked.rest or not tracked.reply):
                question, attachment = self._within_the_context(job, question)
                tracked = Outcome() if attachment else tracked
        if job.asker.withdrawn():
            raise Cancelled("It was stopped before it was sent.")
        question = replace(question, danger=danger or "", screened=True, planner=tracked.after)
        with ThreadPoolExecutor(1) as meanwhile:  # Storing mostly waits for the disk.
            storing = meanwhile.submit(self._store.put, *beside, question, *attachment, *tracked.entries)
            if question.rest and not tracked.reply:
                self._recall.read_ahead(for_the_model(question))
            storing.result()
        done = command.carry_out(question) if command else Done()
        if tracked.reply and (tracked.entries or not command):
            return self._answer_from_the_planner(job, question, tracked, done)
        if question.rest:
            return self._answer(job, question, done)
        return self._stream(job, question, Answer(saying(*done.pieces), quotes=done.quotes))

    def _answer_from_the_planner(self, job: Job, question: Message, tracked: Outcome, done: Done) -> Begun:
        told = "\n\n".join(filter(None, (done.text, tracked.reply)))
        done = Done(told, quotes=(*done.quotes, *(entry.id for entry in tracked.shown)))
        if tracked.rest:
            return self._answer(job, replace(question, text=tracked.rest, rest_from=0, request=None), done)
        sources = once(
            [entry.message_id for entry in tracked.shown if entry.message_id and entry.message_id != question.id]
        )
        memories = self._recall.resolve(sources, job.request.now)
        return self._stream(job, question, Answer(saying(*done.pieces), memories, quotes=done.quotes, is_computed=True))

    def _within_the_context(self, job: Job, question: Message) -> tuple[Message, list[Record]]:
        attachment: list[Record] = []
        try:
            self.answerer.check_length(self._model(job), job.chat, question.text, job.request)
        except MessageTooLong:
            question, attachment = self._pastes.attached(question)
            self.answerer.check_length(self._model(job), job.chat, question.text, job.request)
        return question, attachment

    def _composed(self, job: Job) -> tuple[Message, list[Record]]:
        """The message, and what must be stored with it."""
        request = job.request
        new_chats, (question,) = self._chats.compose([NewMessage(job.chat.id, request.text, at=request.now)])
        if request.action != "edit":
            return question, [*new_chats]
        old = self._chats.message(request.instead_of)
        if (old.conversation, old.role) != (job.chat.id, "user"):
            raise BadInput("Only a message that you sent in this chat can be edited.")
        return replace(question, position=old.position, parent=old.parent), [*self._chats.set_aside(old)]

    def _write_in_the_journal(self, job: Job, day: date) -> Begun:
        """Only words of danger get a reply. An edit leaves the day's other entries as they are."""
        if job.request.action not in ("send", "edit"):
            raise BadInput("The journal gets no replies. Start a chat to talk about an entry.")
        # Retention must not take a page at once for being dated long ago.
        chat, earlier = replace(job.chat, used_at=job.request.now), self._store.messages(job.chat.id)
        job = changed(job, request=changed(job.request, now=time_of_entry(day, earlier, job.request.now)))
        entry, beside = self._composed(job)
        history = self._before(entry)
        reading = self._triage.read(entry.text, history, entry.at)
        tracked = Outcome() if reading.danger else self._tracker.take(entry, chat, history)
        entry = replace(entry, danger=reading.danger or "", screened=True, planner=tracked.after)
        if job.request.action == "edit":
            entry = replace(entry, at=self._chats.message(job.request.instead_of).at + timedelta(microseconds=1))
            beside = [*self._chats.making_way_for(entry)]
        self._store.put(chat, *beside, entry, *tracked.entries)
        care = care_for(reading, history, entry.at)
        is_last = self._store.messages(chat.id)[-1] == entry
        return self._stream(job, entry, Answer(saying(*[Piece(care, aside=not is_last)] * bool(care))))

    def _regenerate(self, job: Job) -> Begun:
        """Answer the chat's last message from the user again. An earlier reply is kept as a version."""
        question = next((m for m in reversed(self._store.messages(job.chat.id)) if m.role == "user"), None)
        if question is None:
            raise BadInput("There is no message to answer yet. Send one first.")
        if not question.rest:
            raise BadInput("The app answered that request itself, so there is no other reply to write.")
        return self._answer(job, question)

    def _resume(self, job: Job) -> Begun:
        """Write more of a reply that was cut short or stopped."""
        last = next(reversed(self._store.messages(job.chat.id)), None)
        question = self._store.get(last.answers, Message) if last else None
        if not (last and question and (last.cut_short or last.stopped)) or question.danger or not question.rest:
            raise BadInput("There is nothing to continue: this chat does not end with an unfinished reply.")
        history = self._before(question)
        answer = self.answerer.answer(self._model(job), job.chat, _as_asked(question), history, job.request, last.text)
        return self._stream(job, question, answer, begun=last)

    def _model(self, job: Job) -> ChatModel:
        return self._models.get(job.chat.model or job.asker.model)

    def _warm_up(self, job: Job, stopped: Stopped) -> None:
        with suppress(ModelError):  # If the turn needs the model, it gives the same reason.
            no_draft = TurnRequest("send", job.chat.id, now=job.request.now)
            self.answerer.prepare(self._model(job), job.chat, no_draft, stopped)

    def _before(self, question: Message) -> list[Message]:
        return [m for m in self._store.messages(question.conversation) if m.position < question.position]

    def _answer(self, job: Job, question: Message, done: Done | None = None) -> Begun:
        """`done` tells of the request that its message opened with."""
        chat, now, history = job.chat, job.request.now, self._before(question)
        reading = self._triage.read(asked := without_its_mark(question.rest), history, now)
        if self._store.derived(question.id, Entry):  # Then it is not true that nothing was scheduled.
            reading = changed(reading, topics=tuple(topic for topic in reading.topics if topic != "schedule"))
        text = own_reply(
            reading,
            history,
            now,
            name_of(chat.model or job.asker.model),
            incognito=self._store.is_unsaved(chat.id),
            about_a_file=asked != question.rest or self._recall.documents.is_pointed_at(asked, chat.id),
        )
        if text or not asked:
            answer = Answer(saying(Piece(text or PASTE_KEPT)))
        else:
            self._memory.catch_up(chat.id, now)
            answer = self.answerer.answer(self._model(job), chat, _as_asked(question), history, job.request)
        return self._stream(job, question, _after(done, answer) if done and done.text else answer)


def _as_asked(question: Message) -> Message:
    return replace(question, text=without_its_mark(for_the_model(question)))


def _after(done: Done, answer: Answer) -> Answer:
    def write(stopped: Stopped) -> Generator[Piece | CutShort, None, None]:
        yield from (*done.pieces, Piece("\n\n"))
        yield from answer.write(stopped)

    return changed(answer, write=write, quotes=(*done.quotes, *answer.quotes))
