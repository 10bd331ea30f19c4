"""Reads the text in pictures, be they files of their own or parts of a document."""

import hashlib
from collections.abc import Iterator
from io import BytesIO

from PIL import Image, ImageOps, ImageSequence

from assistant.documents.formats.layout import Block, Part, Unread
from assistant.errors import BadInput

MAX_PICTURES = 500  # A file. A full page takes seconds.
LONGEST_SIDE = 2000  # In pixels. Ordinary print on a whole page is still clear at this size.
_SHORTEST_SIDE = 16
_ICON_SIDE = 200
_FAINTEST_INK = 16  # Of 256 shades of grey.


class PictureReader:
    """For one file. A picture that recurs, such as a letterhead, is recognised once."""

    def __init__(self) -> None:
        self._seen: dict[bytes, tuple[str, bool]] = {}

    def read(self, picture: Image.Image, heading: str = "", page: int = 0) -> Iterator[Part]:
        if min(picture.size) < _SHORTEST_SIDE or _is_blank(picture):
            return
        from assistant.inference import ocr  # Most documents never need it, and it is slow to load.

        if (key := hashlib.sha256(picture.tobytes()).digest()) not in self._seen:
            if len(self._seen) >= MAX_PICTURES:
                yield Unread(f"the pictures after the first {MAX_PICTURES}, which is the limit")
                return
            self._seen[key] = ocr.recognise(picture)
        text, is_whole = self._seen[key]
        if not is_whole:
            yield Unread("print in a picture that is too unclear to read")
        yield Block(text, heading, page)

    def read_embedded(self, data: bytes, heading: str) -> Iterator[Part]:
        try:
            picture = _on_paper(Image.open(BytesIO(data)))
        except (OSError, ValueError, Image.DecompressionBombError):
            yield Unread("a drawing or an object of a kind that Fireside can't read")
            return
        if max(picture.size) > _ICON_SIDE:
            yield from self.read(picture, heading)


def read(data: bytes) -> Iterator[Part]:
    try:
        file = Image.open(BytesIO(data))
    except Image.DecompressionBombError:
        raise BadInput("It has too many pixels. Save it at a smaller size.") from None
    reader = PictureReader()
    if file.format == "TIFF":  # In the other formats, further frames are previews or animation.
        for number, page in enumerate(ImageSequence.Iterator(file), 1):
            yield from reader.read(_on_paper(page), page=number)
    else:
        yield from reader.read(_on_paper(file))


def _is_blank(picture: Image.Image) -> bool:
    shades = [shade for shade, count in enumerate(picture.convert("L").histogram()) if count]
    return shades[-1] - shades[0] < _FAINTEST_INK


def _on_paper(picture: Image.Image) -> Image.Image:
    """Upright, no larger than needed, and with a ground that shows its ink where it was transparent."""
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # 16 bits of grey, which converting would clip to white.
        picture = picture.convert("I").point(lambda value: value / 256)
    picture = picture.convert("RGBA")
    # By area, so that a long screenshot or receipt keeps its width.
    if (excess := (picture.width * picture.height) ** 0.5 / LONGEST_SIDE) > 1:
        picture.thumbnail((picture.width / excess, picture.height / excess))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "silver"), picture).convert("RGB")
