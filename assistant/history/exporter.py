"""Takes chats, facts, documents and the agenda out of the vault, in the clear."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace as changed
from datetime import date, datetime
from itertools import count
from pathlib import Path
from typing import TypeVar, get_args

from msgspec.structs import replace
from pathvalidate import sanitize_filename

from assistant.errors import BadInput, StorageError
from assistant.history.formats import fireside, transcript
from assistant.history.formats.items import ImportItem
from assistant.history.markers import Marker
from assistant.planner.ledger import Ledger
from assistant.planner.outlook import Outlook
from assistant.records import Conversation, Document, Entry, Fact, Message, Passage, Project, Record, Removal, Studied
from assistant.text.display import printable
from assistant.vault import outgoing
from assistant.vault.access import RecordMerger, is_blank
from assistant.vault.files import for_owner_only, storage_errors
from assistant.vault.versions import FIRST, packed
from assistant.views.files import ExportFormat, ExportReport, Watcher

SUFFIXES: dict[ExportFormat, str] = {"markdown": ".md", "json": ".json"}
_LONGEST_NAME_BYTES = 120
# How an export starts. The first release wrote under a hidden name, and a kill left that behind.
_AN_EXPORT = re.compile(
    rb'\[\n\{"fireside":1,"type":"Export"|# .*\n\n## .*, \d{4}-\d\d-\d\d \d\d:\d\d\n|# Memory\n\n## Current\n'
)
_T = TypeVar("_T")


class Exporter:
    def __init__(
        self,
        store: RecordMerger,
        title_of: Callable[[str], str],
        labels_for: Callable[[Message], list[str]],
        watcher: Watcher,
        now: datetime,
    ) -> None:
        self._store = store
        self._title_of = title_of
        self._labels_for = labels_for
        self._watcher = watcher
        self._now = now

    def export(self, path: Path, format: ExportFormat, keys: Sequence[str] | None, overwrite: bool) -> ExportReport:
        with self._store.lock:
            items = list(self._items(self._chats(keys), everything=keys is None))
            if format == "json":
                items = [*map(self._versioned, items), *(self._removals() if keys is None else ())]
            chats = [item for item in items if item.chat]
            titles = {item.chat.id: self._title_of(item.chat.id) for item in chats if item.chat}
            agenda = self._agenda() if keys is None and format == "markdown" else []
        facts = [item.owner for item in items if isinstance(item.owner, Fact)]
        suffix, alone = SUFFIXES[format], keys is not None and len(chats) == 1
        with storage_errors("The export was not written", path):
            is_file = path.suffix.lower() in SUFFIXES.values() and not path.is_dir()
            if is_file and path.suffix.lower() != suffix:
                raise BadInput(
                    f"A {format} export can't go in {path.name}. Give a folder, or a name ending in {suffix}."
                )
            if is_file and path.exists() and not overwrite:
                raise BadInput(f"{path} already exists. Choose another name, or a folder.")
            folder = path.parent if is_file else path
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _clear_leftovers(folder)
            name = _name_of(chats[0], titles) if alone else f"fireside-{self._now:%Y-%m-%d}"
            if format == "json":
                path = path if is_file else next(_unused(folder, name, suffix))
                _write(path, fireside.write(self._watched(items), self._now))
                self._mark(items)
            elif is_file or alone:
                path, facts = path if is_file else next(_unused(folder, name, suffix)), facts if keys is None else []
                pages = [self._page(item, titles) for item in chats]
                pages += [*self._memory(facts), *agenda]
                _write(path, (page.encode() + b"\n" for page in self._watched(pages)))
            else:
                path = next(_unused(folder, name, ""))
                self._fill(path, chats, titles, facts)
                for page in agenda:
                    _create(path / "agenda.md", page)
        return ExportReport(path, len(chats), len(facts))

    def _fill(self, folder: Path, chats: Sequence[ImportItem], titles: dict[str, str], facts: Sequence[Fact]) -> None:
        folder.mkdir(mode=0o700)
        for page in self._memory(facts):
            _create(folder / "memory.md", page)
        paths: dict[str, Iterator[Path]] = {}  # Each goes on counting from where it stopped.
        for item in self._watched(chats):
            name = _name_of(item, titles)
            _create(next(paths.setdefault(name.casefold(), _unused(folder, name, ".md"))), self._page(item, titles))

    def _chats(self, keys: Sequence[str] | None) -> list[ImportItem]:
        if keys is None:  # An incognito chat goes out only when it is asked for by itself.
            saved = (chat for chat in self._store.all(Conversation) if not self._store.is_unsaved(chat.id))
            keys = [chat.id for chat in saved if not is_blank(self._store, chat)]
        items = []
        for chat in sorted((self._store.require(key, Conversation) for key in set(keys)), key=lambda c: (c.at, c.id)):
            messages = sorted(self._store.derived(chat.id, Message), key=lambda message: message.position)
            found = (record for source in (chat, *messages) for record in self._store.derived(source.id, Record))
            derived = {record.id: record for record in found if isinstance(record, fireside.Derived)}
            items.append(ImportItem(chat, messages, derived=list(derived.values())))
        return items

    def _items(self, chats: list[ImportItem], *, everything: bool) -> Iterator[ImportItem]:
        """The chats, and then all else. With some chats alone, what came from them, and no word from any other."""
        included = {record.id for item in chats for record in (item.chat, *item.messages) if record}

        projects = {item.chat.project for item in chats if item.chat}

        def trimmed(record: Record) -> Record | None:
            if isinstance(record, Project) and record.name in projects:  # Or its chats would arrive without a wall.
                return record
            outside = set(record.sources) - included
            if everything:
                return None if self._store.is_unsaved(record.id) else record
            if included.isdisjoint(record.sources):
                return None
            return record.without(outside) if outside else record

        for item in chats:
            derived = [
                replace(r, set_aside=tuple(filter(None, map(trimmed, r.set_aside)))) if isinstance(r, Studied) else r
                for r in item.derived
            ]
            yield ImportItem(item.chat, item.messages, derived=derived)
        for kind in get_args(fireside.Owner):
            records = self._store.all(kind)
            for record in filter(None, map(trimmed, sorted(records, key=_turn) if kind is Entry else records)):
                included.add(record.id)
                passages = self._store.derived(record.id, Passage) if isinstance(record, Document) else []
                yield ImportItem(owner=record, derived=sorted(passages, key=lambda passage: passage.position))

    def _versioned(self, item: ImportItem) -> ImportItem:
        """A record that was trimmed to fit the export has no claim to be the later one."""
        copies = ((record, self._store.copy(record.id)) for record in item.records)
        versions = {r.id: copy.version for r, copy in copies if copy and copy.record == r and copy.version != FIRST}
        return changed(item, versions=versions)

    def _removals(self) -> Iterator[ImportItem]:
        """One vault's retention, or its wipe, is no reason for another to lose anything."""
        tombs = self._store.tombs.by_mark.items()
        for cause in ("discarded", "erased", "forgotten"):
            if lives := sorted((mark, tomb.life) for mark, tomb in tombs if tomb.cause == cause):
                yield ImportItem(owner=replace(packed(cause, lives), id=f"removal-{cause}"))

    def _mark(self, items: Iterable[ImportItem]) -> None:
        """So that importing this file later does not bring back what is erased meanwhile."""
        with self._store.lock, suppress(StorageError):  # A full or read-only vault can still be exported.
            markers = [
                held
                for item in items
                if (record := item.chat or item.owner)
                and not self._store.is_unsaved(record.id)
                and not isinstance(record, Removal)
                for held in Marker(self._store, record.id).covering(message.id for message in item.messages)
            ]
            self._store.put(*markers)

    def _page(self, item: ImportItem, titles: dict[str, str]) -> str:
        assert item.chat
        shown = ((message, self._labels_for(message)) for message in item.messages if message.chosen)
        return "".join(transcript.chat(titles[item.chat.id], shown))

    def _memory(self, facts: Sequence[Fact]) -> list[str]:
        return ["".join(transcript.memory(facts, self._now))] if facts else []

    def _agenda(self) -> list[str]:
        page = "".join(transcript.agenda(Outlook(self._store, Ledger.of(self._store), self._now)))
        return [page] if page else []

    def _watched(self, things: Sequence[_T]) -> Iterator[_T]:
        for done, thing in enumerate(things, 1):
            self._watcher.tell(done, len(things))
            yield thing


