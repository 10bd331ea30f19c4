"""All that is remembered, and the ways to change it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static, Tab, Tabs

from assistant.errors import NotFound
from assistant.records import Reflection
from assistant.service.session import Session
from assistant.text.words import fold
from assistant.tui import keys
from assistant.tui.common.boxes import LineBox
from assistant.tui.common.dialogs import Ask, Confirm
from assistant.tui.common.erasure import erase_if_confirmed
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import Throttled, off_thread, task
from assistant.tui.common.words import one_line, plain
from assistant.tui.pages import memory_items
from assistant.tui.pages.memory_items import ABOUT, SECTIONS, Item
from assistant.tui.pages.page import Page
from assistant.views.events import Event, MemoryChanged, WordsErased
from assistant.views.memories import YOU, FactView, PersonView


class MemoryPage(Page):
    """Dismissed with the id of a message to go to."""

    HEADING = "Memory"
    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "turn(1)", show=False),
        Binding("left", "turn(-1)", show=False),
        Binding("enter", "source", "Open", priority=True),
        Binding("down", "to_list", show=False),
        *keys.bindings(keys.MEMORY, "request('{}')"),
    ]

    def __init__(self, session: Session, section: str, add_documents: Callable[[], None]) -> None:
        super().__init__()
        self._add_documents = add_documents  # Its work outlives this screen.
        self._relisting = Throttled(self, self._relist)
        self._session = session
        self._section = section or ABOUT
        self._person: PersonView | None = None  # Whose page is open, if not the user's.
        self._items: Sequence[Item] = ()
        self._tabs = Tabs(*(Tab(section.label, id=name) for name, section in SECTIONS.items()), active=self._section)
        self._search = LineBox(placeholder="Search this list", id="search")
        self._rows: Rows[Item] = Rows(self._row, one_click=False)
        self._details = Static(id="details")
        self._tabs.can_focus = False

    def contents(self) -> ComposeResult:
        yield self._tabs
        yield self._search
        yield self._rows
        yield VerticalScroll(self._details, classes="detail")

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, self._hear)

    def on_screen_resume(self) -> None:
        self.relist()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id and event.tab.id != self._section:
            self._section, self._person = event.tab.id, None
            self._rows.show((), 0)
            self.relist()

    def action_turn(self, step: int) -> None:
        (self._tabs.action_next_tab if step > 0 else self._tabs.action_previous_tab)()

    def action_back(self) -> None:
        if self._search.display:
            self._search.value, self._search.display = "", False
            self._rows.focus()
        elif self._person:
            self._open_page(None)
        else:
            super().action_back()

    def on_input_changed(self) -> None:
        self._show()

    def on_input_submitted(self) -> None:
        self.action_to_list()

    def action_to_list(self) -> None:
        self._rows.focus()

    @task
    async def on_rows_moved(self) -> None:
        item = self._rows.current
        self.refresh_bindings()
        words = await off_thread(memory_items.details, self._session, item) if item else ""
        if item is self._rows.current:
            self._details.update(words)
            self.query_one(VerticalScroll).visible = item is not None

    @on(Rows.Chosen)
    def action_source(self) -> None:
        if isinstance(person := self._rows.current, PersonView):
            self._open_page(None if person.id == YOU else person)
        elif (source := memory_items.source_of(self._rows.current)) is None:
            self.notify("This did not come from a chat, so there is no message to go to.")
        elif self.is_active:
            self.dismiss(source)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "source":
            item = self._rows.current
            return self._rows.has_focus and (isinstance(item, PersonView) or memory_items.source_of(item) is not None)
        possible = memory_items.commands_for(self._rows.current) | {"add_fact", "find_fact"}
        return action != "request" or parameters[0] in possible

    @task
    async def action_request(self, command: str) -> None:
        if command == "find_fact":
            self._search.display = True
            self.set_focus(self._search)
        elif command == "add_fact":
            await self._add()
        elif item := self._rows.current:
            await self._change(command, item)
            self.relist()

    @task
    async def relist(self) -> None:
        await self._relist()

    def _row(self, item: Item) -> Row:
        return memory_items.row_on_page(item) if self._section == ABOUT else memory_items.row(item)

    def _open_page(self, person: PersonView | None) -> None:
        self._person, self._search.value = person, ""
        self._rows.show((), 0)
        self.relist()

    def _hear(self, event: Event) -> None:
        if isinstance(event, WordsErased):
            self.relist()
        elif isinstance(event, MemoryChanged):
            self._relisting.request()

    async def _relist(self) -> None:
        section, person = self._section, self._person
        try:
            items = await off_thread(memory_items.listing, self._session, section, person)
        except NotFound:  # The last fact about them has gone.
            self._open_page(None)
            return
        waiting = len(await off_thread(self._session.memory.to_review))
        if (section, person) == (self._section, self._person):
            label = f"About {one_line(person.name, 12)}" if person else SECTIONS[ABOUT].label
            self._tabs.query_one(f"#{ABOUT}", Tab).label = plain(label)
            self._items = items
            self._tabs.query_one("#review", Tab).label = f"Review ({waiting})" if waiting else "Review"
            self._show()

    def _show(self) -> None:
        wanted = fold(self._search.value).split()
        found = [item for item in self._items if not wanted or _holds_all(memory_items.words_of(item), wanted)]
        marked = self._rows.current.id if self._rows.current else None  # A key must not land on what took its place.
        self._rows.show(found, empty="Nothing here has those words." if self._items else SECTIONS[self._section].empty)
        if (place := next((n for n, item in enumerate(found) if item.id == marked), None)) is not None:
            self._rows.move_to(place, scroll=place != self._rows.cursor)

    async def _add(self) -> None:
        if self._section == "documents":
            self._add_documents()
            return

        def add(text: str) -> None:
            fact = self._session.remember(text)
            if self._section == "profile":
                self._session.memory.pin(fact.id)

        if await self.app.push_screen_wait(remember_dialog(add)):
            self.notify("Remembered.")

    async def _change(self, command: str, item: Item) -> None:
        memory = self._session.memory
        match command, item:
            case "forget_fact", _:
                await erase_if_confirmed(self, self._session, [item.id], "Forget this?")
            case "keep_fact", _:
                await off_thread(memory.approve if isinstance(item, Reflection) else memory.keep, item.id)
            case "reject_fact", Reflection():
                await off_thread(memory.dismiss, item.id)
            case "reject_fact", FactView():
                text = f"{item.text}\n\nThe fact goes and is not learned again. Any message that it came from stays."
                if item.state == "review" or await self.app.push_screen_wait(Confirm("Reject this?", text, "Reject")):
                    await off_thread(memory.reject, item.id)
            case "edit_fact", FactView():
                fields = [Field("Fact", item.text, long=True)]
                await self.app.push_screen_wait(Ask("Reword", fields, partial(memory.edit, item.id), busy="Saving…"))
            case "pin_fact", FactView():
                await off_thread(memory.pin, item.id, not item.pinned)
            case "mute_fact", FactView():
                await off_thread(memory.mute, item.id, not item.muted)
            case "restore_fact", FactView():
                await off_thread(memory.restore, item.id)
                self.notify("It is among the facts again.")


def remember_dialog(add: Callable[[str], object]) -> Ask:
    fields = [Field("Fact", placeholder="such as: I am allergic to peanuts.", long=True)]
    return Ask("Remember", fields, add, busy="Saving…")


def _holds_all(text: str, words: Sequence[str]) -> bool:
    folded = fold(text)
    return all(word in folded for word in words)
