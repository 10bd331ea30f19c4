"""Builds Fireside's wheel."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from environment import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def build_wheel(folder: Path) -> Path:
    """From a copy of the source, since setuptools would pack whatever an earlier build left in the checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("assistant", "models"):
            shutil.copytree(ROOT / name, Path(scratch, name), ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, scratch)
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", scratch, scratch], check=True)
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(next(Path(scratch).glob("*.whl")), folder))
