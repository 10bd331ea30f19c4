"""Boxes to type in."""

from typing import Any

from textual import events
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea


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

    async def on_key(self, event: events.Key) -> None:
        await _edit_at_once(self, event)


class TextBox(TextArea):
    """It wraps, and Shift+Enter or Ctrl+J adds a line. A subclass gives Enter its meaning."""

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(text, placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    async def on_key(self, event: events.Key) -> None:
        if event.key in ("shift+enter", "alt+enter", "ctrl+j"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif not self.handles(event.key):
            await _edit_at_once(self, event)
            return
        event.stop()
        event.prevent_default()

    def handles(self, key: str) -> bool:
        raise NotImplementedError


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
