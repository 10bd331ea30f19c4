"""Reads what a web page shows, by its headings. Nothing that it links to is fetched."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lxml import etree
from lxml.html.defs import block_tags

from assistant.documents.formats.layout import STRUCK, Block, Outline, Part, Unread, check_tags
from assistant.documents.formats.scripts import lowered, raised
from assistant.documents.formats.tables import Row, read_rows
from assistant.text.decoding import decode

_UNSEEN = {"script", "template", "noscript", "svg", "nav", "title", "annotation", "annotation-xml"}
_BLOCKS = (block_tags - {"del", "ins"}) | {
    *("article", "aside", "details", "figcaption", "figure", "footer", "header", "main", "section", "summary")
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_OWN_STYLES = {
    **dict.fromkeys(("s", "strike", "del"), "text-decoration:line-through"),
    **{"sup": "vertical-align:super", "sub": "vertical-align:sub"},
}
_MATHML = {
    **{"msup": "{}^({})", "msub": "{}_({})", "msubsup": "{}_({})^({})"},
    **{"mfrac": "({})/({})", "mroot": "({})^(1/{})"},
}
_SIMPLE_SELECTOR = re.compile(r"\w*\.[\w-]+")
_SPACE = re.compile(r"\s+")
_DEEPEST = 200  # Tags that are never closed would otherwise nest beyond Python's stack.
_WIDEST_SPAN = 100


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: Mapping[str, str]
    children: "list[_Element | str]" = field(default_factory=list)

    def within(self, *tags: str) -> "Iterator[_Element]":
        """The outermost of these."""
        for child in self.children:
            if isinstance(child, _Element):
                yield from [child] if child.tag in tags else child.within(*tags)

    def number(self, attribute: str) -> int:
        value = self.attributes.get(attribute, "").strip()
        return int(value[:9]) if value.isdecimal() else 1


def read(data: bytes) -> Iterator[Part]:
    check_tags(data)
    parser = etree.HTMLParser(target=_Tree(), encoding="utf-8", huge_tree=True, no_network=True)
    parser.feed(decode(data).encode() or b" ")
    root = parser.close()
    page = _Page(root)
    page.add(root)
    page.end_block()
    return iter(page.parts)


class _Tree:
    """Takes the parser's events. lxml's own tree drops all that lies below a certain depth."""

    def __init__(self) -> None:
        self._open = [_Element("body", {})]
        self._unseen_depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        element = _Element(tag, attributes)
        self._unseen_depth += bool(self._unseen_depth or tag in _UNSEEN or "hidden" in attributes)
        if not self._unseen_depth:
            self._open[min(len(self._open) - 1, _DEEPEST)].children.append(element)
        self._open.append(element)

    def end(self, tag: str) -> None:
        self._open.pop()
        self._unseen_depth -= bool(self._unseen_depth)

    def data(self, text: str) -> None:
        self._open[-1].children.append(text)

    def close(self) -> _Element:
        return self._open[0]


class _Page:
    def __init__(self, root: _Element) -> None:
        self.parts: list[Part] = []
        self._outline = Outline()
        self._pieces: list[str] = []
        self._classes: dict[str, str] = {}  # Word and Google Docs strike and raise text through classes.
        for sheet in root.within("style"):
            for rule in "".join(map(str, sheet.children)).split("}"):
                selectors, _, style = rule.rpartition("{")
                for selector in selectors.rpartition("*/")[2].replace("<!--", "").split(","):
                    if _SIMPLE_SELECTOR.fullmatch(selector := selector.strip()):
                        self._classes[selector] = f"{self._classes.get(selector, '')};{style}"

    def add(self, node: _Element | str) -> None:
        if isinstance(node, str) or not _has_blocks(node) or "line-through" in self._style(node):
            self._pieces.append(self._text(node))
            return
        if node.tag in _BLOCKS:
            self.end_block()
        if node.tag in _HEADINGS:
            # Generated pages end each heading with a link to itself.
            self.parts.append(self._outline.enter(_HEADINGS[node.tag], _tidy(self._text(node)).rstrip(" ¶")))
        elif node.tag == "pre":
            self.parts.append(self._outline.block(self._text(node, is_preformatted=True)))
        elif node.tag == "table" and _holds_data(node):
            self.parts += [self._outline.block(_tidy(self._text(caption))) for caption in node.within("caption")]
            self.parts += list(read_rows(self._rows(node), self._outline.heading))
        else:
            number = node.number("start")
            for child in node.children:
                if node.tag == "ol" and isinstance(child, _Element) and child.tag == "li":
                    first = len(self.parts)
                    self.add(child)
                    self._number(first, number)
                    number += 1
                else:
                    self.add(child)
        if node.tag in _BLOCKS:
            self.end_block()

    def end_block(self) -> None:
        text, self._pieces = _tidy("".join(self._pieces)), []
        if text:
            self.parts.append(self._outline.block(text))

    def _number(self, first: int, number: int) -> None:
        for index in range(first, len(self.parts)):
            if isinstance(item := self.parts[index], Block):
                self.parts[index] = Block(f"{number}. {item.text}", item.heading)
                return

    def _style(self, element: _Element) -> str:
        names = element.attributes.get("class", "").split()
        styles = [self._classes.get(f"{tag}.{name}", "") for name in names for tag in ("", element.tag)]
        style = ";".join([_OWN_STYLES.get(element.tag, ""), *styles, element.attributes.get("style", "")])
        return _SPACE.sub("", style).lower()

    def _text(self, node: _Element | str, *, is_preformatted: bool = False) -> str:
        if isinstance(node, str):
            return node if is_preformatted else _SPACE.sub(" ", node)
        if node.tag == "style":
            return ""
        if node.tag == "input":
            return _entered(node.attributes)
        if node.tag == "img" and node.attributes.get("src", "").startswith("data:"):
            self.parts.append(Unread("the pictures in the page"))
        if "line-through" in (style := self._style(node)):
            self.parts.append(STRUCK)
            return ""
        children = [self._text(child, is_preformatted=is_preformatted) for child in node.children]
        if node.tag in _MATHML and len(terms := list(filter(str.strip, children))) == _MATHML[node.tag].count("{}"):
            return _MATHML[node.tag].format(*terms)
        text = "".join(children)
        if "vertical-align:su" in style:
            return raised(text) if "vertical-align:super" in style else lowered(text)
        if node.tag == "msqrt":
            return f"√({text})"
        return f"\n{text}" if node.tag == "br" else f"\n{text}\n" if node.tag in _BLOCKS else text

    def _rows(self, table: _Element) -> Iterator[Row]:
        spanning: dict[int, tuple[str, int]] = {}  # By column: a cell's text, and the row that it stops before.
        for number, row in enumerate(table.within("tr")):
            cells = {column: text for column, (text, end) in spanning.items() if number < end}
            column = 0
            for cell in row.within("td", "th"):
                text = self._text(_Element("td", row.attributes, [cell]))
                for step in range(min(cell.number("colspan"), _WIDEST_SPAN) or 1):
                    while column in cells:
                        column += 1
                    cells[column] = "" if step else text
                    spanning[column] = (cells[column], number + cell.number("rowspan"))
            yield 0, [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _has_blocks(element: _Element) -> bool:
    return element.tag in _BLOCKS or any(element.within(*_BLOCKS))


def _holds_data(table: _Element) -> bool:
    """Letters and old pages use tables to lay out whole sections. Some also leave text outside any cell."""
    lays_out = any(any(cell.within("table", "h1", "h2", "h3")) for cell in table.within("td"))
    has_columns = any(len(list(row.within("td", "th"))) > 1 for row in table.within("tr"))
    return has_columns and not lays_out and not _has_loose_text(table)


def _has_loose_text(node: _Element | str) -> bool:
    if isinstance(node, str):
        return bool(node.strip())
    return node.tag not in ("td", "th", "caption", "style") and any(map(_has_loose_text, node.children))


def _entered(field: Mapping[str, str]) -> str:
    kind = field.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "[x] " if "checked" in field else "[ ] "
    return "" if kind in ("hidden", "password") else f" {field.get('value', '')} "


def _tidy(text: str) -> str:
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()
