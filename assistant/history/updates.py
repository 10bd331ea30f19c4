"""What an export of our own says of the records that a vault already has: how they were changed, or that they went."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from assistant.history.formats.items import ImportItem
from assistant.records import Document, Entry, Passage, Record, Removal
from assistant.vault.access import RecordMerger
from assistant.vault.versions import FIRST, REST, Copy, marks_in, packed


def updates_in(item: ImportItem, store: RecordMerger, grounded: Callable[[Record], Record | None]) -> Iterator[Copy]:
    """Once whatever is new in it has been added. They are for the merge."""
    if (versions := item.versions) is None:
        return
    if isinstance(removal := item.owner, Removal):
        tombs = ((mark, life, store.tombs.marked(mark)) for mark, life in marks_in(removal))
        if news := [(mark, life) for mark, life, tomb in tombs if tomb is None or tomb.life < life]:
            yield Copy(packed(removal.cause, news))
        return
    document = store.get(item.owner.id, Document) if item.owner else None
    was_read_again = document is not None and REST in versions.get(document.id, FIRST).stamps
    for record in item.records:
        ours, version = store.get(record.id, Record), versions.get(record.id, FIRST)
        if isinstance(record, Entry) and isinstance(ours, Entry):
            record = replace(record, rings=ours.rings, rung=ours.rung)
        if ours and (record == ours or version == FIRST):
            yield Copy(ours, version)
        elif (ours or (was_read_again and isinstance(record, Passage))) and (rest := grounded(record)):
            yield Copy(rest, version)
