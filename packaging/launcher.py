"""Where the self-contained app starts."""

import ctypes
import os
import sys
from pathlib import Path

TOO_OLD = (
    "This computer's processor is too old for Fireside, which needs AVX2: "
    "most Intel processors since 2013, and AMD's since 2015, have it."
)


def cpu_will_do() -> bool:
    """llama.cpp's plainest x86 kernels ask the CPU itself whether they can run."""
    kernels = Path(__file__).parent.glob("llama_cpp/lib/*ggml-cpu-haswell.*")
    return all(ctypes.CDLL(str(library)).ggml_backend_score() > 0 for library in kernels)


def heed_pth_files(folder: Path) -> None:
    """A frozen Python reads none. On Windows, `mcp` imports pywin32, which has its modules found by one."""
    if any(name.endswith(".pth") for name in os.listdir(folder)):  # noqa: PTH208 - Every start pays for this.
        import site

        site.addsitedir(str(folder))


def main() -> None:
    # Programs that we start, such as the user's editor, must not be handed our libraries.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.get("LD_LIBRARY_PATH_ORIG"):
        os.environ["LD_LIBRARY_PATH"] = original
    heed_pth_files(Path(__file__).parent)
    if sys.argv[1:] == ["--read-documents"]:  # As assistant/documents/worker.py starts it.
        from assistant.documents.worker import serve

        serve()
        sys.exit()

    from assistant import cli

    if not cpu_will_do():
        cli.complain(TOO_OLD, sys.argv[1:])
        sys.exit(1)
    cli.main()


if __name__ == "__main__":
    main()
