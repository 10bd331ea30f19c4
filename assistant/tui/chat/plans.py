"""What the chat shows of the agenda: the reminder that is due, and the lines that a new chat opens with."""

import asyncio
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.events import Click
from textual.widgets import Static

from assistant.service.session import Session
from assistant.text.display import local
from assistant.tui.chat.composer import Composer
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import Throttled, off_thread, task
from assistant.tui.common.words import near_day, one_line
from assistant.views.events import Event, PlansChanged, SettingsChanged, WordsErased
from assistant.views.planner import AgendaItem

_MOST_LINES, _WIDEST_LINE = 5, 52


class ReminderBar(HorizontalGroup):
    """It never takes the focus, so whatever is being typed goes on into the box."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._due: Sequence[AgendaItem] = ()  # The latest is last, and is the one that is shown.
        self._words = Static(id="agenda")
        self._rereading, self._reading = Throttled(self, self._reread), asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield self._words
        yield Static(id="done")
        yield Static(id="snooze")

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, self._hear)
        self._rereading.request()

    def on_click(self, event: Click) -> None:
        if event.widget and event.widget.id:
            self.post_message(Composer.Commanded(event.widget.id, ""))

    @task
    async def ring(self) -> None:
        await self._reread()

    def action_done(self) -> None:
        self._answer(done=True)

    def action_snooze(self) -> None:
        self._answer(done=False)

    @task
    async def _answer(self, *, done: bool) -> None:
        if not self._due:
            self.notify("No reminder is due.")
            return
        planner, item = self._session.planner, self._due[-1]
        answer = partial(planner.finish, done=True, on=item.on) if done else planner.snooze
        self.notify((await off_thread(answer, item.id)).text)
        await self._reread()

    def _hear(self, event: Event) -> None:
        if isinstance(event, WordsErased):
            self._words.update()
        if isinstance(event, PlansChanged | SettingsChanged | WordsErased):
            self._rereading.request()

    async def _reread(self) -> None:
        async with self._reading:
            due = await off_thread(self._session.planner.due)
        if new := {item.id for item in due} - {item.id for item in self._due}:
            self.app.bell()
            if not self.screen.is_active:
                self.notify(f"Reminder: {'; '.join(item.text for item in due if item.id in new)}", timeout=60)
        self._due, self.display = due, bool(due)
        self.draw()

    def draw(self) -> None:
        self._words.update(_reminder(self._due[-1], len(self._due) - 1) if self._due else "")
        for command in ("done", "snooze"):
            key = shell(self).keys_for(command) or f"/{command}"
            self.query_one(f"#{command}", Static).update(Content.assemble((key, "bold"), f" {command.capitalize()}"))


def today_lines(items: Sequence[AgendaItem]) -> Content:
    lines, last_day = [], ""
    for item in items[:_MOST_LINES]:
        day = f"{item.on:%A}" if item.on > date.today() + timedelta(1) else near_day(item.on)
        words = Content(" " * 6 * (not item.at) + one_line(item.line))
        words = words.truncate(_WIDEST_LINE, ellipsis=True).stylize("$text-muted")
        lines.append(Content.assemble((f"{day * (day != last_day):>9}  ", "$success"), words))
        last_day = day
    if more := len(items) - len(lines):
        lines.append(Content.styled(f"{'':17}and {more} more", "$text-muted"))
    return Content("\n").join(lines)


def _reminder(item: AgendaItem, others: int) -> Content:
    when = [near_day(item.on)] * (item.on != date.today()) + ([f"{local(item.at):%H:%M}"] if item.at else [])
    heading = " ".join(["Reminder", *[f"(1 of {others + 1})"] * bool(others), *when])
    return Content.assemble(f"{heading}  ", (one_line(item.text), "bold"))
