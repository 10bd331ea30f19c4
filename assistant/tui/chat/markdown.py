"""Markdown drawn by Rich, one top-level block at a time, so that a growing reply redraws only its last block."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.theme import Theme

from assistant.text.display import printable
from assistant.tui.theme import Palette

Line = list[Segment]

# Without these rules, HTML, images and link definitions stay on screen as they were written.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["image", "autolink", "reference"])


def code_blocks(text: str) -> list[tuple[str, str]]:
    """Each as its language and its code."""
    tokens = _PARSER.parse(text)
    return [(token.info, token.content.rstrip("\n")) for token in tokens if token.type in ("fence", "code_block")]


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        background = console.get_style("markdown.code").bgcolor
        yield Syntax(
            str(self.text).rstrip(),
            self.lexer_name,
            theme=self.theme,
            word_wrap=True,
            padding=(0, 1),
            background_color=background.name if background else None,
        )


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Block(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }


class Typesetter:
    """Draws at one width, in one palette."""

    def __init__(self, width: int, colours: Palette) -> None:
        styles = {f"h{level}": f"bold {colours.ember}" for level in range(1, 7)} | {
            "code": f"{colours.warning} on {colours.surface}",
            "code_block": "none",
            "block_quote": f"italic {colours.muted}",
            "item.bullet": colours.ember,
            "item.number": colours.ember,
            "hr": colours.panel,
            "link": "underline",
            "link_url": colours.muted,
            "table.border": colours.muted,
            "table.header": "bold",
        }
        theme = Theme({f"markdown.{name}": style for name, style in styles.items()})
        self.width = width
        self.colours = colours
        self._console = Console(width=width, theme=theme, markup=False, emoji=False, highlight=False)
        self._document = _Block("", code_theme=colours.code_theme, hyperlinks=False)
        # The finished blocks of the text that was drawn last.
        self._settled_text = ""
        self._settled_lines: list[Line] = []

    def lines(self, renderable: RenderableType, indent: int = 0) -> list[Line]:
        options = self._console.options.update_width(self.width - indent)
        # Markdown's character references can spell a control code that the source did not hold.
        return [
            [Segment(printable(segment.text), segment.style) for segment in line]
            for line in self._console.render_lines(renderable, options, pad=False)
        ]

    def markdown(self, text: str) -> list[Line]:
        text = printable(text)
        if not text.startswith(self._settled_text):
            self._settled_text, self._settled_lines = "", []
        lines = list(self._settled_lines)
        before = self._settled_text
        source = text[len(before) :].split("\n")
        for tokens in _top_level(_PARSER.parse("\n".join(source))):
            start = tokens[0].map[0] if tokens[0].map else 0
            if start < len(source) - 1:  # Until its first line ends, a block may yet turn out to continue the last.
                self._settled_text = before + "".join(f"{line}\n" for line in source[:start])
                self._settled_lines = list(lines)
            lines += [[]] * bool(lines) + self._draw(tokens)
        return lines

    def _draw(self, tokens: list[Token]) -> list[Line]:
        for token in tokens:
            for child in token.children or ():
                if child.type == "softbreak":  # Verses and addresses come with single line breaks.
                    child.type = "hardbreak"
        self._document.parsed = tokens
        lines = self.lines(self._document)
        inked = [number for number, line in enumerate(lines) if any(segment.text.strip() for segment in line)]
        return lines[inked[0] : inked[-1] + 1] if inked else []


def _top_level(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            yield tokens[start:end]
            start = end
