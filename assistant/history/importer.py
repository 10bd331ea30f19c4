"""Adds to the vault whatever in an export is new to it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from assistant.errors import BadInput
from assistant.history.formats.items import Attachment, ImportItem, SavedNote
from assistant.history.markers import Marker
from assistant.history.merging import kept_out, merged
from assistant.history.updates import updates_in
from assistant.records import (
    Conversation,
    Document,
    Entry,
    Fact,
    Message,
    Passage,
    Project,
    Record,
    Removal,
    studied_id,
)
from assistant.vault.access import RecordMerger
from assistant.vault.versions import Copy
from assistant.views.files import ImportReport
from assistant.views.sync import Merged

# Each batch is one commit: what an interruption can lose, and how long a turn may have to wait.
_CHARACTERS_A_BATCH = 1_000_000
_CHARACTERS_A_RECORD = 500


class Importer:
    def __init__(
        self,
        store: RecordMerger,
        merge: Callable[[Sequence[Copy]], Merged],
        propose: Callable[[str, datetime], object],
        passages_of: Callable[[str, str], Iterable[Passage]],
        report: ImportReport,
        include_erased: bool,
        learn: bool,
    ) -> None:
        self._store = store
        self._merge = merge
        self._propose = propose
        self._passages_of = passages_of
        self._report = report
        self._include_erased = include_erased
        self._learn = learn
        self._pending: dict[str, Record] = {}
        self._notes_seen: set[str] = set()
        self._twins: dict[str | None, str] = {}  # Our own entries, by the ids that the file has for them.

    def run(self, items: Iterable[ImportItem]) -> None:
        updates: list[Copy] = []
        for batch in _batches(items):
            with self._store.lock:
                self._pending = {}
                for item in batch:
                    if item.chat:
                        self._add_chat(item.chat, item)
                    elif isinstance(item.owner, Entry):
                        self._add_entry(item.owner)
                    elif item.owner and not isinstance(item.owner, Removal):
                        self._add_owner(item.owner, item.derived)
                self._store.put(*map(self._stamped, self._pending.values()))
                updates += (copy for item in batch for copy in updates_in(item, self._store, self._grounded))
            # What a chat had the vendor save stays out with the chat.
            wanted = (item for item in batch if not item.chat or self._store.get(item.chat.id, Conversation))
            for note in (note for item in wanted for note in item.notes):
                self._add_note(note)
        if updates:
            merged = self._merge(updates)
            self._report.changed, self._report.removed = merged.changes, merged.erased

    def _stamped(self, record: Record) -> Record:
        if not isinstance(record, Message) or record.role != "user" or self._store.get(record.id, Record):
            return record
        is_settled = record.learn is False or studied_id(record.id) in self._pending
        return record if is_settled else replace(record, learn=self._learn)

    def _add_chat(self, chat: Conversation, item: ImportItem) -> None:
        marker, stored = Marker(self._store, chat.id), self._find(chat.id)
        if stored is None and self._stays_out(chat.id, marker.exists):
            self._report.erased += 1
            return
        if stored is not None and not isinstance(stored, Conversation):
            self._report.skipped["its id belongs to something else"] += 1
            return
        absent = {message.id for message in item.messages if self._find(message.id) is None}
        erased = kept_out(item.messages, absent, {key for key in absent if self._stays_out(key, marker.covers(key))})
        new = absent - erased
        self._report.erased += len(erased)
        self._report.messages += len(new)
        self._hold(marker.covering(message.id for message in item.messages))
        if stored is None:
            self._hold([chat, *(merged([], item.messages, new) if len(new) < len(item.messages) else item.messages)])
            new.add(chat.id)
        else:
            self._hold(merged(self._store.derived(chat.id, Message), item.messages, new))
            if stored.teaches and not chat.teaches:
                self._hold([replace(stored, teaches=False)])
        self._add_derived(item.derived, new)
        attached = sum(map(self._add_attachment, item.attachments))
        self._report.attachments += attached
        self._report.chats += bool(new or attached)
        self._report.known += not (new or attached)

    def _add_attachment(self, attachment: Attachment) -> bool:
        document = attachment.document
        marker = Marker(self._store, document.id)
        if self._find(document.id):
            return False
        if self._stays_out(document.id, marker.exists) or self._grounded(document) is None:
            self._report.erased += 1
            return False
        self._hold([document, *self._passages_of(document.id, attachment.text), *marker.covering()])
        return True

    def _add_owner(self, record: Record, derived: Sequence[Record]) -> None:
        marker = Marker(self._store, record.id)
        if self._find(record.id) or self._is_here_already(record):
            self._hold(marker.covering())
        elif self._stays_out(record.id, marker.exists) or (rest := self._grounded(record)) is None:
            self._report.erased += isinstance(record, Fact | Document | Entry)
        else:
            self._hold([rest, *marker.covering()])
            self._add_derived(derived, {record.id})
            self._report.facts += isinstance(record, Fact)
            self._report.documents += isinstance(record, Document)
            self._report.entries += isinstance(record, Entry)

    def _add_entry(self, entry: Entry) -> None:
        """Both vaults may have read one message, each into an entry of its own."""
        for own in self._store.derived(entry.message_id or "", Entry):
            if (own.message_id, own.place) == (entry.message_id, entry.place):
                self._twins[entry.id] = own.id
                return
        target, beside = (self._twins.get(key, key) for key in (entry.target, entry.beside))
        self._add_owner(replace(entry, target=target, beside=beside, rings=False, rung=None), ())

    def _add_derived(self, records: Iterable[Record], new: set[str]) -> None:
        for record in records:
            if not new.isdisjoint(record.sources) and not self._find(record.id) and (rest := self._grounded(record)):
                self._hold([rest])

    def _add_note(self, note: SavedNote) -> None:
        if note.text in self._notes_seen:
            return
        self._notes_seen.add(note.text)
        marker = Marker(self._store, f"note {note.text}")
        if self._include_erased or not marker.exists:
            try:
                self._report.proposed += self._propose(note.text, note.at) is not None
            except BadInput:
                self._report.skipped["a saved note can't be kept as a fact"] += 1
            self._store.put(*marker.covering())

    def _stays_out(self, record_id: str, is_marked: bool) -> bool:
        tomb = self._store.tombs.of(record_id)
        return not self._include_erased and (is_marked or bool(tomb and tomb.cause in ("erased", "forgotten")))

    def _is_here_already(self, record: Record) -> bool:
        """Under another id: an earlier import may have brought a message, in which this vault found the same fact."""
        if isinstance(record, Project):
            return any(project.name == record.name for project in self._store.all(Project))
        if not isinstance(record, Fact) or not (first := record.quotes[0]).message_id:
            return False
        found = self._store.derived(first.message_id, Fact)
        return any(fact.quotes[0] == first and not Marker(self._store, fact.id).exists for fact in found)

    def _grounded(self, record: Record) -> Record | None:
        """Less whatever came from messages that are not here."""
        missing = {source for source in record.sources if self._find(source) is None}
        return record.without(missing) if missing else record

    def _find(self, record_id: str) -> Record | None:
        return self._pending.get(record_id) or self._store.get(record_id, Record)

    def _hold(self, records: Iterable[Record]) -> None:
        self._pending.update((record.id, record) for record in records)


def _batches(items: Iterable[ImportItem]) -> Iterator[list[ImportItem]]:
    batch: list[ImportItem] = []
    chats: set[str] = set()
    size = 0
    for item in items:
        # A chat that comes twice is merged with its first copy, which must be stored by then.
        if size > _CHARACTERS_A_BATCH or (item.chat and item.chat.id in chats):
            yield batch
            batch, chats, size = [], set(), 0
        batch.append(item)
        chats.update([item.chat.id] if item.chat else [])
        size += sum(len(message.text) for message in item.messages) + sum(len(file.text) for file in item.attachments)
        size += _CHARACTERS_A_RECORD * (1 + len(item.messages) + len(item.derived))
    yield batch
