"""What runs between messages: loading the models, preparing for the draft, and idle work."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from assistant.errors import FiresideError
from assistant.session import Session
from assistant.tui.common.tasks import off_thread
from assistant.tui.common.words import explain

AFTER_A_WORD = 0.15  # Seconds without a key press before the draft is prepared.
INSIDE_A_WORD = 0.6
BEFORE_IDLE_WORK = 2.0
_BETWEEN_REPORTS = 1.0
_BACKLOG_WORTH_SHOWING = 20


class Background:
    """One loop, which sleeps on an event once there is nothing to do."""

    def __init__(
        self,
        session: Session,
        busy: Callable[[], bool],
        report: Callable[[], None],
        learned: Callable[[], None],
        failed: Callable[[str], None],
    ) -> None:
        self.activity = ""
        self.paused = False
        self._session = session
        self._busy, self._report, self._learned, self._failed = busy, report, learned, failed
        self._wanted = asyncio.Event()
        self._draft: tuple[str, str] | None = None
        self._prepare_at = self._idle_at = self._report_at = 0.0
        self._load_for: str | None = None
        self._learn_from: str | None = None
        self._has_work = self._did_work = False
        self._last_failure = ""

    def opened(self, key: str) -> None:
        """A chat was opened or its model changed."""
        self._load_for = key
        self.typed("", key)
        self.wake()

    def typed(self, draft: str, key: str) -> None:
        self._draft = (draft, key)
        self._prepare_at = monotonic() + (INSIDE_A_WORD if draft[-1:].isalnum() else AFTER_A_WORD)
        self._idle_at = monotonic() + BEFORE_IDLE_WORK
        self._wanted.set()

    def answered(self, key: str) -> None:
        """What was just said is learned before any backlog, so that "remembered" shows while it is news."""
        self._learn_from = key
        self.wake()

    def wake(self) -> None:
        """Something changed that idle work may want to look at."""
        self._has_work = True
        self._wanted.set()

    async def run(self) -> None:
        while True:
            self._wanted.clear()
            try:
                wait = await self._step()
            except Exception as error:
                wait, self._has_work, self._draft = 0, False, None
                self._show("")
                if self._last_failure != (reason := explain(error)):
                    self._last_failure = reason
                    self._failed(reason)
            if wait != 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), wait)

    async def _step(self) -> float | None:
        """Do the most urgent thing. Returns the seconds until the next is due, or None if none is."""
        if self._busy():
            return None
        if key := self._load_for:
            self._load_for = None
            self._show("loading the models…")
            await off_thread(self._session.load_models, key)
            self._last_failure = ""
            self._show("")
            return 0
        if (key := self._learn_from) and not self.paused:
            self._learn_from = None
            await off_thread(self._session.learn_from, key)
            self._learned()
            return 0
        if self._draft:
            if (wait := self._prepare_at - monotonic()) > 0:
                return wait
            draft, self._draft = self._draft, None
            with suppress(FiresideError):  # Sending it gives the same reason, when it matters.
                await off_thread(self._session.prepare, *draft)
            return 0
        if self.paused or not self._has_work:
            self._show("background work paused" if self.paused else "")
            return None
        if (wait := self._idle_at - monotonic()) > 0:
            return wait
        await self._idle_step()
        return 0

    async def _idle_step(self) -> None:
        if monotonic() > self._report_at:
            self._report_at = monotonic() + _BETWEEN_REPORTS
            self._show(await off_thread(self._backlog))
        self._has_work = False
        if await off_thread(self._session.idle_step):
            self._has_work = self._did_work = True
        elif self._did_work:
            self._did_work = False
            self._learned()

    def _backlog(self) -> str:
        for doing, progress in {
            "indexing": self._session.embedding_progress,
            "learning": self._session.memory.progress,
        }.items():
            done, total = progress()
            if total - done > _BACKLOG_WORTH_SHOWING:
                return f"{doing} {done:,}/{total:,} (/pause)"
        return ""

    def _show(self, activity: str) -> None:
        if activity != self.activity:
            self.activity = activity
            self._report()
