"""The folders that a vault watches: adding and dropping them, checking them, and what the user should hear."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace as changed
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from msgspec.structs import replace

from assistant.documents.watching.follower import Follower, Places
from assistant.errors import BadInput, Cancelled, FiresideError, NotFound, StorageError
from assistant.failures import explain
from assistant.files.paths import storable
from assistant.files.survey import survey
from assistant.recall.documents import DocumentRecall
from assistant.records import Document, Passage, Project, SeenFile, WatchedFolder
from assistant.text.display import counted
from assistant.vault.access import RecordEraser
from assistant.views.files import AddReport, FolderView, Problem, Watcher

if TYPE_CHECKING:
    from assistant.documents.watching.check import Findings

_MOST_NAMED = 3
_EMBEDDED_AT_ONCE = 32  # Passages, in the background. More are left to idle work, which gives way to a chat.
_FEW_FILES = 10
_SECONDS_ASIDE = 0.25


class WatchedFolders:
    def __init__(
        self,
        store: RecordEraser,
        documents: DocumentRecall,
        own_folder: Path,
        *,
        dropped: Callable[[set[str]], None],
        is_replying: Callable[[], bool],
        has_news: Callable[[], None],
    ) -> None:
        self._store = store
        self._documents = documents
        self._own_folder = os.path.realpath(own_folder)
        self._dropped = dropped
        self._is_replying = is_replying
        self._has_news = has_news
        self._checking = Lock()
        self._found: Findings | None = None
        self._failure = ""
        self._may_follow = self._owes_erasure = False
        self._follower = Follower(self._check_unasked, lambda: self._found.places if self._found else Places())

    def follow(self) -> None:
        """From now on, in the background. No thread runs until there is a folder."""
        self._may_follow = True
        if self._store.count(WatchedFolder):
            self._follower.start()

    def close(self) -> None:
        """An editor may save every few seconds, so the rewrite that takes old words off the disk waits until now."""
        self._follower.stop()
        if self._owes_erasure:
            with suppress(StorageError):
                self._store.erase((), put=self._store.all(WatchedFolder))

    def watch(self, path: Path, project: Callable[[], str], watcher: Watcher) -> AddReport:
        """`project` gives the name of the one that it is for, once the folder has been found fit."""
        real = _real(path)
        if not os.path.isdir(real):  # noqa: PTH112 - it never raises.
            raise BadInput(f"{storable(path)} is not a folder. Check the path, or add a file with `docs add`.")
        if real != storable(real):
            raise BadInput(f"The name of {storable(path)} is in another encoding than the system's. Rename it.")
        if error := survey(real, _is_not_attachment()).unreadable.get(real):
            raise BadInput(f"{real} can't be read: {error.strerror}.")
        with self._store.lock:
            name = project()
            owner = next((one.id for one in self._store.all(Project) if one.name == name), None)
            key = self._store.keyed_hash(f"watched folder {owner} {real}".encode())[:16]
            if not self._store.get(key, WatchedFolder):
                self._store.put(WatchedFolder(id=key, path=real, project=owner))
        try:
            return self._check_as_asked(key, watcher)
        finally:
            if self._may_follow:
                self._follower.start()

    def unwatch(self, path: Path) -> None:
        """In every project. Its documents stay as they are."""
        with self._store.lock:
            if not (keys := {f.id for f in self._store.all(WatchedFolder) if f.path in (_real(path), str(path))}):
                raise NotFound(f"{storable(path)} is not watched. `fireside docs watch` lists the folders that are.")
            refused = (seen.id for seen in self._store.all(SeenFile) if seen.folder in keys and not seen.document)
            self._store.erase([*keys, *refused])

    def by_document(self) -> dict[str, str]:
        """The path of the folder that each followed document was found in."""
        found = ((seen.document, self._store.get(seen.folder, WatchedFolder)) for seen in self._store.all(SeenFile))
        return {document: folder.path for document, folder in found if document and folder}

    def listing(self) -> list[FolderView]:
        with self._store.lock:
            counts = Counter(s.folder for s in self._store.all(SeenFile) if self._store.get(s.document, Document))
            troubled = self._troubled()
            views = []
            for folder in self._store.all(WatchedFolder):
                project = self._store.get(folder.project, Project)
                problems = [problem for seen, problem in troubled if seen.folder == folder.id]
                away = self._found.out_of_reach.get(folder.id, []) if self._found else []
                views.append(
                    FolderView(folder.path, project.name if project else "", counts[folder.id], away, problems)
                )
        return sorted(views, key=lambda view: (view.path, view.project))

    def catch_up(self, watcher: Watcher) -> None:
        """Returns once the folders have been checked since the vault was unlocked."""
        if self._found is None and self._store.count(WatchedFolder):
            self._check_quietly(watcher)

    def notices(self) -> Iterator[str]:
        """A file's trouble is told once, unless it becomes another."""
        if self._failure:
            yield f"The watched folders are not up to date. {self._failure}"
        yield from (f"{problem} Nothing was deleted." for problem in self._out_of_reach())
        untold = [problem for _, problem in self._tell([pair for pair in self._troubled() if not pair[0].told])]
        yield from map(str, untold[:_MOST_NAMED])
        if rest := untold[_MOST_NAMED:]:
            yield f"{counted(len(rest), 'more file')} could not be read in full. `fireside docs watch` names them."

    def _check_as_asked(self, key: str, watcher: Watcher) -> AddReport:
        """The report has all of this folder's troubles, which are then not told again."""
        from assistant.documents.intake import embed, reading_share

        report = self._check(reading_share(watcher), key)
        embed(self._documents, report, watcher)
        report.warnings += self._found.out_of_reach.get(key, []) if self._found else []
        for seen, problem in self._tell([pair for pair in self._troubled() if pair[0].folder == key]):
            (report.problems if seen.refused else report.warnings).append(problem)
        return report

    def _check_unasked(self) -> None:
        def step_aside(done: int, total: int) -> None:
            if total - done > _FEW_FILES and self._is_replying():
                self._follower.stopping.wait(_SECONDS_ASIDE)

        before = self._state()
        with suppress(Cancelled):
            self._check_quietly(Watcher(step_aside, self._follower.stopping.is_set))
        if self._state() != before:
            self._has_news()

    def _check_quietly(self, watcher: Watcher) -> None:
        """A failure here, such as a full disk, becomes a notice and stops nothing else."""
        from assistant.documents.intake import embed

        try:
            report = self._check(watcher, None)
            size = sum(len(self._store.derived(d.id, Passage)) for d in (*report.added, *report.replaced))
            if size <= _EMBEDDED_AT_ONCE or not self._may_follow:
                with suppress(FiresideError):  # Keywords serve until idle work has done it.
                    embed(self._documents, report, changed(watcher, progress=None))
        except Cancelled:
            raise
        except Exception as error:
            self._failure = explain(error)

    def _check(self, watcher: Watcher, asked_for: str | None) -> AddReport:
        from assistant.documents.watching.check import Check

        with self._alone(watcher):
            self._found = Check(self._store, self._own_folder, self._on_dropped, watcher).run(asked_for)
            self._failure = ""
            return self._found.report

    @contextmanager
    def _alone(self, watcher: Watcher) -> Iterator[None]:
        while not self._checking.acquire(timeout=0.1):
            changed(watcher, progress=None).tell(0, 0)
        try:
            yield
        finally:
            self._checking.release()

    def _on_dropped(self, ids: set[str]) -> None:
        if ids:
            self._owes_erasure = True
            self._dropped(ids)

    def _state(self) -> object:
        return self._failure, self._out_of_reach(), [problem for _, problem in self._troubled()]

    def _out_of_reach(self) -> list[Problem]:
        places = self._found.out_of_reach.items() if self._found else ()
        return [problem for key, problems in places if self._store.get(key, WatchedFolder) for problem in problems]

    def _troubled(self) -> list[tuple[SeenFile, Problem]]:
        names = self._found.names.items() if self._found else ()
        found = ((self._store.get(key, SeenFile), name) for key, name in sorted(names, key=lambda pair: pair[1]))
        return [(seen, Problem(name, seen.trouble)) for seen, name in found if seen and seen.trouble]

    def _tell(self, troubled: list[tuple[SeenFile, Problem]]) -> list[tuple[SeenFile, Problem]]:
        with self._store.lock, suppress(StorageError):
            current = (seen for seen, _ in troubled if not seen.told and self._store.get(seen.id, SeenFile) == seen)
            if told := [replace(seen, told=True) for seen in current]:
                self._store.put(*told)
        return troubled


def _real(path: Path) -> str:
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 - it never raises.


def _is_not_attachment() -> Callable[[str], bool]:
    from assistant.documents.notes import Notes

    notes = Notes()
    return lambda path: not notes.is_attachment(path)
