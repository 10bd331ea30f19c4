from datetime import datetime, timedelta

from assistant import NewMessage
from assistant.settings import profile_folder, settings_file
from assistant.vault.vault import Vault
from tests.conftest import PASSPHRASE

BEES = "I keep bees in Sibiu."


async def test_an_item_is_read_whole_and_unticked_before_the_rest_goes(vault, chatting):
    long = "Do bees sleep? " + "I have wondered for a while. " * 4 + "The very end."
    with vault() as session:
        session.add_messages([NewMessage("a", BEES), NewMessage("a", long)])
    async with chatting() as user:
        await user.chat.pane.switch_to("a")
        await user.enter("/delete")
        await user.sees("1 chat, 2 messages")
        assert not user.shows("The very end.")
        await user.press("down", "down")
        await user.sees("The very end.")
        await user.press("space")
        await user.sees("for good: 1 message")
        await user.press("y")
        await user.in_chat()
        assert [message.text for message in user.session.messages("a")] == [long]
        assert user.chat.pane.key == "a"


async def test_forgotten_words_leave_the_screen_and_the_draft_that_it_holds(vault, chatting):
    with vault() as session:
        fact = session.remember(BEES)
        session.add_messages([NewMessage("a", "Hello.")])
        session.chats.keep_draft("a", f"Dear Ana,\n{BEES}")
    async with chatting() as user:
        await user.chat.pane.switch_to("a")
        await user.sees(BEES)
        await user.press("ctrl+t")
        await user.until(lambda: getattr(user.app.screen, "_rows", None) and user.app.screen._rows.items)
        assert user.app.screen._rows.current.id == fact.id
        await user.press("d")
        await user.sees("Forget this?")
        await user.press("y")
        await user.sees("Erased 1 fact")
        await user.press("escape")
        await user.in_chat()
        await user.until(lambda: user.chat.pane.composer.text == "Dear Ana,")
    with vault() as session:
        assert session.chats.shown("a").draft == "Dear Ana,"


async def test_the_list_of_a_forget_that_is_shown_until_it_is_settled(vault, chatting):
    with vault() as session:
        session.add_messages([NewMessage("a", BEES)])
    async with chatting() as user:
        await user.send("Forget that I keep bees")
        await user.sees("[x] Fact", "Sibiu")
        await user.send("yes")
        await user.sees("Forgotten.")
        assert "bees" not in user.text + repr(user.chat.pane.composer.sent)


async def test_retention_and_the_recovery_key_are_set_for_this_vault(vault, chatting):
    with vault() as session:
        session.add_messages([NewMessage("old", "An old remark.", at=datetime.now() - timedelta(days=100))])
    settings_file().write_text("retention_days = 1\n")
    async with chatting() as user:
        await user.sees("is no longer a setting")
        user.app.clear_notifications()
        await user.enter("/settings")
        await user.sees("Fireside Settings")
        await user.choose("Days to keep")
        await user.sees("Older chats of this profile")
        await user.press("ctrl+u")
        await user.enter("30")
        await user.sees("Erase old chats?", "Old remark")
        assert user.session.chats.listing()
        await user.press("y")
        await user.sees("retention erased 1 chat")
        await user.choose("Replace the recovery key")
        await user.sees("no longer opens this vault")
        await user.enter(PASSPHRASE)
        await user.sees("Write down your recovery key")
        key = str(user.app.screen.query_one("#recovery-key").content)
    Vault.open_with_recovery_key(profile_folder(), key).close()
