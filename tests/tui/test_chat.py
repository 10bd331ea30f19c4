from threading import Event

from assistant.chat.models import ChatModels
from assistant.errors import ModelError
from assistant.records import NewMessage
from assistant.views.replies import Piece


def said(user):
    return [message.text for message in user.session.messages(user.chat.pane.key)]


async def test_escape_stops_a_reply_and_keeps_it(chatting, model, held):
    model.replies = ["One two three four five"]
    async with chatting() as user:
        await user.enter("Count")
        await user.sees("One two three", "Esc stops")
        await user.press("escape")
        await user.until(lambda: any(reply._stopping.is_set() for reply in user.session._client.replies.values()))
        held.set()
        await user.answered()
        await user.sees("stopped")
        assert said(user) == ["Count", "One two three"]


async def test_a_reply_cut_at_the_limit_says_so_and_is_continued(chatting, model):
    model.replies = ["One two three four five", " five"]
    async with chatting() as user:
        user.session.settings.change(max_reply_tokens=4)
        await user.send("Count")
        await user.sees("cut at the length limit")
        await user.enter("/continue")
        await user.until(lambda: said(user) == ["Count", "One two three four five"])
        await user.misses("cut at the length limit")


async def test_typing_works_while_models_load_and_a_message_waits_its_turn(chatting, monkeypatch):
    loaded, load = Event(), ChatModels.get
    monkeypatch.setattr(ChatModels, "get", lambda self, choice: loaded.wait(120) and load(self, choice))
    async with chatting() as user:
        await user.enter("Early bird")
        await user.press("n", "e", "x", "t")
        await user.sees("Early bird", "waiting its turn", "next")
        loaded.set()
        await user.answered()
        assert (said(user), user.chat.pane.composer.text) == (["Early bird", "I see."], "next")


async def test_a_failed_turn_does_not_break_the_chat(chatting, model):
    model.replies = [ModelError("The model fell over."), "Back again."]
    async with chatting() as user:
        await user.send("Hello")
        await user.sees("The model fell over.")
        await user.press("ctrl+r")
        await user.sees("Back again.")
        await user.answered()
        assert said(user) == ["Hello", "Back again."]


async def test_regenerating_and_editing_keep_the_other_versions(chatting, model):
    model.replies = ["First try", "Second try", "Third try"]
    async with chatting() as user:
        await user.send("Hello")
        await user.press("ctrl+r")
        await user.sees("Second try", "2/2")
        await user.answered()
        await user.press("ctrl+up", "left")
        await user.sees("First try", "1/2")
        await user.press("up", "e")
        await user.sees("Editing")
        await user.send(" again")
        assert said(user) == ["Hello again", "Third try"]
        await user.click("‹")
        await user.until(lambda: said(user)[0] == "Hello")


async def test_markup_and_escape_codes_stay_text(chatting, model):
    hostile = "[bold]x[/bold] [/nope] \x1b[2J \x1b]0;t\x07 你好"
    model.replies = [f"{hostile} &#27;[31m <b>html</b>"]
    async with chatting(size=(160, 50)) as user:
        await user.send(hostile)
        await user.enter(f"/rename {hostile}")
        await user.until(lambda: user.text.count("[bold]x[/bold] [/nope] ␛[2J") >= 3)
        await user.sees("<b>html</b>", "你好")
        assert "\x1b" not in user.text and "\x07" not in user.text
        for keys, words in ((["f3"], "The exact prompt"), (["ctrl+f"], "Chat of 2"), (["ctrl+o", "d"], "Erase this")):
            await user.press(*keys)
            await user.sees(words, "[bold]x[/bold]")
            assert "\x1b" not in user.text
            await user.press("escape")
            await user.in_chat()


async def test_thinking_is_folded_and_code_can_be_copied(chatting, model):
    model.replies = [[Piece("pondering deeply", thinking=True), Piece("Use:\n\n```python\nprint(1)\n```")]]
    async with chatting() as user:
        await user.send("How?")
        await user.sees("print(1)", "thinking, 2 words")
        assert not user.shows("pondering")
        await user.click("thinking, 2")
        await user.sees("pondering deeply")
        await user.enter("/code")
        await user.until(lambda: user.app.clipboard == "print(1)")
        await user.enter("/copy")
        await user.until(lambda: user.app.clipboard.startswith("Use:"))


async def test_a_growing_reply_does_not_move_what_is_being_read(chatting, vault, model, held):
    with vault() as session:
        session.add_messages(NewMessage("long", f"Line {n}.") for n in range(40))
    model.replies = ["Start of everything" + "\n\nMore." * 30 + "\n\nThe end."]
    async with chatting() as user:
        await user.chat.pane.switch_to("long")
        await user.enter("Go on")
        await user.sees("Start of everything")
        await user.press("pageup", "pageup")
        await user.misses("Line 39.")
        reading = [line[:60] for line in user.text.split("\n")[1:17]]
        held.set()
        await user.answered()
        assert [line[:60] for line in user.text.split("\n")[1:17]] == reading
        await user.press("escape")
        await user.sees("The end.")
        model.replies = ["More.\n\n" * 30 + "Followed to the end."]
        await user.press("ctrl+n")
        await user.sees("on your mind")
        await user.send("Again")
        await user.sees("Followed to the end.")


async def test_search_jumps_to_the_hit(chatting, vault):
    with vault() as session:
        session.add_messages(NewMessage("long", "The zebra crossing" if n == 5 else f"Line {n}.") for n in range(60))
    async with chatting() as user:
        await user.press("ctrl+f")
        await user.sees("Words, a subject or a time")
        await user.enter("zebr")
        await user.sees("▌ ┃ The zebra crossing", "Line 6.")


async def test_chats_are_pinned_renamed_and_deleted_from_the_list(chatting, vault):
    with vault() as session:
        session.add_messages([NewMessage("a", "Apples")])
        session.add_messages([NewMessage("b", "Bees")])
    async with chatting() as user:
        await user.press("ctrl+o", "down", "p")
        await user.sees("★ Apples")
        await user.press("r")
        await user.sees("Rename this chat")
        await user.enter("Orchard")
        await user.sees("★ Orchard")
        await user.press("d")
        await user.sees("Erase this chat?", "Apples")
        await user.press("y")
        await user.sees("Erased 1 chat")
        await user.misses("Orchard")
        assert [chat.id for chat in user.session.chats.listing()] == ["b"]


async def test_a_chat_has_its_own_instructions_and_a_bad_value_is_explained(chatting, model):
    async with chatting() as user:
        await user.press("f2")
        await user.sees("Instructions")
        await user.type("Answer in rhyme.\nBe brief.")
        await user.press("tab", "tab")
        await user.enter("9")
        await user.sees("between 0 and 2")
        await user.press("backspace", "enter")
        await user.in_chat()
        await user.send("Hello")
        assert "Answer in rhyme.\nBe brief." in model.prompts[-1]


async def test_incognito_is_marked_and_stores_nothing(chatting, vault):
    async with chatting() as user:
        await user.press("ctrl+g")
        await user.sees("INCOGNITO")
        await user.send("My hidden plan")
        await user.type("and a draft")
        await user.press("ctrl+n")
        await user.sees("Leave incognito?")
        await user.press("y")
        await user.in_chat()
        await user.press("up")
        assert not user.shows("INCOGNITO") and user.chat.pane.composer.text == ""
        await user.press("ctrl+g")
        await user.sees("INCOGNITO")
        await user.type("a draft at quitting")
    with vault() as session:
        assert session.chats.listing() == []
