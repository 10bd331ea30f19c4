"""Builds documents."""

import io

import docx
from PIL import Image, ImageDraw
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

LEASE = """# Tenancy agreement

## Rent

The tenant shall pay 950 euros on the first day of each month by bank transfer.

## Deposit

A deposit of 1,900 euros is held in a protected scheme, and is returned within 30 days of the end of the tenancy.

## Notice

Either party may end this agreement by giving two months of written notice.
"""
PICTURE = object()


def pdf(*pages, password=None, annotations=()):
    """A page is its lines, or its drawing commands as bytes."""
    writer = PdfWriter()
    font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        content = DecodedStreamObject()
        if text is PICTURE:
            content.set_data(b"q 600 0 0 800 0 0 cm\nBI /W 2 /H 2 /BPC 8 /CS /G ID abcd\nEI Q\n")
        elif isinstance(text, bytes):
            content.set_data(text)
        else:
            lines = " ".join(f"({line}) Tj T*" for line in text.split("\n"))
            content.set_data(f"BT /F 12 Tf 14 TL 50 700 Td {lines} ET".encode())
        page.replace_contents(content)
    for annotation in annotations:
        writer.add_annotation(0, annotation)
    if password is not None:
        writer.encrypt(password, "the owner's password", algorithm="AES-128")
    writer.write(written := io.BytesIO())
    return written.getvalue()


def printed(*runs):
    """Drawing commands for runs of text, each (x, y, text) or (x, y, text, size)."""
    return " ".join(
        f"BT /F {size[0] if size else 12} Tf {x} {y} Td ({text}) Tj ET" for x, y, text, *size in runs
    ).encode()


def picture(*lines, kind="PNG", turn=0):
    image = Image.new("L", (480, 30 + 45 * len(lines)), "white")
    ImageDraw.Draw(image).multiline_text((20, 15), "\n".join(lines), font_size=30, spacing=15)
    image.rotate(turn, expand=True).save(written := io.BytesIO(), kind)
    return written.getvalue()


def scan(*lines, stamp):
    writer = PdfWriter(io.BytesIO(picture(*lines, kind="PDF")))
    writer.pages[0].merge_page(PdfReader(io.BytesIO(pdf(printed((5, 3, stamp, 8))))).pages[0])
    writer.write(written := io.BytesIO())
    return written.getvalue()


def word(build):
    document = docx.Document()
    build(document)
    document.save(written := io.BytesIO())
    return written.getvalue()


def _names(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
    )
