import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch):
    """Loads a fresh copy of one of packaging/'s modules, which the others then import."""

    def load(name):
        spec = importlib.util.spec_from_file_location(name, ROOT / "packaging" / f"{name}.py")
        monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def prerequisites(script, monkeypatch):
    monkeypatch.delenv("FIRESIDE_SKIP_CHECKS", raising=False)
    return script("prerequisites")


@pytest.fixture
def computer(prerequisites):
    """Makes up a computer: one that will do, but for the changes given."""
    return prerequisites.Computer("linux", [2, 28], "x86_64", False, False, "3.11", "", True)._replace
