"""Makes keys take effect in the order in which they were pressed."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from time import monotonic

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.worker import Worker

from assistant.tui.common.boxes import LineBox, TextBox, typed_character

Stroke = events.Key | events.Paste

_EDITING_KEYS = ("backspace", "delete", "left", "right")
_QUIET_ROUNDS = 2  # A key rises to its binding in one, and the action's message to its handler in the next.
_SECONDS_FOR_A_WIDGET = 5  # One that hangs must not keep the user from locking.
_SECONDS_FOR_WORK, _SECONDS_BETWEEN_LOOKS = 1, 0.005


class Typeahead:
    """Textual hands each key to the focused widget at once, though the one before may be about to move the focus."""

    def __init__(
        self, app: App[None], deliver: Callable[[Stroke], Awaitable[None]], waits_for_work: Callable[[], bool]
    ) -> None:
        """Where `waits_for_work` holds, a key also waits a moment for what the last one began, such as saving."""
        self._app = app
        self._deliver = deliver
        self._waits_for_work = waits_for_work
        self._waiting: deque[Stroke] = deque()
        self._working: asyncio.Task[None] | None = None
        self._last_only_edited = False

    @property
    def is_busy(self) -> bool:
        return self._working is not None

    async def take(self, stroke: Stroke) -> None:
        self._waiting.append(stroke)
        if not self.is_busy and self._only_edits(stroke):
            await self._deliver_next()
        else:
            self._start()

    def put_first(self, strokes: Sequence[Stroke]) -> None:
        self._waiting.extendleft(reversed(strokes))
        self._start()

    async def settled(self) -> None:
        """Until the widgets that a key passes through have handled their messages, and the focus stays put."""
        quiet = 0
        while quiet < _QUIET_ROUNDS:
            path = self._path_of_a_key()
            for node in path:
                await _caught_up(node)
            quiet = quiet + 1 if path == self._path_of_a_key() else 0

    def _start(self) -> None:
        self._working = self._working or asyncio.create_task(self._work())

    async def _work(self) -> None:
        try:
            while self._waiting and self._path_of_a_key():
                if self._last_only_edited and not self._only_edits(self._waiting[0]):
                    await _caught_up(self._path_of_a_key()[0])
                screens, workers = self._app.screen_stack, set(self._app.workers)
                if not self._app.call_later(self._deliver_next):
                    return
                await _caught_up(self._app)
                if not self._last_only_edited:
                    await self.settled()
                    await self._work_done(screens, workers)
        finally:
            self._working = None

    async def _deliver_next(self) -> None:
        if self._waiting:
            stroke = self._waiting.popleft()
            self._last_only_edited = self._only_edits(stroke)
            await self._deliver(stroke)

    async def _work_done(self, screens: Sequence[DOMNode], earlier: set[Worker[object]]) -> None:
        deadline = monotonic() + _SECONDS_FOR_WORK
        if self._app.screen_stack == screens and self._waits_for_work():
            begun = set(self._app.workers) - earlier
            while self._app.screen_stack == screens and monotonic() < deadline:
                if all(worker.is_finished for worker in begun):
                    break
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            await self.settled()

    def _only_edits(self, stroke: Stroke) -> bool:
        """A box deals with these by itself, in order, so they need not wait for each other."""
        edits = isinstance(stroke, events.Paste) or stroke.key in _EDITING_KEYS or bool(typed_character(stroke))
        return edits and bool(self._app.screen_stack) and isinstance(self._app.focused, LineBox | TextBox)

    def _path_of_a_key(self) -> list[DOMNode]:
        return (self._app.focused or self._app.screen).ancestors_with_self if self._app.screen_stack else []


async def _caught_up(node: DOMNode) -> None:
    """Until it has handled the messages that it has now, or is gone."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        ends = [reached, node._task] if node._task else [reached]
        await asyncio.wait(ends, timeout=_SECONDS_FOR_A_WIDGET, return_when=asyncio.FIRST_COMPLETED)
