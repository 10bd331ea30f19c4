import pytest

from assistant.errors import StorageError
from assistant.service import profiles
from assistant.service.outgoing import Unsent
from assistant.service.session import Session
from assistant.settings import profile_folder, profiles_folder
from tests.conftest import PASSPHRASE
from tests.tui.driving import running

OTHER = "other words for the door"


@pytest.fixture
def backup(tmp_path, model, loaded_encoders):
    """Of a vault with one fact, and its recovery key."""
    with Session.found(tmp_path / "elsewhere", OTHER, "command", model) as session:
        session.remember("I keep bees.")
        session.vault.backup(tmp_path / "old.backup")
        return tmp_path / "old.backup", session.recovery_key


def facts(session):
    return [fact.text for fact in session.facts()]


async def test_the_welcome_screen_restores_a_backup_after_some_slips(backup, model, tmp_path):
    file, key = backup
    (tmp_path / "letter.txt").write_text("Dear Sam")
    async with running(model=model) as user:
        await user.click("Restore a backup")
        await user.sees("only read")
        assert not user.shows("Switch profile")
        await user.enter(str(tmp_path / "letter.txt"))
        await user.sees("not a Fireside backup")
        await user.press("ctrl+u")
        await user.enter(str(file))
        await user.sees("Type the passphrase")
        await user.enter("not this")
        await user.sees("Wrong passphrase for this backup")
        assert not profiles.exists(profile_folder())
        await user.click("Use the recovery key")
        await user.sees("New passphrase")
        for typed in (key, PASSPHRASE, PASSPHRASE):
            await user.enter(typed)
        await user.in_chat()
        await user.sees("from old.backup")
    with Session.open(profile_folder(), PASSPHRASE) as session:
        assert facts(session) == ["I keep bees."]


async def test_a_backup_is_restored_beside_the_open_vault_or_in_its_place(chatting, backup):
    async def begin(place):
        await user.enter("/restore")
        await user.sees("only read")
        await user.enter(str(backup[0]))
        await user.click(place)

    async def finish():
        await user.sees("Type the passphrase")
        await user.enter(OTHER)
        await user.sees("from old.backup")
        await user.in_chat()
        assert user.app.profile == "restored" and facts(user.session) == ["I keep bees."]

    async with chatting() as user:
        await begin("As a new profile")
        await user.sees("A new profile", "restored")
        await user.press("enter")
        await finish()
        user.session.remember("I play the oboe.")
        await begin("In place of this vault")
        await user.sees("Set this vault aside?")
        await user.press("y")
        await finish()
        assert len(user.session.vault.copies()) == 1
    with Session.open(profile_folder(), PASSPHRASE) as session:
        assert facts(session) == []


async def test_switching_keeps_the_draft_and_carries_nothing_over(chatting, vault):
    async with chatting() as user:
        await user.type("unsent words")
        key = user.chat.pane.key
        user.app.copy_to_clipboard("copied words")
        user.app.notify("told words", timeout=600)
        user.chat.action_command("profiles")
        await user.click("Make a new profile")
        await user.sees("A new profile")
        await user.enter("Default")
        await user.sees("already a profile named default")
        await user.press("ctrl+u")
        await user.enter("Work")
        await user.sees("Fireside · work", "Choose a passphrase", "Switch profile")
        vault().close()
        for _ in range(2):
            await user.enter(OTHER)
        await user.sees("Write down your recovery key")
        await user.press("y")
        await user.in_chat()
        assert user.chat.pane.key != key and not user.app.clipboard and not user.shows("words")
        await user.press("ctrl+l")
        await user.click("Switch profile")
        await user.click("default")
        await user.sees("Welcome back", "Passphrase")  # The one that the app was started with is spent.
        await user.enter(PASSPHRASE)
        await user.in_chat()
        await user.chat.pane.switch_to(key)
        await user.sees("unsent words")


async def test_a_draft_that_cannot_be_stored_stops_the_switch_and_waits_for_its_own_vault(chatting, monkeypatch):
    def fail(*arguments):
        raise StorageError("The disk is full.")

    Session.create(profile_folder("work"), OTHER).close()
    async with chatting() as user:
        await user.type("unsent words")
        key = user.chat.pane.key
        with monkeypatch.context() as patch:
            patch.setattr(Unsent, "__call__", fail)
            user.app.switch_profile("work", OTHER)
            await user.sees("Locked.", "The disk is full.")
        for profile, passphrase, draft in [("work", OTHER, ""), ("default", PASSPHRASE, "unsent words")]:
            user.app.switch_profile(profile, passphrase)
            await user.in_chat()
            await user.chat.pane.switch_to(key)
            assert user.chat.pane.draft == draft


def test_only_vaults_that_can_be_named_are_offered():
    for name in ("default", "work", "work copy"):
        (profiles_folder() / name).mkdir(parents=True)
        (profiles_folder() / name / "vault.json").touch()
    (profiles_folder() / "empty").mkdir()
    assert profiles.others("Default") == ["work"]
    assert profiles.unused_name("work") == "work-2"


async def test_the_vaults_settings_are_commands_too(chatting, tmp_path):
    async with chatting() as user:
        user.session.remember("I keep bees.")
        for command, words in {"passphrase": "Present one", "recovery": "old key", "retention": "Days to keep"}.items():
            await user.enter(f"/{command}")
            await user.sees(words)
            await user.press("escape")
            await user.in_chat()
        await user.enter("/backup")
        await user.sees("on any computer")
        await user.enter(str(tmp_path / "new.backup"))
        await user.sees("Backed up.")
        profiles.check_backup(tmp_path / "new.backup")
        key = user.chat.pane.key
        await user.enter("/wipe")
        await user.sees("1 fact are erased")
        await user.enter(PASSPHRASE)
        await user.until(lambda: user.chat.pane.key != key)
        assert facts(user.session) == []
