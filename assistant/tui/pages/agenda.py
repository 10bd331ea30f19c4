"""The coming days, the lists and the latest changes, and the keys that change them."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Static, Tab, Tabs

from assistant.service.session import Session
from assistant.tui import keys
from assistant.tui.common.dialogs import Ask, Pick
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import Throttled, off_thread, task
from assistant.tui.common.words import day, plain
from assistant.tui.pages import agenda_lines
from assistant.tui.pages.agenda_lines import Fold, GroupedRows
from assistant.tui.pages.page import Page
from assistant.views.events import Event, PlansChanged, WordsErased
from assistant.views.planner import AgendaItem, ListItem, PlanChange

_DAYS_SHOWN = 14
_EMPTY = {
    "days": "Nothing is on in these days. Mention a plan in a chat, as in “dentist on Friday at 3”, or add one here.",
    "lists": "There are no lists yet. Say “add milk to the shopping list” in a chat, or add something here.",
    "changes": "Every change to the agenda, a reminder or a list will be here, where it can be undone.",
}
_WHEN = "such as: Friday at 9, in 20 minutes, every Monday"


class AgendaPage(Page):
    """Dismissed with the id of a message to go to."""

    HEADING = "Agenda"
    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "turn(1)", show=False),
        Binding("left", "turn(-1)", show=False),
        Binding("enter", "open", "Open", priority=True),
        *keys.bindings(keys.AGENDA, "request('{}')"),
    ]

    def __init__(self, session: Session, section: str, export: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._planner, self._section, self._export = session, session.planner, section, export
        self._days_ahead = 0
        self._unfolded: set[str] = set()
        self._made: list[str] = []  # The ids of the changes made here, and of those undone here.
        self._undone: list[str] = []
        self._relisting = Throttled(self, self._relist)
        labels = {"days": "Agenda", "lists": "Lists", "changes": "Changes"}
        self._tabs = Tabs(*(Tab(label, id=name) for name, label in labels.items()), active=section)
        self._tabs.can_focus = False
        self._stretch, self._rows, self._about = Static(id="stretch"), GroupedRows(), Static(id="about")

    def contents(self) -> ComposeResult:
        yield HorizontalGroup(self._tabs, self._stretch)
        yield self._rows
        yield self._about.add_class("detail")

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, self._hear)
        self._start_afresh()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id and event.tab.id != self._section:
            self._section = event.tab.id
            self._start_afresh()

    def on_rows_moved(self) -> None:
        self._about.update(plain(self._rows.current.about if self._rows.current else ""))
        self.refresh_bindings()

    def action_turn(self, step: int) -> None:
        (self._tabs.action_next_tab if step > 0 else self._tabs.action_previous_tab)()

    @property
    def _thing(self) -> AgendaItem | ListItem | PlanChange | Fold | None:
        return self._rows.current.thing if self._rows.current else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        thing, is_days = self._thing, self._section == "days"
        if action == "open":
            return isinstance(thing, Fold) or (isinstance(thing, AgendaItem | ListItem) and bool(thing.message_ids))
        possible = {
            **dict.fromkeys(("add_reminder", "earlier", "later", "this_day"), is_days),
            **dict.fromkeys(("tick_plan", "move_plan", "remove_plan"), isinstance(thing, AgendaItem | ListItem)),
            "add_plan": self._section != "changes",
            "snooze_plan": bool(self._rows.current and self._rows.current.is_due),
            "undo_plan": not thing.undone if isinstance(thing, PlanChange) else bool(self._made),
            "redo_plan": thing.undone if isinstance(thing, PlanChange) else bool(self._undone),
        }
        return action != "request" or possible.get(str(parameters[0]), True)

    @on(Rows.Chosen)
    @task
    async def action_open(self) -> None:
        match self._thing:
            case Fold(name):
                self._unfolded ^= {name}
                await self._relist()
            case AgendaItem(message_ids=[source, *_]) | ListItem(message_ids=[source, *_]) if self.is_active:
                self.dismiss(source)

    @task
    async def action_request(self, command: str) -> None:
        if command in ("earlier", "later", "this_day"):
            step = _DAYS_SHOWN if command == "later" else -_DAYS_SHOWN
            self._days_ahead = 0 if command == "this_day" else self._days_ahead + step
            self._start_afresh()
        elif command == "export_agenda":
            self._export()
        elif command in ("undo_plan", "redo_plan"):
            await self._undo(undone=command == "undo_plan")
        elif change := await self._change(command):
            self._made, self._undone = [*self._made, change.id], []
            await self._tell(change.text)

    async def _change(self, command: str) -> PlanChange | None:
        planner, thing = self._planner, self._thing
        if command == "add_plan" and self._section == "lists":
            names = list(dict.fromkeys(line.listed for line in self._rows.items if line.listed))
            listed = (self._rows.current and self._rows.current.listed) or "to do"
            fields = [Field("Item"), Field("List", listed, "a new name starts a list", suggestions=names)]
            return await self._ask("Add to a list", fields, planner.add, "Add")
        if command in ("add_plan", "add_reminder"):
            rings, fields = command == "add_reminder", [Field("What"), Field("When", placeholder=_WHEN, needed=True)]
            title, text = ("Set a reminder", "It rings if Fireside is running.") if rings else ("Add to the agenda", "")
            return await self._ask(title, fields, partial(planner.schedule, rings=rings), "Add", text)
        if not isinstance(thing, AgendaItem | ListItem):
            return None
        day_of_series = thing.on if isinstance(thing, AgendaItem) and thing.repeats else None
        if command == "snooze_plan":
            return await off_thread(planner.snooze, thing.id)
        if command == "move_plan":
            text = thing.text + "\nIt repeats, and all its times move." * bool(day_of_series)
            return await self._ask(
                "Move", [Field("To", placeholder=_WHEN)], partial(planner.move, thing.id), "Move", text
            )
        if command == "remove_plan" and day_of_series:
            choices = [Row(f"Only on {day(day_of_series)}"), Row("Every time")]
            if (chosen := await self.app.push_screen_wait(Pick(f"Remove {thing.text}", choices))) is None:
                return None
            day_of_series = None if chosen else day_of_series
        return await off_thread(planner.finish, thing.id, done=command == "tick_plan", on=day_of_series)

    async def _ask(
        self, title: str, fields: Sequence[Field], submit: Callable[..., PlanChange], verb: str, text: str = ""
    ) -> PlanChange | None:
        made: list[PlanChange] = []
        await self.app.push_screen_wait(Ask(title, fields, lambda *typed: made.append(submit(*typed)), text, verb))
        return made[0] if made else None

    async def _undo(self, *, undone: bool) -> None:
        """The selected change, or else the last that was made or undone here."""
        source, target = (self._made, self._undone) if undone else (self._undone, self._made)
        for change_id in [self._thing.id] if isinstance(self._thing, PlanChange) else source[-1:]:
            source[:] = [other for other in source if other != change_id]
            target.append(change_id)
            change = await off_thread(self._planner.undo, change_id, undone=undone)
            await self._tell(f"Undone. {change.text}" if undone else change.text)

    async def _tell(self, words: str) -> None:
        await self._relist()
        self.app.clear_notifications()  # Ticking off a whole list must not push it off the screen.
        self.notify(words)

    def _hear(self, event: Event) -> None:
        if isinstance(event, WordsErased):
            self._start_afresh()
        elif isinstance(event, PlansChanged):
            self._relisting.request()

    @task
    async def _start_afresh(self) -> None:
        self._rows.show((), 0)
        await self._relist()

    async def _relist(self) -> None:
        section, ahead = self._section, self._days_ahead
        first = date.today() + timedelta(ahead)
        last = first + timedelta(_DAYS_SHOWN - 1)
        if section == "days":
            lines = await off_thread(agenda_lines.of_days, self._session, first, last)
        elif section == "lists":
            lines = await off_thread(agenda_lines.of_lists, self._session, self._unfolded)
        else:
            lines = await off_thread(agenda_lines.of_changes, self._session)
        if (section, ahead) == (self._section, self._days_ahead):
            self._stretch.update(self._paging(first, last))
            self._stretch.display = section == "days"
            marked = self._rows.current and self._rows.current.key  # A key must not land on what took its place.
            place = next((place for place, line in enumerate(lines) if line.key == marked), None)
            self._rows.show(lines, None if place == self._rows.cursor else place, _EMPTY[section])

    def _paging(self, first: date, last: date) -> Content:
        earlier, later = ((shell(self).keys_for(command), "bold $primary") for command in ("earlier", "later"))
        return Content.assemble(
            earlier, " Earlier   ", (f"{day(first)} – {day(last)}", "$foreground"), "   ", later, " Later"
        )
