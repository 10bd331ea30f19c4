"""The manual's links lead somewhere, and its commands exist."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.core import TyperGroup

from assistant.cli.app import build

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    for block in MarkdownIt().enable("table").parse(page.read_text("utf-8")):
        yield block
        yield from block.children or ()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code(page):
    return [
        line for token in tokens(page) if token.type in ("fence", "code_inline") for line in token.content.splitlines()
    ]


def unknown_words(arguments):
    command = root = build()
    for word in arguments:
        if word.startswith("-"):
            options = {name for one in (*root.params, *command.params) for name in (*one.opts, *one.secondary_opts)}
            yield from {word} - options - {"--help"}
        elif isinstance(command, TyperGroup) and word in command.commands:
            command = command.commands[word]
        elif isinstance(command, TyperGroup) and not any(one.startswith("-") for one in arguments):
            yield word


@each_page
def test_links_lead_somewhere(page):
    for target in filter(None, (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))):
        if not target.startswith("https://"):
            path, _, anchor = target.partition("#")
            file = page.parent / path if path else page
            assert file.exists() and (not anchor or anchor in anchors(file)), target


@each_page
def test_commands_and_their_options_exist(page):
    for line in code(page):
        if shown := re.search(r"(?:^|\| )(?:fireside|\./run) (.*)", line):
            assert not list(unknown_words(shlex.split(shown[1], comments=True))), line
        if shown := re.search(r"python -m ([\w.]*\w)(?: |$)", line):
            assert find_spec(shown[1]), line


def test_a_command_that_does_not_exist_is_noticed():
    assert list(unknown_words(["vault", "mend"])) == ["mend"]
    assert list(unknown_words(["ask", "Hello", "--loudly"])) == ["--loudly"]


def test_the_readme_leads_to_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text("utf-8") for page in PAGES[2:])
