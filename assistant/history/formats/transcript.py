"""Writes chats, facts and the agenda as Markdown, for people to read."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime

from markdown_it import MarkdownIt

from assistant.planner.outlook import Outlook, in_order
from assistant.records import Fact, Message
from assistant.text.display import local, printable

_MARKUP = re.compile(r"[\\`*_\[\]<>#]")
_LIKE_OURS = re.compile(r"[^\w#]*##(?!#)|Sources: ")
_MAY_HAVE_STRUCTURE = re.compile(r"[#`~<=-]")
_LONGEST_PARSED = 50_000
_BLOCKS = MarkdownIt().disable("inline")


def chat(title: str, messages: Iterable[tuple[Message, list[str]]]) -> Iterator[str]:
    """Each message comes with the labels of the documents that it drew on."""
    yield f"# {_plain(title)}\n"
    for message, sources in messages:
        author = message.speaker or {"user": "You", "assistant": "Assistant"}[message.role]
        yield f"\n## {_plain(author)}, {local(message.at):%Y-%m-%d %H:%M}\n\n{_contained(message.text)}\n"
        if sources:
            yield f"\nSources: {_plain('; '.join(sources))}\n"


def memory(facts: Iterable[Fact], now: datetime) -> Iterator[str]:
    groups: dict[str, list[Fact]] = {"Current": [], "To review": [], "No longer current": []}
    for fact in sorted(facts, key=lambda fact: fact.at):
        groups["To review" if fact.status == "review" else "Current" if fact.holds(now) else "No longer current"] += [
            fact
        ]
    yield "# Memory\n"
    for heading, group in groups.items():
        if group:
            yield f"\n## {heading}\n\n"
            yield from (f"- {_plain(fact.text)} ({local(fact.at):%Y-%m-%d})\n" for fact in group)


def agenda(outlook: Outlook) -> Iterator[str]:
    """A series is given once, at its next time if it has one. Nothing is yielded if nothing is open."""
    times = (
        outlook.next_time(thing) or next(outlook.times_of(thing, date.min, date.max), None)
        for thing in outlook.things()
    )
    groups: dict[str, list[str]] = {"Coming": [], "Past": []}
    for item in in_order([*filter(None, times)]):
        groups["Past" if item.on < outlook.today else "Coming"].append(f"{item.on}: {item.line}")
    for name, items in (*outlook.lists().items(), *outlook.lists(lapsed=True).items()):
        groups.setdefault(f"List: {name}", []).extend(item.line for item in items)
    yield from ["# Agenda and lists\n"] * any(groups.values())
    for heading, lines in groups.items():
        if lines:
            yield f"\n## {_plain(heading)}\n\n"
            yield from (f"- {_plain(line)}\n" for line in lines)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _contained(text: str) -> str:
    """In a block quote if it could pass for a heading of ours, as text or rendered, or swallow the next one."""
    text = printable(text)
    lines = text.splitlines()
    if not any(map(_LIKE_OURS.match, lines)) and "<h" not in text.lower() and not _has_its_own_structure(text):
        return text
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _has_its_own_structure(text: str) -> bool:
    if not _MAY_HAVE_STRUCTURE.search(text):
        return False
    if len(text) > _LONGEST_PARSED:
        return True
    tokens = _BLOCKS.parse(f"{text}\n\n## Next")
    headings = [token for token in tokens if token.type == "heading_open" and token.tag in ("h1", "h2")]
    return headings != tokens[-3:-2] or not headings or any(token.type == "html_block" for token in tokens)
