"""Adds a document that arrives as bytes, and is in no file that we know of."""

from datetime import datetime
from functools import partial
from pathlib import PurePosixPath

from assistant.documents.intake import embed, reading_share
from assistant.documents.readers import read_contents
from assistant.documents.shelving import Shelving
from assistant.recall.documents import DocumentRecall
from assistant.records import Document
from assistant.vault.access import RecordEraser
from assistant.views.files import AddReport, Problem, Watcher


def add_upload(
    store: RecordEraser, index: DocumentRecall, name: str, data: bytes, project: str, watcher: Watcher, now: datetime
) -> AddReport:
    file = PurePosixPath(PurePosixPath(name).name)
    pieces, left_out = read_contents(file, data, partial(reading_share(watcher).tell, 0, 1))
    report = AddReport(warnings=[Problem(file.name, cause) for cause in left_out])
    # Two files of one name may have nothing in common, so only their bytes make them the same.
    origin = f"upload {store.keyed_hash(data)[:8]}"
    with store.lock:
        shelving = Shelving(store, report)
        document = Document(name=file.name, path=origin, at=now, project=project)
        shelving.put(document, shelving.shelf.get((origin, None, project)), pieces)
        shelving.commit(erase=True)
    embed(index, report, watcher)
    return report
