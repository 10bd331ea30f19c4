"""The keys and commands, as they are bound now."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from assistant.tui import keys
from assistant.tui.common.shell import shell
from assistant.tui.pages.page import Page

_TYPING = (
    ("Enter", "Send"),
    ("Shift+Enter or Ctrl+J", "Add a line"),
    ("Ctrl+C", "Stop a reply, as Esc does"),
    ("↑ ↓", "Earlier messages, when the box is empty"),
    ("PgUp PgDn", "Scroll the chat"),
    ("Tab, Shift+Tab", "Move between the box, the messages and the chats"),
    ("Drag, then Ctrl+C", "Copy part of a message"),
)
_IN_WORDS = (
    ("Remember that…", "Keep a fact exactly as you put it"),
    ("Forget that…", "Erase it, after showing you what will go"),
    ("Don't bring up…", "Keep it, but never mention it"),
    ("Remind me to…", "Set a reminder, which rings while Fireside is running"),
    ("Add … to the list", "Keep a list, of things to do, to buy or of any name"),
)


class HelpPage(Page):
    HEADING = "Help"

    def contents(self) -> ComposeResult:
        keymap = shell(self).keymap
        sections = {"Typing": _TYPING, "In plain words": _IN_WORDS} | {
            heading: tuple(
                (f"{c.keys(keymap):9} {'/' + c.name if group is keys.SLASH else ''}", c.title) for c in group
            )
            for heading, group in keys.GROUPS.items()
        }
        with VerticalScroll():
            for heading, lines in sections.items():
                yield Static(heading, classes="section")
                yield Static(Content("\n").join(Content.assemble((f"{k:23} ", "$primary"), what) for k, what in lines))
            yield Static("Keys can be changed in /settings.", classes="note")
