"""The `fireside` command. Its modules import the heavy parts inside each command, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from assistant.cli import output
from assistant.errors import FiresideError

_INTERRUPTED = 128 + signal.SIGINT
_PIPE_CLOSED = 141


def main() -> NoReturn:
    gc.set_threshold(50_000)  # At the default of 700, collections take a tenth of the time of the heavy imports.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale, and a terminal whatever it can show.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), _unwind)
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains again as it exits.
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    """Carry out one command line, and return its exit code."""
    try:
        from assistant.cli.app import build

        build().main(arguments, prog_name="fireside")
    except SystemExit as ending:
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except output.PipeClosed:
        return _PIPE_CLOSED
    except FiresideError as error:
        output.note(str(error))
        return error.exit_code
    except Exception as error:
        from assistant.tui.terminal import crash_report

        output.note(crash_report(error))
        return 1
    return 0


def _unwind(number: int, _: FrameType | None) -> None:
    """A closed terminal or a `kill` keeps the reply so far, as Ctrl+C does."""
    raise SystemExit(128 + number)
