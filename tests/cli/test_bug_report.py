"""The log and `doctor --report`. Every word that is the user's is MARK, and none may get into either."""

import errno
import os
import platform
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from assistant import log
from assistant.errors import BadInput
from assistant.failures import explain
from assistant.service import desktop
from assistant.settings import profile_folder, save_settings, settings_file
from tests.conftest import SMALLEST

MARK = "marzipan"
posix_only = pytest.mark.skipif(os.name == "nt", reason="It needs POSIX's modes and links")


@pytest.fixture(autouse=True)
def marked_home(home, tmp_path, monkeypatch):
    monkeypatch.setenv("FIRESIDE_HOME", str(tmp_path / MARK))


def raised(error):
    """From a function, a file and a module that are all named by the user."""
    script = compile(f"def {MARK}(error): raise error\n{MARK}(error)", f"/home/{MARK}/{MARK}.py", "exec")
    with pytest.raises(BaseException) as caught:
        exec(script, {"__name__": MARK, "error": error})
    return caught.value


def breaks(*_, **__):
    raise KeyError(MARK)


def logged():
    text = log.log_file().read_text()
    assert MARK not in text
    assert log.latest(1000) == text.splitlines()
    return text


def test_of_an_error_only_public_types_are_kept(monkeypatch):
    scripts_own = type(MARK, (KeyError,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], MARK, scripts_own, raising=False)
    monkeypatch.setattr(sys.modules["__main__"], "__file__", f"/home/{MARK}/script.py", raising=False)
    hidden = ValueError(MARK)
    hidden.add_note(MARK)
    hidden.__context__ = raised(OSError(errno.ENOSPC, MARK, f"/home/{MARK}"))
    for error in (
        hidden,
        scripts_own(MARK),
        type(MARK, (IndexError,), {"__module__": "assistant.errors"})(),
        ExceptionGroup(MARK, [OSError(MARK, MARK)]),
        msgspec.DecodeError(MARK),
    ):
        assert "`fireside doctor --report`" in explain(raised(error))
    assert [line.split(" failed ")[1] for line in logged().splitlines()] == [
        "ValueError from OSError[ENOSPC]",
        "KeyError",
        "IndexError",
        "ExceptionGroup from OSError",
        "msgspec.DecodeError",
    ]


def test_an_error_meant_for_the_user_is_not_logged():
    assert explain(BadInput(MARK)) == MARK
    assert not log.log_file().exists()


def test_a_repeat_is_written_once_and_the_size_is_bounded(monkeypatch):
    for _ in range(3):
        explain(KeyError())
    assert len(log.latest(10)) == 1
    monkeypatch.setattr(log, "_SECONDS_BETWEEN_REPEATS", 0)
    monkeypatch.setattr(log, "MOST_BYTES", 500)
    for error in [KeyError()] * 100 + [IndexError()]:
        explain(error)
    assert [0 < file.stat().st_size <= 500 for file in log.log_file().parent.iterdir()] == [True, True]
    assert log.latest(1)[0].endswith("IndexError")


@posix_only
def test_only_the_user_can_read_it():
    explain(KeyError())
    assert log.log_file().stat().st_mode & 0o777 == 0o600


@posix_only
@pytest.mark.parametrize("block", [Path.mkdir, lambda path: os.mkfifo(path), lambda path: path.symlink_to("other")])
def test_a_log_that_cannot_be_written_fails_nothing(block):
    log.log_file().parent.mkdir()
    block(log.log_file())
    assert "unexpected KeyError" in explain(KeyError())
    assert log.latest(1) == []


def test_a_crash_and_idle_work_reach_the_report_and_no_word_of_the_user_does(fireside, model, monkeypatch):
    from assistant.memory.idle import IdleWork

    monkeypatch.setattr(platform, "release", lambda: f"6.1.0-{MARK}")
    save_settings(threads=1, keys={MARK: MARK})
    profile_folder().rename(profile_folder(MARK))
    guarded = IdleWork._guarded
    monkeypatch.setattr(IdleWork, "_guarded", lambda self, batch, _: guarded(self, batch, breaks))
    assert fireside("--profile", MARK, "ask", "--project", MARK, f"My sister is called {MARK}.").code == 0
    monkeypatch.setattr("assistant.service.profiles.lock", breaks)
    crash = fireside("--profile", MARK, "lock")
    assert crash.code == 1 and "`fireside doctor --report`" in crash.err
    assert "set_aside KeyError at assistant.memory.idle:" in logged()
    with log.log_file().open("a") as file:
        print(f"A note of my own, on {MARK}", file=file)

    report = fireside("--profile", MARK, "doctor", "--report")
    assert report.code == 0 and MARK not in report.out + report.err
    for expected in (SMALLEST, "threads = 1", "keys is set", "crashed KeyError at", "assistant.cli.sharing:", ":lock"):
        assert expected in report.out


@pytest.mark.parametrize("settings", [f"{MARK} = 1", f'model = "/{MARK}.gguf"', 'model = "{file}"'])
def test_the_report_names_what_is_broken_without_quoting_it(bare, tmp_path, smallest, settings):
    from assistant.inference.model_store.store import ModelStore

    settings_file().parent.mkdir()
    with ModelStore().path(smallest).open("rb") as whole:
        (file := tmp_path / f"{MARK}.gguf").write_bytes(whole.read(1000))
    settings_file().write_text(settings.format(file=file.as_posix()))
    report = bare("--profile", MARK, "doctor", "--report", "--json")
    assert MARK not in report.out
    assert {"Models", "Vault"} <= set(report.json["problems"].split(", "))
    assert report.json["errors"] == []


def test_a_thread_that_ends_on_an_error_is_logged_and_prints_no_message():
    script = f"""
import threading
from assistant import cli

def run(_):
    (thread := threading.Thread(target=int, args=[{MARK!r}])).start()
    thread.join()

cli.run = run
cli.main()
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "`fireside doctor --report`" in printed and MARK not in printed
    assert "thread_ended ValueError" in logged()


def test_with_no_terminal_the_desktop_is_told_why_the_page_did_not_open(bare, monkeypatch):
    shown = []
    monkeypatch.setattr(desktop, "show", lambda _, body: shown.append(body))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert bare("serve", "--port", port).code == 1 and not shown
        assert bare("serve", "--open", "--port", port).code == 1
    assert len(shown) == 1 and f"Can't listen on port {port}" in shown[0]
