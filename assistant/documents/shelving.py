"""Turns what was read into records, and stores many documents in one change."""

from collections import Counter
from collections.abc import Iterable, Iterator
from time import monotonic

from msgspec.structs import replace

from assistant.documents.splitter import Stretch
from assistant.records import Document, Passage, Record
from assistant.vault.access import RecordEraser, RecordWriter
from assistant.vault.versions import mark_of
from assistant.views.files import AddReport

_SECONDS_A_BATCH = 0.5  # Of reading. Storing it then holds up a chat for far less.

Shelf = dict[tuple[str, str | None, str], Document]


def shelf_of(store: RecordWriter) -> Shelf:
    """By path, chat and project, which together say that two documents are the same."""
    return {(document.path, document.conversation, document.project): document for document in store.all(Document)}


class Pace:
    """Says when enough has been read to be worth a commit."""

    def __init__(self) -> None:
        self._since = monotonic()

    def is_due(self) -> bool:
        if is_due := monotonic() > self._since + _SECONDS_A_BATCH:
            self._since = monotonic()
        return is_due


class Shelving:
    """One change. Make it, fill it and commit it under the store's lock."""

    def __init__(self, store: RecordEraser, report: AddReport) -> None:
        self.shelf = shelf_of(store)
        self.records: list[Record] = []
        self.dropped: set[str] = set()
        self._store = store
        self._report = report
        self._news = AddReport()

    def put(self, document: Document, earlier: Document | None, pieces: list[Stretch] | None) -> Document:
        """Without `pieces`, it keeps the words of the earlier one."""
        document = replace(document, id=earlier.id if earlier else self._id_for(document))
        old = {passage.id: passage for passage in self._store.derived(document.id, Passage)}
        new = old if pieces is None else {passage.id: passage for passage in passages(self._store, document.id, pieces)}
        document = replace(document, edition=b"".join(sorted(map(mark_of, new))))
        if earlier and old == new and replace(earlier, at=document.at, edition=document.edition) == document:
            self._news.unchanged.append(earlier)
            return earlier
        self.records += [document, *(passage for passage in new.values() if old.get(passage.id) != passage)]
        self.dropped |= old.keys() - new.keys()
        self.shelf[document.path, document.conversation, document.project] = document
        (self._news.replaced if earlier else self._news.added).append(document)
        return document

    def _id_for(self, document: Document) -> str:
        """The same on each computer that adds this file, unless one that has since been moved has it."""
        key = self._store.keyed_hash(ascii((document.path, document.conversation, document.project)).encode())[:16]
        return document.id if self._store.get(key, Record) else key

    def commit(self, *, erase: bool) -> None:
        """Erasing what is dropped, and not just discarding it, makes a rewrite of the vault due."""
        (self._store.erase if erase and self.dropped else self._store.discard)(self.dropped, put=self.records)
        self._report.added += self._news.added
        self._report.replaced += self._news.replaced
        self._report.unchanged += self._news.unchanged


def passages(store: RecordWriter, document_id: str, pieces: Iterable[Stretch]) -> Iterator[Passage]:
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
