from threading import Event

import pytest

from assistant.errors import VaultInUse, WrongPassphrase
from assistant.service import entry
from assistant.service.core import Core
from assistant.service.session import Session
from assistant.settings import load_settings, profile_folder
from assistant.vault.store import Store
from assistant.vault.vault import Vault
from tests.conftest import PASSPHRASE
from tests.tui.driving import running


async def test_first_run_then_recovery_with_the_key_that_it_showed(model, loaded_encoders):
    async with running(model=model) as user:
        await user.sees("Choose a passphrase")
        for typed in ("letmein", "letmein"):
            await user.enter(typed)
        await user.sees("too easy to guess")
        await user.enter("one thing by the door")
        await user.enter("another")
        await user.sees("differ")
        await user.enter("one thing by the door")
        assert not user.shows("one thing by the door")
        await user.enter("one thing by the door")
        await user.sees("Write down your recovery key")
        key = str(user.app.screen.query_one("#recovery-key").content)
        await user.press("enter")
        assert user.shows(key)
        await user.press("y")
        await user.sees("Make yourself at home")
    async with running(model=model) as user:
        await user.click("I forgot it")
        await user.sees("Recovery key")
        for typed in (key.lower(), "new words for the door", "new words for the door"):
            await user.enter(typed)
        await user.in_chat()
    Session.open(profile_folder(), "new words for the door").close()


async def test_a_wrong_passphrase_can_be_retyped_and_decides_the_exit_code(vault, model):
    async with running(model=model) as user:
        await user.sees("Welcome back")
        await user.enter("not this")
        await user.until(lambda: user.app.screen.refusal)
        await user.press("ctrl+q")
        await user.until(lambda: isinstance(user.app.failure, WrongPassphrase))
    async with running(model=model) as user:
        await user.sees("Welcome back")
        await user.enter("not this")
        await user.until(lambda: user.app.screen.refusal)
        await user.enter(PASSPHRASE)
        await user.in_chat()
    assert user.app.failure is None


async def test_a_vault_that_is_held_and_not_served_ends_the_app_with_that_error(vault, model, monkeypatch):
    monkeypatch.setattr(entry, "SECONDS_FOR_A_BUSY_VAULT", 0)
    with Vault.open(profile_folder(), PASSPHRASE):
        async with running(PASSPHRASE, model) as user:
            await user.until(lambda: isinstance(user.app.failure, VaultInUse))


async def test_locking_closes_the_vault_and_unlocking_returns_to_the_draft(chatting, vault):
    async with chatting() as user:
        await user.send("Something private")
        await user.type("unsent words")
        await user.press("ctrl+t")
        await user.sees("Timeline")
        await user.press("ctrl+l")
        await user.sees("Locked.")
        assert not user.shows("private") and user.chat is None
        vault().close()
        await user.enter(PASSPHRASE)
        await user.sees("Something private", "unsent words")


async def test_it_locks_itself_when_left_alone(chatting):
    async with chatting() as user:
        user.session.settings.change(lock_after_minutes=0.002)
        await user.sees("Locked.")


async def test_settings_change_the_theme_a_key_and_the_passphrase(chatting):
    async with chatting() as user:
        await user.press("ctrl+p")
        await user.sees("What would you like to do?")
        await user.enter("settings")
        await user.sees("Learn from chats")
        await user.choose("Theme")
        await user.until(lambda: user.app.theme == load_settings().theme == "light")
        await user.choose("Show statistics")
        await user.sees("Write it like")
        await user.enter("Ctrl+N")
        await user.sees("already belongs to `new`")
        await user.press("ctrl+u")
        await user.enter("F12")
        await user.until(lambda: user.app.keymap == {"stats": "f12"})
        await user.choose("Change the passphrase")
        await user.sees("Present one")
        for typed in (PASSPHRASE, "new words for the door", "new words for the door"):
            await user.enter(typed)
        await user.sees("The passphrase is changed.")
        await user.press("escape")
        await user.in_chat()
        await user.press("f12")
        await user.sees("Fireside Statistics")
    with pytest.raises(WrongPassphrase):
        Session.open(profile_folder(), PASSPHRASE)


@pytest.mark.parametrize("quits", [False, True])
async def test_a_message_can_be_sent_while_the_vault_is_still_being_read(vault, model, monkeypatch, quits):
    is_read, load = Event(), Store.load
    with monkeypatch.context() as patch:
        patch.setattr(Store, "load", lambda store: is_read.wait(120) and load(store))
        async with running(PASSPHRASE, model) as user:
            await user.sees("opening your vault")
            await user.enter("An early word")
            await user.sees("An early word", "waiting its turn")
            key = user.chat.pane.key
            if quits:
                await user.press("ctrl+q")
                await user.until(lambda: not user.chat)
            is_read.set()
            await (user.until(lambda: user.app._exit) if quits else user.sees("I see."))
    with vault() as session:
        assert (session.chats.draft(key) if quits else session.messages(key)[0].text) == "An early word"


async def test_the_status_line_tells_that_the_models_are_loading(vault, model, monkeypatch):
    is_loaded, load = Event(), Core.load_models
    monkeypatch.setattr(Core, "load_models", lambda *given: is_loaded.wait(120) and load(*given))
    async with running(PASSPHRASE, model) as user:
        try:
            await user.sees("loading the models")
        finally:
            is_loaded.set()
        await user.sees(model.name)
