"""What is inside the seals: records, and the ledger that says which of them count."""

import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from assistant.errors import BadInput
from assistant.records import AnyRecord, Conversation, Record, Version
from assistant.vault.seals import row_size
from assistant.vault.versions import FIRST, Copy, travels

MAX_RECORD_BYTES = 64 * 2**20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class LedgerEntry(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Names a record's row, with enough to tell the user what it was should it be lost."""

    row: bytes
    id: str
    kind: str
    size: int
    seconds: int | None
    turn: int = 0  # Of this computer's changes, the one that last touched it while the vault synced.
    version: Version | None = None

    @property
    def at(self) -> datetime | None:
        return None if self.seconds is None else _EPOCH + timedelta(seconds=self.seconds)

    def describe(self) -> str:
        kind = "Chat" if self.kind == "Conversation" else self.kind
        return f"{kind} {self.id!r}" + (f" of {self.at:%Y-%m-%d %H:%M} UTC" if self.at else "")


class Ledger(Struct, frozen=True, array_like=True, gc=False):
    """One change: first these ids are deleted, then these records are put."""

    stamp: int  # Rises with each change, which tells a write that failed from the one that took its number.
    deleted: list[str]
    listing: msgspec.Raw  # Of entries. As objects, a whole vault's would take four times the memory.

    @classmethod
    def of(cls, stamp: int, deleted: list[str], put: list[LedgerEntry]) -> Self:
        return cls(stamp, deleted, msgspec.Raw(encode_json(put)))

    @property
    def count(self) -> int:
        return len(_split(self.listing))

    def put(self) -> list[LedgerEntry]:
        return _decode_entries(self.listing)

    @property
    def copies(self) -> int:
        """What was put can be told from the rows themselves, but a lost deletion would bring something back."""
        return 2 if self.deleted else 1


Item = tuple[LedgerEntry, bytes]  # With the record's JSON.

encode_json = msgspec.json.Encoder().encode
decode_record = msgspec.json.Decoder(AnyRecord).decode
decode_ledger = msgspec.json.Decoder(Ledger).decode
_decode_entries = msgspec.json.Decoder(list[LedgerEntry]).decode
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


def entry_for(record: Record, row: bytes, size: int) -> LedgerEntry:
    at = getattr(record, "at", None)
    seconds = (at - _EPOCH) // timedelta(seconds=1) if isinstance(at, datetime) and at.tzinfo else None
    in_range = seconds is not None and 0 <= seconds < 2**37
    return LedgerEntry(row, record.id, type(record).__name__, size, seconds if in_range else None)


def encode_record(record: Record) -> Item:
    kind = type(record).__name__.lower()
    try:
        json = encode_json(record)
        if len(json) > MAX_RECORD_BYTES:
            raise BadInput(f"This {kind} is over {MAX_RECORD_BYTES // 2**20} MB, too large to store. Split it up.")
        decode_record(json)  # Records aren't checked when made, and one that can't be read back would be lost.
    except UnicodeEncodeError:
        raise BadInput(
            f"This {kind} is not valid Unicode: it holds a lone surrogate, as text read in the wrong encoding does. "
            "Nothing was saved. Convert the text to UTF-8."
        ) from None
    except (msgspec.ValidationError, TypeError) as error:
        _, _, field = str(error).rpartition(" - at `$.")
        where = f" in `{field}" if field != str(error) else ""
        raise BadInput(f"This {kind} has a value{where} that can't be stored. Nothing was saved.") from None
    return entry_for(record, b"", row_size(len(json))), json


def copies_in(items: Iterable[Item]) -> list[Copy]:
    """Of the records that travel between computers."""
    copies = (Copy(decode_record(json), entry.version or FIRST) for entry, json in items if entry.kind != "Embedding")
    return [copy for copy in copies if travels(copy.record)]


def in_new_rows(items: Sequence[Item]) -> list[LedgerEntry]:
    ids = os.urandom(16 * len(items))
    return [
        replace(entry, row=ids[16 * n : 16 * n + 16], size=row_size(len(json))) for n, (entry, json) in enumerate(items)
    ]


def stand_in_chats(lost: list[LedgerEntry]) -> list[Record]:
    """Blank chats in place of lost ones, whose messages would otherwise be out of reach."""
    return [Conversation(id=entry.id, at=entry.at or _EPOCH) for entry in lost if entry.kind == "Conversation"]
