"""What every screen can rely on."""

from typing import TYPE_CHECKING, cast

from rich.style import Style
from textual.dom import DOMNode
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from assistant.tui.theme import PALETTES, Palette

if TYPE_CHECKING:
    from assistant.tui.app import Fireside


class Lines(ScrollView):
    """Draws itself line by line. Its width and style are worked out once a frame, as they are slow to get."""

    canvas = 0, Style()

    def render_lines(self, crop: Region) -> list[Strip]:
        self.canvas = self.scrollable_content_region.width, self.rich_style
        return super().render_lines(crop)


def fireside(node: DOMNode) -> "Fireside":
    return cast("Fireside", node.app)


def palette(node: DOMNode) -> Palette:
    return PALETTES[node.app.theme]
