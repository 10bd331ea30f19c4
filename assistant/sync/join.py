"""Two copies of one record become one. In whatever order copies meet, and however often, the outcome is the same."""

from functools import cache
from typing import Any

from msgspec.structs import fields, replace

from assistant.records import Held, Record, Version
from assistant.vault.codec import encode_json
from assistant.vault.versions import MARK_BYTES, REST, Copy, parts_of


def joined(ours: Copy, theirs: Copy, *, keeps_ours: bool = False) -> Copy:
    """Each part is that of the copy which changed it last. `keeps_ours` where neither did, and yet they differ."""
    if ours == theirs or type(ours.record) is not type(theirs.record):
        return ours
    if ours.version.life != theirs.version.life:
        return max(ours, theirs, key=lambda copy: copy.version.life)
    taken: dict[str, Any] = {}
    stamps = dict(ours.version.stamps)
    for part, names in parts_of(type(ours.record)).items():
        own, other = _rank(ours.version, part), _rank(theirs.version, part)
        if other > own or (other == own and not keeps_ours and _is_fuller(theirs.record, ours.record, names)):
            taken |= {name: getattr(theirs.record, name) for name in names}
            stamps.pop(part, None)
            stamps |= {part: other[1]} if other[1] else {}
    if isinstance(ours.record, Held) and isinstance(theirs.record, Held):
        taken["parts"] = b"".join(sorted(split_marks(ours.record.parts) | split_marks(theirs.record.parts)))
    edits = tuple(sorted({*ours.version.edits, *theirs.version.edits}))
    return Copy(replace(ours.record, **taken), Version(ours.version.life, stamps, edits))


def split_marks(marks: bytes) -> set[bytes]:
    return {marks[start : start + MARK_BYTES] for start in range(0, len(marks), MARK_BYTES)}


def _rank(version: Version, part: str) -> tuple[int, int]:
    """The user's edit of a fact outranks whatever idle work did to its words elsewhere, even afterwards."""
    return max(version.edits, default=0) if part == REST else 0, version.stamps.get(part, 0)


def _is_fuller(one: Record, other: Record, names: tuple[str, ...]) -> bool:
    """Copies from before there were versions have no stamps. A pin or a name then wins over its absence."""

    def fullness(record: Record) -> tuple[int, int, bytes]:
        values = [getattr(record, name) for name in names]
        chosen = sum(value != _defaults(type(record))[name] for name, value in zip(names, values, strict=True))
        return chosen, len(json := encode_json(values)), json

    return any(getattr(one, name) != getattr(other, name) for name in names) and fullness(one) > fullness(other)


@cache
def _defaults(kind: type[Record]) -> dict[str, object]:
    return {field.name: field.default for field in fields(kind)}
