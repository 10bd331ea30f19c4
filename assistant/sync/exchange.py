"""One round with the shared folder: take in what is new there, write what is new here, and delete what is replaced."""

import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from assistant.heap import uncollected
from assistant.inference.protocol import Stopped
from assistant.pacing import giving_way
from assistant.records import Computer, Heard, Project, Removal, Studied, SyncState, aware
from assistant.sync import history
from assistant.sync.merger import Merger
from assistant.sync.sides import Theirs
from assistant.vault import parcels
from assistant.vault.access import RecordMerger, RecordReader
from assistant.vault.frames import Altered, CutShort
from assistant.vault.parcels import Manifest, Sealer
from assistant.vault.shared_folder import Listing, SharedFolder
from assistant.vault.versions import Copy
from assistant.views.sync import Merged

MOST_FILES = 300  # Then one takes their place.
_MOST_HEARD_RECORDS = 100
_SIGN_OF_LIFE_AFTER = timedelta(days=1)


def state_of(store: RecordReader) -> SyncState | None:
    return next(iter(store.all(SyncState)), None)


@dataclass
class Round:
    store: RecordMerger
    folder: SharedFolder
    sealer: Sealer
    computer: str
    merger: Merger
    withdrawn: Stopped
    at: datetime | None = None
    merged: Merged = field(default_factory=Merged)
    sent: bool = False
    has_gap: bool = False  # The folder lacks some of what this vault has.
    listing: Listing = field(default_factory=Listing)
    _heard: set[bytes] = field(default_factory=set)
    _owes_receipt: bool = False

    def run(self, *, fills_gaps: bool) -> None:
        """A gap may be only that a carrier has deleted files before it brings the one that replaces them."""
        fills_gaps |= self._has_new_keys()
        self.listing = self.folder.listing(self.sealer, self._state.masters)
        if self.listing.is_superseded:  # Whoever was shut out can still read and write under our keys.
            return
        self._heard = {key for record in self.store.all(Heard) for key in record.files}
        self._take_in()
        self._send(fills_gaps)
        self._clear()
        self.at = aware(None)

    @property
    def waiting(self) -> list[Path]:
        held_up = (path for path, manifest in self.listing.sound.items() if manifest.id not in self._heard)
        return [] if self.listing.is_superseded else [*self.listing.arriving, *held_up]

    @property
    def _state(self) -> SyncState:
        return state_of(self.store) or SyncState()

    def _has_new_keys(self) -> bool:
        """Each computer is then listed again only once it has been given the new passphrase."""
        master, state = self.sealer.keys.master, self._state
        if master not in state.masters:
            self.store.put(replace(state, masters=state.masters | {master}, computers={}))
        return master not in state.masters

    def _take_in(self) -> None:
        order, heard = history.readable(self.listing.sound, self._heard)
        manifests = [self.listing.sound[path] for path in order]
        try:
            with uncollected():
                copies = [self.sealer.read(path) for path in order]
        except (FileNotFoundError, Altered, CutShort):  # The carrier is at work, and the next round will do.
            return
        if not order:
            return
        state, computers = self._state, dict(self._state.computers)
        for key, computer in (pair for manifest in manifests for pair in manifest.computers.items()):
            computers[key] = max(computer, computers.get(key, computer), key=lambda known: known.files)
        state = replace(state, heads=history.heads_after(state.heads, manifests), computers=computers)
        state = replace(state, masters=state.masters.union(*(manifest.masters for manifest in manifests)))
        news = [state, Heard(files=frozenset(heard - self._heard))]
        if any(copies):
            theirs = [Theirs(own, m.erasures, m.studied) for own, m in zip(copies, manifests, strict=True)]
            self.merged, self._owes_receipt = self.merger.merge(theirs, "folder", news, self.withdrawn), True
        else:
            self.store.put(*news)
        self._heard = heard

    def _send(self, fills_gaps: bool) -> None:
        store, sound = self.store, self.listing.sound
        with store.lock:
            state, turn = self._state, store.turn
            new = store.changed_since(state.sent or 0)
            self.has_gap = not state.heads <= history.readable(sound, set())[1]
            is_whole = state.sent is None or (self.has_gap and fills_gaps) or self._needs_replacing(new)
            own = state.computers.get(self.computer)
            is_due = own is None or self._owes_receipt or abs(aware(None) - own.synced) > _SIGN_OF_LIFE_AFTER
            if not (is_whole or new or is_due):
                return
            copies = store.copies() if is_whole else [*new, *self._settings_of(new)]
            own = Computer(platform.node() or "A computer", aware(None), own.files + 1 if own else 1)
            manifest = Manifest(
                id=os.urandom(8),
                is_whole=is_whole,
                follows=frozenset(self._heard) if is_whole else state.heads,
                records=len(copies),
                erasures=store.tombs.erasures,
                studied=store.count(Studied),
                computers=state.computers | {self.computer: own},
                masters=state.masters - {self.sealer.keys.master},
            )
        with giving_way(self.merger.is_awaited):
            sound[self.sealer.write(self.folder.path, manifest, copies)] = manifest
        self._heard.add(manifest.id)
        self.sent, self.has_gap = bool(copies), self.has_gap and not is_whole
        state = replace(state, sent=turn, heads=frozenset({manifest.id}), computers=manifest.computers)
        if store.count(Heard) < _MOST_HEARD_RECORDS:
            store.put(state, Heard(files=frozenset({manifest.id})))
        else:
            store.discard([old.id for old in store.all(Heard)], put=[state, Heard(files=frozenset(self._heard))])

    def _needs_replacing(self, new: Sequence[Copy]) -> bool:
        """A file that was written before an erasure was heard of may hold its words."""
        if any(isinstance(copy.record, Removal) and copy.record.cause != "discarded" for copy in new):
            return True
        manifests = self.listing.sound.values()
        staying = self._heard - history.replaced(manifests, self._heard)
        erasures = [manifest.erasures for manifest in manifests if manifest.id in staying]
        return len(erasures) > MOST_FILES or any(known < self.store.tombs.erasures for known in erasures)

    def _settings_of(self, new: Sequence[Copy]) -> Iterator[Copy]:
        """Their chats and projects, in case those have been erased or renamed elsewhere."""
        ids = {copy.record.id for copy in new}
        keys = {getattr(copy.record, "conversation", None) or "" for copy in new} - ids
        chats = list(filter(None, map(self.store.copy, keys)))
        names = {getattr(copy.record, "project", "") for copy in (*new, *chats)}
        projects = (one.id for one in self.store.all(Project) if one.name in names and one.id not in ids)
        yield from (*chats, *filter(None, map(self.store.copy, projects)))

    def _clear(self) -> None:
        """Whoever wrote under retired keys still has it all, and sends it again under the new ones."""
        listing = self.listing
        replaced = history.replaced(listing.sound.values(), self._heard)
        stale = [path for path, manifest in listing.sound.items() if manifest.id in replaced]
        unsound = (*listing.arriving, *listing.refused, *listing.strangers)
        stale += [path for path in unsound if parcels.id_in(path) in replaced]
        for path in (*stale, *(() if self.has_gap else listing.retired)):
            path.unlink(missing_ok=True)
            listing.strangers.pop(path, None)
            with suppress(ValueError):
                listing.arriving.remove(path)
