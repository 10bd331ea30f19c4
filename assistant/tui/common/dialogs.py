"""Small windows over a screen."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from assistant.tui.common.form import Field, Form
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.words import one_line, plain


class Dialog(ModalScreen[Any]):
    """Dismissed with None when cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "Cancel"),
        Binding("up,pageup", "scroll_text(-1)"),
        Binding("down,pagedown", "scroll_text(1)"),
    ]

    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self._heading = title
        self._text = text

    def compose(self) -> ComposeResult:
        with Vertical(classes="card"):
            yield Static(plain(one_line(self._heading)), classes="heading")
            if self._text:
                yield VerticalScroll(Static(plain(self._text)), classes="explanation", can_focus=False)
            yield from self.contents()

    def contents(self) -> ComposeResult:
        yield HorizontalGroup(cancel_button("Close"), classes="buttons")

    def action_scroll_text(self, step: int) -> None:
        for text in self.query(VerticalScroll):
            text.scroll_relative(y=step * text.size.height // 2, animate=False)

    def answer(self, result: object) -> None:
        if self.is_active:  # A second key press may already be on its way.
            self.dismiss(result)

    @on(Button.Pressed, "#cancel")
    def action_cancel(self) -> None:
        self.answer(None)


def cancel_button(label: str = "Cancel") -> Button:
    return Button(label, id="cancel", compact=True)


class Confirm(Dialog):
    """For what can't be undone, so Enter alone declines."""

    AUTO_FOCUS = "#cancel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "confirm"),
        Binding("n", "cancel"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, title: str, text: str, verb: str) -> None:
        super().__init__(title, text)
        self._verb = verb

    def contents(self) -> ComposeResult:
        confirm = Button(f"{self._verb} (y)", "error", id="confirm", compact=True)
        yield HorizontalGroup(confirm, cancel_button("Cancel (n)"), classes="buttons")

    @on(Button.Pressed, "#confirm")
    def action_confirm(self) -> None:
        self.answer(True)


class Ask(Dialog):
    """Stays open until `submit` accepts the fields, and is then dismissed with True."""

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        submit: Callable[..., object],
        text: str = "",
        verb: str = "Save",
        busy: str = "",
    ) -> None:
        super().__init__(title, text)
        self._form = Form(fields, submit, verb, cancel_button(), busy=busy)

    def contents(self) -> ComposeResult:
        yield self._form

    def answer(self, result: object) -> None:
        if result or not self._form.busy:  # Closing would not stop the work, only hide how it went.
            super().answer(result)

    def on_form_accepted(self) -> None:
        self.answer(True)


class Pick(Dialog):
    """Dismissed with the index of the chosen row."""

    def __init__(self, title: str, rows: Sequence[Row]) -> None:
        super().__init__(title)
        self._rows = rows

    def contents(self) -> ComposeResult:
        yield Rows(self._rows.__getitem__)
        yield HorizontalGroup(cancel_button(), classes="buttons")

    def on_mount(self) -> None:
        self.query_one(Rows).show(range(len(self._rows)))

    def on_rows_chosen(self, event: Rows.Chosen) -> None:
        self.answer(event.item)
