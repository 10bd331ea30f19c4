"""What lets two copies of a vault be merged: each record's version, and the marks of those that were removed."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from assistant import records
from assistant.records import Cause, Fact, Record, Removal, Version, aware

FIRST = Version()
REST = ""  # The part made of all the fields that are in no other.
MARK_BYTES = 8
_MARK = struct.Struct(f"<{MARK_BYTES}sI")
# A merge may give a new life to what was only discarded, and that must not outrun an erasure made elsewhere.
_LIVES_AN_ERASURE_ENDS = 1000
_MOST_LIVES = 2**31
_LAST_STAMP = 2**57

# These stay on the computer that made them. Vectors are large, and can be made again.
_LOCAL = {records.Embedding, records.WatchedFolder, records.SeenFile, records.Token, records.TokenUse}
_LOCAL |= {records.SyncState, records.Heard, records.Joined}
# The fields that win or lose together. Those that hold words go with the sources of those words.
_TOGETHER: dict[type[Record], tuple[str, ...]] = {
    records.Message: (
        *("text", "thinking", "answers", "danger", "recalled", "unvetted"),
        *("chosen returns_with_parent", "parent position"),
    ),
    records.Fact: ("pinned", "muted", "asked", "added", "project", "valid_until", "fades_at", "status confidence"),
    records.Studied: ("withdrawn set_aside", "tracked"),
    records.Reflection: ("status",),
    records.Document: ("project", "message"),
    records.Entry: ("rung", "undone", "project"),
}


class Copy(NamedTuple):
    record: Record
    version: Version = FIRST


class Tomb(NamedTuple):
    life: int  # This one and all before it have ended.
    cause: Cause


def travels(record: Record) -> bool:
    return type(record) not in _LOCAL


@cache
def parts_of(kind: type[Record]) -> dict[str, tuple[str, ...]]:
    fields = [name for name in kind.__struct_fields__ if name != "id"]
    if kind is records.RetentionRule:  # A new rule is a new record, and its readings of the clock are each computer's.
        return {}
    groups = map(str.split, fields if kind in (records.Conversation, records.Project) else _TOGETHER.get(kind, ()))
    parts = {group[0]: tuple(group) for group in groups}
    apart = {name for group in parts.values() for name in group}
    return parts | {REST: tuple(name for name in fields if name not in apart)}


def mark_of(record_id: str) -> bytes:
    """An id may be a word that the user chose."""
    return blake2b(record_id.encode(), digest_size=MARK_BYTES).digest()


def packed(cause: Cause, lives: Iterable[tuple[bytes, int]]) -> Removal:
    return Removal(cause=cause, marks=b"".join(_MARK.pack(mark, life) for mark, life in lives))


def removal_of(cause: Cause, copies: Sequence[Copy]) -> Removal:
    beyond = 0 if cause in ("discarded", "expired") else _LIVES_AN_ERASURE_ENDS
    lives = [(mark_of(copy.record.id), copy.version.life + beyond) for copy in copies]
    if cause == "discarded":
        lives += ((_decision(copy, stamp), 0) for copy in copies for stamp in (*copy.version.edits, *_decided(copy)))
    return packed(cause, dict(lives).items())


def _decided(copy: Copy) -> list[int]:
    """When the user last edited, pinned and muted a fact."""
    if not isinstance(fact := copy.record, Fact):
        return []
    switches = (copy.version.stamps.get(name) for name in ("pinned", "muted") if getattr(fact, name))
    return [*copy.version.edits[-1:], *filter(None, switches)]


def _decision(copy: Copy, stamp: int) -> bytes:
    return mark_of(f"{copy.record.id} {stamp}")


class Tombs:
    def __init__(self, found: Iterable[Record] = (), beneath: "Tombs | None" = None) -> None:
        self.by_mark: dict[bytes, Tomb] = {}
        self.erasures: int = beneath.erasures if beneath else 0  # Whoever knows of all these has none of their words.
        self._beneath = beneath
        self.note(found)

    def note(self, found: Iterable[Record]) -> None:
        """Each Removal is to be noted once."""
        for removal in (record for record in found if type(record) is Removal):
            self.erasures += removal.cause != "discarded"
            for mark, life in marks_in(removal):
                if (known := self.marked(mark)) is None or known < (life, removal.cause):
                    self.by_mark[mark] = Tomb(life, removal.cause)

    def marked(self, mark: bytes) -> Tomb | None:
        return self.by_mark.get(mark) or (self._beneath.marked(mark) if self._beneath else None)

    def of(self, record_id: str) -> Tomb | None:
        return self.marked(mark_of(record_id))

    def ending(self, copy: Copy) -> Tomb | None:
        tomb = self.of(copy.record.id)
        return tomb if tomb and tomb.life >= copy.version.life else None

    def overlooked(self, copy: Copy) -> bool:
        """Whether a fact was discarded by someone who had not heard what the user decided of it."""
        is_discarded = (tomb := self.ending(copy)) is not None and tomb.cause == "discarded"
        return is_discarded and not all(self.marked(_decision(copy, stamp)) for stamp in _decided(copy))


def marks_in(removal: Removal) -> Iterator[tuple[bytes, int]]:
    return _MARK.iter_unpack(removal.marks)


def is_possible(found: Record | Version) -> bool:
    """For what comes from a file that anyone may have edited."""
    if isinstance(found, Version):
        stamps = (*found.stamps.values(), *found.edits)
        return 0 <= found.life < _MOST_LIVES and all(0 < stamp < _LAST_STAMP for stamp in stamps)
    if isinstance(found, Removal):
        return len(found.marks) % _MARK.size == 0 and all(life < _MOST_LIVES for _, life in marks_in(found))
    return True


def next_versions(put: Sequence[Record], before: Mapping[str, Copy], tombs: Tombs) -> dict[str, Version]:
    """For those that are new or have changed."""
    stamps = (stamp + 1 for copy in before.values() for stamp in (*copy.version.stamps.values(), *copy.version.edits))
    now = max([round(aware(None).timestamp() * 1e6), 1, *stamps])
    versions = {}
    for record in filter(travels, put):
        base, tomb = before.get(record.id), tombs.of(record.id)
        if tomb and (base is None or tomb.life >= base.version.life):
            versions[record.id] = Version(tomb.life + 1)
        elif base is None or type(base.record) is not type(record):
            versions[record.id] = FIRST
        elif base.record is not record and (version := _advanced(base, record, now)):
            versions[record.id] = version
    return versions


def _advanced(base: Copy, record: Record, now: int) -> Version | None:
    old, version = base
    parts = parts_of(type(record)).items()
    changed = {part: now for part, names in parts if any(getattr(old, n) != getattr(record, n) for n in names)}
    is_edit = isinstance(old, Fact) and isinstance(record, Fact) and old.edited != record.edited
    return (
        replace(version, stamps=version.stamps | changed, edits=version.edits + (now,) * is_edit) if changed else None
    )
