from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant import Assistant, NewMessage
from assistant.errors import VaultLocked
from assistant.service import host, lock_timer, scheduler
from assistant.service.session import Session
from assistant.settings import save_settings
from assistant.views.events import ChatsChanged, Dismissed, MemoryChanged, SettingsChanged, WordsErased
from tests.conftest import PASSPHRASE
from tests.service.conftest import PATIENCE, RIGHT, eventually


def hears(window, event):
    eventually(lambda: event in window.window.events(0.1))


@pytest.fixture
def clock(monkeypatch):
    """The lock timer's, in minutes."""
    minutes = [1.0]
    monkeypatch.setattr(lock_timer, "time", lambda: minutes[0] * 60)
    monkeypatch.setattr(lock_timer, "_SECONDS_BETWEEN_LOOKS", 0.01)
    return minutes


def test_a_window_hears_what_others_do_and_not_what_it_does(session, join):
    window = join("window")
    window.idle.pause_or_resume()
    window.chats.rename("own", "Mine")
    assert ChatsChanged() not in window.window.events(0)
    session.add_messages([NewMessage("a", "Hello")])
    hears(window, ChatsChanged())
    fact = session.remember("I am allergic to peanuts.")
    hears(window, MemoryChanged())
    session.forget(fact.id)
    hears(window, WordsErased())
    session.settings.change(theme="light")
    hears(window, SettingsChanged())


def test_a_setting_that_a_command_saved_is_taken_up(join):
    window = join("window")
    save_settings(max_reply_tokens=7)
    assert join("command").settings.current().max_reply_tokens == 7
    hears(window, SettingsChanged())


def test_idle_work_runs_only_while_a_window_is_there(session, join, monkeypatch):
    monkeypatch.setattr(scheduler, "BEFORE_IDLE_WORK", 0)
    session.add_messages([NewMessage("a", "I am allergic to peanuts.")])
    assert not session._host.scheduler._thread.is_alive() and session.facts() == []
    window = join("window")
    eventually(session.facts)
    window.close()
    eventually(lambda: not session._host.scheduler._enabled)


def test_two_windows_drafts_are_both_kept(join):
    one, other = join("window"), join("window")
    one.chats.keep_draft("a", "From one")
    other.chats.keep_draft("a", "From the other")
    assert one.chats.shown("a").draft == "From the other\nFrom one"


def test_a_clients_calls_put_off_the_lock(vault_path, clock):
    with Session.found(vault_path, PASSPHRASE, "window") as window, Assistant.connect(vault_path, PASSPHRASE) as guest:
        window.window.touch()
        for clock[0] in (10, 20, 30):
            guest.facts()
        clock[0] = 44
        window.facts()  # A window reads whenever anything changes, so that is no sign of its user.
        assert window.window.events(0.1) == []
        clock[0] = 46
        hears(window, Dismissed(locked=True))
        window.close()
        with pytest.raises(VaultLocked):
            guest.facts()
    Assistant.open(vault_path, PASSPHRASE).close()


def test_under_a_keeper_only_the_windows_lock(vault_path, clock):
    Assistant.create(vault_path, PASSPHRASE).close()
    with Session.enter(vault_path, RIGHT, "keeper"):
        with Session.enter(vault_path, RIGHT, "window") as window:
            window.window.touch()
            clock[0] = 17
            hears(window, Dismissed(locked=True))
        Assistant.connect(vault_path, PASSPHRASE).close()


def test_a_window_that_does_not_leave_cannot_keep_the_vault_open(session, join, vault_path, monkeypatch):
    monkeypatch.setattr(host, "SECONDS_TO_LEAVE", 0.05)
    window = join("window")
    join().lock()
    with pytest.raises(VaultLocked):
        window.facts()
    Assistant.open(vault_path, PASSPHRASE).close()


def test_commands_started_together_all_get_their_turn(vault_path, encoders):
    def command(number):
        with Session.enter(vault_path, RIGHT, "command") as session:
            session.add_messages([NewMessage("a", str(number))])

    Assistant.create(vault_path, PASSPHRASE).close()
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(command, range(12), timeout=PATIENCE))
    with Assistant.open(vault_path, PASSPHRASE) as after:
        assert sorted(int(message.text) for message in after.messages("a")) == list(range(12))
