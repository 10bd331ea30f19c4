"""What Fireside needs of a computer, and what to tell someone whose computer lacks it.

The limits are those of the wheels in requirements.lock. This must run on an old Python, to say that it is old.
As a program, it describes the Python that runs it.
"""

from __future__ import annotations

import ctypes
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

PYTHONS = ("3.13", "3.12", "3.11", "3.14")  # In order of preference.
OLDEST_MACOS = 14
OLDEST_GLIBC = (2, 28)
BYTES_NEEDED = 3_000_000_000
SKIP = "FIRESIDE_SKIP_CHECKS"
_LONGEST_FOLDER = 60  # Of Windows' 259 characters, .venv takes 25, and a file of PyTorch's 171.
_WINDOWS_AVX2 = 40  # PF_AVX2_INSTRUCTIONS_AVAILABLE
_GET_PYTHON = {
    "linux": "Install one with your package manager, or with `uv python install 3.13`",
    "darwin": "Install one from python.org, or with `brew install python@3.13`",
    "win32": "Install one with `winget install Python.Python.3.13 --architecture x64`",
}
COMPILER_ADVICE = """Fireside compiles llama.cpp, and found no working C++17 compiler. Install one, then run this again:
  Debian, Ubuntu   sudo apt install build-essential
  Fedora           sudo dnf install gcc gcc-c++ make
  Arch             sudo pacman -S base-devel
  macOS            xcode-select --install
  Windows          Visual Studio Build Tools, with "Desktop development with C++\""""


class Computer(NamedTuple):
    """As one Python sees it."""

    system: str  # As in sys.platform.
    release: list[int]  # Of macOS, or on Linux of glibc. Empty if there is none.
    machine: str  # What that Python was built for.
    apple_silicon: bool
    lacks_avx2: bool
    python: str
    variant: str  # Empty for the usual 64-bit CPython.
    makes_venvs: bool


def this_computer() -> Computer:
    windows, mac = sys.platform == "win32", sys.platform == "darwin"
    machine = sysconfig.get_platform().rpartition("-")[2] if windows else platform.machine()
    machine = {"amd64": "x86_64", "aarch64": "arm64"}.get(machine, machine)
    release = _output("/usr/sbin/sysctl", "-n", "kern.osproductversion") if mac else _glibc()
    variants = {
        platform.python_implementation(): platform.python_implementation() != "CPython",
        "32-bit": sys.maxsize < 2**32,
        "free-threaded": sysconfig.get_config_var("Py_GIL_DISABLED"),
    }
    return Computer(
        system=sys.platform,
        release=[int(number) for number in re.findall(r"\d+", release or "")[:2]],
        machine=machine,
        apple_silicon=mac and _output("/usr/sbin/sysctl", "-n", "hw.optional.arm64") == "1",
        lacks_avx2=machine == "x86_64" and _lacks_avx2(),
        python=".".join(platform.python_version_tuple()[:2]),
        variant=", ".join(name for name, applies in variants.items() if applies),
        makes_venvs=bool(find_spec("ensurepip")),
    )


def seen_by(*python: str | Path) -> Computer | None:
    """None if that command starts no Python."""
    try:
        return Computer(*json.loads(_output(*python, "-I", __file__) or ""))
    except (ValueError, TypeError):
        return None


def problem(computer: Computer) -> str | None:
    if os.environ.get(SKIP):
        return None
    if hopeless := _problem_with_system(computer):
        return f"{hopeless} (To try all the same, set {SKIP}=1.)"
    return _problem_with_python(computer)


