"""What is typed is what is sent, from the terminal's bytes onwards."""

import pytest

pytest.importorskip("termios")

from textual import events

from assistant.settings import load_settings
from assistant.tui.keyboard import Keyboard, as_latin
from tests.conftest import PASSPHRASE
from tests.tui.terminal import Terminal

# It opens the vault only once the test has typed, and a reply to "Endless" goes on until it is stopped.
APP = """
import os, sys, time
from assistant import tui
from assistant.errors import FiresideError
from assistant.service import scheduler
from assistant.tui import typeahead
from assistant.tui.app import Fireside
from assistant.service.entrance import Entrance
from assistant.views.replies import Piece
from tests.scripted import ScriptedModel

class Model(ScriptedModel):
    def generate(self, dialogue, sampling, stopped):
        endless = "Endless" in dialogue.turns[-1].text
        yield Piece("Answering now. " if endless else "Noted. ")
        while endless and not stopped():
            time.sleep(0.01)

def enter_unasked(self, enter=Entrance.enter_unasked):
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.01)
    self._model = Model()
    return enter(self)

scheduler.BEFORE_IDLE_WORK = typeahead._SECONDS_FOR_WORK = typeahead._SECONDS_FOR_A_WIDGET = 3600
Entrance.enter_unasked, Fireside.key_f12 = enter_unasked, lambda self: self.panic()
try:
    tui.run("default", sys.argv[1])
except FiresideError as error:
    sys.exit(str(error))
"""
UNSEEN = "a\u200cb\u200dc\u00a0d\u3000e\U0001fae8"
CHINESE = "今天天气很好"
COMMIT = f"\x1b[0;;{':'.join(str(ord(character)) for character in CHINESE)}u"
UNDO, DOWN, ESCAPE, F12 = "\x1a", "\x1b[B", "\x1b[27u", "\x1b[24~"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def test_what_is_typed_is_what_is_stored(vault, tmp_path):
    go = tmp_path / "go"
    with Terminal(["-c", APP, PASSPHRASE, str(go)]) as terminal:
        terminal.sees("Opening…")
        assert b"\x1b[>5u" in terminal.output and b"Passphrase" not in terminal.output
        terminal.type("Endless, and earlx\x7fy\r")
        go.touch()
        terminal.sees("Answering")
        terminal.type("\x03")
        terminal.sees("stopped")
        terminal.type("\x03")
        terminal.sees("quits.")

        terminal.type(pasted("line\r" * 29 + "last"))
        terminal.sees("last")
        terminal.type(
            UNDO + UNSEEN + COMMIT + "\udce9!\x1b[13;2u" + pasted("\u202a\u202eleft\u202c \x1b[1m\rend") + "\r"
        )
        terminal.sees("not UTF-8")
        terminal.sees("Noted")

        terminal.type(f"/rename\r{UNSEEN}\r/settings\r{DOWN * 3}\r{DOWN * 3}\r0.25\r{DOWN}\r0.5\r{ESCAPE}a draft, ж")
        terminal.sees("ж")

        terminal.type("\x1b[1076;5u")
        terminal.sees("Locked.")
        terminal.type(f"{PASSPHRASE}\r")
        terminal.sees("ж")
        terminal.type(f" and more{F12}")
        assert terminal.ended() == 1
    assert b"Fireside stopped on an unexpected" in terminal.output
    assert "\u202e".encode() not in terminal.output
    settings = load_settings()
    assert (settings.follow_ups, settings.temperature, settings.top_p) == (False, 0.25, 0.5)
    with vault() as session:
        (chat,) = session.chats.listing()
        assert [message.text for message in session.messages(chat.id) if message.role == "user"] == [
            "Endless, and early",
            f"{UNSEEN}{CHINESE}\ufffd!\n\u202a\u202eleft\u202c ␛[1m\nend",
        ]
        assert chat.title.split() == UNSEEN.split()
        assert session._core.chats.draft(chat.id) == "a draft, ж and more"


@pytest.mark.parametrize("bytes_a_read", [1, 3, 4096])
@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        (COMMIT * 2, [*CHINESE * 2]),
        ("\x1b[97:65;2;65u\x1b[32;2u\x1b[113;3;64u", ["A", "space", "at"]),
        ("\x1b[3626::108;5u\x1b[1076;69u\x1b[955;5u", ["ctrl+l"] * 3),
        ("\x1b[97::113;5u", ["ctrl+a"]),  # A French layout keeps its own letters.
        ("\x1b[9999999u\x1b[0;;55296:0u\x1b[0ux", ["x"]),
        (pasted("é\x1b[0;;97u\r") + "\x1b[A\x1b", ["é\x1b[0;;97u\r", "up", "escape"]),
    ],
)
def test_sequences_are_read_wherever_they_are_cut(sent, meant, bytes_a_read):
    keyboard, data = Keyboard(), sent.encode()
    read = [event for at in range(0, len(data), bytes_a_read) for event in keyboard.feed(data[at : at + bytes_a_read])]
    read += keyboard.pause()
    assert [event.text if isinstance(event, events.Paste) else as_latin(event.key) for event in read] == meant
