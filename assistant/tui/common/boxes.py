"""Boxes to type in."""

import re
import unicodedata
from typing import Any

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea

from assistant.text.display import printable

_OVERRIDE = re.compile("([\u202d\u202e])")


def for_a_box(text: str) -> str:
    """Control codes become visible signs. Overrides of direction are part of the writing, so they stay."""
    return "".join(part if odd % 2 else printable(part) for odd, part in enumerate(_OVERRIDE.split(text)))


def typed_character(event: events.Key) -> str:
    """Textual types only what `str.isprintable`, which leaves out joiners, most spaces and the newest emoji."""
    character = event.character or ""
    return character if len(character) == 1 and unicodedata.category(character) != "Cc" else ""


def _drawn(text: Text) -> Text:
    """A terminal may obey an override, so a space of no width is drawn in its place."""
    text.plain = _OVERRIDE.sub("\u200b", text.plain)
    return text


async def _edit_at_once(box: Widget, event: events.Key) -> None:
    """Textual runs a binding only once its key has bubbled up to the app, so letters can overtake a Backspace."""
    for binding in box._bindings.key_to_bindings.get(event.key, ()):
        if await box.app.run_action(binding.action, box):
            event.stop()
            event.prevent_default()
            return


class LineBox(Input):
    def __init__(self, value: str = "", placeholder: str = "", **options: Any) -> None:
        super().__init__(value, placeholder, compact=True, **options)
        self.cursor_blink = False  # Blinking would keep an idle app awake.

    @property
    def _value(self) -> Text:
        return _drawn(super()._value)

    async def on_key(self, event: events.Key) -> None:
        if not event.is_printable and (character := typed_character(event)):
            self.replace(character, *self.selection)
            event.stop()
        else:
            await _edit_at_once(self, event)


class TextBox(TextArea):
    """It wraps, and Shift+Enter or Ctrl+J adds a line. A subclass gives Enter its meaning."""

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(text, placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    async def on_key(self, event: events.Key) -> None:
        if event.key in ("shift+enter", "alt+enter", "ctrl+j"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif not event.is_printable and (character := typed_character(event)):
            self.replace(character, *self.selection, maintain_selection_offset=False)
        elif not self.handles(event.key):
            await _edit_at_once(self, event)
            return
        event.stop()
        event.prevent_default()

    def handles(self, key: str) -> bool:
        raise NotImplementedError

    def get_line(self, line_index: int) -> Text:
        return _drawn(super().get_line(line_index))

    def _recompute_cursor_offset(self) -> None:
        """An undo resizes the box while the cursor is still in the lines that have gone, and Textual would raise."""
        self._cursor_offset = self.wrapped_document.location_to_offset(self.clamp_visitable(self.cursor_location))


class LongField(TextBox):
    class Submitted(Message):
        pass

    @property
    def value(self) -> str:
        return self.text

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def handles(self, key: str) -> bool:
        if key == "enter":
            self.post_message(self.Submitted())
        elif key == "down" and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.screen.focus_next()
        else:
            return False
        return True
