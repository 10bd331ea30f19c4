"""The folder that something else carries between computers: what is in it, and whose keys sealed each file."""

from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, field
from os import fsdecode, fsencode
from pathlib import Path

from assistant.errors import FiresideError, VaultDamaged
from assistant.vault import files, parcels
from assistant.vault.frames import Altered, CutShort
from assistant.vault.header import Header
from assistant.vault.keys import Keys
from assistant.vault.parcels import Manifest, Sealer

POINTER = "sync-folder"  # Not sealed, as a passphrase that was changed elsewhere is looked for there before unlocking.
_MOST_PASSPHRASES_TRIED = 8
_ALTERED = "It is damaged, or has been altered."


@dataclass
class Listing:
    sound: dict[Path, Manifest] = field(default_factory=dict)
    arriving: list[Path] = field(default_factory=list)
    refused: dict[Path, str] = field(default_factory=dict)  # With the reason.
    retired: list[Path] = field(default_factory=list)  # Under keys that ours have replaced.
    strangers: dict[Path, Header] = field(default_factory=dict)  # Under keys that we don't have.
    is_superseded: bool = False  # Those of a stranger have replaced ours.


class SharedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._checked: dict[tuple[Path, int, int, int, bytes], Manifest] = {}

    def listing(self, sealer: Sealer, masters: Set[bytes]) -> Listing:
        found, checked, self._checked = Listing(), self._checked, {}
        for path in self._files():
            try:
                status = path.stat()
                stamp = path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, sealer.header.passphrase.salt
                if stamp in checked or (header := parcels.header_of(path)).is_signed_with(sealer.keys):
                    found.sound[path] = self._checked[stamp] = checked.get(stamp) or sealer.check(path)
                elif header.passphrase == sealer.header.passphrase:
                    raise Altered
                elif parcels.signer_among(header, masters, sealer.keys.lasting):
                    found.retired.append(path)
                else:
                    found.strangers[path] = header
                    found.is_superseded |= parcels.replaces(header, sealer.keys)
            except FileNotFoundError:
                continue
            except CutShort:
                found.arriving.append(path)
            except (Altered, VaultDamaged):
                found.refused[path] = _ALTERED
            except FiresideError as error:
                found.refused[path] = str(error)
            except OSError as error:
                found.refused[path] = f"It can't be read: {error.strerror}."
        return found

    def headers(self) -> dict[Path, Header]:
        found = {}
        for path in self._files():
            with suppress(OSError, Altered, CutShort, VaultDamaged):
                found[path] = parcels.header_of(path)
        return found

    def _files(self) -> list[Path]:
        """A hidden one is the carrier's own."""
        named = (path for path in self.path.iterdir() if path.suffix.lower() == parcels.SUFFIX)
        return sorted(path for path in named if not path.name.startswith((".", "~")) and path.is_file())


def opened_by(passphrase: str, headers: dict[Path, Header]) -> Iterator[tuple[Sealer, frozenset[bytes]]]:
    """The keys that it gives, unless these files show them to be replaced, each with the master keys before it."""
    by_slot: dict[bytes, list[Path]] = {}
    for path, header in sorted(headers.items(), key=lambda pair: -len(pair[1].follows or ())):
        by_slot.setdefault(header.passphrase.wrapped, []).append(path)
    for paths in list(by_slot.values())[:_MOST_PASSPHRASES_TRIED]:
        keys = headers[paths[0]].passphrase.open(passphrase)
        if keys is None or any(parcels.replaces(header, keys) for header in headers.values()):
            continue
        for path in paths:
            with suppress(OSError, Altered, CutShort, VaultDamaged):
                sealer = Sealer(headers[path], keys)
                yield sealer, sealer.manifest(path).masters
                break


def earlier_keys(vault: Path, header: Header, passphrase: str) -> Keys | None:
    """This vault's own, by way of the passphrase that has replaced its own on another computer."""
    newer = _headers_for(vault, lambda other: bool(other.follows) and other.passphrase != header.passphrase)
    found = (parcels.signer_among(header, masters, new.keys.lasting) for new, masters in opened_by(passphrase, newer))
    return next(filter(None, found), None)


def later_keys(vault: Path, keys: Keys, passphrase: str) -> Sealer | None:
    """Those that have replaced this vault's on another computer, if this passphrase is theirs."""
    newer = _headers_for(vault, lambda other: parcels.replaces(other, keys))
    return next((sealer for sealer, _ in opened_by(passphrase, newer)), None)


def _headers_for(vault: Path, is_wanted: Callable[[Header], bool]) -> dict[Path, Header]:
    with suppress(OSError, FiresideError):  # Syncing tells what is wrong with the folder.
        if folder := remembered(vault):
            return {path: header for path, header in SharedFolder(folder).headers().items() if is_wanted(header)}
    return {}


def remembered(vault: Path) -> Path | None:
    with suppress(OSError):
        return Path(fsdecode((vault / POINTER).read_bytes()))
    return None


def remember(vault: Path, folder: Path | None) -> None:
    with files.storage_errors("The folder was not remembered", vault):
        if folder is None:
            (vault / POINTER).unlink(missing_ok=True)
        elif remembered(vault) != folder:
            files.write_durably(vault / POINTER, fsencode(folder))
