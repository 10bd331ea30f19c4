"""One file in a shared folder: a manifest and copies of records, sealed. It is written once, and never changed."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from assistant.pacing import give_way
from assistant.records import Computer, Version
from assistant.vault import outgoing
from assistant.vault.codec import decode_record, encode_json
from assistant.vault.frames import Altered, Frames, read_start, write_start
from assistant.vault.header import Header
from assistant.vault.keys import Keys, digest
from assistant.vault.versions import Copy

SUFFIX = ".fireside"
_MAGIC = b"Fireside sync\n"
_COPIES_A_FRAME = 2048
_PADDING = 4096
_decode_frame = msgspec.json.Decoder(list[tuple[Raw, Version]]).decode


class Manifest(Struct, frozen=True):
    id: bytes
    is_whole: bool  # It holds all that its writer had. Any other holds what was new since the files that it follows.
    follows: frozenset[bytes]  # A whole one lists every file that it replaces.
    records: int
    erasures: int  # How many its writer knew of.
    studied: int  # How many messages its writer had learned from.
    computers: dict[str, Computer]
    masters: frozenset[bytes]  # Those before the present one, so that a new passphrase opens a vault that is behind.


@dataclass(frozen=True)
class Sealer:
    header: Header  # For its slots.
    keys: Keys

    def write(self, folder: Path, manifest: Manifest, copies: Sequence[Copy]) -> Path:
        proofs = tuple(sorted(proof(master, self.header) for master in manifest.masters))
        header = replace(self.header.successor(), keyring=None, rewrites=0, follows=proofs)
        with outgoing.writing(path := folder / f"{manifest.id.hex()}{SUFFIX}") as file:
            write_start(file, _MAGIC, header, self.keys)
            frames = Frames(file, header, self.keys, "sync")
            frames.write(_padded(manifest))
            for start in range(0, len(copies), _COPIES_A_FRAME):
                give_way()
                frames.write(_padded(copies[start : start + _COPIES_A_FRAME]))
        return path

    def check(self, path: Path) -> Manifest:
        """Every byte is authenticated."""
        with path.open("rb") as file:
            _, manifest, frames = self._open(file)
            for _ in frames:
                pass
            if file.read(1):
                raise Altered
            return manifest

    def read(self, path: Path) -> list[Copy]:
        with path.open("rb") as file:
            header, _, frames = self._open(file)
            pairs = (pair for frame in frames for pair in _decode_frame(frame))
            return [Copy(decode_record(header.migrated(bytes(json))), version) for json, version in pairs]

    def manifest(self, path: Path) -> Manifest:
        """Of a file whose records may have yet to arrive."""
        with path.open("rb") as file:
            return self._open(file)[1]

    def _open(self, file: BinaryIO) -> tuple[Header, Manifest, Iterator[bytes]]:
        header = read_start(file, _MAGIC)
        if not header.is_signed_with(self.keys):
            raise Altered
        frames = Frames(file, header, self.keys, "sync")
        manifest = msgspec.json.decode(frames.read(), type=Manifest)
        return header, manifest, (frames.read() for _ in range(0, manifest.records, _COPIES_A_FRAME))


def header_of(path: Path) -> Header:
    with path.open("rb") as file:
        return read_start(file, _MAGIC)


def id_in(path: Path) -> bytes:
    """As its name gives it, to which a carrier may have added."""
    try:
        return bytes.fromhex(path.name[:16])
    except ValueError:
        return b""


def proof(earlier_master: bytes, header: Header) -> bytes:
    """Shows whoever holds the earlier key that it has been replaced, and tells them nothing of the new one."""
    return digest(earlier_master, "replaced", header.passphrase.wrapped)[:16]


def replaces(header: Header, keys: Keys) -> bool:
    return proof(keys.master, header) in (header.follows or ())


def signer_among(header: Header, masters: Set[bytes], lasting: bytes) -> Keys | None:
    return next(filter(header.is_signed_with, (Keys(master, lasting) for master in masters)), None)


def _padded(value: object) -> bytes:
    json = encode_json(value)
    return json.ljust(-(-len(json) // _PADDING) * _PADDING)
