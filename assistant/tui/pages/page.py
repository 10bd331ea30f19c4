"""The frame that every page shares."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static


class Page(Screen[Any]):
    HEADING = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "Back")]

    def compose(self) -> ComposeResult:
        yield Static(Content.assemble(("Fireside", "bold $primary"), f"  {self.HEADING}"), classes="bar")
        with Container(id="stage"), Vertical(id="column"):
            yield from self.contents()
        yield Footer(compact=True)

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def action_back(self) -> None:
        if self.is_active:
            self.dismiss()
