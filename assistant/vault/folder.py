"""A vault's folder: its lock, its header, and the swap from one generation to the next."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from assistant.errors import BadInput, NoVault, StorageError, VaultDamaged, VaultInUse
from assistant.vault import files, os_keyring
from assistant.vault.generation import Generation
from assistant.vault.header import HEADER, LET_IT_SYNC, RUN_REPAIR, Header
from assistant.vault.keys import Keys
from assistant.vault.shared_folder import POINTER

_GENERATIONS = "gen-" + "[0-9a-f]" * 16
_IN_USE = "The vault is open in another Fireside. Close that one, or run `fireside lock`, then try again."
_KEPT = "kept-" + "[0-9a-f]" * 16
ORIGINAL_HEADER = "original.json"  # A generation that holds one is set aside, not destroyed.
_JOURNAL = "rewriting"
REKEY_MARK = "rekey-due"  # The keyring was turned off with no passphrase at hand.
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC)


class _Rewrite(msgspec.Struct):
    """The proof that one of two generations is this folder's own leftover, and not what a sync has brought."""

    place: bytes
    before: str
    after: str


def holds_vault(path: Path) -> bool:
    try:
        return (path / HEADER).exists() or any(path.glob(f"{_GENERATIONS}/{HEADER}"))
    except OSError as error:
        raise StorageError(f"Can't look into {path}: {error.strerror}. Check its permissions.") from None


def read_header(folder: Path) -> Header:
    try:
        return Header.parse((folder / HEADER).read_bytes())
    except FileNotFoundError:
        raise VaultDamaged(f"The vault's header, vault.json, is missing. {RUN_REPAIR}") from None


def require_readable(path: Path) -> None:
    if not holds_vault(path):
        raise NoVault(f"There is no vault in {path}. Make one with `fireside init`.")
    with files.storage_errors("The vault can't be opened", path), suppress(VaultDamaged):
        read_header(path)  # Refuses a newer format.


def keyring_secret(path: Path) -> bytes | None:
    with files.storage_errors("The vault can't be opened", path):
        slot = read_header(path).keyring
    return os_keyring.load(slot) if slot else None


