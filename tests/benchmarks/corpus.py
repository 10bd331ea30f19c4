"""Model-written messages to fill a vault with."""

from functools import cache
from pathlib import Path


@cache
def lines():
    """Each has a statement, a question that it answers, requests that it bears on, and last an unrelated request."""
    paths = sorted((Path(__file__).parents[2] / "models" / "data" / "read").glob("needs-*.tsv"))
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines()]
