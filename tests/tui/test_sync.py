import asyncio

from assistant.service.session import Session
from tests.conftest import PASSPHRASE
from tests.sync.computers import HOME, facts, moved_in
from tests.tui.driving import running

OTHER = "other words for the door"


async def test_a_second_computer_joins_from_the_welcome_screen_and_shows_what_arrives(tmp_path, model, loaded_encoders):
    with Session.create(tmp_path / "first", OTHER, model=model) as first:
        moved_in(first)
        first.vault.sync(tmp_path / "shared")
        async with running(model=model, size=(120, 30)) as user:
            await user.click("Join a computer")
            await user.sees("Join your other computer")
            await user.enter(str(tmp_path / "shared"))
            await user.enter("not this")
            await user.sees("does not open the shared folder")
            await user.enter(OTHER)
            await user.in_chat()
            await user.sees("has joined", "Leeds")
            await user.chat.pane.go_to_message(first.messages("home")[0].id)
            await user.sees(HOME)
            await user.press("escape")
            await asyncio.to_thread(lambda: ("".join(first.chat("Said on the first.", "home")), first.vault.sync()))
            await user.enter("/sync")
            await user.sees("(this one): last synced", "Took in")
            await user.click("Stop syncing")
            await user.sees("no longer syncs", "Said on the first.")


async def test_a_vault_is_merged_with_a_backup_and_with_a_folder(chatting, tmp_path, model):
    with Session.create(tmp_path / "first", OTHER, model=model) as first:
        first.remember("I keep bees.")
        first.vault.backup(tmp_path / "backup")
        first.remember("I play the oboe.")
        first.vault.sync(tmp_path / "shared")
    async with chatting() as user:
        await user.enter("/restore")
        await user.sees("only read")
        await user.enter(str(tmp_path / "backup"))
        await user.click("Into this vault")
        await user.sees("Type the passphrase")
        await user.enter(OTHER)
        await user.sees("Took in 1 fact.")
        await user.enter("/settings")
        await user.choose("Sync with other")
        await user.sees("Only sealed files")
        await user.enter(str(tmp_path / "shared"))
        await user.sees("made apart", "Merge for good")
        await user.enter(PASSPHRASE)
        await user.sees("does not open")
        await user.enter(OTHER)
        await user.click("Close")
        await user.sees("2 computers")
        assert facts(user.session) == ["I keep bees.", "I play the oboe."]
