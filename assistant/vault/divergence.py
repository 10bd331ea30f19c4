"""What another computer wrote in the vault's own folder, because that folder was itself synced."""

from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from assistant.errors import FiresideError
from assistant.vault.folder import ORIGINAL_HEADER, Folder, kept_folders, read_header
from assistant.vault.generation import KEY_FILES, Generation, read_key
from assistant.vault.strays import Branch, joined_id
from assistant.vault.table import data_files

DIVERGED = "diverged"  # Marks a generation that was set aside for its strays alone.


def mark_of(generation: Path) -> str:
    return joined_id(f"{file.name} {file.stat().st_size}".encode() for file in data_files(generation))


def others(folder: Folder, current: Generation) -> list[Path]:
    """The generations that may hold another computer's changes."""
    return [*folder.foreign(current), *(kept for kept in kept_folders(folder.path) if (kept / DIVERGED).exists())]


def branches(folder: Folder, current: Generation, joined: Container[str]) -> Iterator[Branch]:
    """Those that are here whole, and that our keys open."""
    with suppress(OSError):
        if not current.is_void and (branch := _migrated(current, current.strays.branch(joined))):
            yield branch
    for other in others(folder, current):
        with suppress(OSError, FiresideError):
            if (mark := mark_of(other)) not in joined and (found := _read(other, current)) is not None:
                yield Branch([mark], found.items)


def _read(other: Path, current: Generation) -> Branch | None:
    header = read_header(other)
    data_key = next(filter(None, (read_key(other / name, header, current.keys) for name in KEY_FILES)), None)
    if data_key is None:
        return None
    generation = Generation(other, header, current.keys, data_key)
    reading = generation.reading()
    strays = generation.strays.with_news(reading.live)
    branch = _migrated(generation, generation.strays.branch(reading.live)) or Branch([], [])
    if not (other / ORIGINAL_HEADER).exists():  # Otherwise its table was ours, and has been copied.
        branch.items += [item for batch in generation.intact_batches(reading) for item in batch]
    return branch if len(branch.marks) == len(strays) else None


def _migrated(generation: Generation, branch: Branch | None) -> Branch | None:
    if branch:
        branch.items = [(entry, generation.header.migrated(json)) for entry, json in branch.items]
    return branch
