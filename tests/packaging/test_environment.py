"""The set-up's decisions, with pip replaced by a record of what it was asked."""

import os
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.packaging.conftest import ROOT


@pytest.fixture
def setup(script, prerequisites, computer, tmp_path, monkeypatch):
    """The script as a module. Its `commands` are those it ran; one fails if it has a word from `failing`."""
    module = script("environment")
    module.VENV, module.commands, module.failing = tmp_path, [], ["--only-binary"]

    def succeeds(*command):
        module.commands.append(line := " ".join(map(str, command)))
        return not any(word in line for word in module.failing)

    module._succeeds, module._step = succeeds, lambda _, command: succeeds(*command)
    module.WINDOWS, module.pythons = False, {module.PYTHON: computer()}  # What each command would say of itself.
    prerequisites.seen_by = lambda *command: module.pythons.get(command[-1])
    prerequisites.has_compiler, prerequisites.BYTES_NEEDED = lambda: True, 0
    monkeypatch.delenv("PYTHON", raising=False)
    monkeypatch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", "1")
    return module


def test_the_lock_pins_every_dependency_and_names_no_host():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    locked = {canonicalize_name(pin.name): pin.specifier for pin in map(Requirement, lines)}
    assert all(str(specifier).startswith("==") for specifier in locked.values())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    for wanted in map(Requirement, project["dependencies"] + extras):
        assert str(locked[canonicalize_name(wanted.name)]).removeprefix("==") in wanted.specifier


def test_a_missing_compiler_is_named_before_anything_long(setup, prerequisites):
    prerequisites.has_compiler = lambda: False
    with pytest.raises(SystemExit, match="build-essential"):
        setup.set_up("")
    assert not any("torch" in command for command in setup.commands)


def test_a_ready_built_llama_needs_no_compiler(setup, prerequisites):
    prerequisites.has_compiler, setup.failing = lambda: False, []
    setup.set_up("dev")
    assert setup.commands[-1].endswith("--constraint requirements.lock --editable .[dev]")


def test_a_full_disk_is_named_before_anything_is_installed(setup, prerequisites):
    prerequisites.BYTES_NEEDED = 10**18
    with pytest.raises(SystemExit, match="Make room"):
        setup.set_up("")
    assert not any("install" in command for command in setup.commands)


@pytest.mark.parametrize(("windows", "other"), [(False, "python3.12"), (True, "-3.12")])
def test_a_venv_of_the_wrong_python_is_made_again_with_one_that_suits(setup, computer, windows, other):
    setup.WINDOWS, setup.failing = windows, []
    setup.pythons = {
        setup.PYTHON: computer(python="3.15"),
        "python3.13": computer(makes_venvs=False),
        other: computer(),
    }
    setup.set_up("")
    assert f"{other} -m venv --clear" in setup.commands[0]


@pytest.mark.parametrize(
    ("changes", "advice"), [({"python": "3.15"}, "this is 3.15"), ({"makes_venvs": False}, "install python3.11-venv")]
)
def test_with_no_python_that_suits_nothing_is_touched(setup, computer, changes, advice):
    setup.pythons = {setup.PYTHON: computer(python="3.15"), "python3": computer(**changes)}
    with pytest.raises(SystemExit, match=advice):
        setup.set_up("")
    assert setup.commands == []


def test_on_windows_llama_is_unpacked_by_url_in_a_short_folder(setup, tmp_path, monkeypatch):
    (links := tmp_path / "links").mkdir()
    (source := links / f"{setup.pinned('llama-cpp-python').replace('-', '_').replace('==', '-')}.tar.gz").touch()
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(links), "TMPDIR": "usual"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(Path, "home", lambda: SimpleNamespace(anchor=tmp_path))
    setup.WINDOWS, setup.PYTHON = True, sys.executable
    with setup.llama_source() as wanted:
        assert wanted == source.as_uri()
        assert Path(os.environ["TMPDIR"]).parent == tmp_path
    assert list(tmp_path.iterdir()) == [links] and Path(os.environ["TMPDIR"]).is_dir()


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere PyTorch has only a CPU build")
def test_it_goes_on_where_there_is_no_cpu_build_of_pytorch(setup, capsys):
    setup.failing.append("+cpu")
    setup.set_up("")
    assert ["--index-url" in command for command in setup.commands if "+cpu" in command] == [False, True]
    assert "--editable" in setup.commands[-1]
    assert "several GB" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="It stands in for exec")
def test_it_sets_up_again_only_when_the_lock_changes(setup, tmp_path, monkeypatch):
    started, set_ups = [], []
    monkeypatch.setattr(setup.os, "execv", lambda _, command: started.append(command[1:]))
    setup.LOCK, setup.JOBS, setup.set_up = tmp_path / "lock", {"run": ("", [sys.executable])}, set_ups.append
    for pins in ("a==1", "a==1", "a==2"):
        setup.LOCK.write_text(pins)
        setup.main("run", "--help")
    assert (len(set_ups), started) == (2, [["--help"]] * 3)
