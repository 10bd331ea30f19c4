"""Makes or updates .venv from the lock file, then runs the app, the tests or the app's build in it.

Usage: python packaging/environment.py run|test|build [ARGUMENT...]. It needs only the standard library.
"""

import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "requirements.lock"
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
PROGRAMS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = PROGRAMS / ("python.exe" if WINDOWS else "python")

# For each job: the extra dependencies that it needs, and its command.
JOBS: dict[str, tuple[str, list[str | Path]]] = {
    "run": ("", [PROGRAMS / ("fireside.exe" if WINDOWS else "fireside")]),
    "test": ("dev", [PYTHON, "-m", "pytest"]),
    "build": ("app", [PYTHON, ROOT / "packaging" / "build.py"]),
}
_PYTORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 30
_COMPILER_ADVICE = """Fireside compiles llama.cpp, and found no C++ compiler. Install one, then run this again:
  Debian, Ubuntu   sudo apt install build-essential
  Fedora           sudo dnf install gcc gcc-c++ make
  Arch             sudo pacman -S base-devel
  macOS            xcode-select --install
  Windows          Visual Studio Build Tools, with "Desktop development with C++\""""


def main(job: str, *arguments: str) -> NoReturn:
    if sys.version_info < (3, 11):  # noqa: UP036 - Windows starts this with whichever Python it has.
        sys.exit("Fireside needs Python 3.11 or later.")
    extra, command = JOBS[job]
    # A moved checkout needs the project installed again, so its path counts too.
    wanted = hashlib.sha256(os.fsencode(ROOT) + LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"ready-to-{job}"
    if not (Path(command[0]).exists() and stamp.exists() and stamp.read_text("ascii") == wanted):
        set_up(extra)
        stamp.write_text(wanted, "ascii")
    if job == "test":
        os.chdir(ROOT)
    if WINDOWS:  # It has no exec.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the command too, which decides what it means.
        sys.exit(subprocess.call([*command, *arguments]))
    os.execv(command[0], [*command, *arguments])


def set_up(extra: str) -> None:
    if not _succeeds(PYTHON, "-m", "pip", "--version"):
        _make_venv()
    llama = pinned("llama-cpp-python")
    must_compile = not _succeeds(*_pip("--no-deps", "--only-binary=:all:", llama))
    if must_compile and not has_compiler():
        sys.exit(_COMPILER_ADVICE)
    if sys.platform == "linux":  # Elsewhere the usual PyTorch is the CPU one.
        _install_cpu_torch()
    if must_compile:
        os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
        lean = f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={ROOT.as_posix()}/packaging/library_only.cmake"
        _step("Compiling llama.cpp. This happens once, and takes 2 to 15 minutes", _pip("--no-deps", lean, llama))
    project = f".[{extra}]" if extra else "."
    _step("Installing Fireside and its libraries", _pip("--constraint", LOCK.name, "--editable", project))


def pinned(name: str) -> str:
    return re.findall(rf"^{name}==[^\s;]+", LOCK.read_text("utf-8"), re.MULTILINE)[0]


def has_compiler() -> bool:
    if WINDOWS:
        finder = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio", "Installer", "vswhere.exe")
        return finder.exists() or any(map(shutil.which, ("cl", "clang++", "g++")))
    # On macOS the command exists even when the compiler does not, so it must be run.
    compilers = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    return any(_succeeds(*shlex.split(compiler), "--version") for compiler in compilers)


def _make_venv() -> None:
    _say(f"Making {VENV}")
    if not (_succeeds(sys.executable, "-m", "venv", VENV) and _succeeds(PYTHON, "-m", "pip", "--version")):
        sys.exit(
            f"Python can't make {VENV}. If it exists, delete it. "
            "On Debian and Ubuntu, install the missing part of Python: sudo apt install python3-venv"
        )


def _install_cpu_torch() -> None:
    torch = pinned("torch")
    if any(VENV.glob(f"lib/*/site-packages/{torch.replace('==', '-')}*.dist-info")):
        return
    _say("Installing PyTorch for the CPU (200 MB)")
    for source in ([], ["--index-url", _PYTORCH_CPU_INDEX, "--retries=1", "--timeout=20"]):
        if _succeeds(*_pip("--no-deps", *source, f"{torch}+cpu")):
            return
    _say("No CPU build of PyTorch can be had from here. The usual one works too, but is several GB")


def _pip(*arguments: str) -> list[str | Path]:
    return [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-input", *arguments]


def _succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        return False


def _step(label: str, command: list[str | Path]) -> None:
    """Shows that it is alive while the command runs, and the command's output only if it fails."""
    _say(label)
    started = time.monotonic()
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        while process.returncode is None:
            try:
                process.wait(_SECONDS_BETWEEN_SIGNS_OF_LIFE)
            except subprocess.TimeoutExpired:
                _say(f"  still working, after {(time.monotonic() - started) / 60:.1f} minutes")
        if process.returncode:
            log.seek(0)
            sys.exit(
                f"{''.join(log.readlines()[-40:])}\nSet-up failed, for the reason above. Mend it and run this again."
            )


def _say(text: str) -> None:
    # Standard output belongs to the command, which may be in a pipe.
    print(f"{text}.", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
