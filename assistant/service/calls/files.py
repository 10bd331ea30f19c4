"""What comes in and goes out. Stopping raises Cancelled, and keeps what was stored by then."""

from collections import Counter
from datetime import date
from functools import partial
from os.path import expanduser
from pathlib import Path

from assistant.errors import BadInput
from assistant.records import Document, Message, Passage, aware
from assistant.service.calls.base import Calls, call
from assistant.views.files import (
    UNWATCHED,
    AddReport,
    DocumentView,
    ExportFormat,
    ExportReport,
    FolderView,
    ImportReport,
    Watcher,
)


class FileCalls(Calls):
    @call
    def import_history(
        self, paths: list[Path], *, include_erased: bool = False, watcher: Watcher = UNWATCHED
    ) -> ImportReport:
        """Keywords find the chats at once. Idle work then embeds them and learns from them."""
        from assistant.documents.intake import passages_of_text
        from assistant.history.export_files import ExportFiles
        from assistant.history.importer import Importer

        self._host.follow_settings()
        report = ImportReport(retention_days=self._core.retention.state(aware(None)).days)
        watcher = self._watched(watcher, "The import was stopped. Start it again to carry on from there.")
        items = ExportFiles(report, watcher, aware(None)).items(paths)
        core, passages_of = self._core, partial(passages_of_text, self._core.store)
        merge, propose = core.merger.take_export, core.memory.propose
        Importer(core.store, merge, propose, passages_of, report, include_erased, core.settings.learn).run(items)
        return report

    @call
    def export(
        self,
        path: Path,
        format: ExportFormat = "markdown",
        chats: list[str] | None = None,
        *,
        overwrite: bool = False,
        watcher: Watcher = UNWATCHED,
    ) -> ExportReport:
        """`path` is a file that ends in .md or .json, or else a folder in which a new name is chosen."""
        from assistant.history.exporter import Exporter

        def labels_for(reply: Message) -> list[str]:
            return list(dict.fromkeys(source.label for source in core.recall.documents.resolve(reply.cited)))

        self._catch_up(watcher)
        core, watcher = self._core, self._watched(watcher, "The export was stopped.")
        exporter = Exporter(core.store, lambda key: core.chats.summary(key).title, labels_for, watcher, aware(None))
        return exporter.export(Path(expanduser(path)), format, chats, overwrite)  # noqa: PTH111 - it never raises.

    @call
    def export_calendar(
        self, path: Path, first: date = date.min, last: date = date.max, *, overwrite: bool = False
    ) -> int:
        """Writes what is on between those days as an .ics file, and returns how many things that is."""
        from assistant.history.exporter import export_calendar

        outlook = self._core.planner.outlook(aware(None))
        return export_calendar(outlook, Path(expanduser(path)), first, last, overwrite)  # noqa: PTH111

    @call
    def add_documents(
        self, paths: list[Path], conversation: str | None = None, watcher: Watcher = UNWATCHED, project: str = ""
    ) -> AddReport:
        """With `conversation` or `project`, they are for that alone."""
        from assistant.documents.intake import DocumentIntake

        core, watcher = self._core, self._watched(watcher, "Stopped. The documents that were read by then are kept.")
        intake = DocumentIntake(core.store, core.recall.documents, core.clear_caches, watcher, aware(None))
        return intake.add(paths, conversation, core.projects.enter(project))

    @call
    def add_upload(self, name: str, data: bytes, project: str = "", watcher: Watcher = UNWATCHED) -> AddReport:
        """A document that is in no file here, and is never put in one."""
        from assistant.documents.uploads import add_upload

        core, watcher = self._core, self._watched(watcher, "Stopped.")
        project = core.projects.enter(project)
        return add_upload(core.store, core.recall.documents, name, data, project, watcher, aware(None))

    @call
    def attach_all(self, paths: list[Path], conversation: str, watcher: Watcher = UNWATCHED) -> AddReport:
        """For a message that needs every one of them: if any can't be read, none stays."""
        was_there = self._core.chats.exists(conversation)
        try:
            report = self.add_documents(paths, conversation, watcher)
            if report.problems:
                self._core.eraser.drop([document.id for document in report.added])
                raise BadInput("\n".join([*map(str, report.problems), "The message was not sent."]))
        except BaseException:
            if not was_there and self._core.chats.exists(conversation):
                self._core.eraser.drop([conversation])
            raise
        return report

    @call
    def documents(self) -> list[DocumentView]:
        """By name. Those of another client's incognito chat are left out."""
        self._catch_up()
        store, own = self._core.store, self._client.incognito
        documents = (d for d in store.all(Document) if not store.is_unsaved(d.id) or d.conversation in own)
        sizes = Counter(passage.document for passage in store.all(Passage))
        folders = self._core.folders.by_document()
        views = (
            DocumentView(d.id, d.name, d.path, d.at, sizes[d.id], d.conversation, d.project, folders.get(d.id, ""))
            for d in documents
        )
        return sorted(views, key=lambda view: (view.name.casefold(), view.path))

    @call
    def watch(self, folder: Path, watcher: Watcher = UNWATCHED, project: str = "") -> AddReport:
        """Reads it now, and follows it from then on. Watching it again tries its refused files again."""
        watcher = self._watched(watcher, "Stopped. The folder is watched, and the rest of it will be read later.")
        return self._core.folders.watch(folder, partial(self._core.projects.enter, project), watcher)

    @call
    def unwatch(self, folder: Path) -> None:
        self._core.folders.unwatch(folder)

    @call
    def watched(self) -> list[FolderView]:
        self._catch_up()
        return self._core.folders.listing()
