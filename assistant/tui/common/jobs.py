"""Long work, with its progress and a way to cancel it. It can go on behind the chat."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Button, Static

from assistant.errors import BadInput
from assistant.tui.common.base import fireside
from assistant.tui.common.dialogs import Dialog, cancel_button
from assistant.tui.common.tasks import off_thread
from assistant.tui.common.words import one_line

R = TypeVar("R")
_BETWEEN_REPORTS = 0.25
_BAR = 60


@dataclass(eq=False)
class Job:
    """The work writes these fields from its thread, and the screens read them."""

    title: str
    doing: str = ""
    share: float = 0
    stopping: bool = False
    watched: bool = False  # Its progress was on the screen when it ended.

    def report(self, done: int, total: int) -> None:
        self.share = min(1, done / total) if total else 0

    def stopped(self) -> bool:
        return self.stopping


class Progress(Dialog):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("h", "hide")]

    def __init__(self, job: Job) -> None:
        super().__init__(job.title)
        self._job = job
        self._line = Static(classes="progress")

    def contents(self) -> ComposeResult:
        yield self._line
        hide = [Button("Hide, and let it go on (h)", id="hide", compact=True)] if fireside(self).chat else []
        yield HorizontalGroup(*hide, cancel_button("Cancel (Esc)"), classes="buttons")

    def on_mount(self) -> None:
        self._draw()
        self.set_interval(_BETWEEN_REPORTS, self._draw)

    def answer(self, result: object) -> None:
        """Cancelling only asks the work to stop: this stays until it has."""
        self._job.stopping = True
        self._draw()

    @on(Button.Pressed, "#hide")
    def action_hide(self) -> None:
        if fireside(self).chat:
            self.close()

    def close(self) -> None:
        super().answer(None)

    def _draw(self) -> None:
        job, filled = self._job, round(self._job.share * _BAR)
        bar = Content.assemble(("━" * filled, "$primary"), ("─" * (_BAR - filled), "$panel"), f" {job.share:4.0%}\n")
        self._line.update(Content.assemble(bar, ("Stopping…" if job.stopping else one_line(job.doing), "$text-muted")))


async def run_job(node: DOMNode, job: Job, work: Callable[[Job], R]) -> R:
    """Returns once the work has ended. If the caller is cancelled, as by locking, the work is told to stop."""
    app = fireside(node)
    if app.job:
        raise BadInput(f"{app.job.title} is still going on. Wait for it, or cancel it in /progress.")
    app.job = job
    running = off_thread(work, job)
    try:
        await app.push_screen(Progress(job))
        while not (await asyncio.wait([running], timeout=_BETWEEN_REPORTS))[0]:
            if app.chat:
                app.chat.draw_status()
    finally:
        job.stopping, app.job = True, None
    if isinstance(app.screen, Progress):
        job.watched = True
        app.screen.close()
    if app.chat:
        app.chat.draw_status()
    return running.result()
