"""Reads Markdown by its headings, in one pass. A full parser takes a minute and gigabytes over long lists."""

import re
from collections.abc import Iterator
from io import StringIO

from assistant.documents.formats import obsidian
from assistant.documents.formats.layout import STRUCK, Outline, Part
from assistant.documents.formats.tables import read_rows
from assistant.text.decoding import decode

_FENCE = re.compile(r"\s*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]++|$)(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++)")
_RULE = re.compile(r" {0,3}(?:[-*_] *+){3,}+")
_NOT_A_TITLE = re.compile(r" {4}|\s*+(?:[-*+] |\d{1,9}[.)] |[>|<])")
_UNDER_HEADER = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]++")
_BAR = re.compile(r"(?<!\\)\|")
_CODE_OR_STRUCK = re.compile(r"(`[^`\n]*+`)|(?<![~\\])~~(?![\s~])[^~]++(?<!\s)~~|<(s|del|strike)>[^<]*+</\2>")


def read(data: bytes) -> Iterator[Part]:
    outline = Outline()
    for written, is_code in _paragraphs(obsidian.plain(decode(data))):
        current = written if is_code else _CODE_OR_STRUCK.sub(r"\1", written)
        if current != written:
            yield STRUCK
        if is_code:
            yield outline.block(current)
        elif heading := _HEADING.fullmatch(current):
            bare = heading[2].rstrip("#")
            yield outline.enter(len(heading[1]), bare.rstrip() if bare.endswith(" ") else heading[2])
        elif _UNDER_HEADER.fullmatch("".join(current.split("\n", 2)[1:2])):
            header, _, *rows = current.split("\n")
            cells = ((0, _BAR.split(row.strip().removeprefix("|"))) for row in (header, *rows))
            yield from read_rows(cells, outline.heading)
        else:
            yield outline.block(current)


def _paragraphs(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is code. A heading comes alone, and always with #."""
    lines: list[str] = []
    fence = ""
    for line in map(str.rstrip, StringIO(text)):
        if fence:
            lines.append(line)
            if line.lstrip().startswith(fence) and not line.lstrip().strip(fence[0]):
                yield "\n".join(lines), True
                lines, fence = [], ""
        elif len(lines) == 1 and _UNDERLINE.fullmatch(line) and not _NOT_A_TITLE.match(lines[0]):
            yield f"{'#' if '=' in line else '##'} {lines.pop().strip()}", False
        elif not line or _HEADING.match(line) or _FENCE.match(line) or _RULE.fullmatch(line):
            if lines:
                yield "\n".join(lines), False
            lines = []
            if opening := _FENCE.match(line):
                lines, fence = [line], opening[1]
            elif "#" in line:
                yield line, False
        else:
            lines.append(line)
    yield "\n".join(lines), bool(fence)
