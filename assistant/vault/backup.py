"""A whole vault in one encrypted file, which does not depend on Lance's formats."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from assistant.errors import BadInput, VaultDamaged, WrongPassphrase
from assistant.vault import files, outgoing
from assistant.vault.codec import Item, copies_in
from assistant.vault.folder import Folder, holds_vault
from assistant.vault.frames import Altered, CutShort, Frames, read_start, write_start
from assistant.vault.generation import Generation
from assistant.vault.header import Header
from assistant.vault.keys import Keys, digest
from assistant.vault.shared_folder import remember
from assistant.vault.versions import Copy
from assistant.views.vaults import Restored

_MAGIC = b"Fireside backup\n"
# A restored vault syncs only once it is told to, and honours no token that was revoked meanwhile.
_OF_THIS_COMPUTER = ("SyncState", "Heard", "Token", "TokenUse")


def write_backup(file: Path, generation: Generation, batches: Iterable[list[Item]]) -> int:
    """Returns how many records it holds."""
    if file.resolve().is_relative_to(generation.folder.parent.resolve()):
        raise BadInput("A backup inside the vault's own folder would be lost with it. Choose another place.")
    # A fresh generation name gives each backup a key of its own.
    origin = digest(generation.keys.lasting, "origin", os.fsencode(generation.folder.parent.resolve()))
    header = replace(generation.header.successor(), keyring=None, origin=origin)
    with files.storage_errors("No backup was made", file.parent):
        if file.exists():
            _require_replaceable(file, header)
        with outgoing.writing(file) as out:
            write_start(out, _MAGIC, header, generation.keys)
            frames, written = Frames(out, header, generation.keys, "backup"), 0
            for batch in batches:
                if kept := [item for item in batch if item[0].kind not in _OF_THIS_COMPUTER]:
                    frames.write(msgspec.msgpack.encode(kept))
                    written += len(kept)
            frames.write(msgspec.msgpack.encode([]))  # It marks the end.
    return written


def check_backup(file: Path | str) -> None:
    """Raise what `restore` would about the file's start, before the user is asked for anything."""
    with _open(Path(file).expanduser()) as source:
        _read_header(source)


def copies_from(file: Path | str, passphrase: str) -> list[Copy]:
    """All that travels between computers, for a merge."""
    with _open(Path(file).expanduser()) as source:
        header = _read_header(source)
        if (keys := header.passphrase.open(passphrase)) is None:
            raise WrongPassphrase("Wrong passphrase for this backup. It is the one that its vault had at the time.")
        return [copy for batch in _read_batches(source, header, header.checked(keys)) for copy in copies_in(batch)]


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
            remember(path, None)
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


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except (Altered, CutShort, VaultDamaged):
        raise BadInput(
            "This backup is damaged or cut short, and nothing was restored. Copy it again, or use another."
        ) from None


def _read_header(source: BinaryIO) -> Header:
    with _unless_damaged():
        return read_start(source, _MAGIC)


def _read_batches(source: BinaryIO, header: Header, keys: Keys) -> Iterator[list[Item]]:
    frames = Frames(source, header, keys, "backup")
    with _unless_damaged():
        while batch := msgspec.msgpack.decode(frames.read(), type=list[Item]):
            yield [(entry, header.migrated(json)) for entry, json in batch]
