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


def parse_calls(text: str) -> list[ToolCall]:
    in_xml = [
        ToolCall(name, {key: value.strip() for key, value in _XML_ARGUMENT.findall(body)})
        for name, body in _XML_CALL.findall(text)
    ]
    return in_xml or [
        ToolCall(call["name"], call["arguments"])
        for call in _json_calls(text)
        if isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("arguments"), dict)
    ]


def _json_calls(text: str) -> Iterator[Any]:
    for match in _JSON_CALL.finditer(text):
        try:
            value, _ = json.JSONDecoder().raw_decode(text, match.end())
        except ValueError:
            continue
        if match["name"]:
            yield {"name": match["name"], "arguments": value}
        else:
            yield from value if isinstance(value, list) else [value]
