"""Reads an email: who sent it and when, its body once, and its attachments."""

import email
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.message import MIMEPart
from typing import Any

from assistant.documents.formats.layout import Block, Enclosure, Outline, Part
from assistant.errors import BadInput
from assistant.text.decoding import decode

_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}
_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}


def read(data: bytes) -> Iterator[Part]:
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):  # It was saved again by a text editor.
        data = decode(data).encode()
    # Blanks after a soft line break are allowed, but Python then leaves the break in.
    data = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data if b"\n" in data else data.replace(b"\r", b"\n"))
    message = email.message_from_bytes(data.lstrip(), policy=email.policy.default)
    if not any(name in message for name in _HEADERS):
        raise BadInput("It is not an email: it has no sender, subject or date. Save it again from your mail program.")
    if message.get_content_type() in _ENCRYPTED:
        raise BadInput("It is encrypted. Save its text from your mail program, and add that.")
    subject = Outline().enter(1, str(message.get("Subject", ""))).heading
    yield Block("\n".join(f"{name}: {message[name]}" for name in _HEADERS if name in message), subject)
    yield from _contents(message, subject)


def _contents(part: "MIMEPart[Any, Any]", subject: str) -> Iterator[Part]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind == "multipart/alternative":  # Only the HTML has the tables, and shows what is struck out.
        yield from _contents(part.get_body(("related", "html", "plain")) or [*part.iter_parts()][-1], subject)
    elif kind.startswith("multipart/") and part.is_multipart():
        for inner in part.iter_parts():
            yield from _contents(inner, subject)
    elif kind == "message/rfc822":
        yield Enclosure("forwarded.eml", part.get_content().as_bytes(), subject)
    elif kind == "text/html" and not name:
        yield Enclosure("body.html", _text(part).encode("utf-8-sig"), subject)
    elif kind.startswith(("text/", "multipart/")) and not name:
        yield Block(_text(part), subject)
    elif kind not in _SIGNATURES:
        name = name or f"unnamed{mimetypes.guess_extension(kind) or '.bin'}"
        yield Enclosure(name, _bytes(part), f"{subject} › {name}" if subject else name)


def _bytes(part: "MIMEPart[Any, Any]") -> bytes:
    return data if isinstance(data := part.get_payload(decode=True), bytes) else b""


def _text(part: "MIMEPart[Any, Any]") -> str:
    try:
        return _bytes(part).decode(part.get_content_charset("utf-8")).replace("\r\n", "\n")
    except (LookupError, UnicodeDecodeError):  # Mail often names the wrong encoding.
        return decode(_bytes(part))
