"""A chat's messages. Only those near the view are ever drawn, so a chat of any length opens at once."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip

from assistant.service.transcript import Entry, Said, commands_for
from assistant.tui import keys
from assistant.tui.chat.drawing import COMMAND, draw
from assistant.tui.chat.markdown import Typesetter
from assistant.tui.common.lines import Lines

_GUTTER = 2
_SCREENS_AHEAD = 2


class Transcript(Lines, can_focus=True):
    FOCUS_ON_CLICK = False  # Selecting text with the mouse leaves the keyboard in the composer.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("home", "move(-1000000000)", show=False),
        Binding("end", "move(1000000000)", show=False),
        *keys.bindings(keys.SELECTED, "request('{}')"),
    ]

    @dataclass
    class Requested(Message):
        command: str
        entry: Entry

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.entries: Sequence[Entry] = ()
        self.cursor = 0
        self._first = 0  # The drawn entries start here,
        self._starts: list[int] = []  # each at one of these lines.
        self._lines: list[Strip] = []
        self._drawn: dict[Entry, list[Strip]] = {}
        self._unfolded: set[str] = set()
        self._typesetter: Typesetter | None = None
        self._following = True
        self._arranging = False

    @property
    def current(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    def open(self, entries: Sequence[Entry]) -> None:
        """Show the end of another chat."""
        self.entries, self.cursor, self._following = entries, max(0, len(entries) - 1), True
        self._typesetter = None
        self._arrange(len(entries) - 1, 0)

    def update(self, entries: Sequence[Entry]) -> None:
        """Show changes to the same chat, without moving what is being read."""
        places = {entry.id: index for index, entry in enumerate(entries)}

        def moved(index: int) -> int:
            found = places.get(self.entries[index].id) if index < len(self.entries) else None
            return max(0, min(index, len(entries) - 1)) if found is None else found

        top, offset = self._top()
        top, self._first, self.cursor = moved(top), moved(self._first), moved(self.cursor)
        if self._following and not self.has_focus:
            self.cursor = max(0, len(entries) - 1)
        self.entries = entries
        self._arrange(top, offset)
        if self.has_focus:
            self.refresh_bindings()

    def follow(self) -> None:
        if not self._following:
            self._following, self._starts = True, []
            self._arrange(len(self.entries) - 1, 0)

    def select(self, index: int) -> None:
        self.cursor = index = max(0, min(index, len(self.entries) - 1))
        if not 0 <= index - self._first < len(self._starts):
            self._following, self._starts = False, []
            self._arrange(index, 0)
        elif self._starts:
            start, height = self._starts[index - self._first], len(self._drawn[self.entries[index]])
            place = Region(0, start, 1, min(height, self.size.height))
            self.scroll_to_region(place, animate=False, force=True, immediate=True)
        self.refresh()
        self.refresh_bindings()

    def action_move(self, by: int) -> None:
        self.select(self.cursor + by)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "request" or (self.current is not None and parameters[0] in commands_for(self.current))

    def action_request(self, command: str) -> None:
        if (entry := self.current) is None:
            return
        if command == "thinking":
            self._unfolded ^= {entry.id}
            self._drawn.pop(entry, None)
            self._following = self._following and isinstance(entry, Said) and entry.at is None
            self._arrange(*self._top())
        elif command in commands_for(entry):
            self.post_message(self.Requested(command, entry))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # A double click would select the whole chat.
        offset = event.get_content_offset(self)
        if offset is None or self.text_selection or (y := offset.y + self.scroll_offset.y) >= len(self._lines):
            return
        self.cursor = self._entry_at(y)
        if command := event.style.meta.get(COMMAND):
            self.action_request(command)
        else:
            self.screen.set_focus(self)
        self.refresh()
        self.refresh_bindings()

    def on_focus(self) -> None:
        top = self._top()[0]
        bottom = self._entry_at(self.scroll_offset.y + self.size.height - 1)
        if not top <= self.cursor <= bottom:
            self.cursor = bottom

    def on_blur(self) -> None:
        if self._following:
            self.cursor = max(0, len(self.entries) - 1)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.on_resize())

    def on_resize(self) -> None:
        self._arrange(*self._top())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._arranging or not self._starts:
            return
        more_below = self._first + len(self._starts) < len(self.entries)
        self._following = not more_below and new_value >= self.max_scroll_y
        near = self.size.height
        if (self._first and new_value < near) or (more_below and new_value > self.max_scroll_y - near):
            self._arrange(*self._top())

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        return selection.extract("\n".join(line.text.rstrip() for line in self._lines)), "\n"

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        width, base = self.canvas
        if y >= len(self._lines):
            return Strip.blank(width, base)
        line = self._lines[y]
        if self.text_selection and (span := self.text_selection.get_span(y)):
            line = _highlighted(line, span, Style(reverse=True))
        index = self._entry_at(y)
        spacer = y == self._starts[index - self._first] and not line.cell_length
        marked = self.has_focus and index == self.cursor and not spacer
        gutter = Strip([Segment("▌ " if marked else "  ", Style(color=self.palette.ember))], _GUTTER)
        line = line.adjust_cell_length(width - _GUTTER).apply_offsets(0, y)
        return Strip.join([gutter, line]).apply_style(base)

    def _entry_at(self, y: int) -> int:
        return self._first + max(0, bisect_right(self._starts, y) - 1)

    def _top(self) -> tuple[int, int]:
        """The entry at the top of the view, and how many of its lines are above it."""
        if not self._starts:
            return self.cursor, 0
        index = self._entry_at(self.scroll_offset.y)
        return index, self.scroll_offset.y - self._starts[index - self._first]

    def _arrange(self, top: int, offset: int) -> None:
        """Draw around an entry and put it at the top of the view, or else follow the end of the chat."""
        width, colours = self.scrollable_content_region.width - _GUTTER - 1, self.palette
        if width < 10 or not self.entries:
            self._first, self._starts, self._lines, self._drawn, self._typesetter = 0, [], [], {}, None
            self.virtual_size = Size(1, 0)
            self.refresh()
            return
        typesetter = self._typesetter
        if typesetter is None or (typesetter.width, typesetter.colours) != (width, colours):
            typesetter = self._typesetter = Typesetter(width, colours)
            self._drawn, self._starts = {}, []
        before, self._drawn = self._drawn, {}

        def lines_of(index: int) -> list[Strip]:
            entry = self.entries[index]
            if entry not in self._drawn:
                self._drawn[entry] = before.get(entry) or [
                    Strip(line) for line in draw(entry, typesetter, unfolded=entry.id in self._unfolded)
                ]
            return self._drawn[entry]

        top = len(self.entries) - 1 if self._following else min(top, len(self.entries) - 1)
        kept = range(self._first, self._first + len(self._starts)) if self._starts else range(top, top)
        ahead = _SCREENS_AHEAD * self.size.height
        first, above, end, below = top, 0, top, -offset
        while first > 0 and (above < ahead or first > kept.start):
            first -= 1
            above += len(lines_of(first))
        while end < len(self.entries) and (below < ahead + self.size.height or end < kept.stop):
            below += len(lines_of(end))
            end += 1
        old_lines, self._first, self._starts, self._lines = self._lines, first, [], []
        for index in range(first, end):
            self._starts.append(len(self._lines))
            self._lines += lines_of(index)
        self._arranging = True
        self.virtual_size = Size(1, len(self._lines))
        self.scroll_to(y=self.max_scroll_y if self._following else above + offset, animate=False, force=True)
        self._arranging = False
        # Every redrawn line of a growing reply takes time from the model.
        changed = [
            y for y, (old, new) in enumerate(zip_longest(old_lines, self._lines)) if old is not new and old != new
        ]
        if self.has_focus:
            self.refresh()
        elif changed:
            self.refresh_lines(changed[0], changed[-1] - changed[0] + 1)


def _highlighted(line: Strip, span: tuple[int, int], style: Style) -> Strip:
    """A span counts characters, and a strip counts cells."""
    start, end = (Segment(line.text[: None if at < 0 else at]).cell_length for at in span)
    return Strip.join([line.crop(0, start), line.crop(start, end).apply_style(style), line.crop(end)])
