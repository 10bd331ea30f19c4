"""What runs between turns: loading the models, preparing for a draft, and idle work."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Event, Thread
from time import monotonic

from assistant.chat.asker import Asker
from assistant.errors import Cancelled, FiresideError
from assistant.failures import explain
from assistant.inference.model_queue import Priority
from assistant.records import aware
from assistant.service.core import Core
from assistant.service.news import NewsFeed
from assistant.views.events import ActivityChanged, IdleWorkFailed, NoticesChanged
from assistant.views.replies import TurnRequest

INSIDE_A_WORD = 0.6  # Seconds without a key press before such a draft is prepared.
BEFORE_IDLE_WORK = 2.0
_BETWEEN_REPORTS = 1.0
_BACKLOG_WORTH_SHOWING = 20


class Scheduler:
    """One thread for the models, which sleeps on an event once there is nothing to do, and one for the disk."""

    def __init__(self, core: Core, news: NewsFeed) -> None:
        self.activity = ""
        self.paused = False
        self._core = core
        self._news = news
        self._wanted = Event()
        self._enabled = self._has_work = self._stopping = False
        self._draft: tuple[str, str | None, Asker] | None = None
        self._load_for: tuple[str | None, Asker] | None = None
        self._learn_from: dict[str, None] = {}
        self._prepare_at = self._idle_at = self._report_at = 0.0
        self._last_failure = ""
        self._thread = Thread(target=self._run, name="idle work", daemon=True)
        self._disk = ThreadPoolExecutor(1, "disk")
        self._disk_work: Future[None] | None = None
        core.store.subscribe(lambda *_: self.wake())

    def enable(self, enabled: bool) -> None:
        self._enabled = enabled
        if enabled and self._thread.ident is None:
            self._thread.start()
        self.wake()

    def stop(self) -> None:
        self._stopping = True
        self._wanted.set()
        if self._thread.is_alive():
            self._thread.join()
        self._disk.shutdown(cancel_futures=True)

    def opened(self, key: str | None, asker: Asker) -> None:
        """A chat was opened, or its model changed."""
        self._load_for = key, asker
        self.typed("", key, asker)
        self.wake()

    def typed(self, draft: str, key: str | None, asker: Asker) -> None:
        self._prepare_at = monotonic() + INSIDE_A_WORD * draft[-1:].isalnum()
        self._idle_at = monotonic() + BEFORE_IDLE_WORK
        self._draft = draft, key, asker
        self._wanted.set()

    def answered(self, key: str) -> None:
        """What was just said is learned before any backlog, so that "remembered" shows while it is news."""
        if self._enabled:
            self._idle_at = monotonic() + BEFORE_IDLE_WORK
            self._learn_from[key] = None
            self.wake()

    def wake(self) -> None:
        self._has_work = True
        self._wanted.set()

    def _run(self) -> None:
        while not self._stopping:
            self._wanted.clear()
            try:
                wait = self._step() if self._enabled and not self._stopping else None
            except Cancelled:
                wait = 0
            except Exception as error:
                wait, self._has_work, self._draft = 0, False, None
                self._show("")
                self._tell_of(error)
            if wait != 0 and not self._stopping:
                self._wanted.wait(wait)

    def _step(self) -> float | None:
        """Do the most urgent thing. Returns the seconds until the next is due, or None if none is."""
        if self._load_for:
            (key, asker), self._load_for = self._load_for, None
            self._show("loading the models…")
            try:
                self._core.load_models(key, replace(asker, withdrawn=lambda: self._stopping))
            finally:
                self._show("")
            self._last_failure = ""
        elif self._learn_from and not self.paused:
            with self._core.queue.claim(Priority.TURN, self, lambda: self._stopping):
                self._core.learn_from(self._learn_from.popitem()[0])
        elif self._draft:
            if (wait := self._prepare_at - monotonic()) > 0:
                return wait
            (draft, key, asker), self._draft = self._draft, None
            with suppress(FiresideError):  # Sending it gives the same reason, when it matters.
                self._core.turns.prepare(TurnRequest("send", key, draft), replace(asker, withdrawn=self._is_needed))
        elif self.paused or not self._has_work:
            self._show("background work paused" if self.paused else "")
            return None
        elif (wait := self._idle_at - monotonic()) > 0:
            return wait
        else:
            self._idle_step()
        return 0

    def _idle_step(self) -> None:
        if monotonic() > self._report_at:
            self._report_at = monotonic() + _BETWEEN_REPORTS
            self._show(self._backlog())

        def is_displaced() -> bool:
            return self._is_needed() or self._draft is not None

        with self._core.queue.claim(Priority.IDLE, self, is_displaced) as stopped:
            self._has_work = False
            if stopped() or self._core.idle_step(aware(None), stopped):
                self._has_work = True
        if not self._has_work:
            if self._disk_work is None or self._disk_work.running() or self._disk_work.done():
                self._disk_work = self._disk.submit(self._look_after_the_disk)
            if self._core.memory.set_aside():
                self._news.publish(NoticesChanged())

    def _look_after_the_disk(self) -> None:
        try:
            self._core.look_after_the_disk()
        except Exception as error:
            self._tell_of(error)

    def _tell_of(self, error: Exception) -> None:
        if self._last_failure != (reason := explain(error)):
            self._last_failure = reason
            self._news.publish(IdleWorkFailed(reason))

    def _is_needed(self) -> bool:
        return self._stopping or self._load_for is not None or bool(self._learn_from and not self.paused)

    def _backlog(self) -> str:
        for doing, progress in {"indexing": self._core.recall.progress, "learning": self._core.memory.progress}.items():
            done, total = progress()
            if total - done > _BACKLOG_WORTH_SHOWING:
                return f"{doing} {done:,}/{total:,} (/pause)"
        return ""

    def _show(self, activity: str) -> None:
        if activity != self.activity:
            self.activity = activity
            self._news.publish(ActivityChanged())
