"""Which computers are turned away, and what they are told."""

import io
import os
import platform
import runpy
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.specifiers import SpecifierSet

from tests.packaging.conftest import ROOT

MAC = {"system": "darwin", "release": [14, 0], "machine": "arm64", "apple_silicon": True}
WINDOWS = {"system": "win32", "release": []}


@pytest.mark.parametrize("changes", [{}, {"machine": "arm64"}, {"python": "3.14"}, MAC, WINDOWS])
def test_what_the_wheels_cover_is_let_through(prerequisites, computer, changes):
    assert prerequisites.problem(computer(**changes)) is None


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"python": "3.15"}, "3.11 to 3.14, and this is 3.15"),
        (MAC | {"python": "3.9"}, "brew install"),
        (WINDOWS | {"machine": "win32", "variant": "32-bit"}, "winget install"),
        ({"variant": "free-threaded"}, "is free-threaded"),
        (MAC | {"machine": "x86_64", "apple_silicon": False, "python": "3.9"}, "Intel processor"),
        (MAC | {"machine": "x86_64"}, "Rosetta"),
        (MAC | {"release": [13, 7]}, "macOS 14 or later, and this is 13"),
        (WINDOWS | {"machine": "arm64"}, "wsl --install"),
        ({"release": [2, 27]}, "has glibc 2.27"),
        ({"release": []}, "another C library"),
        ({"machine": "armv7l"}, "64-bit Linux"),
        ({"system": "freebsd14"}, "not built for freebsd14"),
        ({"lacks_avx2": True}, "AVX2"),
    ],
)
def test_the_rest_is_told_what_to_do(prerequisites, computer, monkeypatch, changes, advice):
    assert advice in prerequisites.problem(computer(**changes))
    monkeypatch.setenv("FIRESIDE_SKIP_CHECKS", "1")
    assert prerequisites.problem(computer(**changes)) is None


def test_it_sees_this_computer_and_no_python_where_there_is_none(prerequisites, tmp_path):
    assert prerequisites.seen_by(sys.executable) == prerequisites.this_computer()
    assert prerequisites.problem(prerequisites.this_computer()) is None
    assert prerequisites.seen_by(tmp_path / "python") is None


def test_it_reads_what_other_systems_say_of_themselves(prerequisites, monkeypatch):
    answers = {"kern.osproductversion": "13.7.1", "hw.optional.arm64": "1"}
    prerequisites._output = lambda *command: answers[command[-1]]
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    prerequisites.sys = SimpleNamespace(platform="darwin", maxsize=sys.maxsize)
    assert prerequisites.this_computer()[:4] == ("darwin", [13, 7], "arm64", True)

    prerequisites.sys.platform = "win32"
    kernel = SimpleNamespace(IsProcessorFeaturePresent=lambda _: 0)
    prerequisites.ctypes = SimpleNamespace(windll=SimpleNamespace(kernel32=kernel))
    for built_for, advice in (("win-arm64", "Windows on Arm"), ("win-amd64", "AVX2")):
        monkeypatch.setattr(sysconfig, "get_platform", lambda built_for=built_for: built_for)
        assert advice in prerequisites.problem(prerequisites.this_computer())


@pytest.mark.skipif(sys.platform != "linux", reason="It stands in for /proc")
@pytest.mark.parametrize(("flags", "lacks"), [("sse2 avx", True), ("avx avx2 fma", False)])
def test_it_reads_the_processors_flags(prerequisites, monkeypatch, flags, lacks):
    monkeypatch.setattr(Path, "open", lambda *_, **__: io.StringIO(f"processor\t: 0\nflags\t\t: {flags}\n"))
    assert prerequisites._lacks_avx2() is lacks


def test_a_full_disk_and_a_deep_folder_on_windows_are_refused(prerequisites, monkeypatch):
    deep = Path("a" * 61)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))
    prerequisites._paths_are_limited = lambda: True
    assert "60 characters" in prerequisites.problem_with_folder(deep)
    prerequisites._paths_are_limited = lambda: False
    assert prerequisites.problem_with_folder(deep) is None
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    assert "1.0 GB free" in prerequisites.problem_with_folder(deep)


@pytest.mark.skipif(os.name == "nt" or not shutil.which("g++"), reason="It runs g++")
def test_a_compiler_must_compile(prerequisites, monkeypatch):
    for compiler, works in (("g++", True), ("g++ -nostdinc++", False), ("no-such-compiler", False)):
        monkeypatch.setenv("CXX", compiler)
        assert prerequisites.has_compiler() is works


def test_the_metadata_allows_the_same_pythons(prerequisites):
    allowed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    assert set(allowed.filter(f"3.{minor}" for minor in range(30))) == set(prerequisites.PYTHONS)


def test_pip_is_stopped_by_the_same_check(prerequisites, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setitem(sys.modules, "setuptools", SimpleNamespace(setup=lambda: None))
    monkeypatch.setattr(platform, "python_implementation", lambda: "PyPy")
    with pytest.raises(SystemExit, match="is PyPy"):
        runpy.run_path("setup.py")
