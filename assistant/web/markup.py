"""A reply's Markdown as a tree of plain data. The page builds elements from it, and never parses any HTML."""

from collections.abc import Iterator
from contextlib import suppress

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from pygments import token as kinds
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from assistant.text.display import printable
from assistant.text.formulas import readable
from assistant.text.markdown import in_cell, is_whole, list_marks, parse, top_level

Node = str | tuple[str, str, list["Node"]]  # Words, or an element: its tag, one detail and what it holds.

_LONGEST_HIGHLIGHTED = 20_000  # Characters.
_COLOURED = {
    "comment": kinds.Comment,
    "keyword": kinds.Keyword,
    "string": kinds.String,
    "number": kinds.Number,
    "name": kinds.Name.Function,
}


def blocks(text: str) -> list[Node]:
    text = printable(text)
    lines, parsed = text.split("\n"), list(top_level(parse(text)))
    starts = [tokens[0].map[0] if tokens[0].map else 0 for tokens in parsed]
    sources = ("\n".join(lines[start:end]).rstrip() for start, end in zip(starts, [*starts[1:], None], strict=False))
    return list(map(_block, parsed, sources))


def _block(tokens: list[Token], source: str) -> Node:
    """It stays as it was written if the parser lost part of it."""
    with suppress(RecursionError):
        if is_whole(tokens, source):
            return _node(SyntaxTreeNode(tokens).children[0])
    return "p", "", [source]


def _node(node: SyntaxTreeNode, *, is_in_a_cell: bool = False) -> Node:
    match node.type:
        case "text" | "code_inline":
            words = in_cell(node.token) if is_in_a_cell and node.token else node.content
            return words if node.type == "text" else ("code", "", [words])
        case "softbreak" | "hardbreak":
            return "\n"
        case "formula":
            return readable(node.content)
        case "fence" | "code_block":
            return "pre", node.info.strip(), list(_code(node.content.rstrip(), node.info.strip()))
        case "bullet_list" | "ordered_list":
            items = zip(list_marks(node), node.children, strict=True)
            return node.tag, "", [("li", mark, list(map(_node, item.children))) for mark, item in items]
    is_in_a_cell |= node.type in ("th", "td")
    inside = [_node(child, is_in_a_cell=is_in_a_cell) for child in node.children]
    detail = str(node.attrs.get("href") or node.attrs.get("style", "")).removeprefix("text-align:")
    return node.tag or "span", detail, inside


def _code(code: str, language: str) -> Iterator[Node]:
    parts = []
    with suppress(ClassNotFound):
        if len(code) <= _LONGEST_HIGHLIGHTED:
            parts = list(get_lexer_by_name(language, stripnl=False, ensurenl=False).get_tokens(code))
    if "".join(words for _, words in parts) != code:  # A few lexers change what they read.
        parts = [(kinds.Text, code)]
    for kind, words in parts:
        colour = next((name for name, family in _COLOURED.items() if kind in family), None)
        yield ("span", colour, [words]) if colour else words