def export_calendar(outlook: Outlook, path: Path, first: date, last: date, overwrite: bool) -> int:
    """Returns how many things it holds."""
    from assistant.planner.calendar_file import calendar_file

    with storage_errors("The calendar was not written", path):
        if path.suffix.lower() != ".ics" or path.is_dir():
            raise BadInput("A calendar goes in a file whose name ends in .ics, such as agenda.ics.")
        if path.exists() and not overwrite:
            raise BadInput(f"{path} already exists. Choose another name, or add --overwrite.")
        content, things = calendar_file(outlook, first, last)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(path, [content])
    return things


def _turn(entry: Entry) -> tuple[bool, datetime, int]:
    """One that rests on another entry comes after it, whatever the clock said."""
    return entry.target in entry.sources, entry.at, entry.place


def _name_of(item: ImportItem, titles: dict[str, str]) -> str:
    """The date comes first, so no title makes a hidden file, an option or a name that Windows reserves."""
    assert item.chat
    name = printable(" ".join(f"{item.chat.at:%Y-%m-%d} {titles[item.chat.id]}".split()))
    return str(sanitize_filename(name, "-", platform="universal", max_len=_LONGEST_NAME_BYTES, fs_encoding="utf-8"))


def _unused(folder: Path, name: str, suffix: str) -> Iterator[Path]:
    paths = (folder / (f"{name} ({number}){suffix}" if number > 1 else name + suffix) for number in count(1))
    return (path for path in paths if not os.path.lexists(path))


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with outgoing.writing(path) as file:
        file.writelines(pieces)


def _create(path: Path, page: str) -> None:
    with open(path, "xb", opener=for_owner_only) as file:
        file.write(page.encode())


def _clear_leftovers(folder: Path) -> None:
    outgoing.clear_unfinished(folder)
    for hidden in (*folder.glob(".*.unfinished"), *folder.glob("fireside-*/.*.unfinished")):
        with suppress(OSError):
            if hidden.is_file():
                with hidden.open("rb") as file:
                    is_ours = _AN_EXPORT.match(file.read(2000))
                if is_ours:
                    hidden.unlink()
