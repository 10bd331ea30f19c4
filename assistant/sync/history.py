"""Which files of the shared folder a vault has the changes of. Each names those that it follows, so no clock counts."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from assistant.vault.parcels import Manifest


def readable(files: Mapping[Path, Manifest], heard: Set[bytes]) -> tuple[list[Path], set[bytes]]:
    """The files to read, in order, and the ids that are heard then. One waits until all that it follows is here."""
    heard, order = set(heard), list[Path]()
    waiting = sorted(files, key=lambda path: (files[path].is_whole, len(files[path].follows)), reverse=True)
    while True:
        before = len(order)
        for path in waiting:
            manifest = files[path]
            if manifest.id not in heard and (manifest.is_whole or manifest.follows <= heard):
                order.append(path)
                heard |= {manifest.id, *manifest.follows}
        if len(order) == before:
            return order, heard


def heads_after(heads: Set[bytes], read: Iterable[Manifest]) -> frozenset[bytes]:
    found = set(heads)
    for manifest in read:
        found = (found - manifest.follows) | {manifest.id}
    return frozenset(found)


def replaced(files: Iterable[Manifest], heard: Set[bytes]) -> set[bytes]:
    """Those that may be deleted, since a whole file that is here holds all that they do."""
    return {key for manifest in files if manifest.is_whole and manifest.id in heard for key in manifest.follows}
