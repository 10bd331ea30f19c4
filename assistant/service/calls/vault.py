"""The open vault as a whole: its ids, keys, checks and backups."""

from contextvars import Context
from pathlib import Path
from typing import Literal

from assistant.errors import WrongPassphrase
from assistant.records import Conversation, Entry, Fact, Message, Record
from assistant.service.calls.base import Calls, call
from assistant.views.sync import Merged, SyncStatus
from assistant.views.vaults import VaultReport

Named = Literal["chat", "fact", "message", "entry"]
_RECORDS: dict[Named, type[Record]] = {"chat": Conversation, "fact": Fact, "message": Message, "entry": Entry}


class VaultCalls(Calls):
    @call
    def ids_like(self, start: str, kinds: list[Named]) -> list[str]:
        """The ids that start so, whatever their letter case."""
        store = self._core.store
        ids = (record.id for kind in kinds for record in store.all(_RECORDS[kind]))
        return [i for i in ids if i.lower().startswith(start.lower()) and not store.is_unsaved(i)]

    @call
    def damage(self) -> list[str]:
        return self._core.vault.damage

    @call
    def notices(self) -> list[str]:
        from assistant.service.notices import notices

        return list(notices(self._core))

    @call
    def copies(self) -> list[Path]:
        """What a restore or a repair set aside, and what another computer wrote here. No erasure reaches it."""
        return self._core.vault.copies()

    @call
    def discard(self, copies: list[Path]) -> None:
        self._core.vault.discard(copies)

    @call
    def verify(self, passphrase: str) -> VaultReport:
        return self._core.vault.verify(passphrase)

    @call
    def backup(self, file: Path) -> int:
        """Returns how many records it holds."""
        return self._core.vault.backup(file)

    @call
    def check_passphrase(self, passphrase: str) -> None:
        if not self._core.vault.check_passphrase(passphrase):
            raise WrongPassphrase("That is not this vault's passphrase.")

    @call
    def change_passphrase(self, new: str) -> None:
        with self._core.sync.rekeying():
            self._core.vault.change_passphrase(new)

    @call
    def uses_keyring(self) -> bool:
        return self._core.vault.keyring_enabled

    @call
    def enable_keyring(self) -> None:
        self._core.vault.enable_keyring()

    @call
    def disable_keyring(self, passphrase: str | None) -> str:
        """Returns what to tell the user."""
        with self._core.sync.rekeying():
            was_deleted = self._core.vault.disable_keyring(passphrase)
        if was_deleted:
            return "The keyring no longer unlocks this vault."
        return (
            "The keyring no longer unlocks this vault. It would not delete its entry named Fireside, which still opens "
            "older copies of the vault's folder. Unlock the keyring, and delete it there."
        )

    @call
    def replace_recovery_key(self, passphrase: str) -> str:
        with self._core.sync.rekeying():
            return self._core.vault.replace_recovery_key(passphrase)

    @call
    def merge_backup(self, file: Path, passphrase: str) -> Merged:
        return Context().run(self._core.merger.take_backup, file, passphrase)  # It is news to the caller too.

    @call
    def sync(self, folder: Path | None = None) -> SyncStatus:
        """Once, now. A folder is remembered."""
        return Context().run(self._core.sync.run, folder and folder.expanduser().absolute())

    @call
    def sync_with_passphrase(self, folder: Path, passphrase: str) -> SyncStatus:
        """This vault takes the passphrase and the recovery key of the computer that has it."""
        return Context().run(self._core.sync.accept, folder, passphrase)

    @call
    def sync_status(self) -> SyncStatus:
        return self._core.sync.status

    @call
    def stop_syncing(self) -> None:
        self._core.sync.turn_off()
