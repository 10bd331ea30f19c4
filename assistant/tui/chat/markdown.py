"""Markdown drawn one top-level block at a time, so that a growing reply redraws only its last block.

A block is shown as it was written if the parser lost part of it, or if its layout would cut a number.
"""

from collections.abc import Iterator
from contextlib import suppress

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from assistant.text.display import printable
from assistant.text.formulas import readable
from assistant.text.markdown import in_cell, is_whole, list_marks, parse, top_level
from assistant.tui.chat.tables import table_lines
from assistant.tui.chat.wrapping import TooNarrowError, wrapped
from assistant.tui.theme import Palette

Line = list[Segment]

_NARROWEST = 6


class Typesetter:
    """Draws at one width, in one palette."""

    def __init__(self, width: int, colours: Palette) -> None:
        self.width = width
        self.colours = colours
        self._console = Console(width=width, markup=False, emoji=False, highlight=False)
        self._inline_styles = {
            "strong_open": "bold",
            "em_open": "italic",
            "s_open": "strike",
            "link_open": "underline",
            "code_inline": f"{colours.warning} on {colours.surface}",
        }
        # The finished blocks of the text that was drawn last.
        self._settled_text = ""
        self._settled_lines: list[Line] = []

    def lines(self, renderable: RenderableType, indent: int = 0) -> list[Line]:
        options = self._console.options.update_width(self.width - indent)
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
        blocks = list(top_level(parse("\n".join(source))))
        starts = [tokens[0].map[0] if tokens[0].map else 0 for tokens in blocks]
        for tokens, start, end in zip(blocks, starts, [*starts[1:], None], strict=False):
            # A block may yet turn out to continue the last, until its first line ends, or a table's second.
            if start + (tokens[0].type == "table_open") < len(source) - 1:
                self._settled_text = before + "".join(f"{line}\n" for line in source[:start])
                self._settled_lines = list(lines)
            drawn = self._draw(tokens, "\n".join(source[start:end]).rstrip())
            for line in drawn:
                line.pad_right(self.width - line.cell_len)
            lines += [[]] * bool(lines and drawn) + [list(line.render(self._console)) for line in drawn]
        return lines

    def _draw(self, tokens: list[Token], source: str) -> list[Text]:
        if is_whole(tokens, source):
            with suppress(TooNarrowError, RecursionError):
                if lines := self._block(SyntaxTreeNode(tokens).children[0], self.width):
                    return lines
        return wrapped(Text(source), self.width, may_cut_numbers=True)

    def _block(self, node: SyntaxTreeNode, width: int) -> list[Text]:
        if width < _NARROWEST:
            raise TooNarrowError
        colours = self.colours
        match node.type:
            case "bullet_list" | "ordered_list":
                return list(self._list(node, width))
            case "blockquote":
                lines = self._blocks(node, width - 2)
                return [_styled(Text.assemble("▌ ", line), f"italic {colours.muted}") for line in lines]
            case "fence" | "code_block":
                return self._code(node.content.rstrip(), node.info.strip(), width)
            case "table":
                return self._table(node, width)
            case "hr":
                return [Text.assemble(("─" * width, colours.panel))]
            case "heading":
                heading = self._inline(node) or Text(node.markup)
                return wrapped(_styled(heading, f"bold {colours.ember}"), width)
            case _:
                return wrapped(self._inline(node), width)

    def _blocks(self, parent: SyntaxTreeNode, width: int) -> list[Text]:
        lines: list[Text] = []
        for node in parent.children:
            if lines and node.type == "paragraph" and not node.hidden:
                lines.append(Text())
            lines += self._block(node, width)
        return lines

    def _list(self, node: SyntaxTreeNode, width: int) -> Iterator[Text]:
        marks = list_marks(node)
        indent = max(map(len, marks)) + 2
        for mark, item in zip(marks, node.children, strict=True):
            for number, line in enumerate(self._blocks(item, width - indent) or [Text()]):
                yield Text.assemble((f"{'' if number else mark} ".rjust(indent), self.colours.ember), line)

    def _code(self, code: str, language: str, width: int) -> list[Text]:
        from rich.syntax import Syntax

        code = code.expandtabs(4)
        syntax = Syntax(code, language or "text", theme=self.colours.code_theme, background_color=self.colours.surface)
        text = syntax.highlight(code)
        text.rstrip()
        if text.plain != code:  # A few lexers change what they read.
            text = Text(code)
        if syntax.lexer is None:  # What follows the fence is no language's name, so it may be part of the answer.
            text = Text.assemble((language, self.colours.muted), "\n", text)
        background = Style(bgcolor=self.colours.surface)
        margin = (" ", background)
        return [
            _styled(Text.assemble(margin, line, " " * (width - 2 - line.cell_len), margin), background)
            for line in wrapped(text, width - 2)
        ]

    def _table(self, node: SyntaxTreeNode, width: int) -> list[Text]:
        rows = [row.children for section in node.children for row in section.children]
        alignments = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in rows[0]]
        headings, *body = ([self._inline(cell) for cell in row] for row in rows)
        return table_lines([[_styled(cell, "bold") for cell in headings], *body], alignments, width, self.colours.muted)

    def _inline(self, parent: SyntaxTreeNode) -> Text:
        text = Text()
        opened: list[tuple[Token, int]] = []
        for token in parent.children[0].to_tokens()[0].children or ():
            if token.nesting > 0:
                opened.append((token, len(text)))
            elif token.nesting < 0:
                opener, start = opened.pop()
                text.stylize(self._inline_styles[opener.type], start)
                if address := opener.attrs.get("href"):
                    text.append(" (").append(str(address), self.colours.muted).append(")")
            elif token.type in ("softbreak", "hardbreak"):  # Verses and addresses come with single line breaks.
                text.append("\n")
            elif token.type == "formula":
                text.append(readable(token.content))
            else:
                words = in_cell(token) if parent.type in ("th", "td") else token.content
                text.append(words, self._inline_styles.get(token.type))
        return text


def _styled(text: Text, style: str | Style) -> Text:
    text.stylize_before(style)
    return text
