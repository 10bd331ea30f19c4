"""Recognises the models in a file or folder that the user brings."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from assistant.errors import ModelError
from assistant.inference.catalogue import Entry, catalogue
from assistant.inference.header import read_header

_LATER_PART = re.compile(r"-(?!00001)\d{5}-of-\d{5}$")


@dataclass(frozen=True)
class Found:
    model: Entry | str  # The entry whose files a folder holds, or a name for a GGUF.
    path: Path


def find_models(path: Path) -> list[Found]:
    try:
        return _models_in(path)
    except OSError as error:
        raise ModelError(f"Can't read {error.filename or path}: {error.strerror}.") from None


def _models_in(path: Path) -> list[Found]:
    if path.is_file():
        return [_gguf(path)]
    if not path.is_dir():
        raise ModelError(f"There is no file or folder at {path}.")
    found = []
    for file in sorted(path.rglob("*")):
        # Hidden files include the "._" companions that macOS leaves on a memory stick.
        if file.name.startswith(".") or not file.is_file() or "unfinished" in file.relative_to(path).parts:
            continue
        if file.suffix.lower() == ".gguf" and not _LATER_PART.search(file.stem) and "mmproj" not in file.name.lower():
            found.append(_gguf(file))
        elif entry := _entry_with_weights(file):
            found.append(Found(entry, file.parent))
    if not found:
        raise ModelError(
            f"{path} holds no whole model. Give a GGUF file, or a copy of the folder that `fireside models path` names."
        )
    return found


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _gguf(file: Path) -> Found:
    read_header(file)
    for entry in catalogue().values():
        if entry.kind == "chat" and entry.weights.path.casefold() == file.name.casefold():
            return Found(entry.name, file)
    name = re.sub(r"[^\w.]+", "-", file.stem.casefold()).strip("-.") or "model"
    return Found(f"{name}-gguf" if name in catalogue() and catalogue()[name].kind == "encoder" else name, file)


def _entry_with_weights(file: Path) -> Entry | None:
    """By content, since a folder may have been given any name."""
    for entry in catalogue().values():
        named = entry.name.casefold() == file.parent.name.casefold()
        if file.name != entry.weights.path or not (named or file.stat().st_size == entry.weights.size):
            continue
        if not named and sha256_of(file) != entry.weights.sha256:
            continue
        for expected in entry.files:
            path = file.parent / expected.path
            if not path.is_file() or sha256_of(path) != expected.sha256:
                raise ModelError(f"{path} is missing or damaged. Copy the whole folder of {entry.name} again.")
        return entry
    return None
