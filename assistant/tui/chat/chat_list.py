"""The list of chats beside the open one: those of its project, or the days of the journal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, groupby
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Static

from assistant.text.display import local
from assistant.text.words import fold
from assistant.tui import keys
from assistant.tui.common.boxes import LineBox
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.words import day, one_line, plain
from assistant.views.chats import ChatSummary


@dataclass(frozen=True)
class Door:
    """The row that leads into the archive, or out of it."""

    label: str


class ChatList(Rows[ChatSummary | Door | str]):
    """A string is the heading of a group, which the cursor steps over."""

    BINDINGS: ClassVar[list[BindingType]] = keys.bindings(keys.CHAT_LIST, "screen.command('{}')")

    def __init__(self) -> None:
        super().__init__(self._row)
        self.everything: Sequence[ChatSummary] = ()
        self.open_key = ""
        self.project, self.in_journal, self.in_archive = "", False, False
        self.words = ""
        self.ticked: set[str] = set()

    @property
    def chat(self) -> ChatSummary | None:
        return self.current if isinstance(self.current, ChatSummary) else None

    @property
    def chats(self) -> list[ChatSummary]:
        return [item for item in self.items if isinstance(item, ChatSummary)]

    @property
    def chosen(self) -> list[ChatSummary]:
        """Those that are ticked, or else the one under the cursor."""
        return [chat for chat in self.chats if chat.id in self.ticked] or list(filter(None, [self.chat]))

    def relist(self) -> None:
        marked = self.chat.id if self.has_focus and self.chat else self.open_key
        here = [c for c in self.everything if (c.project, bool(c.day)) == (self.project, self.in_journal)]
        archived = sum(chat.archived for chat in here)
        self.in_archive &= bool(archived)
        if wanted := fold(self.words).split():  # A filter looks in the archive too.
            chats = [chat for chat in here if all(word in fold(f"{chat.title} {_group(chat)}") for word in wanted)]
        else:
            chats = [chat for chat in here if chat.archived == self.in_archive]
        items: list[ChatSummary | Door | str] = [Door("← Out of the archive")] * (self.in_archive and not wanted)
        for heading, group in groupby(chats, _group):
            items += [*[""] * bool(items), heading, *group]
        if archived and not (self.in_archive or wanted):
            items += ["", Door(f"Archive ({archived:,})")]
        self.ticked &= {chat.id for chat in chats}
        place = next((n for n, item in enumerate(items) if isinstance(item, ChatSummary) and item.id == marked), None)
        noun = "days" if self.in_journal else "chats"
        self.show(items, empty="No title has those words." if wanted else f"Your {noun} will be listed here.")
        self.move_to(self.cursor if place is None else place, scroll=self.has_focus)

    def go_through_the_door(self) -> None:
        self.in_archive, self.cursor = not self.in_archive, 0
        self.relist()
        self.move_to(0)

    def tick(self) -> None:
        self.ticked ^= {self.chat.id} if self.chat else set()
        self.action_move(1)

    def move_to(self, index: int, *, scroll: bool = True) -> None:
        onward = (
            range(min(index, len(self.items)), -1, -1) if index < self.cursor else range(max(index, 0), len(self.items))
        )
        back = range(len(self.items))[:: 1 if index < self.cursor else -1]
        stops = (n for n in chain(onward, back) if 0 <= n < len(self.items) and not isinstance(self.items[n], str))
        super().move_to(next(stops, 0), scroll=scroll)
        if scroll and self.cursor == 1:  # So that the first heading shows too.
            self.scroll_home(animate=False, immediate=True)

    def _row(self, item: ChatSummary | Door | str) -> Row:
        if not isinstance(item, ChatSummary):
            return Row(item, faint=True) if isinstance(item, str) else Row("", lead=item.label)
        lead = ("[x] " if item.id in self.ticked else "[ ] ") if self.ticked else "★ " if item.pinned else " "
        is_open = item.id == self.open_key
        if item.day:
            return Row(f"{item.day:%A} {item.day.day}", "" if item.messages else "draft", lead=lead, strong=is_open)
        return Row(item.title, _when(item), lead=lead, strong=is_open, faint=item.archived)


class Sidebar(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "leave_filter", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self.list, self.filter = ChatList(), LineBox(placeholder="Filter by title or month")
        self._heading = Static(id="place")

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self.filter
        yield self.list

    def show_place(self, key: str, project: str, *, in_journal: bool) -> None:
        chats = self.list
        chats.open_key = key
        self._heading.update(plain("Journal" if in_journal else one_line(project) or "Chats"))
        if (chats.project, chats.in_journal) != (project, in_journal):
            chats.project, chats.in_journal, chats.in_archive = project, in_journal, False
            self.stop_filtering()

    def summon(self) -> None:
        self.add_class("summoned")
        self.screen.set_focus(self.list)
        self.call_after_refresh(self.list.action_move, 0)

    def start_filtering(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)

    def stop_filtering(self) -> None:
        if self.filter.has_focus:
            self.summon()
        self.filter.value, self.filter.display, self.list.words = "", False, ""
        self.list.ticked.clear()
        self.list.relist()

    def on_input_changed(self) -> None:
        self.list.words, self.list.cursor = self.filter.value, 0
        self.list.relist()

    def on_input_submitted(self) -> None:
        self.action_leave_filter()

    def action_leave_filter(self) -> None:
        self.summon()

    def on_descendant_focus(self) -> None:
        self.add_class("summoned")

    def on_descendant_blur(self) -> None:
        if self.screen.focused not in (self.list, self.filter):
            self.remove_class("summoned")


def _when(chat: ChatSummary) -> str:
    """Only what its heading leaves unsaid."""
    at = local(chat.at)
    shown = {"Pinned": day(at), "Today": f"{at:%H:%M}", "Yesterday": f"{at:%H:%M}", "Past week": f"{at:%a}"}
    return shown.get(_group(chat), f"{at.day} {at:%b}")


def _group(chat: ChatSummary) -> str:
    last = chat.day or local(chat.at).date()
    age = (date.today() - last).days
    if chat.pinned:
        return "Pinned"
    if chat.day or not 0 <= age < 7:
        return f"{last:%B %Y}"
    return {0: "Today", 1: "Yesterday"}.get(age, "Past week")
