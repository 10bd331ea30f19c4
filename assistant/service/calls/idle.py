"""The work between turns: telling the scheduler what a window does, or doing the work now."""

from collections.abc import Callable
from datetime import datetime

from assistant.records import aware
from assistant.service.calls.base import Calls, call
from assistant.views.files import UNWATCHED, Watcher

_STOPPED = "Stopped. What was done is kept."


class IdleCalls(Calls):
    @call
    def opened(self, key: str | None) -> None:
        """A chat was opened, or its model changed."""
        self._host.scheduler.opened(key, self._asker())

    @call
    def typed(self, draft: str, key: str) -> None:
        self._host.scheduler.typed(draft, key, self._asker())

    @call
    def pause_or_resume(self) -> None:
        self._host.scheduler.paused = not self._host.scheduler.paused
        self._host.scheduler.wake()

    @call
    def learn_from(self, key: str) -> None:
        """Learn from one chat's new messages and apply retention. Other idle work is left for later."""
        with self._claim():
            self._core.learn_from(key)

    @call
    def index_backlog(self, watcher: Watcher = UNWATCHED) -> None:
        """Embed all that lacks vectors, in larger steps than idle work takes."""
        self._work_through(lambda _: self._core.recall.step(in_bulk=True), self._core.recall.progress, watcher)

    @call
    def finish(self, now: datetime | None = None, watcher: Watcher = UNWATCHED) -> None:
        """All the idle work, taking turns with the other clients."""
        self._work_through(
            lambda stopped: self._core.idle_step(aware(now), stopped), self._core.memory.progress, watcher
        )
        self._core.look_after_the_disk()

    def _work_through(
        self, step: Callable[[Callable[[], bool]], bool], progress: Callable[[], tuple[int, int]], watcher: Watcher
    ) -> None:
        watcher, more = self._watched(watcher, _STOPPED), True
        before, _ = progress()
        while more:
            with self._claim(watcher) as stopped:
                more = step(stopped)
            done, total = progress()
            watcher.tell(done - before, total - before)
