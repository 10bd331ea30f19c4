"""Commands on a vault that something else has open."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from assistant import Assistant, NewMessage, WrongPassphrase
from assistant.service.session import Session
from assistant.settings import cache_folder, profile_folder
from tests.conftest import PASSPHRASE
from tests.service.conftest import RIGHT, eventually


@pytest.fixture
def window(fireside):
    with Session.enter(profile_folder(), RIGHT, "window") as window:
        window.idle.pause_or_resume()
        yield window


def test_every_kind_of_command_works_beside_a_window(fireside, window, saved, tmp_path):
    told = fireside("ask", "My sister lives in Porto.", "--json").json
    fact = fireside("memory", "list", "--json").json[0]["id"]
    lease = saved("The deposit is returned within 30 days.", "lease.md")
    for line in (
        ["ask", "-f", lease, "Summarise this."],
        ["search", "sister"],
        *(["memory", verb, fact[:6]] for verb in ("why", "pin", "mute")),
        ["memory", "learn"],
        ["chats", "rename", told["conversation"], "Family"],
        ["docs", "add", lease],
        ["docs", "list"],
        ["stats"],
        ["export", tmp_path / "all.json"],
        ["chats", "delete", told["conversation"], "--yes"],
        ["import", tmp_path / "all.json", "--include-erased"],
        ["vault", "backup", tmp_path / "backup"],
        ["vault", "verify"],
        ["doctor"],
    ):
        result = fireside(*line)
        assert result.code == 0, (line, result.err)
    assert "Family" in [chat.title for chat in window.chats.listing()]


def test_what_needs_the_vault_to_itself_says_so(fireside, window, tmp_path):
    assert fireside("vault", "backup", tmp_path / "backup").code == 0
    for line in ("vault repair", "serve", "profiles remove default --yes"):
        assert fireside(*line.split()).code == 11
    assert fireside("vault", "restore", tmp_path / "backup", "--replace").code == 11
    assert window.facts() == []


def test_the_passphrase_is_proved_and_can_be_changed(fireside, window, recovery_key, keyboard):
    keyboard("no", "no", "no")
    assert fireside("memory", "list").code == 12
    keyboard(recovery_key, "new words for the door", "new words for the door")
    assert fireside("vault", "recover").code == 0
    with pytest.raises(WrongPassphrase):
        Assistant.connect(profile_folder(), PASSPHRASE)
    keyboard("new words for the door")
    assert fireside("memory", "list").code == 0


def test_the_keyring_lets_a_command_in(fireside, window, keyboard, backend):
    assert fireside("vault", "keyring", "on").code == 0
    keyboard()
    assert fireside("memory", "list").code == 0


@contextmanager
def served():
    with subprocess.Popen([sys.executable, "-m", "assistant", "serve"], stdout=subprocess.PIPE, text=True) as keeper:
        try:
            assert keeper.stdout.readline().startswith("Serving")
            yield keeper
        finally:
            keeper.kill()


def test_serve_answers_with_a_real_model_until_it_is_locked(bare, recovery_key, smallest):
    assert bare("models", "use", smallest).code == 0
    with served() as keeper:
        reply = bare("ask", "Say hello.", "--max-tokens", 5, "--json").json
        assert bare("lock").out == "Locked.\n"
        with Assistant.open(profile_folder(), PASSPHRASE) as after:
            assert [message.text for message in after.messages(reply["conversation"])] == ["Say hello.", reply["text"]]
        assert (keeper.wait(60), keeper.stdout.read()) == (0, "")
    assert bare("lock").out == "It was locked already.\n"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_serve_needs_no_model_rings_and_ends_cleanly_when_killed(bare, recovery_key, monkeypatch, tmp_path):
    monkeypatch.setenv("FIRESIDE_MODELS", str(tmp_path / "none"))
    with served() as keeper:
        with Session.connect(profile_folder(), PASSPHRASE) as other:
            other.planner.schedule("call the vet", "in 1 second", rings=True)
        eventually((cache_folder() / "notified").exists)
        assert bare("chats", "list", "--json").json == []
        keeper.terminate()
        assert keeper.wait(60) == 143
    assert not (profile_folder() / "service.json").exists()


def test_erasing_and_the_vaults_own_settings_work_from_a_guest(fireside, window, keyboard):
    window.add_messages([NewMessage("a", "Do bees sleep?"), NewMessage("a", "Do bees swim?")])
    assert fireside("chats", "delete", "a", stdin="keep 3\ny\n").out == "Erased 1 message.\n"
    assert [message.text for message in window.messages("a")] == ["Do bees swim?"]
    assert fireside("vault", "retention", "30", "--yes").code == 0
    assert window.erasure.retention().days == 30
    key = fireside("vault", "recovery-key").out.split()[-1]
    keyboard(key, "new words for the door", "new words for the door")
    assert fireside("vault", "recover").code == 0