class Folder:
    """Holds the lock from when it is made until `release`."""

    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        _require_utf8_name(self.path)
        files.forbid_core_dumps()
        if not create or holds_vault(self.path):
            require_readable(self.path)  # Before even the lock is touched.
        with files.storage_errors("The vault can't be opened", self.path):
            if create:
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(PermissionError):  # Not every file system has modes.
                    self.path.chmod(0o700)
                files.sync_folder(self.path.parent)
            self._place = files.place_of(self.path)
            self._lock = _locked(self.path / "lock")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def release(self) -> None:
        self._lock.close()

    def spare_headers(self) -> list[Header]:
        """The copies in generations that have been current, latest first."""
        found = []
        for generation in self.path.glob(_GENERATIONS):
            with suppress(VaultDamaged):
                found.append(read_header(generation))
        return sorted(found, key=lambda header: header.rewrites, reverse=True)

    def header(self) -> Header:
        header = read_header(self.path)
        for spare in self.spare_headers():
            if spare.rewrites > header.rewrites and not (self.path / spare.generation / ORIGINAL_HEADER).exists():
                raise VaultDamaged(
                    f"The vault's header, vault.json, is older than its data. {LET_IT_SYNC} {RUN_REPAIR}"
                )
        return header

    @contextmanager
    def building(self, earlier: Header, keys: Keys, before: str = "") -> Iterator[Generation]:
        """An empty successor, which the block must install, to the generation `before` or else the current one."""
        header = earlier.successor()
        with suppress(VaultDamaged):
            before = before or read_header(self.path).generation
        files.write_durably(self.path / _JOURNAL, msgspec.json.encode(_Rewrite(self._place, before, header.generation)))
        try:
            with Generation.building(self.path, header, keys) as generation:
                yield generation
        except BaseException:
            with suppress(OSError):
                if not (self.path / header.generation).exists():
                    (self.path / _JOURNAL).unlink()
            raise

    def install(self, generation: Generation) -> None:
        """Write the header that makes a generation current. This rename is the moment at which a rewrite happens."""
        header = generation.stamped_header()
        content = header.encode(generation.keys)
        files.write_durably(self.path / HEADER, content)
        generation.header = Header.parse(content)  # With its new MAC.
        with suppress(OSError):  # `sweep` makes up for it.
            files.write_durably(generation.folder / HEADER, content)

    def replace_all_with(self, successor: Generation, only: Path | None = None) -> list[Path]:
        """Install a generation and set aside, not destroy, whatever was here. Returns where that lies."""
        others = [other for other in self._others(successor) if only in (None, other)]
        for other in others:
            self.mark_to_keep(other)
        self.install(successor)
        with suppress(OSError):  # It has happened, and the next unlock sweeps again.
            self.sweep(successor)
        return [_kept_name(other) for other in others]

    def mark_to_keep(self, generation: Path) -> None:
        header = (self.path / HEADER).read_bytes() if (self.path / HEADER).exists() else b""
        files.write_durably(generation / ORIGINAL_HEADER, header)

    def has_leftovers(self, current: Generation) -> bool:
        return self._own_leftover(current) is not None

    def sweep(self, current: Generation) -> None:
        """Finish or drop whatever a rewrite of this very folder left behind."""
        (current.folder / ORIGINAL_HEADER).unlink(missing_ok=True)
        files.unfinished_name(self.path / HEADER).unlink(missing_ok=True)
        for other in self._others(current):
            if (other / ORIGINAL_HEADER).exists():
                other.rename(_kept_name(other))
        if leftover := self._own_leftover(current):
            files.destroy(leftover)
        if self._own_rewrite():
            (self.path / _JOURNAL).unlink()
        try:
            read_header(current.folder)
        except VaultDamaged:
            files.write_durably(current.folder / HEADER, current.header.encode(current.keys))

    def destroy(self) -> None:
        """Delete the vault for good, with what repairs and restores set aside. It needs no passphrase."""
        with files.storage_errors("The vault was not wholly deleted", self.path):
            with suppress(VaultDamaged):
                if slot := read_header(self.path).keyring:
                    os_keyring.remove(slot)
            for generation in (*kept_folders(self.path), *self.path.glob(_GENERATIONS)):
                files.destroy(generation)
            for name in (_JOURNAL, REKEY_MARK, POINTER, HEADER):
                (self.path / name).unlink(missing_ok=True)
            self.release()
            (self.path / "lock").unlink(missing_ok=True)
            with suppress(OSError):  # Whatever else was put here is not ours to delete.
                self.path.rmdir()

    def foreign(self, current: Generation) -> list[Path]:
        """Generations that this folder did not leave behind itself, as far as it can prove."""
        return [other for other in self._others(current) if other != self._own_leftover(current)]

    def discard(self, copy: Path, current: Header) -> None:
        """Destroy a generation that is kept or foreign."""
        with suppress(FileNotFoundError, VaultDamaged):
            slot = Header.parse((copy / ORIGINAL_HEADER).read_bytes()).keyring
            if slot and not (current.keyring and current.keyring.public == slot.public):
                os_keyring.remove(slot)
        files.destroy(copy)

    def _others(self, current: Generation) -> list[Path]:
        return sorted(other for other in self.path.glob(_GENERATIONS) if other != current.folder)

    def _own_rewrite(self) -> _Rewrite | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            rewrite = msgspec.json.decode((self.path / _JOURNAL).read_bytes(), type=_Rewrite)
            return rewrite if rewrite.place == self._place else None
        return None

    def _own_leftover(self, current: Generation) -> Path | None:
        if (rewrite := self._own_rewrite()) is None:
            return None
        name = {rewrite.before: rewrite.after, rewrite.after: rewrite.before}.get(current.folder.name)
        return next((other for other in self._others(current) if other.name == name), None)


def _require_utf8_name(path: Path) -> None:
    """LanceDB takes no other, also where a link leads to it."""
    for spelling in (path, Path(os.path.realpath(path))):
        try:
            str(spelling).encode()
        except UnicodeEncodeError:
            shown = os.fsencode(spelling).decode(errors="backslashreplace")
            raise BadInput(
                f"A vault can't be kept in {shown}, as that name is not UTF-8. Rename the folder, or choose another."
            ) from None


def _locked(file: Path) -> ExitStack:
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(file, mode=0o600, thread_local=False, blocking=False))
        except Timeout:
            raise VaultInUse(_IN_USE) from None
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
            with suppress(FileNotFoundError):  # Then nobody holds it.
                if not files.try_to_lock(held.enter_context(file.open("rb"))):
                    raise VaultInUse(_IN_USE) from None
        return held.pop_all()


def kept_folders(path: Path) -> list[Path]:
    return sorted(path.glob(_KEPT))


def _kept_name(generation: Path) -> Path:
    return generation.with_name(generation.name.replace("gen-", "kept-"))
