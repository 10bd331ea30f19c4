"""Calls a function with a JSON object, checked against its annotations."""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any, get_type_hints

import msgspec

from assistant.errors import BadInput


def call_with(function: Callable[..., Any], owner: object, body: bytes | bytearray) -> Any:
    """`owner` is its first argument."""
    try:
        arguments = msgspec.json.decode(body or b"{}", type=_arguments_of(function))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        reason = error if isinstance(error, msgspec.ValidationError) else "It is not valid JSON"
        raise BadInput(f"This request can't be used. {reason}.") from None
    return function(owner, **msgspec.structs.asdict(arguments))


@cache
def _arguments_of(function: Callable[..., Any]) -> type[msgspec.Struct]:
    types, (_, *parameters) = get_type_hints(function), signature(function).parameters.values()
    fields = [(p.name, types[p.name], msgspec.NODEFAULT if p.default is p.empty else p.default) for p in parameters]
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)
