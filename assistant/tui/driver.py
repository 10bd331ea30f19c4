"""Textual's driver for Linux and macOS, reading through our `Keyboard`."""

import os
from select import select

from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import KITTY_DISAMBIGUATE_ESCAPE_CODES, KITTY_REPORT_ALTERNATE_KEYS, LinuxDriver

from assistant.tui.keyboard import Keyboard

# Textual asks for all keys as escape codes, and several terminals then drop what an input method commits.
# Its one switch turns the whole protocol off, and Shift+Enter with it.
_PUSH_KITTY_FLAGS = f"\x1b[>{KITTY_DISAMBIGUATE_ESCAPE_CODES | KITTY_REPORT_ALTERNATE_KEYS}u"


class KeyboardDriver(LinuxDriver):
    def write(self, data: str) -> None:
        is_request = data.startswith("\x1b[>") and data.endswith("u")
        super().write(_PUSH_KITTY_FLAGS if is_request else data)

    def run_input_thread(self) -> None:
        keyboard = Keyboard()
        try:
            while not self.exit_event.is_set():
                if not select([self.fileno], [], [], ESCAPE_DELAY)[0]:
                    messages = keyboard.pause()
                elif data := os.read(self.fileno, 4096):
                    messages = keyboard.feed(data)
                else:
                    raise EOFError
                for message in messages:
                    self.process_message(message)
        except (OSError, EOFError):  # The terminal has gone.
            self._app.call_later(self._app.exit)
        except Exception as error:
            self._app.call_later(self._app._handle_exception, error)
