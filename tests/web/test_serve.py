"""`fireside serve` with a port, and from the desktop's menu."""

import subprocess
import sys
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue

import psutil
import pytest

from assistant import Assistant
from assistant.cli import run
from assistant.service import profiles
from assistant.settings import profile_folder, save_settings
from assistant.web import server
from tests.conftest import PASSPHRASE
from tests.web.browsing import chromium, press, say, unlock
from tests.web.conftest import client_of, entered, needs_chromium


@pytest.fixture(scope="module", autouse=True)
def vault(home):
    profiles.create(profile_folder(), PASSPHRASE, lambda _: None)


@pytest.fixture
def passphrase_file(tmp_path):
    (file := tmp_path / "passphrase").write_text(PASSPHRASE)
    return str(file)


@pytest.fixture
def browsed(monkeypatch):
    urls = Queue()
    monkeypatch.setattr(webbrowser, "open", lambda url: urls.put(url) or True)
    monkeypatch.setattr("assistant.cli.sharing._SECONDS_BETWEEN_LOOKS", 0.02)
    return urls


@contextmanager
def in_the_background(*arguments):
    pool = ThreadPoolExecutor(1)
    yield (ending := pool.submit(run, arguments))
    assert ending.result(60) == 0


def test_the_address_is_the_first_line_and_a_kill_ends_it_cleanly():
    command = [sys.executable, "-m", "assistant", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            with client_of(process.stdout.readline().strip()) as client:
                assert "<title>Fireside</title>" in client.get("/").text
                assert client.post("/api/recall", headers={"Authorization": "Bearer x"}, json={}).status_code == 423
        finally:
            process.terminate()
        assert process.stdout.read() == ""


def test_from_the_menu_there_is_one_server_which_ends_after_its_page(browsed, monkeypatch):
    with in_the_background("serve", "--open") as ending, client_of(url := browsed.get(timeout=60)) as client:
        assert not profiles.lock(profile_folder())
        assert (run(["serve", "--open"]), browsed.get_nowait()) == (0, url)
        with entered(client):
            monkeypatch.setattr(server, "SECONDS_UNSEEN", 0)
            with pytest.raises(TimeoutError):
                ending.result(0.2)
    assert not profiles.lock(profile_folder())


@needs_chromium
def test_a_real_model_answers_in_the_page_which_outlives_a_lock_and_quits(browsed, passphrase_file, smallest):
    save_settings(model=smallest, max_reply_tokens=8)
    with in_the_background("serve", "--port=0", "--open", "--passphrase-file", passphrase_file), chromium() as browser:
        (page := browser.new_page()).goto(browsed.get(timeout=120))
        with Assistant.connect(profile_folder(), PASSPHRASE) as held_open:
            unlock(page, PASSPHRASE)
            shown = say(page, "Say hello.").locator(".prose").inner_text()
            asked, reply = held_open.messages(held_open.search("Say hello.")[0].conversation)
            assert (asked.text, shown.split()[0] in reply.text) == ("Say hello.", True)
        press(page, "Lock")
        page.get_by_label("Passphrase").wait_for()
        assert not profiles.lock(profile_folder())
        unlock(page, PASSPHRASE)
        press(page, "Quit")
        page.get_by_text("Fireside has stopped.").wait_for()


def listening():
    return {one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN}


@pytest.mark.parametrize("options", [[], ["--port=0"]])
def test_a_port_is_open_only_if_asked_for_and_until_a_lock(options, passphrase_file, monkeypatch, tmp_path):
    monkeypatch.setenv("FIRESIDE_MODELS", str(tmp_path / "none"))
    monkeypatch.setattr("assistant.cli.output.say", (lines := Queue()).put)
    before = listening()
    with in_the_background("serve", *options, "--passphrase-file", passphrase_file):
        line, opened = lines.get(timeout=60), listening() - before
        assert profiles.lock(profile_folder())
    assert [f"http://{ip}:{port}" for ip, port in opened] == [line] * len(options)
    assert listening() <= before
