"""Runs merges in an open vault, between replies."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from assistant.errors import FiresideError
from assistant.heap import uncollected
from assistant.inference.model_queue import ModelQueue, Priority
from assistant.inference.protocol import Stopped
from assistant.records import Joined, Record
from assistant.sync.merge import Source, merge
from assistant.sync.sides import Theirs
from assistant.vault import backup
from assistant.vault.access import RecordMerger
from assistant.vault.codec import copies_in
from assistant.vault.vault import Vault
from assistant.vault.versions import Copy
from assistant.views.sync import Merged


class Merger:
    def __init__(self, store: RecordMerger, queue: ModelQueue, erased: Callable[[], None]) -> None:
        """`erased` drops what is cached."""
        self.is_held_back = False  # The vault is closing, and its closer keeps all else out.
        self.is_awaited = queue.is_awaited
        self._store = store
        self._queue = queue
        self._erased = erased
        self._news: list[str] = []

    def merge(
        self, theirs: Sequence[Theirs], source: Source, beside: Sequence[Record] = (), withdrawn: Stopped = bool
    ) -> Merged:
        with nullcontext() if self.is_held_back else self._queue.claim(Priority.TURN, self, withdrawn), uncollected():
            effect = merge(self._store, theirs, source, beside)
            if effect.erased:
                self._erased()
        return effect.merged

    def take_export(self, copies: Iterable[Copy]) -> Merged:
        return self.merge([Theirs(copies)], "export")

    def take_backup(self, file: Path, passphrase: str) -> Merged:
        with uncollected():
            return self.merge([Theirs(backup.copies_from(file, passphrase))], "backup")

    def join_branches(self, vault: Vault) -> None:
        """If that fails they stay as they are, and a notice names them."""
        with suppress(FiresideError):
            if branches := vault.branches():
                theirs = [Theirs(copies_in(branch.items)) for branch in branches]
                merged = self.merge(theirs, "branch", [Joined(id=mark) for branch in branches for mark in branch.marks])
                self._news += [
                    f"Another computer wrote to this vault's own folder, and its changes have been joined to yours. "
                    f"{merged} A carrier can still ruin a vault that is synced that way: keep the vault out of its "
                    "reach, and use `fireside sync FOLDER`."
                ] * bool(merged)

    def notices(self) -> list[str]:
        """Each is told once."""
        news, self._news = self._news, []
        return news
