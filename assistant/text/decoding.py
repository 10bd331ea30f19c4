"""Bytes as text, in whichever encoding they were saved."""

import locale
import re

import chardet

from assistant.errors import BadInput
from assistant.text.words import normalized

# Ordinary text is easily taken for these: Windows-1252 for its neighbours, and any with a stray NUL for bare UTF-16.
_RULED_OUT = {"cp1250", "cp1254", "cp1257", "cp1258", "utf-16-le", "utf-16-be"} - {locale.getencoding()}
_NOT_TEXT = "It is not text, or its encoding can't be told. Save it as UTF-8 text."
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Exports cut emoji in half, which leaves text that can't be stored."""
    return _LONE_SURROGATE.sub("\ufffd", text).replace("\r\n", "\n").strip()


def decode(data: bytes) -> str:
    """With \\n for each line ending. The error reads on from the name of the file: "notes.txt: …"."""
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        exclude_encodings=_RULED_OUT,
    )
    try:
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise BadInput(_NOT_TEXT) from None
    if "\0" in text:
        raise BadInput(_NOT_TEXT)
    return normalized("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
