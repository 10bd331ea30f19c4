"""Checks the folders, the models, the CPU and GPU, and the vault."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path

from assistant.errors import FiresideError
from assistant.failures import explain
from assistant.inference.model_store.catalogue import total_memory
from assistant.inference.model_store.store import ModelStore
from assistant.service import profiles
from assistant.settings import data_folder, load_settings, models_folder, settings_file, settings_notices
from assistant.text.display import counted, size
from assistant.vault.folder import kept_folders, read_header, require_readable
from assistant.views.vaults import Finding

_LOW_DISK = 200_000_000


def examine(folder: Path, passphrase: Callable[[], str | None]) -> list[Finding]:
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "Fireside": _installation,
        "Settings": _settings,
        "Folders": _folders,
        "Processor": processor,
        "Models": _models,
        "Vault": partial(_vault, folder, passphrase),
    }
    findings: list[Finding] = []
    for name, check in checks.items():
        try:
            for finding in check():
                findings.append(finding)  # One by one, so that those before a failure are kept.
        except (FiresideError, OSError, ImportError, RuntimeError) as error:  # The last two: a broken llama.cpp.
            findings.append(Finding(name, str(error), ok=False))
        except Exception as error:
            findings.append(Finding(name, explain(error), ok=False))
    return findings


def _installation() -> Iterator[Finding]:
    yield Finding(
        "Fireside", f"{metadata.version('fireside')}, Python {platform.python_version()}, {platform.platform()}"
    )


def _settings() -> Iterator[Finding]:
    load_settings()
    yield Finding("Settings", f"{settings_file()}{'' if settings_file().exists() else ' (absent: all are defaults)'}")
    yield from (Finding("Settings", notice) for notice in settings_notices())


def _folders() -> Iterator[Finding]:
    for name, folder in (("Data folder", data_folder()), ("Models folder", models_folder())):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        free = shutil.disk_usage(nearest).free
        needs_room = name == "Data folder"  # Models that are here work from a full or read-only disk.
        if needs_room and not _is_writable(nearest):
            yield Finding(name, f"{folder} can't be written to. Check its permissions.", ok=False)
        elif needs_room and free < _LOW_DISK:
            yield Finding(name, f"{folder} has only {size(free)} free. Make room.", ok=False)
        else:
            yield Finding(name, f"{folder}, {size(free)} free")


def _is_writable(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK)


def processor() -> Iterator[Finding]:
    from assistant.inference.llama.capabilities import cpu_features, offloads_to_gpu

    yield Finding("CPU", f"{counted(os.cpu_count() or 1, 'core')}, {size(total_memory())} of RAM; {cpu_features()}")
    yield Finding(
        "GPU", "Layers can be offloaded" if offloads_to_gpu() else "This build of llama.cpp uses only the CPU"
    )


def _models() -> Iterator[Finding]:
    model_store = ModelStore()
    if missing := ", ".join(entry.name for entry in model_store.missing(None)):
        yield Finding("Encoders", f"Missing: {missing}. Run `fireside init`.", ok=False)
    else:
        yield Finding("Encoders", "Installed")
    if (chosen := model_store.chosen()) is None:
        yield Finding("Chat model", "None is installed. Run `fireside init`.", ok=False)
    else:
        yield Finding("Chat model", f"{chosen}, {model_store.verify(chosen)}")


def _vault(folder: Path, passphrase: Callable[[], str | None]) -> Iterator[Finding]:
    require_readable(folder)
    yield Finding("Vault", f"{folder}, format {read_header(folder).format}")
    for kept in kept_folders(folder):
        yield Finding("Vault", f"{kept} was set aside by a repair or a restore. `fireside vault discard` destroys it.")
    if (given := passphrase()) is None:
        yield Finding("Vault rows", "Not checked, as no passphrase was given")
    elif (report := profiles.verify(folder, given)).problems:
        yield Finding("Vault rows", f"{' '.join(report.problems)} Run `fireside vault repair`.", ok=False)
    else:
        yield Finding("Vault rows", f"{counted(report.records, 'record')}, all intact")
