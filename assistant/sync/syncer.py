"""Keeps an open vault in step with its shared folder, and tells how that stands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace as changed
from pathlib import Path
from threading import Event, RLock, Thread
from time import monotonic

from msgspec.structs import replace

from assistant.errors import BadInput, Cancelled
from assistant.failures import explain
from assistant.records import Heard, Removal, SeenFile, SyncState, Token, WatchedFolder
from assistant.sync.exchange import Round, state_of
from assistant.sync.joining import keys_for
from assistant.sync.merger import Merger
from assistant.text.display import counted
from assistant.vault import files
from assistant.vault.access import RecordMerger
from assistant.vault.shared_folder import Listing, SharedFolder, remember, remembered
from assistant.vault.vault import Vault
from assistant.views.sync import ComputerView, Merged, SyncStatus

SECONDS_BETWEEN_ROUNDS = 15.0
_SECONDS_OF_PATIENCE = 300.0  # For a carrier to bring the file that replaces those it has deleted.
_MOST_NAMED = 5
_NOT_SYNCING = "This vault does not sync. Name a folder that your computers share: `fireside sync FOLDER`."
_PAUSED = "Syncing is paused, as another computer has changed the passphrase or a key."
_TAKES_KEYS = "Given the other computer's passphrase, this one takes that and its recovery key for its own, and syncs."
_MERGES_VAULTS = (
    "It is of a vault that was made apart from this one. Given that vault's passphrase, the two become one, with that "
    "passphrase and its recovery key. Folders that you watch here, and tokens, must then be added again."
)


class Syncer:
    def __init__(self, store: RecordMerger, vault: Vault, merger: Merger, has_news: Callable[[], None]) -> None:
        self._store = store
        self._vault = vault
        self._merger = merger
        self._has_news = has_news
        self._computer = files.place_of(vault.path).hex()
        path = remembered(vault.path) if state_of(store) else None
        self._folder = SharedFolder(path) if path else None
        self._last = SyncStatus(path)
        self._merged, self._has_sent, self._refused = Merged(), False, dict[Path, str]()  # Since the user last asked.
        self._gap_since: float | None = None
        self._running = RLock()
        self._closing = Event()
        self._thread = Thread(target=self._keep_up, name="sync", daemon=True)

    @property
    def status(self) -> SyncStatus:
        state = state_of(self._store)
        known = state.computers.items() if state and self._folder else ()
        views = [ComputerView(computer.name, computer.synced, key == self._computer) for key, computer in known]
        views = [changed(view, synced=self._last.at or view.synced) if view.is_this_one else view for view in views]
        return changed(self._last, computers=sorted(views, key=lambda view: (not view.is_this_one, view.name)))

    def begin(self) -> None:
        """At unlock."""
        self._run_unasked()
        self._follow()

    def stop_following(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def finish(self) -> None:
        """At lock."""
        self._run_unasked(fills_gaps=True)

    def run(self, folder: Path | None) -> SyncStatus:
        """A new folder is remembered, unless all that is in it is sealed with keys that this vault lacks."""
        with self._running:
            if folder and not (self._folder and self._folder.path == folder):
                shared, state = self._checked(folder), state_of(self._store) or SyncState()
                with files.storage_errors("Nothing was synced", folder):
                    listing = shared.listing(self._vault.sealer, state.masters)
                if listing.strangers and not (listing.sound or listing.retired):
                    return self._described(folder, listing)
                self._use(shared, state)
            if self._folder is None:
                raise BadInput(_NOT_SYNCING)
            self._round(fills_gaps=True)
            status = changed(self.status, merged=self._merged, sent=self._has_sent)
            self._merged, self._has_sent, self._refused = Merged(), False, {}
            return status

    def accept(self, folder: Path, passphrase: str) -> SyncStatus:
        """Take over the keys of the computer whose passphrase this is."""
        with self._running:
            ours, state, shared = self._vault.sealer, state_of(self._store) or SyncState(), SharedFolder(folder)
            with files.storage_errors("Nothing was synced", folder):
                theirs, masters = keys_for(passphrase, shared.listing(ours, state.masters).strangers)
            if theirs.keys.lasting != ours.keys.lasting:  # Their ids are hashed with the key that goes.
                self._store.erase([r.id for kind in (WatchedFolder, SeenFile, Token) for r in self._store.all(kind)])
            self._vault.adopt(theirs)
            self._use(shared, replace(state, masters=masters, computers={}))
            return self.run(None)

    def turn_off(self) -> None:
        with self._running:
            self._store.discard(record.id for kind in (SyncState, Heard) for record in self._store.all(kind))
            remember(self._vault.path, None)
            self._folder, self._last = None, SyncStatus()

    @contextmanager
    def rekeying(self) -> Iterator[None]:
        """What the others wrote under the old keys is read first, and the folder is sealed anew at once."""
        with self._running:
            self._run_unasked()
            yield
            self._run_unasked(fills_gaps=True)

    def notices(self) -> Iterator[str]:
        yield from self._last.problems
        if self._last.is_away and (state := state_of(self._store)):
            unsent = (copy.record for copy in self._store.changed_since(state.sent or 0))
            if any(isinstance(record, Removal) and record.cause != "discarded" for record in unsent):
                yield f"What you erased stays in {self._last.folder}, and on your other computers, until it is back."

    def _checked(self, folder: Path) -> SharedFolder:
        if folder.resolve().is_relative_to(self._vault.path.resolve()):
            raise BadInput("That is inside the vault's own folder. Choose one that your computers share.")
        if folder.exists() and not folder.is_dir():
            raise BadInput(f"{folder} is a file. Name a folder that your computers share.")
        if not folder.parent.is_dir():
            raise BadInput(f"There is no folder {folder.parent}. Check the path, or plug its drive in.")
        with files.storage_errors("Nothing was synced", folder.parent):
            folder.mkdir(exist_ok=True)
        return SharedFolder(folder)

    def _use(self, folder: SharedFolder, state: SyncState) -> None:
        remember(self._vault.path, folder.path)
        self._store.put(state)
        self._folder = folder
        self._follow()

    def _follow(self) -> None:
        if self._folder and self._thread.ident is None:
            self._thread.start()

    def _keep_up(self) -> None:
        while not self._closing.wait(SECONDS_BETWEEN_ROUNDS):
            self._run_unasked(self._gap_since is not None and monotonic() > self._gap_since + _SECONDS_OF_PATIENCE)

    def _run_unasked(self, fills_gaps: bool = False) -> None:
        """A failure becomes a notice, and stops nothing else."""
        with self._running:
            before = self._last.problems
            try:
                with suppress(Cancelled):
                    self._round(fills_gaps=fills_gaps)
            except Exception as error:
                self._last = SyncStatus(self._last.folder, problems=[f"Syncing failed. {explain(error)}"])
            if self._last.problems != before:
                self._has_news()

    def _round(self, *, fills_gaps: bool) -> None:
        if (folder := self._folder) is None or state_of(self._store) is None:
            self._folder, self._last = None, SyncStatus()
        elif not folder.path.is_dir():
            self._last = SyncStatus(folder.path, is_away=True)
        else:
            done = Round(self._store, folder, self._vault.sealer, self._computer, self._merger, self._closing.is_set)
            with files.storage_errors("The shared folder was not brought up to date", folder.path):
                done.run(fills_gaps=fills_gaps)
            self._gap_since = (self._gap_since or monotonic()) if done.has_gap else None
            arriving = [path.name for path in done.waiting]
            self._merged, self._has_sent = self._merged + done.merged, self._has_sent or done.sent
            # One that has been deleted since is still named once.
            self._refused = {p: why for p, why in self._refused.items() if not p.exists()} | done.listing.refused
            status = self._described(folder.path, changed(done.listing, refused=self._refused))
            self._last = changed(status, at=done.at, arriving=arriving)

    def _described(self, folder: Path, listing: Listing) -> SyncStatus:
        refused = [f"{path} was refused. {reason}" for path, reason in listing.refused.items()]
        problems = refused[:_MOST_NAMED]
        if rest := len(refused[_MOST_NAMED:]):
            problems.append(f"{counted(rest, 'more file')} there could not be used either.")
        if not listing.strangers:
            return SyncStatus(folder, problems=problems)
        vaults = {header.vault for header in listing.strangers.values()}
        is_apart = vaults != {self._vault.sealer.header.vault} and not listing.is_superseded
        refusal = f"{min(listing.strangers)} was refused, as this vault's keys did not seal it."
        trouble = _PAUSED if listing.is_superseded else refusal
        about = f"{trouble} {_MERGES_VAULTS if is_apart else _TAKES_KEYS}"
        problems.append(f"{trouble} To give the other computer's passphrase, run `fireside sync`, or /sync in the app.")
        return SyncStatus(folder, problems=problems, is_another_vault=is_apart, about_passphrase=about)
