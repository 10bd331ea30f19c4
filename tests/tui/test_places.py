from datetime import datetime, timedelta

from assistant import NewMessage
from assistant.settings import load_settings, save_settings
from assistant.tui import keys
from assistant.tui.chat.search_results import commands


def fill(vault):
    now = datetime.now()
    told = {
        "The heating engineer came and fixed the leaking pipe under the sink.": datetime(2023, 2, 10, 9),
        "Recommend a novel about sailing.": datetime(2024, 7, 1, 9),
        "How do I repot an orchid?": now - timedelta(days=1),
        "Explain compound interest.": now,
    }
    with vault() as session:
        session.add_messages(NewMessage(f"chat {n}", text, at=at) for n, (text, at) in enumerate(told.items()))


async def test_a_project_has_its_own_chats(chatting, vault, model):
    fill(vault)
    async with chatting((140, 40)) as user:
        await user.sees("Compound interest")
        await user.press(*"/project", "enter", *"work", "enter", *"Hi all", "enter")
        await user.answered()
        await user.sees("work (walled)")
        await user.misses("Compound interest")
        first = user.session.chats.summary(user.chat.pane.key)
        assert (first.project, first.messages, user.session.chats.options(first.id).instructions) == ("work", 2, "")
        await user.press("ctrl+n")
        await user.sees("only your name and standing instructions")
        await user.press("up", "up")
        assert user.chat.pane.composer.text == "Hi all"
        await user.press("down")
        await user.enter("/remember Deploys are on Thursdays.")
        await user.sees("Remembered")
        assert [fact.project for fact in user.session.facts()] == ["work"]
        await user.enter("/wall")
        await user.sees("Let work see the rest of your life?")
        await user.press("y")
        await user.sees("work (open)")
        await user.press("f6")
        await user.sees("No project", "1 chat · open")
        await user.press("enter")
        await user.sees("Compound interest")
        assert len(user.session.chats.listing()) == 5


async def test_the_journal_takes_long_text_and_gives_no_reply(chatting, vault, model):
    async with chatting() as user:
        await user.enter("/journal 3 March 2024")
        await user.sees("Journal, Sunday 3 March 2024", "Ctrl+S saves")
        await user.press(*"Rain.", "enter", *"Then sun.", "ctrl+s")
        await user.answered()
        await user.sees("Then sun.")
        assert not user.shows("No reply")
        assert [entry.text for _, entry in user.session.journal.entries()] == ["Rain.\nThen sun."]
        await user.press("f5")
        await user.sees("Entries get no reply")
        await user.press("ctrl+o")
        await user.sees("March 2024", "Sunday 3")
    assert model.prompts == []


async def test_the_list_is_grouped_filtered_archived_and_hidden(chatting, vault):
    fill(vault)
    async with chatting((140, 40)) as user:
        await user.sees("Today", "Yesterday", "July 2024", "February 2023")
        await user.press("ctrl+o", "space", "space", "a")
        await user.sees("Archived 2 chats", "Archive (2)")
        await user.misses("repot")
        await user.press("/", *"orch")
        await user.sees("repot")
        await user.misses("a novel")
        await user.press("escape", "end", "enter")
        await user.sees("Out of the archive", "Compound interest")
        await user.press("down", "space", "space", "d")
        await user.sees("Erase 2 chats?")
        await user.press("y")
        await user.sees("a novel")
        assert [chat.id for chat in user.session.chats.listing()] == ["chat 1", "chat 0"]
        await user.press("ctrl+b")
        await user.misses("a novel")
        await user.until(lambda: not load_settings().list_chats)


async def test_search_by_meaning_and_by_time(chatting, vault):
    fill(vault)
    async with chatting() as user:
        for words, key in (("plumber", "chat 0"), ("July 2024", "chat 1"), ("February 2023", "chat 0")):
            await user.press("ctrl+f")
            await user.enter(words)
            await user.until(lambda key=key: user.chat.pane.key == key)


def test_the_palette_knows_the_words_that_people_use():
    wanted = {
        "back up": "backup",
        "restore my backup": "restore",
        "change password": "passphrase",
        "diary": "journal",
        "dark mode": "theme",
        "log out": "lock",
        "delete everything": "wipe",
        "switch profile": "profiles",
        "upload a pdf": "attach",
    }
    assert {words: commands({}, words)[0][1] for words in wanted} == wanted
    assert all(commands({}, c.name)[0][1] == c.name for c in keys.SLASH if c.name != "palette")


async def test_a_key_that_the_user_chose_outranks_a_default(chatting):
    save_settings(keys={"stats": "f5", "new": "ctrl+l"})
    async with chatting() as user:
        assert [user.app.keys_for(name) for name in ("stats", "journal", "new")] == ["F5", "", "Ctrl+N"]
        await user.press("f5")
        await user.sees("Statistics")
