"""What the user is told of an error. One that we did not expect also goes in the log."""

from pathlib import Path
from traceback import walk_tb

from assistant import log
from assistant.errors import FiresideError

_REPORT = "`fireside doctor --report`"
_FRAMES_SHOWN = 8


def explain(error: BaseException, event: log.Event = log.Event.FAILED) -> str:
    """Only our own errors are known not to quote the user."""
    if isinstance(error, FiresideError):
        return str(error)
    log.record(event, error)
    return f"That failed with an unexpected {type(error).__name__}. Try again, or run {_REPORT}."


def crash_report(error: BaseException) -> str:
    """Where it failed and nothing else: an exception's message and variables may hold what the user said."""
    log.record(log.Event.CRASHED, error)
    places = [
        f"  {'/'.join(Path(frame.f_code.co_filename).parts[-3:])}:{line} in {frame.f_code.co_name}"
        for frame, line in walk_tb(error.__traceback__)
    ]
    heading = f"Fireside stopped on an unexpected {type(error).__name__}. Sent messages are safe; start it again."
    return "\n".join([heading, f"For a bug report, run {_REPORT}. It stopped here:", *places[-_FRAMES_SHOWN:]])
