"""Adds the files that the user names, replacing those that have changed."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from assistant.documents.formats.layout import Block
from assistant.documents.notes import NOTES, Notes, is_blank
from assistant.documents.readers import read_document
from assistant.documents.shelving import Pace, Shelving, passages
from assistant.documents.splitter import Stretch, split
from assistant.errors import BadInput
from assistant.files.paths import find_files, storable
from assistant.recall.documents import DocumentRecall
from assistant.records import Conversation, Document, Passage
from assistant.vault.access import RecordEraser, RecordWriter
from assistant.views.files import AddReport, Problem, Watcher

_STEPS, _STEPS_OF_READING = 1000, 400  # Of the progress bar. Embedding has the rest.


class DocumentIntake:
    def __init__(
        self,
        store: RecordEraser,
        documents: DocumentRecall,
        clear_caches: Callable[[], None],
        watcher: Watcher,
        now: datetime,
    ) -> None:
        self._store = store
        self._documents = documents
        self._clear_caches = clear_caches
        self._watcher = watcher
        self._now = now
        self._notes = Notes()
        self._report = AddReport()

    def add(self, paths: Iterable[Path], conversation: str | None, project: str) -> AddReport:
        files = find_files(paths, self._report.problems, self._is_wanted)
        watcher, pace = reading_share(self._watcher), Pace()
        batch: list[tuple[Path, list[Stretch]]] = []
        try:
            for done, path in enumerate(files):
                if pace.is_due():
                    batch, full = [], batch
                    self._keep(full, conversation, project)
                try:
                    pieces, left_out = read_file(path, self._notes, partial(watcher.tell, done, len(files)))
                except BadInput as error:
                    self._report.problems.append(Problem(storable(path), str(error)))
                else:
                    self._report.warnings += (Problem(storable(path), cause) for cause in left_out)
                    batch.append((path, pieces))
        finally:
            self._keep(batch, conversation, project)
        embed(self._documents, self._report, self._watcher)
        return self._report

    def _is_wanted(self, path: str) -> bool:
        if self._notes.is_attachment(path):
            self._report.attachments += 1
            return False
        return not (path.endswith(NOTES) and is_blank(path))

    def _keep(self, batch: list[tuple[Path, list[Stretch]]], conversation: str | None, project: str) -> None:
        if not batch:
            return
        replaced = len(self._report.replaced)
        with self._store.lock:
            shelving = Shelving(self._store, self._report)
            if conversation and self._store.get(conversation, Conversation) is None:
                shelving.records.append(Conversation(id=conversation, at=self._now))
            for path, pieces in batch:
                name, real, day = storable(path.name), storable(path.resolve()), self._notes.day(path)
                document = Document(
                    name=name, path=real, at=self._now, conversation=conversation, project=project, day=day
                )
                shelving.put(document, shelving.shelf.get((real, conversation, project)), pieces)
            shelving.commit(erase=True)
        if len(self._report.replaced) > replaced:
            self._clear_caches()


def read_file(path: Path, notes: Notes, check_stop: Callable[[], None]) -> tuple[list[Stretch], list[str]]:
    """Its passages, and what was left out."""
    pieces, left_out = read_document(path, check_stop)
    return notes.titled(path, pieces), left_out


def reading_share(watcher: Watcher) -> Watcher:
    """For the work that comes before `embed`."""
    return replace(watcher, progress=lambda done, total: watcher.tell(_STEPS_OF_READING * done / total, _STEPS))


def embed(documents: DocumentRecall, report: AddReport, watcher: Watcher) -> None:
    ids = (document.id for document in (*report.added, *report.replaced, *report.unchanged))
    for share in documents.embedding(*ids):
        watcher.tell(_STEPS_OF_READING + share * (_STEPS - _STEPS_OF_READING), _STEPS)
    watcher.tell(_STEPS, _STEPS)


def passages_of_text(store: RecordWriter, document_id: str, text: str) -> list[Passage]:
    """For words that are in no file, such as a paste."""
    return list(passages(store, document_id, split([Block(text, line=1)])))
