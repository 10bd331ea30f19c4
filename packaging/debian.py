"""Wraps the app in a .deb. It has no install scripts, so nothing that it does can reach a user's vault."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import xz
from wheels import PROJECT

HERE = Path(__file__).parent
_CONTROL = """\
Package: fireside
Version: {version}
Architecture: {architecture}
Maintainer: Fireside
Installed-Size: {kibibytes}
Depends: libc6 (>= {libc}), zlib1g
Recommends: ca-certificates, xdg-utils
Section: utils
Priority: optional
Description: {summary}
 Chats and memories are encrypted, and never leave this computer.
"""


def build(app: Path, target: Path) -> Path:
    os.umask(0o022)
    with tempfile.TemporaryDirectory(dir=app.parent) as scratch:
        root = Path(scratch, "root")

        def place(path: str) -> Path:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            return root / path

        shutil.copytree(app, place("opt/fireside"), symlinks=True, copy_function=os.link)
        place("usr/bin/fireside").symlink_to("/opt/fireside/fireside")
        place("usr/share/doc/fireside/copyright").symlink_to("/opt/fireside/licences/INDEX.txt")
        shutil.copyfile(HERE / "fireside.desktop", place("usr/share/applications/fireside.desktop"))
        shutil.copyfile(HERE / "fireside.svg", place("usr/share/icons/hicolor/scalable/apps/fireside.svg"))
        control = _CONTROL.format(
            version=PROJECT["version"],
            summary=PROJECT["description"],
            architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
            kibibytes=sum(file.lstat().st_size for file in app.rglob("*")) // 1024,
            libc=platform.libc_ver()[1],
        )
        place("DEBIAN/control").write_text(control, "utf-8")
        plain = Path(scratch, "plain.deb")
        subprocess.run(["dpkg-deb", "--root-owner-group", "-Znone", "--build", root, plain], check=True)
        _compress(plain, target)
    return target


def _compress(plain: Path, target: Path) -> None:
    """dpkg reads xz's filter for machine code, but can't be told to write it."""
    folder = plain.parent
    subprocess.run(["ar", "x", plain], cwd=folder, check=True)
    with (folder / "data.tar").open("rb") as data, xz.writing(folder / "data.tar.xz") as packed:
        shutil.copyfileobj(data, packed)
    target.unlink(missing_ok=True)
    subprocess.run(["ar", "rcD", target, "debian-binary", "control.tar", "data.tar.xz"], cwd=folder, check=True)
