"""Blanks what only a debugger reads in a Linux library, so that it takes no room in a compressed package.

Nothing moves, and no byte that is loaded changes. The `strip` program promises neither: it shortens the thread-local
segment of PyTorch's largest library.
"""

import mmap
import struct
from pathlib import Path

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<32xQQ6xHHHHH")
_SEGMENT = struct.Struct("<8xQ16xQ")  # Its start and its length in the file.
_SECTION = struct.Struct("<I20xQQ")  # Its name, its start and its length.
_FOR_DEBUGGERS = (b".symtab\0", b".strtab\0", b".debug_")


def strip(file: Path) -> None:
    with file.open("rb") as start:
        if start.read(len(_ELF_64_LITTLE_ENDIAN)) != _ELF_64_LITTLE_ENDIAN:
            return
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as data:
        segments_at, sections_at, segment_bytes, segments, section_bytes, sections, names = _HEADER.unpack_from(data)
        if not (segments and sections):
            return
        entries = [sections_at + number * section_bytes for number in range(sections)]
        _, names_at, names_length = _SECTION.unpack_from(data, entries[names])
        needed = [_SEGMENT.unpack_from(data, segments_at + number * segment_bytes) for number in range(segments)]
        needed.append((names_at, names_length))
        for entry in entries:
            name, at, length = _SECTION.unpack_from(data, entry)
            is_needed = any(at < other + its_length and other < at + length for other, its_length in needed)
            if data[names_at + name : names_at + names_length].startswith(_FOR_DEBUGGERS) and not is_needed:
                data[at : at + length] = bytes(length)
