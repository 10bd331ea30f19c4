import os
import re
import subprocess
import sys

import pytest

pytest.importorskip("termios")

from assistant.tui.terminal import _Output
from tests.tui.terminal import Terminal

CRASHING = """
from assistant.cli import main
from assistant.service.entrance import Entrance

def create(self, passphrase, again):
    raise RuntimeError(passphrase)

Entrance.create, Entrance.enter_unasked, Entrance.warm_up = create, lambda self: False, lambda self: None
main()
"""


def test_a_crash_says_where_and_prints_no_secret(tmp_path):
    log = tmp_path / "textual.log"
    with Terminal(["-c", CRASHING], TEXTUAL_LOG=str(log), TEXTUAL_DEBUG="1") as terminal:
        terminal.sees("Choose a passphrase")
        terminal.type("marzipan\r")
        terminal.sees("•" * 8)
        terminal.type("\r")
        assert terminal.ended() == 1
    assert b"unexpected RuntimeError" in terminal.output and b"in create" in terminal.output
    assert b"marzipan" not in terminal.output
    assert not log.exists()


@pytest.mark.parametrize("no_color", [False, True])
def test_no_color_leaves_only_greys(no_color):
    with Terminal(COLORTERM="truecolor", **({"NO_COLOR": "1"} if no_color else {})) as terminal:
        terminal.sees("Create my vault")
    colours = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", terminal.output)
    assert any(len(set(colour)) > 1 for colour in colours) != no_color


def test_the_first_frame_needs_no_heavy_library():
    code = "import sys, assistant.tui.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "textual" in loaded
    assert not loaded & {"lancedb", "torch", "numpy", "llama_cpp", "sentence_transformers"}


def test_a_lost_terminal_is_reported_instead_of_failing_the_write():
    near, far = os.openpty()
    os.close(near)
    losses = []
    with _Output(far, lambda: losses.append(True)) as output:
        assert output.write(b"frame") == 5
    os.close(far)
    assert losses
