"""Streams the items out of exports: folders, zips and JSON files, with formats told apart by content."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from assistant.errors import BadInput
from assistant.files import archives
from assistant.files.paths import find_files, storable
from assistant.files.survey import is_clutter
from assistant.history.formats import chatgpt, claude, fireside, json_stream, openwebui
from assistant.history.formats.items import ImportItem, Unusable
from assistant.views.files import ImportReport, Problem, Watcher

MAX_BYTES = 50 * 10**9
MAX_ZIP_DEPTH = 4
_READERS = (fireside, chatgpt, claude, openwebui)
_EXPECTED_NAME = re.compile(r"conversations|memories|chat-export|all-chats|fireside", re.IGNORECASE)
_STRANGERS_BEFORE_GIVING_UP = 1000
_NOT_AN_EXPORT = "It holds no chats from ChatGPT, Claude, Open WebUI or Fireside. For a document, use `docs add`."


@dataclass(frozen=True)
class _Place:
    name: str
    # Exports also hold the account's details and the user's uploads, whose faults are no concern of ours.
    expected: bool
    size: int
    allowed_bytes: float
    start: float  # Its stretch of the progress bar.
    span: float
    depth: int = 0


class ExportFiles:
    """Whatever can't be read goes in the report, and the rest goes on."""

    def __init__(self, report: ImportReport, watcher: Watcher, now: datetime) -> None:
        self._report = report
        self._watcher = watcher
        self._now = now
        self._total = 0
        self._recognised = 0
        self._manifests: list[Problem] = []
        self._passed_over: Problem | None = None  # The last fault in a file that may not be an export at all.

    def items(self, paths: Iterable[Path]) -> Iterator[ImportItem]:
        paths = list(paths)
        files = find_files(paths, self._report.problems, lambda path: _may_hold_chats(Path(path).name))
        sizes = {path: path.stat().st_size for path in files}
        self._total, start = sum(sizes.values()), 0
        for path, size in sizes.items():
            expected = files[path] or bool(_EXPECTED_NAME.match(path.name))
            place = _Place(storable(path), expected, size, archives.allowance(size), start, size)
            yield from self._file(partial(_open, path), place)
            start += size
        if not self._recognised:
            problems = self._manifests or self._report.problems or [Problem(storable(p), _NOT_AN_EXPORT) for p in paths]
            raise BadInput("\n".join(map(str, problems)) or "Name an export to import.")
        self._watcher.tell(self._total, self._total)

    def _file(self, open_file: Callable[[], IO[bytes]], place: _Place) -> Iterator[ImportItem]:
        if not place.depth:
            self._passed_over = None
        before = self._recognised, len(self._report.problems), len(self._manifests)
        try:
            if place.size > MAX_BYTES:
                raise BadInput(f"It is over {MAX_BYTES // 10**9} GB, which is the limit. Import its parts one by one.")
            with archives.read_errors(), open_file() as file:
                yield from self._zip(file, place) if archives.is_zip(file) else self._json(file, place)
            if not place.depth and before == (self._recognised, len(self._report.problems), len(self._manifests)):
                raise BadInput(f"{_NOT_AN_EXPORT}\n{self._passed_over or ''}".strip())
        except claude.Manifest as error:
            self._manifests.append(Problem(place.name, str(error)))
        except BadInput as error:
            if place.expected or self._recognised > before[0]:
                self._report.problems.append(Problem(place.name, str(error)))
            else:
                self._passed_over = Problem(place.name, str(error))

    def _zip(self, file: IO[bytes], place: _Place) -> Iterator[ImportItem]:
        if place.depth >= MAX_ZIP_DEPTH:
            raise BadInput(f"Zips are nested more than {MAX_ZIP_DEPTH} deep, which is the limit. Give the inner one.")
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if _may_hold_chats(member.filename)]
            archives.check_members(members, place.allowed_bytes)
            total, start = sum(member.file_size for member in members) or 1, place.start
            # In the order of the file, since going back in a zip within a zip means unpacking it from its start.
            for member in sorted(members, key=lambda member: member.header_offset):
                share = member.file_size / total
                expected = bool(_EXPECTED_NAME.match(PurePosixPath(member.filename).name))
                inner = _Place(
                    name=f"{place.name}/{member.filename}",
                    expected=expected,
                    size=member.file_size,
                    allowed_bytes=place.allowed_bytes * share,
                    start=start,
                    span=place.span * share,
                    depth=place.depth + 1,
                )
                yield from self._file(partial(archive.open, member), inner)
                start += inner.span

    def _json(self, file: IO[bytes], place: _Place) -> Iterator[ImportItem]:
        strangers, is_export = 0, False
        for entry in json_stream.entries(file):
            self._watcher.tell(place.start + place.span * file.tell() / max(place.size, 1), self._total)
            reader = next((r for r in _READERS if isinstance(entry, dict) and r.recognises(entry)), None)
            if reader is None:
                strangers += 1
                if strangers > _STRANGERS_BEFORE_GIVING_UP and not is_export:
                    return
                continue
            try:
                item = reader.read(entry, self._now)
            except BadInput:
                raise
            except Unusable as reason:
                item = self._skipped(str(reason))
            except (AttributeError, LookupError, TypeError, ValueError):
                item = self._skipped("a field is missing, or holds the wrong kind of value")
            is_export = True
            self._recognised += 1
            yield item
        if is_export and strangers:
            self._report.skipped["it is not a conversation"] += strangers

    def _skipped(self, reason: str) -> ImportItem:
        self._report.skipped[reason] += 1
        return ImportItem()


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _may_hold_chats(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return name.lower().endswith((".json", ".jsonl", ".zip")) and not any(map(is_clutter, parts))
