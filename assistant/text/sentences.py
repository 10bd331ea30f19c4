"""Sentences, as slices of the original text."""

import re

from sentencex import segment

_GAP = re.compile(
    r"(?<=[.!?…])\s+|(?<=[.!?…][\"'”’)\]])\s+|(?<=[。！？])(?![。！？」』”])\s*"
    r"|(?<!\s)[^\S\n]*+\n\s*"  # Tried only where a gap starts, so that a long one is read once.
)
_LONGEST_ABBREVIATION = 12
_WORD_AND_STOP = re.compile(r"(?<![\w.'’])(\w+(?:\.\w+)*)\.$")
_NEXT_WORD = re.compile(r"[^\w\s]{0,3}(\w{0,20})")
# The library takes these for Maine, Oklahoma and so on. In a chat they are plain words.
_PLAIN_WORDS = frozenset({"i", "u", "me", "no", "ok", "may", "ill", "id", "miss", "mass", "wash", "btw"})


def split_sentences(text: str) -> list[str]:
    sentences = []
    text, start = text.strip(), 0
    for gap in _GAP.finditer(text):
        if "\n" in gap[0] or not _runs_on(text, start, gap):
            sentences.append(text[start : gap.start()].strip())
            start = gap.end()
    sentences.append(text[start:].strip())
    return [sentence for sentence in sentences if sentence]


def _runs_on(text: str, start: int, gap: re.Match[str]) -> bool:
    """The library is shown only the two words at a stop. Given more, it cuts passwords and keeps quotations whole."""
    last = _WORD_AND_STOP.search(text, max(start, gap.start() - _LONGEST_ABBREVIATION), gap.start())
    following = _NEXT_WORD.match(text, gap.end())
    if not last or not following:
        return False
    word, following_word = last[1], following[1]
    if word.isdigit():  # It numbers an item of a list, unless it ends a sentence.
        return last.start() == start
    if word.lower() == "no" and following_word.isdigit():
        return True
    if following_word == "I" or word.lower() in _PLAIN_WORDS:
        return False
    return len(segment("en", f"{word}. {following_word}")) == 1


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
