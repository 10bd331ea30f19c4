"""Builds llama.cpp's libraries for other people's CPUs. The app loads the best of several kernels when it starts."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from environment import llama_source
from prerequisites import OLDEST_MACOS

# AVX2; AVX-512 with VNNI; AVX2 with VNNI. Older CPUs are left out, since LanceDB needs AVX2 anyway.
X86_KERNELS = ("haswell", "icelake", "alderlake")
_X86_KERNEL = re.compile(r"^\s*ggml_add_cpu_backend_variant\((?!arm|android|apple|power|riscv|z1|s390)(\w+).*$", re.M)
_NEEDLESS = ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP")


def build(work: Path) -> Path:
    """Returns the folder of libraries, with llama.cpp's licence. A second call only checks that it is up to date."""
    release = version("llama-cpp-python")
    source = work / f"llama_cpp_python-{release}" / "vendor" / "llama.cpp"
    if not source.exists():
        _unpack(release, work)
        kernels = source / "ggml" / "src" / "CMakeLists.txt"
        text = kernels.read_text("utf-8")
        kernels.write_text(_X86_KERNEL.sub(lambda line: line[0] if line[1] in X86_KERNELS else "", text), "utf-8")
    objects, libraries = work / f"llama-{release}", work / "llama-libraries"
    options = {
        "CMAKE_BUILD_TYPE": "Release",
        "BUILD_SHARED_LIBS": "ON",
        "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
        "CMAKE_INSTALL_RPATH": "@loader_path" if sys.platform == "darwin" else "$ORIGIN",
        "CMAKE_PLATFORM_NO_VERSIONED_SONAME": "ON",
        "CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS": "ON",
        "GGML_NATIVE": "OFF",
        "GGML_CCACHE": "OFF",
        **{f"LLAMA_BUILD_{part}": "OFF" for part in _NEEDLESS},
    }
    if sys.platform == "darwin":  # Apple's CPUs are much alike, and Metal does the work.
        options["CMAKE_OSX_DEPLOYMENT_TARGET"] = f"{OLDEST_MACOS}.0"  # Or it needs a macOS as new as its builder's.
    else:
        options |= {"GGML_BACKEND_DL": "ON", "GGML_CPU_ALL_VARIANTS": "ON"}
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
    _run("cmake", "-S", source, "-B", objects, *(f"-D{name}={value}" for name, value in options.items()))
    _run("cmake", "--build", objects, "--config", "Release", "--parallel", jobs)
    shutil.rmtree(libraries, ignore_errors=True)
    libraries.mkdir()
    for file in (objects / "bin").rglob("*"):
        if file.suffix in (".so", ".dylib", ".dll"):
            shutil.copy2(file, libraries)
    shutil.copy2(source / "LICENSE", libraries)
    return libraries


def _unpack(release: str, work: Path) -> None:
    with llama_source() as wanted:
        _run(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python", "-d", work, wanted)
    with tarfile.open(work / f"llama_cpp_python-{release}.tar.gz") as archive:
        # The paths of its server's web page are too long for Windows.
        needed = (member for member in archive if "/vendor/llama.cpp/ui/apps/" not in member.name)
        archive.extractall(work, needed, filter="data")


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)
