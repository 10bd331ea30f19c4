"""A whole vault in one encrypted file, which does not depend on Lance's formats."""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from assistant.errors import BadInput, VaultDamaged
from assistant.vault import files, outgoing
from assistant.vault.codec import Item
from assistant.vault.folder import Folder, holds_vault
from assistant.vault.generation import Generation
from assistant.vault.header import MIGRATIONS, Header
from assistant.vault.keys import Keys, digest
from assistant.vault.seals import seal, unseal
from assistant.views.vaults import Restored

_MAGIC = b"Fireside backup\n"
_LENGTH = struct.Struct("<Q")
_MAX_HEADER_BYTES = 2**16


def write_backup(file: Path, generation: Generation, batches: Iterable[list[Item]]) -> None:
    if file.resolve().is_relative_to(generation.folder.parent.resolve()):
        raise BadInput("A backup inside the vault's own folder would be lost with it. Choose another place.")
    # A fresh generation name gives each backup a key of its own.
    origin = digest(generation.keys.lasting, "origin", os.fsencode(generation.folder.parent.resolve()))
    header = replace(generation.header.successor(), keyring=None, origin=origin)
    with files.storage_errors("No backup was made", file.parent):
        if file.exists():
            _require_replaceable(file, header)
        with outgoing.writing(file) as out:
            out.write(_MAGIC)
            _write_frame(out, header.encode(generation.keys))
            key = _backup_key(header, generation.keys)
            for number, batch in enumerate(chain(batches, [[]])):  # The empty batch marks the end.
                _write_frame(out, seal(key, msgspec.msgpack.encode(batch), f"frame {number}"))


def check_backup(file: Path | str) -> None:
    """Raise what `restore` would about the file's start, before the user is asked for anything."""
    with _open(Path(file).expanduser()) as source:
        _read_header(source)


def restore(
    file: Path | str, path: Path | str, passphrase: str, *, recovery_key: str | None = None, replace_vault: bool = False
) -> Restored:
    """Make a vault from a backup. With `recovery_key`, `passphrase` is the new one, not the backup's."""
    path = Path(path).expanduser()
    taken = BadInput(f"There is already a vault in {path}. Restore into another profile, or ask to replace it.")
    if holds_vault(path) and not replace_vault:
        raise taken
    with _open(Path(file).expanduser()) as source:
        header = _read_header(source)
        keys = header.unlock(passphrase) if recovery_key is None else header.unlock_with_recovery_key(recovery_key)
        batches = _read_batches(source, header, keys)
        if recovery_key is not None:
            header, keys = header.with_passphrase(passphrase, keys)
        with Folder(path, create=True) as folder, files.storage_errors("Nothing was restored", path):
            if holds_vault(path) and not replace_vault:
                raise taken
            with folder.building(header, keys) as generation:
                generation.fill(batches)
                kept = folder.replace_all_with(generation)
            return Restored(len(generation.tally.sizes), kept)


def _require_replaceable(file: Path, header: Header) -> None:
    if not _is_backup(file):
        raise BadInput(f"{file} exists, and is not a Fireside backup. Name a new file.")
    if file.stat().st_size:
        with suppress(BadInput), file.open("rb") as source:
            earlier = _read_header(source)
            if earlier.vault == header.vault and earlier.origin in (header.origin, msgspec.UNSET):
                return
        raise BadInput(
            f"{file} is a backup of another vault or folder, or a damaged one, and was left as it is. Name a new file."
        )


def _backup_key(header: Header, keys: Keys) -> bytes:
    return digest(keys.master, header.purpose("backup"))


def _is_backup(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as source:
        return source.read(len(_MAGIC)) in (_MAGIC, b"")


def _open(file: Path) -> BinaryIO:
    try:
        if file.stat() and not _is_backup(file):
            raise BadInput(f"{file} is not a Fireside backup. Name a file made by `fireside vault backup`.")
        return file.open("rb")
    except OSError as error:
        raise BadInput(f"Can't read {file}: {error.strerror}.") from None


def _damaged() -> BadInput:
    return BadInput("This backup is damaged or cut short, and nothing was restored. Copy it again, or use another.")


def _write_frame(out: BinaryIO, content: bytes) -> None:
    out.write(_LENGTH.pack(len(content)))
    out.write(content)


def _read_frame(source: BinaryIO, limit: int) -> bytes:
    prefix = source.read(_LENGTH.size)
    if len(prefix) < _LENGTH.size or (length := _LENGTH.unpack(prefix)[0]) > limit:
        raise _damaged()
    return source.read(length)


def _read_header(source: BinaryIO) -> Header:
    source.seek(len(_MAGIC))
    try:
        return Header.parse(_read_frame(source, _MAX_HEADER_BYTES))
    except VaultDamaged:
        raise _damaged() from None


def _read_batches(source: BinaryIO, header: Header, keys: Keys) -> Iterator[list[Item]]:
    key, size = _backup_key(header, keys), os.fstat(source.fileno()).st_size
    for number in count():
        if (plain := unseal(key, _read_frame(source, size), f"frame {number}")) is None:
            raise _damaged()
        if not (batch := msgspec.msgpack.decode(plain, type=list[Item])):
            return
        for migrate in MIGRATIONS[header.format - 1 :]:
            batch = [(entry, migrate(json)) for entry, json in batch]
        yield batch
