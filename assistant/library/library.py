"""The library's one entrance. Every method may block, and any thread may call it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from os.path import expanduser
from pathlib import Path

from assistant.errors import BadInput
from assistant.inference.protocol import Stopped
from assistant.library.exporting import SUFFIXES, Exporter, Format
from assistant.library.exports import Exports
from assistant.library.importing import Importer
from assistant.library.reports import AddReport, ExportReport, ImportReport, Progress, Watcher
from assistant.memory.memory import Memory
from assistant.recall.documents import Documents, Source
from assistant.records import Document, Message, Passage, aware
from assistant.vault.store import Store
from assistant.worker import Priority, Worker


@dataclass(frozen=True)
class DocumentView:
    id: str
    name: str
    path: str
    at: datetime
    passages: int
    conversation: str | None


class Library:
    """Stopping raises Cancelled, and keeps what was stored by then."""

    def __init__(
        self,
        store: Store,
        worker: Worker,
        memory: Memory,
        documents: Documents,
        title_of: Callable[[str], str],
        clear_caches: Callable[[], None],
    ) -> None:
        self._store = store
        self._worker = worker
        self._memory = memory
        self._documents = documents
        self._title_of = title_of
        self._clear_caches = clear_caches

    def import_history(
        self,
        paths: Iterable[Path],
        *,
        include_erased: bool = False,
        progress: Progress | None = None,
        stopped: Stopped | None = None,
    ) -> ImportReport:
        """Keywords find the chats at once. Idle work then embeds them and learns from them."""
        report = ImportReport(retention_days=self._memory.settings.retention_days)
        watcher = Watcher(progress, stopped, "The import was stopped. Start it again to carry on from there.")
        items = Exports(report, watcher, aware(None)).items(paths)
        Importer(self._store, self._memory.propose, report, include_erased).run(items)
        return report

    def add_documents(
        self,
        paths: Iterable[Path],
        conversation: str | None = None,
        *,
        progress: Progress | None = None,
        stopped: Stopped | None = None,
    ) -> AddReport:
        """With `conversation`, they are attached to that chat, and no other draws on them."""
        from assistant.library.adding import Adder  # The parsers take a third of a second to load.

        watcher = Watcher(progress, stopped, "Stopped. The documents that were read by then are kept.")
        return Adder(self._store, self._documents, self._forget_prompts, watcher, aware(None)).add(paths, conversation)

    def documents(self, conversation: str | None = None) -> list[DocumentView]:
        """All of them, or those attached to one chat, by name."""
        documents = self._store.derived(conversation, Document) if conversation else self._store.all(Document)
        sizes = Counter(passage.document for passage in self._store.all(Passage))
        views = (DocumentView(d.id, d.name, d.path, d.at, sizes[d.id], d.conversation) for d in documents)
        return sorted(views, key=lambda view: (view.name.casefold(), view.path))

    def sources_for(self, reply: Message) -> list[Source]:
        """The passages that a stored reply was given, less those since changed or erased."""
        return list(self._documents.resolve(reply.cited))

    def export(
        self,
        path: Path,
        format: Format = "markdown",
        chats: Sequence[str] | None = None,
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
        stopped: Stopped | None = None,
    ) -> ExportReport:
        """`path` is a file that ends in .md or .json, or else a folder in which a new name is chosen."""
        if format not in SUFFIXES:
            raise BadInput('The format of an export is "markdown" or "json".')
        watcher = Watcher(progress, stopped, "The export was stopped.")
        exporter = Exporter(self._store, self._title_of, self._labels_for, watcher, aware(None))
        return exporter.export(Path(expanduser(path)), format, chats, overwrite)  # noqa: PTH111 - it never raises.

    def _labels_for(self, reply: Message) -> list[str]:
        return list(dict.fromkeys(source.label for source in self.sources_for(reply)))

    def _forget_prompts(self) -> None:
        with self._worker.claim(Priority.TURN):
            self._clear_caches()
