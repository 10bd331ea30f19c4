"""Chooses a document's reader, and holds it to the limits."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath

from pygments.lexers import find_lexer_class_for_filename

from assistant.documents import worker
from assistant.documents.formats import canvas, delimited, markdown, text
from assistant.documents.formats.layout import Block, Enclosure, Part
from assistant.documents.splitter import Stretch, split
from assistant.errors import BadInput, FiresideError
from assistant.text.decoding import clean
from assistant.text.display import counted
from assistant.text.sentences import shorten

MAX_BYTES = 500_000_000  # For the types that may be mostly pictures.
MAX_TEXT_BYTES = 50_000_000
MAX_CHARACTERS = 20_000_000
MAX_LINES = 1_000_000
MAX_PASSAGES = 50_000
_DEEPEST_ENCLOSURE = 3

# A name stands for that module of `formats`, which runs in the worker and is never imported here.
Reader = Callable[[bytes], Iterator[Part]] | str
_WITH_PICTURES: dict[str, Reader] = {
    ".pdf": "pdf",
    **dict.fromkeys((".docx", ".docm", ".odt", ".rtf", ".epub", ".pptx", ".pptm", ".ppsx", ".odp"), "office"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "office"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif"), "pictures"),
}
_READERS: dict[str, Reader] = {
    **_WITH_PICTURES,
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mdx"), markdown.read),
    ".canvas": canvas.read,
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), delimited.read),
    **dict.fromkeys(("", ".txt", ".text", ".log", ".adoc", ".conf", ".vtt"), text.read),
    ".eml": "mail",
}
_NOT_SOURCE_CODE = {".ps", ".eps", ".pem", ".xpm"}  # Pygments knows them, but they are not prose.
_SAVE_AS = {".doc": "DOCX", ".ppt": "PPTX", ".msg": "EML", ".heic": "JPEG", ".pages": "DOCX", ".numbers": "XLSX"}


def read_document(path: Path, check_stop: Callable[[], None]) -> tuple[list[Stretch], list[str]]:
    """Its passages, and a sentence on each thing that was left out of them."""
    _reader(path)  # An unknown type is refused unread.
    limit = MAX_BYTES if path.suffix.lower() in _WITH_PICTURES else MAX_TEXT_BYTES
    try:
        if path.stat().st_size > limit:
            raise BadInput(f"It is over {limit // 10**6} MB, which is the limit. Split it up.")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"It can't be read: {error.strerror}. Check the path.") from None
    return read_contents(path, data, check_stop)


def read_contents(path: PurePath, data: bytes, check_stop: Callable[[], None]) -> tuple[list[Stretch], list[str]]:
    reading = _Reading(check_stop)
    pieces = list(islice(split(reading.within_limits(reading.blocks(path, data))), MAX_PASSAGES + 1))
    if len(pieces) > MAX_PASSAGES:
        raise BadInput(f"It has over {MAX_PASSAGES:,} passages, which is the limit. Split it up.")
    if not pieces:
        raise BadInput(" ".join(["It holds no text.", *reading.left_out()]))
    return pieces, reading.left_out()


class _Reading:
    def __init__(self, check_stop: Callable[[], None]) -> None:
        self._check_stop = check_stop
        self._unread: dict[str, list[int]] = defaultdict(list)  # With its pages.

    def blocks(self, name: PurePath, data: bytes, depth: int = 0) -> Iterator[Block]:
        reader, enclosures = _reader(name), []
        if not data:
            raise BadInput("It is empty.")
        # This bounds the time and memory of the readers that run here.
        if not isinstance(reader, str) and max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
            raise BadInput(f"It has over {MAX_LINES:,} lines, which is the limit. Split it up.")
        try:
            for part in worker.read(reader, data, self._check_stop) if isinstance(reader, str) else reader(data):
                if isinstance(part, Block):
                    yield part
                elif isinstance(part, Enclosure):
                    enclosures.append(part)
                else:
                    self._unread[part.what] += [part.page] if part.page else []
        except FiresideError:
            raise
        except Exception:  # The parsers raise almost anything on a damaged file.
            raise BadInput(
                f"It is damaged, or not really a {name.suffix.lower() or 'text'} file. Save it again."
            ) from None
        for enclosure in enclosures:
            yield from self._enclosed(enclosure, depth + 1)

    def within_limits(self, blocks: Iterator[Block]) -> Iterator[Block]:
        characters = 0
        for count, block in enumerate(blocks):
            if not count % 1000:
                self._check_stop()
            if (characters := characters + len(block.text)) > MAX_CHARACTERS:
                raise BadInput(f"It has over {MAX_CHARACTERS:,} characters, which is the limit. Split it up.")
            yield block

    def left_out(self) -> list[str]:
        parts = [
            f"{counted(len(pages), 'page')} {what}, from page {pages[0]} on" if pages else what
            for what, pages in self._unread.items()
        ]
        return [clean(f"Left out {part}.") for part in parts]

    def _enclosed(self, enclosure: Enclosure, depth: int) -> Iterator[Block]:
        try:
            if depth > _DEEPEST_ENCLOSURE:
                raise BadInput("It is inside too many others.")
            for block in self.blocks(PurePath(enclosure.name), enclosure.data, depth):
                yield replace(block, heading=" › ".join(filter(None, (enclosure.heading, block.heading))), line=0)
        except BadInput as error:
            cause = str(error).split(". ")[0].rstrip(".")
            self._unread[f"the attachment {shorten(enclosure.name, 60)} ({cause[0].lower()}{cause[1:]})"] = []


def _reader(path: PurePath) -> Reader:
    suffix = path.suffix.lower()
    if suffix in _READERS:
        return _READERS[suffix]
    if suffix not in _NOT_SOURCE_CODE and any(map(find_lexer_class_for_filename, (path.name, path.name.lower()))):
        return text.read_code
    kinds = _SAVE_AS.get(suffix, "PDF, DOCX, Markdown, HTML or text")
    raise BadInput(f"Its type is not one that Fireside reads. Save it as {kinds}.")
