"""What every screen can rely on in the app."""

from typing import TYPE_CHECKING, cast

from textual.dom import DOMNode

from assistant.tui.theme import PALETTES, Palette

if TYPE_CHECKING:
    from assistant.tui.app import Fireside


def fireside(node: DOMNode) -> "Fireside":
    return cast("Fireside", node.app)


def palette(node: DOMNode) -> Palette:
    return PALETTES[node.app.theme]
