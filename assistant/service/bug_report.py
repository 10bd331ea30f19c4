"""What a stranger needs to look into a bug. Every value is a number, a version or a word of ours, never the user's."""

import os
import platform
import re
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import msgspec

from assistant import log
from assistant.inference.model_store.catalogue import catalogue
from assistant.inference.model_store.store import ModelStore
from assistant.service import doctor, profiles
from assistant.settings import Settings, load_settings
from assistant.vault.folder import read_header

_LIBRARIES = ("llama-cpp-python", "torch", "sentence-transformers", "lancedb", "onnxruntime", "textual", "mcp")
_ERRORS_SHOWN = 20


def gather(folder: Path) -> dict[str, str | list[str]]:
    """It leaves the vault locked."""
    findings = doctor.examine(folder, passphrase=lambda: None)
    parts: dict[str, Callable[[], str]] = {
        "fireside": lambda: f"{metadata.version('fireside')}{', the app' if getattr(sys, 'frozen', False) else ''}",
        "python": platform.python_version,
        "system": _system,
        "processor": lambda: "; ".join(finding.detail for finding in doctor.processor()),
        "libraries": lambda: ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES),
        "model": _model,
        "settings": _changed_settings,
        "vault": lambda: f"format {int(read_header(folder).format)}, one of {len(profiles.listing())}",
        "problems": lambda: ", ".join(dict.fromkeys(finding.check for finding in findings if not finding.ok)) or "none",
    }
    return {**{name: _attempt(part) for name, part in parts.items()}, "errors": log.latest(_ERRORS_SHOWN)}


def _attempt(part: Callable[[], str]) -> str:
    try:
        return part()
    except Exception as error:  # A report is most wanted when something is broken.
        return f"unknown ({type(error).__name__})"


def _system() -> str:
    """Numbers only, as a kernel may be named after its builder."""
    release = platform.mac_ver()[0] or (platform.version() if os.name == "nt" else platform.release())
    numbers = re.split(r"[^\d.]", release)[0]
    return " ".join(filter(None, (sys.platform, numbers, platform.machine(), *platform.libc_ver())))


def _model() -> str:
    store = ModelStore()
    if (chosen := store.chosen()) is None:
        return "none"
    entry = store.entry(chosen)
    if entry.origin == "catalogue":
        return catalogue()[entry.name].name
    return f"not from the catalogue ({entry.origin}), {entry.size:,} bytes"


def _changed_settings() -> str:
    defaults, changed = Settings(), []
    for name, value in msgspec.structs.asdict(load_settings()).items():
        if value != getattr(defaults, name):
            changed.append(f"{name} = {value}" if isinstance(value, int | float) else f"{name} is set")
    return ", ".join(changed) or "the defaults"
