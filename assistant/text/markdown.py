"""Markdown, narrowed so that a sign counts as markup only where it can hardly be anything else."""

import re
import unicodedata
from collections.abc import Iterator

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from assistant.text.formulas import formula_at

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
_BEGINS_AS_PROSE = re.compile(r"(?![*_\s]*[-+.$€£(]*\d).*[^\W\d_]{2}")
_QUOTE = re.compile(r">+$|> (?!\s*[-+=$€£]?\d)|> \d+[.)] |>> |>[^\W\d]{2}")


def parse(text: str) -> list[Token]:
    return _PARSER.parse(text)


def top_level(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            yield tokens[start:end]
            start = end


def code_blocks(text: str) -> list[tuple[str, str]]:
    """Each as its language and its code."""
    return [(token.info, token.content.rstrip("\n")) for token in parse(text) if token.type in ("fence", "code_block")]


def list_marks(node: SyntaxTreeNode) -> list[str]:
    marks = [item.info + item.markup for item in node.children]
    # Before a number or a lone letter, a dash or star may be arithmetic.
    if node.markup in "-*" and all(_BEGINS_AS_PROSE.match(_first_words(item)) for item in node.children):
        marks = ["•"] * len(marks)
    return marks


def in_cell(token: Token) -> str:
    words = token.content.replace("\\|", "|").replace("\t", " ")
    return re.sub(r"(?i) *<br ?/?> *", "\n", words) if token.type == "text" else words


def is_whole(tokens: list[Token], source: str) -> bool:
    """Whether the tokens still spell the source, so that the parser has dropped and changed nothing."""
    if any(token.meta.get("has_extra_cells") for token in tokens):
        return False
    return _comparable("".join(_spelling(tokens))) == _comparable(source)


def _first_words(item: SyntaxTreeNode) -> str:
    return next((node.content for node in item.walk() if node.type == "inline"), "")


def _comparable(text: str) -> str:
    """Tokens don't record quote bars, cell borders, closing fences or the length of a rule."""
    return re.sub(r"([-*_])\1+", r"\1", re.sub(r"[\s>|`~]", "", text))


def _spelling(tokens: list[Token]) -> Iterator[str]:
    address = ""
    for token in tokens:
        match token.type:
            case "inline":
                yield from _spelling(token.children or [])
            case "link_open":
                address = str(token.attrs["href"])
                yield "["
            case "link_close":
                yield f"]({address})"
            case "bullet_list_open" | "ordered_list_open":
                pass
            case _ if token.block and token.nesting < 0:
                yield token.content
            case _:
                yield token.info + token.markup + token.content


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Marks count only at the edges of words, which leaves 2*3*4, *.py and __init__ alone."""
    start, known = state.pos, len(state.delimiters)
    if not (rules_inline.emphasis.tokenize(state, silent) or rules_inline.strikethrough.tokenize(state, silent)):
        return False
    mark, lead = state.src[start : state.pos], state.src[max(0, start - 2) : start].rjust(2)
    before, after = lead[1], state.src[state.pos : state.pos + 1] or " "
    opens = not after.isspace() and after not in ",;:)]/\\=" and _is_edge(before, "Ps", "Pi")
    closes = not before.isspace() and before not in "([/\\" and (_is_edge(after, "Pe", "Pf") or after in ".,;:!?-/")
    if mark.startswith("__"):
        opens = closes = False
    elif len(mark) == 1:
        opens &= after != "." and not (lead[0].isdigit() and after.isdigit())
        closes &= not re.match(r"[-./]\w", state.src[state.pos : state.pos + 2])
    elif _is_wide(before) or _is_wide(after):  # Chinese and Japanese have no spaces to go by.
        opens, closes = not after.isspace(), not before.isspace()
    else:
        closes |= after.isalpha() and not before.isspace() and not opens
        opens |= before in "-/" and after.isalpha()
    for delimiter in state.delimiters[known:]:
        delimiter.open, delimiter.close = opens, closes
    return True


def _is_edge(character: str, *brackets_and_quotes: str) -> bool:
    category = unicodedata.category(character)
    return (
        character.isspace()
        or character in "*_~\"'—–…<>"
        or category in ("Cf", "So", *brackets_and_quotes)
        or (category == "Po" and not character.isascii())
    )


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def _formula(state: StateInline, silent: bool) -> bool:
    formula = formula_at(state.src, state.pos)
    if not formula or state.pos + len(formula) > state.posMax:
        return False
    if not silent:
        state.push("formula", "", 0).content = formula
    state.pos += len(formula)
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()


def _formula_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The lines of a formula are one paragraph, whatever signs they begin with."""
    first = _CODE_SPAN.sub("", _line(state, start))
    closer = "$$" if first.count("$$") % 2 else "\\]" if first.count("\\[") > first.count("\\]") else ""
    if not closer or silent:
        return bool(closer)
    stop = start + 1
    while stop < end:
        line = _line(state, stop)
        if line.startswith("```") or (state.sCount[stop] < state.blkIndent if line else first not in ("$$", "\\[")):
            break
        stop += 1
        if closer in line:
            break
    state.push("paragraph_open", "p", 1).map = [start, stop]
    state.push("inline", "", 0).content = state.getLines(start, stop, state.blkIndent, False).strip()
    state.push("paragraph_close", "p", -1)
    state.line = stop
    return True


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """In "> 5" and ">= 5" the sign means "more than"."""
    return bool(_QUOTE.match(_line(state, start))) and rules_block.blockquote(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The parser cuts cells at every pipe, and drops those that have no heading."""
    known = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    cells: list[str] = []
    for token in state.tokens[known:]:
        if token.type == "thead_close":
            token.content = _line(state, start + 1)
        elif token.type == "tr_open" and token.map:
            cells = _cells(_line(state, token.map[0]))
        elif token.type == "inline":
            token.content = cells.pop(0) if cells else ""
        elif token.type == "tr_close":
            token.meta["has_extra_cells"] = any(cells)
    return True


def _cells(row: str) -> list[str]:
    cells, position = [""], int(row.startswith("|"))
    while position < len(row):
        code = _CODE_SPAN.match(row, position)
        piece = code[0] if code else formula_at(row, position) or row[position]
        if piece == "|" and row[position - 1] != "\\":
            cells.append("")
        else:
            cells[-1] += piece
        position += len(piece)
    return [cell.strip() for cell in cells]


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Without an address, handlers[0](event) is no link."""
        return url.startswith(("http://", "https://", "mailto:", "www."))

    def normalizeLink(self, url: str) -> str:
        return url


_PARSER = _Parser("commonmark", {"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["autolink", "entity", "escape", "image", "lheading", "reference"])
_PARSER.inline.ruler.disable("strikethrough")
_PARSER.inline.ruler.at("emphasis", _emphasis)
_PARSER.inline.ruler.before("emphasis", "formula", _formula)
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_PARSER.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
_PARSER.block.ruler.before("paragraph", "formula", _formula_lines, {"alt": ["paragraph"]})
