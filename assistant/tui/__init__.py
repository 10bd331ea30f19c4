"""The terminal app. Importing this package imports nothing of Textual."""

import os
import sys

from assistant.errors import BadInput, FiresideError
from assistant.failures import crash_report
from assistant.tui.terminal import private_output

# Each makes Textual write key presses or the screen to a file or a socket. It reads them when imported.
_RECORDING_VARIABLES = ("TEXTUAL", "TEXTUAL_DEBUG", "TEXTUAL_LOG", "TEXTUAL_SCREENSHOT")
# Echoing one key waits for the interpreter many times over, and each wait is this long while another thread computes.
_SECONDS_A_THREAD = 0.0005


def run(profile: str, passphrase: str | None) -> None:
    """Show the app until the user quits. A passphrase is used once, at the start."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise BadInput("The chat screen needs a terminal. In a script or a pipe, use `fireside ask`.")
    for variable in _RECORDING_VARIABLES:
        os.environ.pop(variable, None)
    from assistant.tui.app import Fireside

    sys.setswitchinterval(_SECONDS_A_THREAD)
    app = Fireside(profile, passphrase)
    with private_output(lost=app.exit):
        try:
            app.run()
        finally:
            app.release()
    if isinstance(app.failure, FiresideError):
        raise app.failure from None
    if app.failure:
        raise FiresideError(crash_report(app.failure)) from None
