"""Emergency numbers and helplines for the country that this computer seems to be in."""

from functools import cache
from importlib.resources import files

import msgspec

from assistant.text.country import local_country


class Line(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    number: str
    sources: tuple[str, ...]
    name: str = ""


class Helplines(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    country: str  # As it reads after "for".
    emergency: Line
    crisis: tuple[Line, ...] = ()
    poison: tuple[Line, ...] = ()


@cache
def directory() -> dict[str, Helplines]:
    """By ISO 3166 code."""
    text = files("assistant.models").joinpath("helplines.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, Helplines])


def local_helplines() -> Helplines | None:
    return directory().get(local_country())
