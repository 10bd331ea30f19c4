"""Small measures of text that the parts of memory share."""

import re
from collections.abc import Sequence

from assistant.records import Message
from assistant.text.secrets import find_secrets, mask
from assistant.text.words import stem, stems
from assistant.vault.access import RecordReader

__all__ = ["masked", "own_words", "place_in_chat", "stem", "stems"]

_NEIGHBOURS = 2
_MOST_READ = 20_000
_NOT_OWN_WORDS = re.compile(r"(?s:(([`~])\2{2,}+).*?(?:(?<!\2)\1|\Z))|^[ \t]*>[ \t].*", re.M)


def own_words(text: str) -> str:
    """Without fenced blocks and quoted lines, which hold files and other people's text."""
    return _NOT_OWN_WORDS.sub("\n", text).strip()[:_MOST_READ]


def masked(messages: Sequence[Message], place: int) -> str:
    """A message's own words. A secret is often known for one only by the turns around it."""
    near = [m.text[:_MOST_READ] for m in messages[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1]]
    own = own_words(messages[place].text)
    secrets = [secret for n, text in enumerate(near) for secret in find_secrets(text, near[:n])]
    return mask(own, secrets + (find_secrets(own) if own not in near else []))


def place_in_chat(store: RecordReader, message: Message) -> tuple[list[Message], int]:
    """The chat as it was shown up to this message, and what followed it."""
    shown = store.messages(message.conversation)
    before = [m for m in shown if m.position < message.position]
    return [*before, message, *(m for m in shown if m.position > message.position)], len(before)
