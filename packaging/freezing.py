"""Makes the app's folder, which runs as it is: nothing is unpacked at start.

PyInstaller supplies Python, its standard library and the system's libraries. The other libraries are laid beside them
as pip installed them. Several import their parts by computed names or read their own source, which PyInstaller's
analysis misses, and that analysis is also much slower than the rest of the build.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, distribution
from importlib.util import find_spec
from pathlib import Path

import PyInstaller
import stripping
from packaging.requirements import Requirement
from PyInstaller.utils.hooks import collect_submodules
from wheels import PIP, PROJECT

_UNUSED_FILES = re.compile(
    r"\.\./|hf_xet/|llama_cpp/lib/|(bin|include|lib|lib64)/|.*/__pycache__/"
    r"|torch/(bin/(?!torch_shm_manager)|test/|include/|share/|lib/lib\w*(test|aoti_custom|backend_with))"
    r"|pyarrow/(include/|src/|[^/]*flight)|(networkx|numpy|pyarrow|scipy|sklearn|sympy)/(.*/)?tests/"
    r"|pyarrow/(libarrow_(s3|gcs|azure)\.so|_(s3|gcs|azure)fs\..*\.so$)"  # Cloud storage, which it can do without.
    r"|onnxruntime/capi/libonnxruntime\.so\.|cv2/data/.*\.xml"
    r"|.*\.(pxd|pyx|h|hpp|cuh|a|lib)$|.*/direct_url\.json$"
    r"|distutils-precedence\.pth"  # The launcher heeds the other .pth files.
)
# Of transformers' hundreds of models. The rest still work, from their source.
_NOT_COMPILED = (
    r"transformers.models.(?!auto|bert|bloom|deberta|encoder_decoder|modernbert)\w+.(model|modular|convert|\w*process)"
)
_UNUSED_MODULES = {
    *(
        "antigravity",
        "distutils",
        "ensurepip",
        "idlelib",
        "lib2to3",
        "pydoc_data",
        "readline",
        "nis",
        "_dbm",
        "_gdbm",
        "this",
    ),
    *("tkinter", "turtle", "turtledemo", "venv"),
}
_CUDA = re.compile(r"(?i)(lib)?(cudart|cublas|cudnn|nccl|nvrtc|torch_cuda|c10_cuda).*\.(so|dll)")


def freeze(wheel: Path, llama: Path, work: Path) -> Path:
    libraries, own, app = _gather_libraries(work / "libraries"), work / "own", work / "frozen" / "fireside"
    shutil.rmtree(own, ignore_errors=True)
    subprocess.run([*PIP, "install", "--no-deps", "--no-compile", "--target", own, wheel], check=True)
    for path in (own / "bin", *own.glob("*/direct_url.json")):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    _compile(own)
    _run_pyinstaller(llama, work)
    for library in (app / "_internal").rglob("*.so*"):
        stripping.strip(library)
    for folder in (libraries, own):
        shutil.copytree(folder, app / "_internal", copy_function=os.link, dirs_exist_ok=True)
    # PyInstaller was shown llama.cpp only to learn what it links to. A second copy would be loaded beside the first.
    (app / "_internal" / "llama_cpp" / "lib").mkdir()
    for library in llama.glob("*.*"):
        (app / "_internal" / library.name).unlink()
        shutil.copy(library, app / "_internal" / "llama_cpp" / "lib")
    return app


def dependencies() -> dict[str, Distribution]:
    """Every installed library that Fireside needs, directly or not."""
    found: dict[str, Distribution] = {}
    waiting, seen = [(line, "") for line in PROJECT["dependencies"]], set()
    while waiting:
        line, extra = wanted = waiting.pop()
        needed = Requirement(line)
        if wanted not in seen and (not needed.marker or needed.marker.evaluate({"extra": extra})):
            seen.add(wanted)
            library = distribution(needed.name)
            found[library.name] = library
            waiting += [(line, extra) for line in library.requires or () for extra in ("", *needed.extras)]
    return found


def _gather_libraries(cache: Path) -> Path:
    files = {str(file): Path(file.locate()) for library in dependencies().values() for file in library.files or ()}
    files = {name: path for name, path in sorted(files.items()) if not _UNUSED_FILES.match(name)}
    if cuda := next((name for name, path in files.items() if _CUDA.match(path.name)), None):
        sys.exit(f"The app must hold no CUDA, and .venv has {cuda}. Make .venv again with a CPU build of PyTorch.")
    # The names include each library's version.
    recipe = repr([sys.version, *(Path(code).read_bytes() for code in (__file__, stripping.__file__)), *files])
    folder = cache / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    if not folder.exists():
        print("Gathering and compiling the libraries", flush=True)
        shutil.rmtree(cache, ignore_errors=True)
        for name, path in files.items():
            (target := cache / "unfinished" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
            stripping.strip(target)
        _compile(cache / "unfinished")
        (cache / "unfinished").rename(folder)
    return folder


def _compile(folder: Path) -> None:
    """Not tied to the files' times, which unpacking may change. A few libraries hold files that do not compile."""
    python = sys.executable, "-X", "no_debug_ranges"  # Columns for tracebacks are a third of the compressed code.
    options = "-qq", "-j0", "--invalidation-mode=unchecked-hash", "-x", _NOT_COMPILED, "-s", folder
    subprocess.run([*python, "-m", "compileall", *options, folder], check=False)


def _run_pyinstaller(llama: Path, work: Path) -> None:
    hooks = work / "hooks"
    hooks.mkdir(exist_ok=True)
    # In a hook, because Windows limits the length of a command.
    (hooks / "hook-ctypes.py").write_text(f"hiddenimports = {_standard_library()}", "utf-8")
    options = [
        *("--name=fireside", "--onedir", "--console", "--noconfirm", "--noupx", "--log-level=WARN"),
        "--debug=noarchive",  # Unzipping each module would add a tenth to a quick command.
        *(f"--specpath={work}", f"--workpath={work / 'analysis'}", f"--distpath={work / 'frozen'}"),
        *(f"--additional-hooks-dir={folder}" for folder in (hooks, Path(__file__).with_name("hooks"))),
        f"--paths={Path(PyInstaller.__file__).parent / 'hooks' / 'rthooks'}",
        *(f"--exclude-module={module}" for module in ("assistant", "setuptools", *sorted(_UNUSED_MODULES))),
        *(f"--add-binary={library}:." for library in sorted(llama.glob("*.*"))),
    ]
    if sys.platform == "win32":  # Libraries built for the stable ABI link to it, and PyInstaller is shown none of them.
        options.append(f"--add-binary={Path(sys.base_prefix, 'python3.dll')}:.")
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, Path(__file__).with_name("launcher.py")], check=True)


def _standard_library() -> list[str]:
    modules = []
    for name in sorted(sys.stdlib_module_names - _UNUSED_MODULES):
        if not name.startswith("_") or name in ("__future__", "_strptime"):
            spec = find_spec(name)
            if spec and spec.submodule_search_locations:
                modules += collect_submodules(
                    name, lambda part: not re.search(r"\.(tests?|__main__)\b", part), "ignore"
                )
            elif spec:
                modules.append(name)
    return modules
