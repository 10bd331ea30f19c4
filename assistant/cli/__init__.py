"""The `fireside` command. Its modules import the heavy parts inside each command, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
import threading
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
    threading.excepthook = _thread_ended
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
        complain(str(error), arguments)
        return error.exit_code
    except Exception as error:
        from assistant.failures import crash_report

        complain(crash_report(error), arguments)
        return 1
    return 0


def complain(reason: str, arguments: Sequence[str]) -> None:
    """Say why a command ends. Started from the desktop's menu, it has no terminal to say so in."""
    output.note(reason)
    if {"serve", "--open"} <= set(arguments) and not (sys.stderr and sys.stderr.isatty()):
        from assistant.service import desktop

        desktop.tell_of_failure(reason)


def _thread_ended(ending: threading.ExceptHookArgs) -> None:
    """In place of Python's report, which prints the exception's message."""
    if ending.exc_value and not isinstance(ending.exc_value, SystemExit):
        from assistant.failures import explain
        from assistant.log import Event

        output.note(explain(ending.exc_value, Event.THREAD_ENDED))


def _unwind(number: int, _: FrameType | None) -> None:
    """A closed terminal or a `kill` keeps the reply so far, as Ctrl+C does."""
    raise SystemExit(128 + number)
