"""A message's own words: without other people's text, and with secrets masked."""

import re
from collections.abc import Sequence

from assistant.records import Message
from assistant.text.secrets import find_secrets, mask
from assistant.vault.access import RecordReader

_NEIGHBOURS = 2
_MOST_READ = 20_000
_NOT_OWN_WORDS = re.compile(r"(?s:(([`~])\2{2,}+).*?(?:(?<!\2)\1|\Z))|^[ \t]*>[ \t].*", re.M)


def own_words(text: str) -> str:
    """Without fenced blocks and quoted lines, which hold files and other people's text."""
    return _NOT_OWN_WORDS.sub("\n", text).strip()


def masked(messages: Sequence[Message], place: int, *, whole: bool = False) -> str:
    """A secret is often known for one only by the turns around it. Unless `whole`, a very long text loses its end."""
    near = [m.text[:_MOST_READ] for m in messages[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1]]
    own = own_words(messages[place].text)[: None if whole else _MOST_READ]
    secrets = [secret for n, text in enumerate(near) for secret in find_secrets(text, near[:n])]
    return mask(own, secrets + (find_secrets(own) if own not in near else []))


def place_in_chat(store: RecordReader, message: Message) -> tuple[list[Message], int]:
    """The chat as it was shown up to this message, and what followed it."""
    shown = store.messages(message.conversation)
    before = [m for m in shown if m.position < message.position]
    return [*before, message, *(m for m in shown if m.position > message.position)], len(before)
