"""Checking a vault and rebuilding a damaged one. Both work on vaults that will not open."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from assistant.errors import FiresideError, VaultDamaged
from assistant.vault import divergence, files
from assistant.vault.codec import Item, LedgerEntry, decode_record, encode_record, stand_in_chats
from assistant.vault.folder import Folder, read_header
from assistant.vault.generation import KEY_FILES, Generation, read_key
from assistant.vault.header import LET_IT_SYNC, RUN_REPAIR, Header
from assistant.views.vaults import VaultReport

_DIVERGED = "Another computer wrote to this folder too, and its changes have yet to be joined to the rest."
_BEYOND_REPAIR = "so the vault can't be repaired. Restore a backup with `fireside vault restore`."


def verify(path: Path | str, passphrase: str = "", *, recovery_key: str | None = None) -> VaultReport:
    """Check every row, and change nothing. It opens with `recovery_key` if there is one."""
    with Folder(path) as folder:
        return verify_held(folder, passphrase, recovery_key)


def verify_held(folder: Folder, passphrase: str, recovery_key: str | None = None) -> VaultReport:
    with files.storage_errors("The vault can't be checked", folder.path):
        return _examine(folder, *_unlock(folder, passphrase, recovery_key))[0]


def repair(path: Path | str, passphrase: str, *, recovery_key: str | None = None) -> VaultReport:
    """Copy all that survives to a new generation. With `recovery_key`, `passphrase` is a new one to set.

    A sound vault is left as it is.
    """
    with Folder(path) as folder, files.storage_errors("The vault was not repaired", folder.path):
        old, problems = _unlock(folder, passphrase, recovery_key)
        report, lost = _examine(folder, old, problems)
        if report.diverged or not report.problems:
            return report
        header, keys = old.header, old.keys
        if recovery_key is not None:
            header, keys = header.with_passphrase(passphrase, keys)
        holds_erased = old.erasure_due
        with folder.building(header, keys, old.folder.name) as new:
            new.fill(_survivors(old, lost))
            kept = folder.replace_all_with(new, only=old.folder)
        return replace(report, records=len(new.tally.sizes), kept=kept, kept_holds_erased=holds_erased)


def _unlock(folder: Folder, passphrase: str, recovery_key: str | None) -> tuple[Generation, list[str]]:
    headers, problems = _headers(folder)
    refusals: list[FiresideError] = []
    for header in headers:
        try:
            keys = header.unlock(passphrase) if recovery_key is None else header.unlock_with_recovery_key(recovery_key)
        except FiresideError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            problems.append("The vault's header, vault.json, has been altered.")
        try:
            return Generation.open(folder.path, header, keys), problems
        except VaultDamaged:
            raise VaultDamaged(f"The data key and its spare are both damaged or missing, {_BEYOND_REPAIR}") from None
    if refusals and not isinstance(refusals[-1], VaultDamaged):
        raise refusals[-1]
    raise VaultDamaged(f"The header, vault.json, and its spare are both damaged or missing, {_BEYOND_REPAIR}")


def _headers(folder: Folder) -> tuple[list[Header], list[str]]:
    """The headers worth trying, best first, and what is wrong with them."""
    try:
        header = folder.header()
    except VaultDamaged as error:
        return folder.spare_headers()[:1], [
            str(error).removesuffix(RUN_REPAIR).strip().removesuffix(LET_IT_SYNC).strip()
        ]
    if not (folder.path / header.generation).is_dir():
        return folder.spare_headers()[:1] or [header], ["The vault's header, vault.json, names data that is not here."]
    with suppress(VaultDamaged):  # A crash can leave it unwritten, and the next unlock mends it.
        if (spare := read_header(folder.path / header.generation)) != header:
            return [header, spare], []
    return [header], []


def _examine(folder: Folder, generation: Generation, problems: list[str]) -> tuple[VaultReport, list[LedgerEntry]]:
    for name in () if generation.is_void else KEY_FILES:
        if read_key(generation.folder / name, generation.header, generation.keys) is None:
            problems.append(f"The data key's file `{name}` is damaged or missing.")
    reading = generation.reading()
    records = sum(map(len, reading.batches()))
    problems += reading.problems
    if problems:
        reading = generation.reading(carve=True)
        records = sum(map(len, reading.batches()))
    lost = [entry.describe() for entry in reading.lost] + reading.unknown_changes
    diverged = not problems and any(divergence.branches(folder, generation, reading.live))
    return VaultReport(records, problems + [_DIVERGED] * diverged, lost, diverged=diverged), reading.lost


def _survivors(old: Generation, lost: list[LedgerEntry]) -> Iterator[list[Item]]:
    reading = old.reading(carve=True)
    present = reading.live.keys() - {entry.id for entry in lost}

    def is_wanted(entry: LedgerEntry, json: bytes) -> bool:
        # The vectors of a lost message still tell its words, and nobody could ask to forget them.
        with suppress(msgspec.DecodeError):
            return entry.kind != "Embedding" or present.issuperset(decode_record(json).sources)
        return True

    for batch in reading.batches():
        yield [item for item in batch if is_wanted(*item)]
    yield [encode_record(chat) for chat in stand_in_chats(reading.lost)]
