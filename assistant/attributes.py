"""The attributes that the fact reader knows by heart, from models/attributes.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Attribute:
    heading: str = "other"
    one: bool = False  # Only one value holds at a time.
    names: bool = False  # Its value introduces someone.
    private: bool = False


ATTRIBUTES = {
    name: Attribute(heading, *(trait in written.partition(":")[0].split() for trait in ("one", "names", "private")))
    for heading, group in tomllib.loads(files("assistant.models").joinpath("attributes.toml").read_text()).items()
    for name, written in group.items()
}


@cache
def vocabulary() -> dict[str, dict[str, str]]:
    """For each attribute, its `values` and the words of its `topic`, separated by commas."""
    return tomllib.loads(files("assistant.models").joinpath("vocabulary.toml").read_text("utf-8"))


def traits_of(attribute: str | None) -> Attribute:
    return ATTRIBUTES.get(attribute or "", Attribute())
