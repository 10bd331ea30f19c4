"""An unlocked vault: sealed records in one folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from assistant.errors import BadInput, FiresideError, StorageError, VaultDamaged, WrongPassphrase
from assistant.records import Record, Version
from assistant.vault import files, os_keyring
from assistant.vault.backup import write_backup
from assistant.vault.codec import LedgerEntry, decode_record, encode_record, stand_in_chats
from assistant.vault.folder import REKEY_MARK, Folder, holds_vault
from assistant.vault.generation import Generation
from assistant.vault.header import Header, current_format
from assistant.vault.keys import Keys, SecretSlot, digest, new_recovery_key
from assistant.vault.lance_table import import_lancedb
from assistant.vault.parcels import Sealer
from assistant.vault.repair import verify_held
from assistant.vault.seals import new_key
from assistant.vault.shared_folder import earlier_keys, later_keys
from assistant.vault.strays import Branch
from assistant.vault.writer import Rekeying, Writer
from assistant.views.vaults import VaultReport

Labels = Mapping[str, tuple[int, Version | None]]  # By id, the turn and the version to keep beside a record.

_LOST_NAMED = 20
_NOT_REKEYED = "The keyring is off, but the keys that it could open are replaced only at the next unlock"


class Vault:
    """Safe to use from several threads. Get one from `create`, or from one of the ways to `open`."""

    def __init__(self, folder: Folder, generation: Generation) -> None:
        self.path = folder.path
        self.recovery_key: str | None = None  # Set by `create` alone.
        self._writer = Writer(folder, generation)

    @staticmethod
    def exists(path: Path | str) -> bool:
        return holds_vault(Path(path).expanduser())

    @classmethod
    def create(cls, path: Path | str, passphrase: str) -> Self:
        recovery_key = new_recovery_key()
        vault = cls.create_with(path, Sealer(*Header.new(passphrase, recovery_key)))
        vault.recovery_key = recovery_key
        return vault

    @classmethod
    def create_with(cls, path: Path | str, sealer: Sealer) -> Self:
        """An empty one, with another computer's keys."""
        taken = BadInput(f"There is already a vault in {path}. Open it, or choose another profile.")
        if cls.exists(path):
            raise taken
        with ExitStack() as on_failure, files.storage_errors("The vault was not created", Path(path)):
            folder = on_failure.enter_context(Folder(path, create=True))
            if cls.exists(path):
                raise taken
            with folder.building(sealer.header, sealer.keys) as generation:
                folder.replace_all_with(generation)
            on_failure.pop_all()
        return cls(folder, generation)

    @classmethod
    def open(cls, path: Path | str, passphrase: str) -> Self:
        def from_passphrase(header: Header) -> Keys:
            with ThreadPoolExecutor(1) as meanwhile:
                stretching = meanwhile.submit(header.unlock, passphrase)
                import_lancedb()
                try:
                    return stretching.result()
                except WrongPassphrase:
                    if (keys := earlier_keys(Path(path).expanduser(), header, passphrase)) is None:
                        raise
                    return keys

        vault = cls._unlock(path, from_passphrase)
        assert vault is not None
        with suppress(StorageError, VaultDamaged):  # The next unlock tries again.
            if later := later_keys(vault.path, vault.sealer.keys, passphrase):
                vault.adopt(later)
            elif (vault.path / REKEY_MARK).exists():
                vault.change_passphrase(passphrase)
        return vault

    @classmethod
    def open_with_keyring(cls, path: Path | str) -> Self | None:
        """None if the keyring is off for this vault, or does not give up the key."""

        def from_keyring(header: Header) -> Keys | None:
            if header.keyring and (secret := os_keyring.load(header.keyring)):
                return header.checked(keys) if (keys := header.keyring.open(secret)) else None
            return None

        return cls._unlock(path, from_keyring)

    @classmethod
    def open_with_recovery_key(cls, path: Path | str, recovery_key: str) -> Self:
        vault = cls._unlock(path, lambda header: header.unlock_with_recovery_key(recovery_key))
        assert vault is not None
        return vault

    @classmethod
    def _unlock(cls, path: Path | str, get_keys: Callable[[Header], Keys | None]) -> Self | None:
        with ExitStack() as on_failure, files.storage_errors("The vault can't be opened", Path(path)):
            folder = on_failure.enter_context(Folder(path))
            header = folder.header()
            if (keys := get_keys(header)) is None:
                return None
            vault = cls(folder, Generation.open(folder.path, header, keys))
            if header.format < current_format():
                with suppress(OSError, StorageError, VaultDamaged):  # It can be read, and a commit tries again.
                    vault._writer.rewrite()
            # A full disk or a damaged row must not lock the user out. `purge_pending` then stays true.
            with suppress(OSError):
                vault._writer.sweep()
            with suppress(StorageError, VaultDamaged):
                vault.purge()
            on_failure.pop_all()
            return vault

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish a pending purge and lock the vault. It is locked even if the purge raises."""
        self.recovery_key = None
        self._writer.close()

    @property
    def damage(self) -> list[str]:
        """What has been found wrong so far. It is complete once `read` has ended."""
        return list(self._writer.generation.damage) if self._writer.is_open else []

    @property
    def disk_bytes(self) -> int:
        return files.size_of(self.path)

    def read(self, note: Callable[[LedgerEntry], None] | None = None) -> Iterator[list[Record]]:
        """Every intact record, in batches and in no order. In a damaged vault, a record's sources may be missing.

        `note` is given the entry of each that has a version or a turn.
        """
        with self._writer.reading() as (generation, reading):
            unknown = 0
            for batch in reading.batches():
                records: list[Record] = []
                for entry, json in batch:
                    if note and (entry.turn or entry.version):
                        note(entry)
                    try:
                        records.append(decode_record(json))
                    except msgspec.DecodeError:
                        unknown += 1
                yield records
            if generation is not self._writer.generation and reading.problems:
                raise FiresideError("The vault was rewritten while it was being read. Read it again.")
            found = reading.problems + [f"Lost: {entry.describe()}." for entry in reading.lost[:_LOST_NAMED]]
            if len(reading.lost) > _LOST_NAMED:
                found.append(f"Lost: {len(reading.lost) - _LOST_NAMED:,} more, which `fireside vault verify` lists.")
            if unknown:
                found.append(f"Records that only a newer Fireside can read: {unknown:,}. They are kept.")
            generation.note_damage(found)
            if chats := stand_in_chats(reading.lost):
                yield chats

    def commit(
        self, put: Sequence[Record], delete: Sequence[str] = (), *, erase: bool = False, labels: Labels | None = None
    ) -> None:
        """Delete, then add or replace by id: all or nothing, and durable on return. `erase` makes a purge due."""
        items = [encode_record(record) for record in {record.id: record for record in put}.values()]
        for n, (entry, json) in enumerate(items):
            if labels and (label := labels.get(entry.id)):
                items[n] = replace(entry, turn=label[0], version=label[1]), json
        self._writer.commit(items, delete, erase)

    def empty(self) -> None:
        """Erase every record, on a full disk too."""
        self._writer.empty()

    def copies(self) -> list[Path]:
        """What a restore or a repair set aside, and what another computer wrote here. No erasure reaches it."""
        return self._writer.copies()

    def branches(self) -> list[Branch]:
        """What another computer wrote in this very folder, and that has yet to be taken in."""
        return self._writer.branches()

    def discard(self, copies: Sequence[Path]) -> None:
        self._writer.discard(copies)

    @property
    def purge_pending(self) -> bool:
        return self._writer.purge_pending

    @property
    def purge_failure(self) -> str:
        """Why the purge that is pending has failed, if it has."""
        return self._writer.purge_failure if self.purge_pending else ""

    def purge(self) -> None:
        """Take whatever has been erased off the disk, by a rewrite under a new key. Commits may go on meanwhile."""
        self._writer.purge()

    def tidy(self) -> None:
        """Do now, in idle time, the upkeep that a later commit would have to do."""
        self._writer.upkeep(idle=True)

    def keyed_hash(self, data: bytes) -> str:
        """The same for the whole life of this vault and its backups, and meaningless without its keys."""
        return digest(self._writer.generation.keys.lasting, "marker", data).hex()

    def check_passphrase(self, passphrase: str) -> bool:
        return self._writer.generation.header.passphrase.open(passphrase) is not None

    def check_recovery_key(self, recovery_key: str) -> None:
        self._writer.generation.header.unlock_with_recovery_key(recovery_key)

    def check_keyring_secret(self, secret: bytes) -> bool:
        return (slot := self._writer.generation.header.keyring) is not None and slot.open(secret) is not None

    @property
    def passphrase_salt(self) -> bytes:
        """New with each passphrase."""
        return self._writer.generation.header.passphrase.salt

    def verify(self, passphrase: str) -> VaultReport:
        """Reads the disk afresh, as for a closed vault."""
        with self._writer.paused():
            return verify_held(self._writer.folder, passphrase)

    def change_passphrase(self, new: str) -> None:
        self._rekey("The passphrase was not changed", lambda header, keys: header.with_passphrase(new, keys))

    def replace_recovery_key(self, passphrase: str) -> str:
        """Returns the new one. The old one opens only what was copied before now."""
        recovery_key = new_recovery_key()

        def rekeying(header: Header, keys: Keys) -> tuple[Header, Keys]:
            header, keys = header.with_passphrase(passphrase, header.unlock(passphrase))
            return header.with_recovery_key(recovery_key, keys), keys

        self._rekey("The recovery key was not replaced", rekeying)
        return recovery_key

    @property
    def sealer(self) -> Sealer:
        generation = self._writer.generation
        return Sealer(generation.header, generation.keys)

    def adopt(self, theirs: Sealer) -> None:
        """Take another computer's passphrase and recovery key."""
        if theirs.keys.lasting != self.sealer.keys.lasting and (slot := self.sealer.header.keyring):
            self._writer.set_keyring_slot(None)  # Its proof is of the lasting key.
            os_keyring.remove(slot)

        def rekeying(header: Header, _: Keys) -> tuple[Header, Keys]:
            keyring = header.keyring and header.keyring.holding(theirs.keys)
            return replace(theirs.header, keyring=keyring, rewrites=header.rewrites), theirs.keys

        self._rekey("The new passphrase was not taken over", rekeying)

    def _rekey(self, failure: str, rekeying: Rekeying) -> None:
        with self._writer.long_work, files.storage_errors(failure, self.path):
            before = self._writer.generation
            try:
                self._writer.rewrite(rekeying)
                (self.path / REKEY_MARK).unlink(missing_ok=True)
            except OSError:
                if self._writer.generation is before:
                    raise  # Otherwise it has changed, and `purge` removes what is left of the old generation.

    @property
    def keyring_enabled(self) -> bool:
        return self._writer.generation.header.keyring is not None

    def enable_keyring(self) -> None:
        with self._writer.long_work:
            secret, generation = new_key(), self._writer.generation
            earlier, slot = generation.header.keyring, SecretSlot.make(secret, generation.keys)
            os_keyring.save(slot, secret)
            self._writer.set_keyring_slot(slot)
            if earlier:
                os_keyring.remove(earlier)

    def disable_keyring(self, passphrase: str | None) -> bool:
        """False if the keyring kept its secret, which then opens only what was copied before now.

        With an earlier header, the secret gives the master key. So that is replaced: now or, without the passphrase,
        at the next unlock.
        """
        with self._writer.long_work:
            if (slot := self._writer.generation.header.keyring) is None:
                return True
            if passphrase is not None:
                self._writer.generation.header.unlock(passphrase)
            elif not os_keyring.remove(slot):
                raise WrongPassphrase("The keyring would not delete its key, so revoking it takes the passphrase.")
            with files.storage_errors("The keyring setting was not saved", self.path):
                files.write_durably(self.path / REKEY_MARK, b"")
            self._writer.set_keyring_slot(None)
            if passphrase is None:
                return True
            removed = os_keyring.remove(slot)
            self._rekey(_NOT_REKEYED, lambda header, keys: header.with_passphrase(passphrase, keys))
            return removed

    def backup(self, file: Path | str) -> int:
        """Write one encrypted file, which today's passphrase or the recovery key opens. Returns how many records."""
        with self._writer.long_work, self._writer.reading() as (generation, reading):
            return write_backup(Path(file).expanduser(), generation, generation.intact_batches(reading))
