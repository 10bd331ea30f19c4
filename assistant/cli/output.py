"""Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from assistant.errors import StorageError
from assistant.text.display import local, printable

if TYPE_CHECKING:
    from assistant.views.files import Watcher


class PipeClosed(Exception):
    """Whoever was reading the results has gone, as `head` does."""


def say(text: str = "", end: str = "\n") -> None:
    """Print a result. Control codes are shown as signs in a pipe too, as most pipes end at a terminal."""
    _write(printable(text) + end)


def say_json(value: object) -> None:
    """Dataclasses, dates and the like, as one line in which every control code is escaped."""
    import json

    import msgspec

    _write(json.dumps(msgspec.to_builtins(value, enc_hook=str)) + "\n")


def fields(record: object, names: str) -> dict[str, object]:
    """Scripts rely on JSON fields for ever, so each is published by name."""
    return {name: getattr(record, name) for name in names.split()}


def note(text: str = "", end: str = "\n") -> None:
    """Print progress, a hint or an error."""
    with suppress(OSError):
        print(printable(text), end=end, file=sys.stderr, flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    """Aligned columns on a terminal, and otherwise one line a row, with tabs and no headings."""
    cells = [[printable(" ".join(str(cell).split())) for cell in row] for row in rows]
    if not cells:
        note(empty, end="\n" if empty else "")
    elif not sys.stdout.isatty():
        say("\n".join("\t".join(row) for row in cells))
    else:
        from rich.console import Console
        from rich.table import Table

        grid = Table(box=None, pad_edge=False, show_header=any(headings))
        for number, heading in enumerate(headings):
            # Ids and dates stay whole, and the prose wraps.
            widest = max(len(row[number]) for row in cells)
            grid.add_column(heading, no_wrap=widest <= 20, overflow="fold")
        for row in cells:
            grid.add_row(*row)
        Console(markup=False, emoji=False, highlight=False).print(grid)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, float], None]]:
    """Yield `report(done, total)`. A terminal gets a bar, and a log one line for each quarter."""
    if not sys.stderr.isatty():
        note(label)
        quarters = {0}

        def report(done: float, total: float) -> None:
            if total and (quarter := int(4 * done / total)) not in quarters:
                quarters.add(quarter)
                note(f"  {done / total:.0%}")

        yield report
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    console = Console(stderr=True)
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=console, redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
        bar.update(task, completed=1, total=1)


@contextmanager
def watched(label: str) -> Iterator["Watcher"]:
    """The progress of a call to the service."""
    from assistant.views.files import Watcher

    with progress(label) as report:
        yield Watcher(report)


def short(record_id: str) -> str:
    """On a terminal, enough of a random id to type it back."""
    return record_id[:8] if sys.stdout.isatty() and re.fullmatch("[0-9a-f]{16}", record_id) else record_id


def when(moment: datetime) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M}"


def _write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise PipeClosed from None
    except OSError as error:
        raise StorageError(f"Can't write the output: {error.strerror}.") from None
