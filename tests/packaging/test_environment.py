"""The set-up's decisions, with pip replaced by a record of what it was asked."""

import importlib.util
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


@pytest.fixture
def setup(tmp_path, monkeypatch):
    """The script as a module. Its `commands` are those it ran; one fails if it has a word from `failing`."""
    spec = importlib.util.spec_from_file_location("environment", ROOT / "packaging" / "environment.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV, module.commands, module.failing = tmp_path, [], ["--only-binary"]

    def succeeds(*command):
        module.commands.append(line := " ".join(map(str, command)))
        return not any(word in line for word in module.failing)

    module._succeeds, module._step = succeeds, lambda _, command: succeeds(*command)
    module.has_compiler = lambda: True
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


def test_a_missing_compiler_is_named_before_anything_long(setup):
    setup.has_compiler = lambda: False
    with pytest.raises(SystemExit, match="build-essential"):
        setup.set_up("")
    assert not any("torch" in command for command in setup.commands)


def test_a_ready_built_llama_needs_no_compiler(setup):
    setup.has_compiler, setup.failing = lambda: False, []
    setup.set_up("dev")
    assert setup.commands[-1].endswith("--constraint requirements.lock --editable .[dev]")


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
