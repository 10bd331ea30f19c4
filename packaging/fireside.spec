# PyInstaller's recipe for the app: one folder, so that nothing is unpacked at start. build.py runs it.
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import licences

installed, llama = map(Path, sys.argv[1:])
libraries = licences.dependencies()

UNUSED = re.compile(
    r"torch/(bin/(?!torch_shm_manager)|test/|include/|share/|lib/lib\w*(test|aoti_custom|backend_with))"
    r"|pyarrow/(include|src|tests)/|llama_cpp/lib/|.*\.(pyi|pxd|pyx|h|hpp|cuh|a|lib)$"
)
GPU_LIBRARY = re.compile(r"(?i)(^|/)(lib)?(cudart|cublas|cudnn|nccl|nvrtc|torch_cuda|c10_cuda)[^/]*\.(so|dll)")
OLD_LLAMA = re.compile(r"(lib)?(llama|ggml|mtmd)[^/]*\.(so|dll|dylib)")

own = [file.relative_to(installed) for file in (installed / "assistant").rglob("*") if file.is_file()]
modules = [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in own if file.suffix == ".py"]
data = [(installed / file, file.parent) for file in own if file.suffix not in (".py", ".pyc")]
data += [(folder, folder.name) for folder in installed.glob("*.dist-info")]
for name in libraries:
    data += copy_metadata(name)
# These import their parts, or read files, by names that they work out when they run.
for package in ("chardet", "rich", "sentence_transformers", "shellingham", "textual"):
    modules += collect_submodules(package)
    data += collect_data_files(package)
# Whatever else is in the environment stays out, even where a library would use it if it were there.
strangers = [
    module
    for module, owners in packages_distributions().items()
    if module.isidentifier() and module != "assistant" and not any(owner in libraries for owner in owners)
]

analysis = Analysis(
    [str(Path(SPECPATH, "launcher.py"))],
    pathex=[str(installed)],
    hiddenimports=[module for module in modules if not module.startswith("assistant.models.")],
    datas=[(str(source), str(target)) for source, target in data],
    excludes=[*sorted(strangers), "hf_xet", "readline", "tkinter", "pyarrow.flight", "pyarrow._flight"],
)


def kept(entries):
    names = {entry: Path(entry[0]).as_posix() for entry in entries}
    dropped = {entry[0] for entry, name in names.items() if UNUSED.match(name) or OLD_LLAMA.match(name)}
    return [entry for entry in entries if entry[0] not in dropped and not (entry[2] == "SYMLINK" and entry[1] in dropped)]


files = kept(analysis.binaries + analysis.datas)
if on_gpu := [name for name, _, _ in files if GPU_LIBRARY.search(Path(name).as_posix())]:
    sys.exit(f"The app must hold no CUDA, but has {on_gpu[0]}. Install a CPU build of PyTorch in .venv.")
files += [(f"llama_cpp/lib/{file.name}", str(file), "BINARY") for file in llama.iterdir() if file.suffix]

executable = EXE(PYZ(analysis.pure), analysis.scripts, name="fireside", exclude_binaries=True, console=True)
app = COLLECT(executable, files, name="fireside")
licences.collect(Path(app.name, "licences"), [source for _, source, _ in files], llama / "LICENSE")
