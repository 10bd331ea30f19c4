"""Obsidian's additions to Markdown, written out as its reading view shows them."""

import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from assistant.files.kinds import PICTURES, RECORDINGS
from assistant.text.decoding import clean

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.{0,20000}?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FOR_THE_APP = {"cssclass", "cssclasses", "publish", "permalink", "excalidraw-plugin", "kanban-plugin"}
_MOST_VALUES = 500
_LINE_WITH_A_SIGN = re.compile(r"^.*?(?:\[[\[!]|==|\^|```|~~~).*", re.MULTILINE)
_FENCE = re.compile(r"[ \t>]*(`{3,}+(?=[^`]*$)|~{3,})")
# Code comes first, to be left alone. So are a[[i]], [[1, 2]], [[ -f x ]] and [[1]](address).
_MARKS = re.compile(
    r"`+[^`]*`*"
    r"|(?:(?P<embed>!)|(?<![A-Za-z0-9\])]))\[\[(?!\s|[\d\s.]+,[\d\s,.]*\]\])(?P<link>[^\[\]]{1,500})\]\](?!\()"
    r"|(?<![\w=])==(?P<highlight>[^\s=][^=]{0,2000})(?<=\S)==(?!=)"
    r"|(?:^| )\^[A-Za-z0-9-]{4,40}$"
)
_CALLOUT = re.compile(r"^([ >]{0,20}> ?)\[!([\w-]{1,40})\][+-]? *")
_DRAWING = re.compile(r"^#+ Drawing$", re.MULTILINE)


def plain(text: str) -> str:
    properties, body = front_matter(text)
    if "excalidraw-plugin" in properties:  # Its words come first, and then its strokes as JSON.
        body = _DRAWING.split(body)[0]
    shown = (
        f"{'Also known as' if name in ('alias', 'aliases') else name}: {', '.join(values)}\n"
        for name, values in properties.items()
        if values and name not in _FOR_THE_APP
    )
    written = _written_out(f"{''.join(shown)}\n{body}" if properties else body)
    return written if written.strip() else text.replace("![[", "").replace("]]", "")


def front_matter(text: str) -> tuple[dict[str, list[str]], str]:
    """A note's properties, and the rest of it. What is not YAML stays part of the text."""
    if head := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
            # This loader makes only strings, so "no" and 0123 stay as they were typed.
            if isinstance(properties := yaml.load(head[1], yaml.BaseLoader), dict):
                found = {
                    name.lower(): list(_values(value, iter(range(_MOST_VALUES)))) for name, value in properties.items()
                }
                return found, text[head.end() :]
        return {}, f"{head[1]}\n{text[head.end() :]}"
    return {}, text


def aliases(properties: dict[str, list[str]]) -> list[str]:
    return [*properties.get("aliases", ()), *properties.get("alias", ())]


def _values(value: object, allowance: Iterator[int]) -> Iterator[str]:
    """YAML's references can make a few lines stand for billions of values."""
    if next(allowance, None) is None:
        raise yaml.YAMLError
    if isinstance(value, dict):
        yield from (f"{name} {', '.join(_values(inner, allowance))}" for name, inner in value.items())
    elif isinstance(value, list):
        yield from (text for inner in value for text in _values(inner, allowance))
    elif text := " ".join(clean(str(value)).replace("\0", "").split()):
        yield text


def _written_out(text: str) -> str:
    fence = ""

    def written(line: re.Match[str]) -> str:
        nonlocal fence
        if (mark := _FENCE.match(line[0])) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        return line[0] if fence or mark else _line(line[0])

    return _LINE_WITH_A_SIGN.sub(written, text)


def _line(line: str) -> str:
    meanings: dict[str, None] = {}

    def written(mark: re.Match[str]) -> str:
        if not mark["link"]:
            return mark["highlight"] or (mark[0] if mark[0].startswith("`") else "")
        target, _, label = mark["link"].replace("\\|", "|").partition("|")
        file, *places = target.split("#")
        if mark["embed"] and file.lower().endswith(PICTURES + RECORDINGS):
            return ""
        parts = (file.rpartition("/")[2].removesuffix(".md"), *(p for p in places if not p.startswith("^")))
        name, label = " › ".join(filter(None, map(str.strip, parts))), label.strip()
        if label and name and name.casefold() != label.casefold():
            meanings[f"{label}: {name}"] = None
        return label or name

    line = _MARKS.sub(written, _CALLOUT.sub(lambda callout: f"{callout[1]}{callout[2].capitalize()}: ", line))
    if not meanings:
        return line
    # What a label stands for comes last, which leaves the sentence whole. In a table, that is inside the last cell.
    words = line.rstrip(" |")
    return f"{words} ({'; '.join(meanings)}){line[len(words) :]}"
