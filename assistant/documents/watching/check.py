"""One check of the watched folders, which brings their documents up to date."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from hashlib import file_digest
from os.path import lexists
from pathlib import Path
from time import sleep, time

from msgspec.structs import replace

from assistant.documents.intake import read_file
from assistant.documents.notes import NOTES, Notes
from assistant.documents.readers import MAX_BYTES
from assistant.documents.shelving import Pace, Shelf, Shelving, shelf_of
from assistant.documents.splitter import Stretch
from assistant.documents.watching.follower import Places
from assistant.documents.watching.sighting import File, Sighting
from assistant.errors import BadInput, ModelError
from assistant.files.paths import storable
from assistant.records import Document, Project, SeenFile, WatchedFolder, aware
from assistant.vault.access import RecordEraser
from assistant.views.files import AddReport, Problem, Watcher

SECONDS_TO_REAPPEAR = 1.0  # Some editors save by moving a file aside and writing a new one.
SECONDS_TO_SETTLE = 2.0  # A file so new may be half written, and on some disks may change again under the same time.
_QUICKLY_READ_BYTES = 100_000


@dataclass
class _Outcome:
    file: File
    seen: SeenFile
    earlier: SeenFile | None  # Under another id, if the file was renamed.
    pieces: list[Stretch] | None = None


@dataclass
class Findings:
    report: AddReport = field(default_factory=AddReport)
    places: Places = field(default_factory=Places)
    names: dict[str, str] = field(default_factory=dict)  # Of the files with trouble, since a SeenFile holds none.
    out_of_reach: dict[str, list[Problem]] = field(default_factory=dict)  # By folder.


class Check:
    def __init__(
        self, store: RecordEraser, own_folder: str, dropped: Callable[[set[str]], None], watcher: Watcher
    ) -> None:
        """`dropped` is told the ids of the passages and documents that have gone."""
        self._store = store
        self._own_folder = own_folder
        self._dropped = dropped
        self._watcher = watcher
        self._notes = Notes()
        self._found = Findings()
        self._asked_for: str | None = None
        self._sightings: dict[str, Sighting] = {}
        self._files: dict[str, File] = {}
        self._shelf: Shelf = {}

    def run(self, asked_for: str | None) -> Findings:
        """In a folder that the user just asked for, refused files are tried again, with no time to settle."""
        self._asked_for = asked_for
        missing = self._look()
        if self._deleted(missing):
            sleep(SECONDS_TO_REAPPEAR)
            missing = {key: seen for key, seen in self._look().items() if key in missing}
        self._read(self._changed(), missing)
        self._finish(self._deleted(missing))
        return self._found

    def _look(self) -> dict[str, SeenFile]:
        """Returns what was seen before, and is not there now."""
        folders = sorted(self._store.all(WatchedFolder), key=lambda folder: folder.path)
        self._sightings = {f.id: Sighting(self._store, f, self._notes, self._own_folder) for f in folders}
        self._files = {file.key: file for sighting in self._sightings.values() for file in sighting.files}
        return {seen.id: seen for seen in self._store.all(SeenFile) if seen.id not in self._files}

    def _deleted(self, missing: dict[str, SeenFile]) -> set[str]:
        """The ids of the records to drop. That of a file which the user removed stays, in case the file returns."""
        documents: dict[str, dict[SeenFile, Document]] = defaultdict(dict)
        for seen in missing.values():
            if document := self._store.get(seen.document, Document):
                documents[seen.folder][seen] = document
        deleted: set[str] = set()
        for key, sighting in self._sightings.items():
            places = sighting.out_of_reach([document.path for document in documents[key].values()])
            self._found.out_of_reach[key] = [Problem(place, cause) for place, cause in places.items()]
            for seen, document in documents[key].items():
                deleted.update(() if sighting.may_hide(document.path, places) else (seen.id, document.id))
            if not places:
                deleted.update(seen.id for seen in missing.values() if seen.folder == key and not seen.document)
        return deleted

    def _changed(self) -> list[File]:
        """The quick ones first, and of those the newest."""
        self._shelf, changed = shelf_of(self._store), []
        for file in self._files.values():
            seen, document = self._store.get(file.key, SeenFile), self._shelf.get(self._place(file))
            is_known = seen and (seen.stamp, seen.folder) == (file.stamp, file.folder.id)
            if not seen or not is_known or (document and document.id != seen.document) or self._is_retried(seen):
                changed.append(file)
        return sorted(changed, key=lambda file: (_is_slow(file), -file.status.st_mtime))

    def _read(self, files: list[File], missing: dict[str, SeenFile]) -> None:
        moved = defaultdict(list)
        for seen in missing.values():
            document = self._store.get(seen.document, Document)
            # A folder that is no longer watched was not looked at, so its files may well be there.
            if (
                seen.digest
                and seen.document
                and (seen.folder in self._sightings or not (document and lexists(document.path)))
            ):
                moved[seen.project, seen.digest].append(seen)
        batch: list[_Outcome] = []
        pace = Pace()
        try:
            for done, file in enumerate(files):
                if pace.is_due() or _is_slow(file):
                    batch, full = [], batch
                    self._keep(full)
                self._watcher.tell(done, len(files))
                outcome = self._outcome(file, moved, partial(self._watcher.tell, done, len(files)))
                if outcome.earlier:
                    missing.pop(outcome.earlier.id, None)
                if file.folder.id == self._asked_for or not (outcome.seen.refused and _is_fresh(file)):
                    batch.append(outcome)
        finally:
            self._keep(batch)

    def _outcome(
        self,
        file: File,
        moved: dict[tuple[str | None, str], list[SeenFile]],
        check_stop: Callable[[], None],
    ) -> _Outcome:
        folder, stamp, digest = file.folder, "" if _is_fresh(file) else file.stamp, self._digest(file)
        earlier = self._store.get(file.key, SeenFile)
        if earlier is None and moved[folder.project, digest]:
            earlier = moved[folder.project, digest].pop()
        blank = SeenFile(folder=folder.id, project=folder.project)
        seen = replace(earlier or blank, id=file.key, folder=folder.id, stamp=stamp, digest=digest)
        document = self._store.get(seen.document, Document) or self._shelf.get(self._place(file))
        seen = replace(seen, document=document.id) if document else seen
        is_same = earlier and digest and earlier.digest == digest and not self._is_retried(earlier)
        if document and document.path != file.real:  # A note's name and day are part of its passages.
            is_same = is_same and Path(document.name).suffix == file.path.suffix and file.path.suffix not in NOTES
        if is_same or (seen.document and not document):
            return _Outcome(file, seen, earlier)
        try:
            pieces, left_out = read_file(file.path, self._notes, check_stop)
            trouble = " ".join(left_out)
        except (BadInput, ModelError) as error:
            pieces, trouble = None, f"{error}{' Its earlier text is kept.' if document else ''}"
            if isinstance(error, ModelError) or (not digest and file.status.st_size <= MAX_BYTES):
                seen = replace(seen, stamp="", digest="")  # The fault is not in the file, so it may pass.
        told = seen.told and seen.trouble == trouble
        return _Outcome(file, replace(seen, trouble=trouble, refused=pieces is None, told=told), earlier, pieces)

    def _is_retried(self, seen: SeenFile) -> bool:
        return seen.refused and seen.folder == self._asked_for

    def _digest(self, file: File) -> str:
        try:
            with file.path.open("rb") as opened:
                is_too_large = file.status.st_size > MAX_BYTES
                return "" if is_too_large else self._store.keyed_hash(file_digest(opened, "sha256").digest())[:32]
        except OSError:
            return ""

    def _keep(self, batch: list[_Outcome]) -> None:
        if not batch:
            return
        with self._store.lock:
            shelving = Shelving(self._store, self._found.report)
            for outcome in batch:
                if self._store.get(outcome.file.folder.id, WatchedFolder):
                    self._shelve(shelving, outcome)
            shelving.commit(erase=False)
        self._dropped(shelving.dropped)

    def _shelve(self, shelving: Shelving, outcome: _Outcome) -> None:
        """The user may have removed the document since it was read, or added it by hand."""
        file, seen, (path, _, project) = outcome.file, outcome.seen, self._place(outcome.file)
        own = self._store.get(seen.document, Document)
        earlier = shelving.shelf.get((path, None, project)) or own
        if earlier or (outcome.pieces and not seen.document):
            name, day = storable(file.path.name), self._notes.day(file.path)
            document = Document(name=name, path=path, at=aware(None), project=project, day=day)
            seen = replace(seen, document=shelving.put(document, earlier, outcome.pieces).id)
            shelving.dropped.update([own.id] if own and own is not earlier else [])
        if seen != self._store.get(seen.id, SeenFile):
            shelving.records.append(seen)
        if outcome.earlier and outcome.earlier.id != seen.id:
            shelving.dropped.add(outcome.earlier.id)

    def _finish(self, deleted: set[str]) -> None:
        with self._store.lock:
            folders = [
                replace(folder, inodes=inodes)
                for key, sighting in self._sightings.items()
                if (folder := self._store.get(key, WatchedFolder)) and (inodes := sighting.inodes) != folder.inodes
            ]
            documents = [document for key in deleted if (document := self._store.get(key, Document))]
            if deleted or folders:
                (self._store.erase if documents else self._store.discard)(deleted, put=folders)
        self._dropped({document.id for document in documents})
        self._found.report.deleted = len(documents)
        for sighting in self._sightings.values():
            self._found.places.tops.update(sighting.tops)
            self._found.places.inner.update(sighting.inner)
        for seen in self._store.all(SeenFile):
            if file := self._files.get(seen.id):
                if seen.document and not self._store.get(seen.document, Document):
                    self._found.report.kept_out += seen.folder == self._asked_for
                elif seen.trouble:
                    self._found.names[seen.id] = storable(file.path)

    def _place(self, file: File) -> tuple[str, None, str]:
        project = self._store.get(file.folder.project, Project)
        return file.real, None, project.name if project else ""


def _is_slow(file: File) -> bool:
    return file.status.st_size > _QUICKLY_READ_BYTES


def _is_fresh(file: File) -> bool:
    return abs(time() - file.status.st_mtime) < SECONDS_TO_SETTLE
