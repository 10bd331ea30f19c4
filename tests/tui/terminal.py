"""The app as its own process on a pseudo-terminal, with every byte that it writes there."""

import fcntl
import os
import pty
import struct
import subprocess
import sys
import termios
from contextlib import suppress
from threading import Condition, Thread

from tests.tui.driving import PATIENCE

APP = ("-m", "assistant")


class Terminal:
    def __init__(self, arguments=APP, size=(100, 30), **variables):
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        environment = (
            os.environ | {"TERM": "xterm-256color", "COLUMNS": str(size[0]), "LINES": str(size[1])} | variables
        )
        self.process = subprocess.Popen(
            [sys.executable, *arguments], stdin=far, stdout=far, stderr=far, env=environment, start_new_session=True
        )
        os.close(far)
        self.output = bytearray()
        self._read_to = 0
        self._news = Condition()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.ended()
        os.close(self._near)

    def type(self, keys):
        """After this, `sees` and `shown` look only at new output."""
        self._read_to = len(self.output)
        os.write(self._near, keys.encode(errors="surrogateescape"))

    def shown(self, words):
        return self.output.find(words.encode(), self._read_to) >= 0

    def sees(self, words, patience=PATIENCE):
        with self._news:
            assert self._news.wait_for(lambda: self.shown(words), patience), bytes(self.output[-2000:])

    def ended(self):
        code = self.process.wait(PATIENCE)
        self._reader.join()
        return code

    def _read(self):
        with suppress(OSError):  # How Linux tells that the process has gone.
            while data := os.read(self._near, 65536):
                with self._news:
                    self.output += data
                    self._news.notify_all()
