"""Sentences, as slices of the original text."""

import re

_BREAK = re.compile(
    r"(?<=[.!?…])\s+|(?<=[.!?…][\"'”’)\]])\s+|(?<=[。！？])(?![。！？」』”])\s*"
    r"|(?<!\s)[^\S\n]*+\n\s*"  # Tried only where a gap starts, so that a long one is read once.
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|mt|vs|approx|e\.g|i\.e|jr|sr)|\b(?-i:[A-HJ-Z])|^\d+)\.$", re.I
)


def split_sentences(text: str) -> list[str]:
    sentences = []
    start = 0
    for gap in _BREAK.finditer(text):
        if "\n" in gap.group() or not _ABBREVIATION.search(text[max(start, gap.start() - 12) : gap.start()]):
            sentences.append(text[start : gap.start()].strip())
            start = gap.end()
    sentences.append(text[start:].strip())
    return [sentence for sentence in sentences if sentence]


def may_be_whole(draft: str) -> bool:
    """Whether it could be sent as it stands. After a space, more is coming."""
    return bool(draft) and not draft[-1].isspace()


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters on one line, cut between words where there are any."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    return (head.rsplit(" ", 1)[0] if " " in head[limit // 2 :] else head) + "…"
