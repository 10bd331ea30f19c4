"""LaTeX formulas as plain text.

pylatexenc parses them and knows their symbols. Its own converter drops what it doesn't know and flattens fractions
without brackets, so the parts are put together here, and any part that isn't understood refuses the whole formula.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

_FORMULA = re.compile(
    r"(?<![\\$])\$\$(?P<display>[^$`]+)\$\$(?!\$)"
    r"|(?<![\\$0-9A-Za-z])\$(?P<dollars>(?!\s)(?:[^$`\n\\]|\\.)+(?<![\s(/:,=+-]))\$(?![$0-9A-Za-z])"
    r"|(?<!\\)\\\((?P<round>[^`]{1,2000}?)\\\)"
    r"|(?<!\\)\\\[(?P<square>[^`]{1,2000}?)\\\]"
)
_COMMAND = re.compile(r"\\[A-Za-z]+(\{[^{}]*\})?")
_WORD = re.compile(r"[^\W\d_]{3}")
_TERM = re.compile(r"\d+(\.\d+)?|[^\W\d_]")

_FRACTIONS = {"frac", "dfrac", "tfrac"}
_PROSE = {"text", "textbf", "textit", "textrm", "mbox"}
_WRAPPERS = {"mathrm", "mathit", "operatorname", "boxed"}
_LETTER_STYLES = {"bar", "dot", "hat", "tilde", "vec", "mathbb", "mathbf", "mathcal"}
_SPELLINGS = {
    **dict.fromkeys(("left", "right", "big", "Big", "displaystyle", "limits", "!"), ""),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad"), " "),
    **{name: name for name in ("%", "cot", "csc", "deg", "det", "dim", "gcd", "sec")},
    **{"implies": "⟹", "iff": "⟺", "ne": "≠", "|": "‖"},
}
_SCRIPTS = {
    "^": dict(zip("0123456789+-=()ni∘", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ°", strict=True)),
    "_": dict(zip("0123456789+-=()ni", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙᵢ", strict=True)),
}
_SETS_APART = "=+-±<>≤≥≈≠→⇒⟹,\n"  # These bind less tightly than a fraction, root or power.


_Node: TypeAlias = "str | list[_Node]"  # A character, a command, or a group in braces.


class _NotUnderstoodError(Exception):
    pass


class _Part(NamedTuple):
    text: str
    bracketed: str = ""  # Its form where a neighbour could be read as belonging to it.
    is_fraction: bool = False


def formula_at(text: str, position: int) -> str:
    """The formula that starts there, with its delimiters. Prices and shell variables are none."""
    if not (found := _FORMULA.match(text, position)):
        return ""
    body = _body(found[0])
    has_notation = any(sign in body for sign in "\\^_=")
    has_word = bool(_WORD.search(_COMMAND.sub("", body)))
    if found["dollars"] and body[0].isdigit():
        is_formula = (has_notation and not has_word) or bool(re.fullmatch(r"\d+[a-z]?", body))
    elif found["dollars"] or found["round"]:
        is_formula = has_notation or not has_word
    else:
        is_formula = has_notation or (not has_word and bool(re.search(r"\w\s*[-+*/<>]\s*\w", body)))
    return found[0] if is_formula else ""


@lru_cache(maxsize=256)
def readable(formula: str) -> str:
    """A formula that can't be converted without loss comes back as it is."""
    from pylatexenc.latexwalker import LatexWalker, LatexWalkerError
    from pylatexenc.macrospec import LatexContextDb, MacroSpec

    # With no command known to it, the parser leaves every argument in place.
    context = LatexContextDb()
    context.set_unknown_macro_spec(MacroSpec(""))
    body = _body(formula)
    try:
        if "\\begin" in body or "\\end" in body:
            raise _NotUnderstoodError
        nodes, _, length = LatexWalker(body, context, tolerant_parsing=False).get_latex_nodes()
        lines = (" ".join(line.split()) for line in _converted(list(_plain(nodes))).split("\n"))
        return (length == len(body) and "\n".join(filter(None, lines))) or formula
    except (_NotUnderstoodError, LatexWalkerError, RecursionError):
        return formula


