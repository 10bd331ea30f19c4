"""Makes or updates .venv from the lock file, then runs the app, the tests or the app's build in it.

Usage: python packaging/environment.py run|test|build [ARGUMENT...]. It needs only the standard library,
of Python 3.8 or later.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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


def main(job: str, *arguments: str) -> NoReturn:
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
    import prerequisites  # Only here, as an ordinary start has no need of it.

    in_use = prerequisites.seen_by(PYTHON)
    unsuitable = bool(in_use and prerequisites.problem(in_use))
    python = suitable_python() if unsuitable or not _succeeds(PYTHON, "-m", "pip", "--version") else None
    if (python or not _has_torch()) and (problem := prerequisites.problem_with_folder(ROOT)):
        sys.exit(problem)
    if extra == "app" and not (shutil.which("cmake") and prerequisites.has_compiler()):
        sys.exit(f"Building the app needs CMake, and a compiler.\n{prerequisites.COMPILER_ADVICE}")
    if python:
        _make_venv(python, afresh=unsuitable)
    must_compile = not _succeeds(*_pip("--no-deps", "--only-binary=:all:", pinned("llama-cpp-python")))
    if must_compile and not prerequisites.has_compiler():
        sys.exit(prerequisites.COMPILER_ADVICE)
    if sys.platform == "linux":  # Elsewhere the usual PyTorch is the CPU one.
        _install_cpu_torch()
    if must_compile:
        os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
        lean = f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={ROOT.as_posix()}/packaging/library_only.cmake"
        with llama_source() as llama:
            _step("Compiling llama.cpp. This happens once, and takes 2 to 15 minutes", _pip("--no-deps", lean, llama))
    project = f".[{extra}]" if extra else "."
    _step("Installing Fireside and its libraries", _pip("--constraint", LOCK.name, "--editable", project))


def pinned(name: str) -> str:
    return re.findall(rf"^{name}==[^\s;]+", LOCK.read_text("utf-8"), re.MULTILINE)[0]


def suitable_python() -> list[str]:
    """The command of the first Python that will do. With none, it stops and says what is wrong with the first."""
    from prerequisites import PYTHONS, problem, seen_by

    candidates = [[os.environ["PYTHON"]]] if os.environ.get("PYTHON") else []
    candidates += [[getattr(sys, "_base_executable", sys.executable)]]  # Not that of a .venv that is to be replaced.
    candidates += [["py", f"-{version}"] for version in PYTHONS if WINDOWS]
    candidates += [[f"python{version}"] for version in (*PYTHONS, "3", "")]
    problems, without_venv = [], []
    for python in candidates:
        if not (computer := seen_by(*python)):
            continue
        if reason := problem(computer):
            problems.append(reason)
        elif computer.makes_venvs:
            return python
        else:
            package = f"python{computer.python}-venv"
            without_venv.append(f"Python lacks its venv module. Run `sudo apt install {package}`, then this again.")
    sys.exit([*without_venv, *problems, "No Python here starts. Install one, and run this again."][0])


@contextmanager
def llama_source() -> Iterator[str]:
    """What to ask pip for, so that llama-cpp-python's source can be unpacked within Windows' 259 characters a path.

    Its longest path has 190. Asked by name, pip puts 72 before that, besides the temporary folder. By URL, it puts 24.
    """
    wanted = pinned("llama-cpp-python")
    if not WINDOWS:
        yield wanted
        return
    with ExitStack() as afterwards:
        afterwards.callback(os.environ.update, TMPDIR=tempfile.gettempdir())
        with suppress(OSError):  # Then the usual folder must do, as it does for all but a long user name.
            short = tempfile.mkdtemp(prefix="", dir=Path.home().anchor)
            afterwards.callback(shutil.rmtree, short, ignore_errors=True)
            os.environ["TMPDIR"] = short
        yield _source_url(*wanted.split("==")) or wanted


def _source_url(name: str, version: str) -> str | None:
    """From pip, which knows the user's index, proxy and certificates."""
    command = [PYTHON, "-m", "pip", "index", "versions", "--no-input", "-vv", name]
    links = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout.decode(errors="replace")
    found = re.search(rf"\w+://\S+-{re.escape(version)}\.tar\.gz(#sha256=\w+)?", links)
    return found[0] if found and "****" not in found[0] else None  # Those stars stand for a password.


def _make_venv(python: list[str], *, afresh: bool) -> None:
    _say(f"Making {VENV}{' again, as its Python does not suit Fireside' if afresh else ''}")
    made = _succeeds(*python, "-m", "venv", *(["--clear"] if afresh else []), VENV)
    if not (made and _succeeds(PYTHON, "-m", "pip", "--version")):
        sys.exit(f"Python can't make {VENV}. If it exists, delete it. Check that you may write in {ROOT}.")


def _has_torch() -> bool:
    installed = f"{pinned('torch').replace('==', '-')}*.dist-info"
    return any(VENV.glob(f"{'Lib' if WINDOWS else 'lib/*'}/site-packages/{installed}"))


def _install_cpu_torch() -> None:
    if _has_torch():
        return
    _say("Installing PyTorch for the CPU (200 MB)")
    for source in ([], ["--index-url", _PYTORCH_CPU_INDEX, "--retries=1", "--timeout=20"]):
        if _succeeds(*_pip("--no-deps", *source, f"{pinned('torch')}+cpu")):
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
    with ExitStack() as held:
        log = held.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        held.enter_context(process)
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