def _problem_with_system(computer: Computer) -> str | None:
    system, release, machine = computer.system, tuple(computer.release), computer.machine
    if system not in _GET_PYTHON:
        return f"Fireside runs on Linux, macOS and Windows. Its libraries are not built for {system}."
    if system == "darwin" and machine != "arm64" and not computer.apple_silicon:
        return (
            "Fireside can't run on macOS with an Intel processor, as PyTorch is no longer built for it. "
            "Use a Mac with Apple silicon, or Linux on this one."
        )
    if system == "darwin" and release and release < (OLDEST_MACOS,):
        return (
            f"Fireside needs macOS {OLDEST_MACOS} or later, and this is {release[0]}. "
            "Upgrade it in System Settings, under Software Update."
        )
    if system == "win32" and machine == "arm64":
        return (
            "Fireside's libraries are not built for Windows on Arm. "
            "Run `wsl --install`, and install Fireside in the Linux that it gives you."
        )
    if system == "linux" and machine not in ("x86_64", "arm64"):
        return f"Fireside needs a 64-bit Linux on x86 or Arm, and this one is for {machine}."
    if system == "linux" and release < OLDEST_GLIBC:
        found = f"glibc {_dotted(release)}" if release else "another C library"
        return (
            f"Fireside needs a Linux with glibc {_dotted(OLDEST_GLIBC)} or later, and this one has {found}. "
            "Use a recent Debian, Ubuntu or Fedora, if only in a container."
        )
    if computer.lacks_avx2:
        return (
            "Fireside needs a processor with AVX2: most Intel ones since 2013, and AMD's since 2015, have it. "
            "In a virtual machine, set the processor's type to that of the host."
        )
    return None


def _problem_with_python(computer: Computer) -> str | None:
    advice = f"{_GET_PYTHON[computer.system]}, and run this again."
    if computer.python not in PYTHONS:
        return f"Fireside needs Python {min(PYTHONS)} to {max(PYTHONS)}, and this is {computer.python}. {advice}"
    if computer.variant:
        return f"Fireside needs the usual 64-bit Python, and this one is {computer.variant}. {advice}"
    if computer.apple_silicon and computer.machine != "arm64":
        return f"Fireside needs a Python for Apple silicon, and this one runs as Intel's, under Rosetta. {advice}"
    return None


def problem_with_folder(folder: Path) -> str | None:
    if os.environ.get(SKIP):
        return None
    if len(str(folder)) > _LONGEST_FOLDER and _paths_are_limited():
        return (
            f"Windows limits the length of a path, and some of PyTorch's would be too long under {folder}. "
            f"Move this folder to a path of {_LONGEST_FOLDER} characters or fewer, and run this again."
        )
    free = shutil.disk_usage(folder).free
    if free >= BYTES_NEEDED:
        return None
    return (
        f"Fireside's libraries need about {BYTES_NEEDED / 1e9:.0f} GB, and {folder} has {free / 1e9:.1f} GB free. "
        "Make room, or move it to another disk, and run this again."
    )


def has_compiler() -> bool:
    if sys.platform == "win32":
        finder = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer", "vswhere.exe")
        tools = "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"  # Visual Studio may be there without them.
        found = _output(finder, "-prerelease", "-products", "*", "-requires", tools, "-property", "installationPath")
        return bool(found) or any(map(shutil.which, ("cl", "clang++", "g++")))
    # On macOS the command exists even when the compiler does not, and elsewhere it may be old or lack its headers.
    compilers = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    trial = ("-std=c++17", "-fsyntax-only", "-include", "filesystem", "-x", "c++", os.devnull)
    return any(_output(*shlex.split(compiler), *trial) is not None for compiler in compilers)


def _lacks_avx2() -> bool:
    """False where it can't be told."""
    if sys.platform == "win32":
        return not ctypes.windll.kernel32.IsProcessorFeaturePresent(_WINDOWS_AVX2)
    try:
        flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text("utf-8", "replace"), re.MULTILINE)
    except OSError:
        return False
    return bool(flags and "avx2" not in flags[1].split())


def _paths_are_limited() -> bool:
    if sys.platform != "win32":
        return False
    return not ctypes.windll.ntdll.RtlAreLongPathsEnabled() & 0xFF  # It returns one byte.


def _glibc() -> str | None:
    try:
        return os.confstr("CS_GNU_LIBC_VERSION")
    except (AttributeError, OSError, ValueError):
        return None


def _dotted(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))


def _output(*command: str | Path) -> str | None:
    """None if it fails."""
    try:
        done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").strip()


if __name__ == "__main__":
    print(json.dumps(this_computer()))
