"""Reads the calls that a model writes, in the notations of Qwen, Hermes, Mistral and MiniCPM."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assistant.inference.protocol import ToolCall

OPENINGS = ("<tool_call>", "[TOOL_CALLS]", "<function name=")

_JSON_CALL = re.compile(r"(?:<tool_call>|\[TOOL_CALLS\])\s*(?:(?P<name>\w+)\[ARGS\]\s*)?(?=[{\[])")
_XML_CALL = re.compile(r'<function(?: name)?="?(\w+)"?>(.*?)</function>', re.DOTALL)
_XML_ARGUMENT = re.compile(r'<param\w*(?: name)?="?(\w+)"?>(?:<!\[CDATA\[)?(.*?)(?:\]\]>)?</param', re.DOTALL)
_TAG = re.compile(r"</?tool_call>")
_MOST_BROKEN_CALLS = 20  # Each error from `json` costs a pass over the text, to count its lines.


def parse_calls(text: str) -> tuple[list[ToolCall], str]:
    """The calls in a text, and what else it says."""
    calls, rest, at = [], [], 0
    for start, end, written in list(_xml_calls(text)) or _json_calls(text):
        if start >= at and written and all(map(_is_call, written)):
            calls += [ToolCall(call["name"], call["arguments"]) for call in written]
            rest.append(text[at:start])
            at = end
    return calls, _TAG.sub("", "".join(rest) + text[at:]).strip()


def _is_call(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("arguments"), dict)


def _xml_calls(text: str) -> Iterator[tuple[int, int, list[Any]]]:
    for match in _XML_CALL.finditer(_up_to_the_last("</function>", text)):
        arguments = {key: value.strip() for key, value in _XML_ARGUMENT.findall(_up_to_the_last("</param", match[2]))}
        yield match.start(), match.end(), [{"name": match[1], "arguments": arguments}]


def _up_to_the_last(closing: str, text: str) -> str:
    """Each tag that is opened after it would be searched to the end in vain."""
    return "".join(text.rpartition(closing)[:2])


def _json_calls(text: str) -> Iterator[tuple[int, int, list[Any]]]:
    broken = 0
    for match in _JSON_CALL.finditer(text):
        try:
            value, end = json.JSONDecoder().raw_decode(text, match.end())
            json.dumps(value, ensure_ascii=False).encode()  # An escape may give half a character, which is no text.
        except (ValueError, RecursionError):
            broken += 1
            if broken == _MOST_BROKEN_CALLS:
                return
            continue
        if match["name"]:
            value = {"name": match["name"], "arguments": value}
        yield match.start(), end, value if isinstance(value, list) else [value]
