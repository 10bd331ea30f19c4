"""Seals documents in the vault, replacing those that have changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from assistant.documents.formats.layout import Block
from assistant.documents.readers import read_document
from assistant.documents.splitter import Stretch, split
from assistant.errors import BadInput
from assistant.files.paths import find_files, storable
from assistant.recall.documents import DocumentRecall
from assistant.records import Conversation, Document, Passage
from assistant.text.display import counted
from assistant.vault.access import RecordEraser, RecordWriter
from assistant.views.files import AddReport, Problem, Watcher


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
        self._report = AddReport()

    def add(self, paths: Iterable[Path], conversation: str | None, project: str) -> AddReport:
        files = find_files(paths, self._report.problems)
        total = 100 * len(files)
        for done, path in enumerate(files):
            try:
                pieces, scanned = read_document(path, partial(self._watcher.tell, 100 * done, total))
            except BadInput as error:
                self._report.problems.append(Problem(storable(path), str(error)))
                continue
            if scanned:
                cause = f"Left out {counted(len(scanned), 'page')} with only a picture, from page {scanned[0]} on."
                self._report.warnings.append(Problem(storable(path), cause))
            document = self._put(path, pieces, conversation, project)
            for share in self._documents.embedding(document.id):
                self._watcher.tell(100 * (done + share), total)
        self._watcher.tell(total, total)
        return self._report

    def _put(self, path: Path, pieces: list[Stretch], conversation: str | None, project: str) -> Document:
        document = Document(
            name=storable(path.name),
            path=storable(path.resolve()),
            at=self._now,
            conversation=conversation,
            project=project,
        )
        with self._store.lock:
            same_file = (
                d
                for d in self._store.all(Document)
                if (d.path, d.conversation, d.project) == (document.path, conversation, project)
            )
            earlier = next(same_file, None)
            document = replace(document, id=earlier.id) if earlier else document
            old = {passage.id: passage for passage in self._store.derived(document.id, Passage)}
            new = {passage.id: passage for passage in _passages(self._store, document.id, pieces)}
            if earlier and old == new:
                self._report.unchanged.append(earlier)
                return earlier
            is_new_chat = conversation and self._store.get(conversation, Conversation) is None
            chats = [Conversation(id=conversation, at=self._now)] if conversation and is_new_chat else []
            changed = [passage for passage in new.values() if old.get(passage.id) != passage]
            dropped = old.keys() - new.keys()
            (self._store.erase if dropped else self._store.discard)(dropped, put=[*chats, document, *changed])
        if earlier:
            self._clear_caches()
        (self._report.replaced if earlier else self._report.added).append(document)
        return document


def passages_of_text(store: RecordWriter, document_id: str, text: str) -> list[Passage]:
    """For words that are in no file, such as a paste."""
    return list(_passages(store, document_id, split([Block(text, line=1)])))


def _passages(store: RecordWriter, document_id: str, pieces: Iterable[Stretch]) -> Iterator[Passage]:
    repeats: Counter[str] = Counter()
    for position, piece in enumerate(pieces):
        words = f"{piece.heading}\n{piece.text}"
        repeats[words] += 1
        yield Passage(
            id=f"{document_id}:{store.keyed_hash(f'{repeats[words]} {words}'.encode())[:16]}",
            document=document_id,
            position=position,
            text=piece.text,
            heading=piece.heading,
            place=piece.place,
        )
