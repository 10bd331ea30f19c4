"""Takes the names that only a debugger reads out of a Linux library."""

import shutil
import struct
import subprocess
from pathlib import Path

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_HEADER_BYTES = 64  # The header says where the table of sections is, which moves.
_LOADED = 1


def strip(file: Path) -> None:
    """Only if all that is loaded stays the same, byte for byte: `strip` can break a library that patchelf changed."""
    with file.open("rb") as start:
        if start.read(len(_ELF_64_LITTLE_ENDIAN)) != _ELF_64_LITTLE_ENDIAN or not shutil.which("strip"):
            return
    smaller = file.with_name(f"{file.name}.stripped")
    done = subprocess.run(["strip", "--strip-unneeded", "-o", smaller, file], capture_output=True)
    if done.returncode == 0 and (loaded := _loaded_parts(file)) and loaded == _loaded_parts(smaller):
        shutil.copymode(file, smaller)
        smaller.replace(file)
    smaller.unlink(missing_ok=True)


def _loaded_parts(file: Path) -> list[tuple[bytes, bytes]]:
    """Each entry in the table of segments, with the bytes that it has loaded."""
    data = file.read_bytes()
    table, entry_bytes, entries = struct.unpack_from("<32xQ14xHH", data)
    parts = []
    for at in range(table, table + entries * entry_bytes, entry_bytes or 1):
        kind, start, length = struct.unpack_from("<I4xQ16xQ", data, at)
        loaded = data[max(start, _HEADER_BYTES) : start + length] if kind == _LOADED else b""
        parts.append((data[at : at + entry_bytes], loaded))
    return parts
