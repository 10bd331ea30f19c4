"""A box to type in, over a list that follows it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from assistant.tui.common.boxes import LineBox
from assistant.tui.common.dialogs import Dialog
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.views.events import Event, WordsErased

Found = tuple[Row, Any]
Find = Callable[[str], Sequence[Found]]
_SECONDS_OF_A_PAUSE = 0.3
_NOTHING = "Nothing found. Try other words."


class Finder(Dialog):
    """Calls `find` off the UI thread, and is dismissed with the value that goes with the chosen row."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-8)"),
        Binding("pagedown", "move(8)"),
    ]

    def __init__(
        self, title: str, placeholder: str, find: Find, words: str = "", lines: int = 1, ponder: Find | None = None
    ) -> None:
        """`ponder` is a slower and better `find`, for when the typing pauses."""
        super().__init__(title)
        self._find, self._ponder = find, ponder
        self._pondering = asyncio.Lock()
        self._pondered: str | None = None
        self._box = LineBox(words, placeholder, select_on_focus=False)
        self._rows: Rows[Found] = Rows(lambda found: found[0], lines=lines)
        self._rows.can_focus = False
        self._listed: str | None = None

    def contents(self) -> ComposeResult:
        yield self._box
        yield self._rows

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, self._hear)
        self.on_input_changed()

    @task
    async def on_input_changed(self) -> None:
        words = self._box.value
        await self._list()
        if self._ponder:
            await asyncio.sleep(_SECONDS_OF_A_PAUSE)
            await self._list_better(words)

    @task
    async def on_input_submitted(self) -> None:
        await self._list()
        if not self._rows.items:
            await self._list_better(self._box.value)
        self._rows.action_choose()

    def action_move(self, rows: int) -> None:
        self._rows.action_move(rows)

    def on_rows_chosen(self, event: Rows.Chosen) -> None:
        self.answer(event.item[1])

    def _hear(self, event: Event) -> None:
        if isinstance(event, WordsErased):
            self._listed = self._pondered = None
            self.on_input_changed()

    async def _list(self) -> None:
        if (words := self._box.value) != self._listed:
            found = await off_thread(self._find, words)
            if words == self._box.value and words != self._listed:
                self._listed, self._pondered = words, None
                self._rows.show(found, 0, ("Looking…" if self._ponder else _NOTHING) if words.strip() else "")

    async def _list_better(self, words: str) -> None:
        async with self._pondering:
            if self._ponder and words.strip() and words == self._box.value and words != self._pondered:
                found = await off_thread(self._ponder, words)
                if words == self._box.value:
                    marked = self._rows.current[1] if self._rows.current and self._rows.cursor else None
                    self._listed = self._pondered = words
                    self._rows.show(found, next((n for n, one in enumerate(found) if one[1] == marked), 0), _NOTHING)
