"""Builds the self-contained app into dist/: a portable archive, a wheel and, where dpkg is installed, a .deb."""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import debian
import licences
import portable_llama
import xz
from environment import ROOT
from freezing import freeze
from wheels import PROJECT, build_wheel

from assistant.errors import FiresideError
from assistant.inference.model_store.other_apps import slug
from assistant.inference.model_store.store import ModelStore
from assistant.text.display import size
from assistant.views.models import ModelEntry

MOST_BYTES = 400_000_000  # For a download without models.


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/build-app", description=__doc__)
    parser.add_argument("--with-models", metavar="NAME", help="carry the encoders and this chat model (or GGUF file)")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "app", help="where to keep what is compiled")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="where to put the packages")
    arguments = parser.parse_args()
    work, output = arguments.work.resolve(), arguments.output.resolve()
    models = fetch_models(arguments.with_models) if arguments.with_models else []
    work.mkdir(parents=True, exist_ok=True)
    llama = portable_llama.build(work)
    app = freeze(build_wheel(output), llama, work)
    licences.collect(app / "licences", (app / "_internal").glob("*.so*"), llama / "LICENSE")
    package(app, models, output)


def fetch_models(chat_model: str) -> list[ModelEntry]:
    shelf = ModelStore()
    chat = shelf.entry(chat_model)
    if chat.kind != "chat":
        sys.exit(f"{chat.name} is an encoder. Name a chat model: the encoders come with it.")
    models = [*(entry for entry in shelf.entries() if entry.kind == "encoder"), chat]
    for model in models:
        print(f"Getting {model.name}", flush=True)
        shelf.pull(model.name)
    return models


def carried_name(model: ModelEntry) -> str:
    """It may have been given as a path, or by another app's name for it."""
    return slug(Path(model.name).name.casefold().removesuffix(".gguf"))


def package(app: Path, models: list[ModelEntry], output: Path) -> None:
    bundled = app / "_internal" / "assistant" / "models" / "bundled"
    for model in models:
        source = ModelStore().path(model.name)
        bundled.mkdir(exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, bundled / model.name)
        else:
            shutil.copyfile(source, bundled / f"{carried_name(model)}.gguf")
    licences.credit_models(app / "licences", models)
    for path in (app, *app.rglob("*")):  # Whatever the builder's umask, everyone may run the app.
        path.chmod(0o755 if path.is_dir() or path.stat().st_mode & 0o100 else 0o644)
    flavour = f"-with-{carried_name(models[-1])}" if models else ""
    name = f"fireside-{PROJECT['version']}{flavour}-{platform.system()}-{platform.machine()}".lower()
    print("Compressing", flush=True)
    with ThreadPoolExecutor(1) as meanwhile:
        archiving, packages = meanwhile.submit(archive, app, output / name), []
        if sys.platform == "linux" and shutil.which("dpkg-deb"):
            packages.append(debian.build(app, output / f"{name}.deb"))
        packages.append(archiving.result())
    for path in packages:
        print(f"{path}: {size(path.stat().st_size)}")
    if not models and any(path.stat().st_size > MOST_BYTES for path in packages):
        sys.exit(f"That is over the limit of {size(MOST_BYTES)}.")


def archive(app: Path, stem: Path) -> Path:
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(stem), "zip", app.parent, app.name))
    path = Path(f"{stem}.tar.xz")
    with xz.writing(path) as stream, tarfile.open(fileobj=stream, mode="w|") as packed:
        packed.add(app, app.name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
    return path


if __name__ == "__main__":
    try:
        main()
    except (FiresideError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
