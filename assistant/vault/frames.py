"""The layout of a backup and of a file in a shared folder: a line that names it, a header, and sealed frames."""

import os
import struct
from typing import BinaryIO

from assistant.vault.header import Header
from assistant.vault.keys import Keys, digest
from assistant.vault.seals import seal, unseal

_LENGTH = struct.Struct("<Q")
_MAX_HEADER_BYTES = 2**16


class Altered(Exception):
    pass


class CutShort(Exception):
    pass


class Frames:
    """Each is bound to its file and its place there. The header's random generation gives each file its own key."""

    def __init__(self, file: BinaryIO, header: Header, keys: Keys, purpose: str) -> None:
        self._file = file
        self._key = digest(keys.master, header.purpose(purpose))
        self._number = -1

    def write(self, plain: bytes) -> None:
        _write(self._file, seal(self._key, plain, self._next_place()))

    def read(self) -> bytes:
        size = os.fstat(self._file.fileno()).st_size
        if (plain := unseal(self._key, _read(self._file, size), self._next_place())) is None:
            raise Altered
        return plain

    def _next_place(self) -> str:
        self._number += 1
        return f"frame {self._number}"


def write_start(file: BinaryIO, magic: bytes, header: Header, keys: Keys) -> None:
    file.write(magic)
    _write(file, header.encode(keys))


def read_start(file: BinaryIO, magic: bytes) -> Header:
    if (found := file.read(len(magic))) != magic:
        raise CutShort if magic.startswith(found) else Altered
    return Header.parse(_read(file, _MAX_HEADER_BYTES))


def _write(file: BinaryIO, content: bytes) -> None:
    file.write(_LENGTH.pack(len(content)))
    file.write(content)


def _read(file: BinaryIO, most: int) -> bytes:
    if len(prefix := file.read(_LENGTH.size)) < _LENGTH.size:
        raise CutShort
    (length,) = _LENGTH.unpack(prefix)
    if length >> 32:
        raise Altered
    if length > most or len(content := file.read(length)) < length:
        raise CutShort
    return content