def _body(formula: str) -> str:
    return formula[2:-2] if formula.startswith(("$$", "\\")) else formula[1:-1]


def _converted(nodes: list[_Node]) -> str:
    parts = [part for part in _parts(nodes) if part.text]
    texts = [part.text for part in parts]
    for index, part in enumerate(parts):
        if part.bracketed:
            before, after = "".join(texts[:index]).rstrip(" ")[-1:], "".join(texts[index + 1 :]).lstrip(" ")
            if part.is_fraction and before.isdecimal():
                raise _NotUnderstoodError  # A mixed number, or a product?
            is_apart = after[:1] in _SETS_APART + ")" or after == "."
            if not is_apart or (part.is_fraction and before not in _SETS_APART + "("):
                texts[index] = part.bracketed
    return "".join(texts)


def _plain(parsed: list[Any]) -> Iterator[_Node]:
    for node in parsed:
        if hasattr(node, "chars"):
            yield from node.chars
        elif hasattr(node, "macroname"):
            yield f"\\{node.macroname}"
            yield from node.macro_post_space
        elif getattr(node, "delimiters", None) == ("{", "}"):
            yield list(_plain(node.nodelist))
        else:
            raise _NotUnderstoodError


def _parts(nodes: list[_Node]) -> Iterator[_Part]:
    waiting = deque(nodes)
    while waiting:
        node = waiting.popleft()
        if isinstance(node, list):
            yield from _parts(node)
        elif node in _SCRIPTS:
            yield _script(node, waiting)
        elif node.startswith("\\"):
            yield from _command(node[1:], waiting)
        else:
            yield _Part(node)


def _argument(waiting: deque[_Node]) -> list[_Node]:
    while waiting and waiting[0] == " ":
        waiting.popleft()
    node = waiting.popleft() if waiting else ""
    if isinstance(node, list):
        return node
    if not node.lstrip("\\").isalnum():
        raise _NotUnderstoodError
    return [node]


def _operand(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"


def _script(sign: str, waiting: deque[_Node]) -> _Part:
    following = "".join(node if isinstance(node, str) else "{" for node in waiting)
    if re.match(r" *(\d\.?\d|[A-Za-z]{2})", following):
        raise _NotUnderstoodError  # LaTeX would raise only the 1 of 2^10, which is seldom what was meant.
    text = _converted(_argument(waiting)).strip()
    if waiting and waiting[0] == sign:
        raise _NotUnderstoodError
    if text and all(character in _SCRIPTS[sign] for character in text):
        return _Part("".join(_SCRIPTS[sign][character] for character in text))
    return _Part(sign + _operand(text), f"{sign}({text})")


def _command(name: str, waiting: deque[_Node]) -> Iterator[_Part]:
    if name in _FRACTIONS:
        fraction = "/".join(_operand(_converted(_argument(waiting)).strip()) for _ in range(2))
        yield _Part(fraction, f"({fraction})", is_fraction=True)
    elif name == "sqrt":
        radicand = _converted(_argument(waiting)).strip()
        yield _Part(f"√{_operand(radicand)}", f"√({radicand})")
    elif name in _PROSE:
        for node in _argument(waiting):
            yield _Part(str(node) if node in ("^", "_") else _converted([node]))
    elif name in _WRAPPERS:
        yield from _parts(_argument(waiting))
    elif name in _LETTER_STYLES:
        yield _Part(_styled_letter(name, _converted(_argument(waiting))))
    elif name in ("left", "right") and waiting and waiting[0] == ".":
        raise _NotUnderstoodError
    else:
        yield _Part(_SPELLINGS[name] if name in _SPELLINGS else _symbol(name))


@cache
def _symbol(name: str) -> str:
    from pylatexenc.latex2text import get_default_latex_context_db

    text = getattr(get_default_latex_context_db().get_macro_spec(name), "simplify_repl", None)
    if isinstance(text, str) and (text == name or (len(text) == 1 and unicodedata.category(text)[0] in "LNPS")):
        return text
    raise _NotUnderstoodError


def _styled_letter(style: str, letter: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    if not re.fullmatch("[A-Za-z]", letter):
        raise _NotUnderstoodError
    return str(LatexNodes2Text().latex_to_text(f"\\{style}{{{letter}}}"))
