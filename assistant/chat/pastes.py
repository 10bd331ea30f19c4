"""A paste that is longer than the context becomes an attachment of its message, which keeps only what was asked."""

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from assistant.records import Document, Message, Passage, Record
from assistant.text.sentences import split_sentences
from assistant.vault.access import RecordReader

_NAME = "Pasted text"
_LONGEST_REQUEST = 600
_MARK = re.compile(rf"\s*\[Attached: {_NAME}(?: \d+)?, [\d,]+ characters\]$")
_FENCED = re.compile(r"(?P<before>[^`]*?)^(?P<fence>`{3,}+)\w*\n(?P<paste>.*)\n(?P=fence)(?P<after>[^`]*)", re.S | re.M)
_ASKS = re.compile(
    r"[?？]\W*$|\b(?:this|these|following|below|above|here)\b.*:$|\b(?:summar[iy][sz]e|tl;?dr)\b"
    r"|^(?:please|pls|(?:can|could|would) (?:you|u)|whats?|how (?:much|many|long|do)|(?:can|do|am) i"
    r"|(?:when|where|why|who)(?:'?s| is| are| do| does| did)"
    r"|explain|translate|proofread|review|rewrite|tell me|give me|help me|sum up)\b",
    re.IGNORECASE,
)


class Pastes:
    def __init__(self, store: RecordReader, passages_of: Callable[[str, str], Iterable[Passage]]) -> None:
        self._store = store
        self._passages_of = passages_of

    def attached(self, message: Message) -> tuple[Message, list[Record]]:
        """The message without its paste, and the records that hold that. What is taken for a request may be more of
        the paste, so nothing is learned from it."""
        request, paste = _divided(message.rest)
        earlier = sum(one.name.startswith(_NAME) for one in self._store.derived(message.conversation, Document))
        name = f"{_NAME} {earlier + 1}" if earlier else _NAME
        document = Document(name=name, path=name, at=message.at, conversation=message.conversation, message=message.id)
        text = f"{request}\n\n[Attached: {name}, {len(paste):,} characters]".lstrip()
        short = replace(message, text=message.text[: message.rest_from] + text, learn=False)
        return short, [document, *self._passages_of(document.id, paste)]


def without_its_mark(text: str) -> str:
    start = max(text.rfind("\n\n[Attached: "), 0)
    return text[:start] if _MARK.fullmatch(text, start) else text


def _divided(text: str) -> tuple[str, str]:
    """What is asked stands outside a fence, or else at either end."""
    if fenced := _FENCED.fullmatch(text):
        request = f"{fenced['before'].strip()}\n{fenced['after'].strip()}".strip()
        if len(request) <= 2 * _LONGEST_REQUEST:
            return request, fenced["paste"]
    text = text.strip("\n").rstrip()
    head, tail = text[:_LONGEST_REQUEST], text[-_LONGEST_REQUEST:]
    opening = head.partition("\n")[0] if "\n" in head else re.split(r"(?<=[.?!:]) ", head)[0]
    ending = tail.rpartition("\n")[2] if "\n" in tail else "".join(split_sentences(tail)[-1:])
    first, last = (
        end if len(end) < _LONGEST_REQUEST and _ASKS.search(end.strip()) else "" for end in (opening, ending)
    )
    return f"{first}\n{last}".strip(), text.removeprefix(first).removesuffix(last).strip("\n")
