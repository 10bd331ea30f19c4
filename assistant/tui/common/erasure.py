"""Showing what an erasure takes before it happens, for the user to untick or tick."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.dom import DOMNode
from textual.widgets import Static

from assistant.service.session import Session
from assistant.tui.common.dialogs import Confirm
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.common.words import plain
from assistant.views.erasure import Choice, ErasurePlan, Item


async def erase_if_confirmed(node: DOMNode, session: Session, ids: list[str], title: str) -> bool:
    dialog = Checklist(title, session, await off_thread(session.erasure.plan, Choice(tuple(ids))))
    if not await node.app.push_screen_wait(dialog):
        return False
    await off_thread(session.erasure.carry_out, dialog.plan)
    node.app.clear_notifications()  # One may quote what has just gone.
    node.app.notify(f"Erased {dialog.plan.amounts}.")
    return True


class Checklist(Confirm):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("space", "tick"),
    ]

    def __init__(self, title: str, session: Session, plan: ErasurePlan) -> None:
        super().__init__(title, "", "Erase")
        self.plan = plan
        self._session = session
        self._rows: Rows[Item | str] = Rows(_row)
        self._rows.can_focus = False
        self._summary, self._whole = Static(classes="explanation"), Static()
        self._replanning = False

    def contents(self) -> ComposeResult:
        yield self._summary
        yield self._rows
        yield VerticalScroll(self._whole, classes="detail", can_focus=False)
        yield from super().contents()

    def on_mount(self) -> None:
        self._show(0)

    def action_move(self, step: int) -> None:
        self._rows.action_move(step)

    def on_rows_moved(self) -> None:
        entry = self._rows.current
        if isinstance(entry, Item):
            entry = f"{entry.label}{f' (stays: {entry.why})' if entry.why else ''}: {entry.text}"
        self._whole.update(plain(entry or ""))
        self.query_one(VerticalScroll).scroll_home(animate=False)

    @on(Rows.Chosen)
    @task
    async def action_tick(self) -> None:
        if isinstance(item := self._rows.current, Item) and not self._replanning:
            self._replanning = True
            try:
                self.plan = await off_thread(self._session.erasure.plan, self.plan.toggled([item]))
            finally:
                self._replanning = False
            self._show(next((n for n, other in enumerate(self.plan.items) if other.key == item.key), None))

    def answer(self, result: object) -> None:
        if not (result and self._replanning):  # What is confirmed must be what is shown.
            super().answer(result)

    def _show(self, cursor: int | None) -> None:
        self._summary.update(
            f"This is erased for good: {self.plan.amounts}.\n↑ ↓ show each whole. Space ticks or unticks."
        )
        self._rows.show([*self.plan.items, *self.plan.notes], cursor)


def _row(entry: Item | str) -> Row:
    if isinstance(entry, str):
        return Row(entry, lead="Note: ")
    return Row(
        entry.text, "stays" if entry.why else entry.label, lead="[x] " if entry.goes else "[ ] ", faint=not entry.goes
    )
