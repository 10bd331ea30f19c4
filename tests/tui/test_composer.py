from textual import events

from assistant.records import NewMessage


def said(user):
    return [message.text for message in user.session.messages(user.chat.pane.key)]


async def test_enter_sends_and_other_keys_and_pastes_add_lines(chatting):
    async with chatting() as user:
        await user.press("a", "shift+enter", "b", "ctrl+j")
        await user.type("c\r\nd\n")
        assert user.chat.pane.composer.text == "a\nb\nc\nd\n"
        assert said(user) == []
        await user.send("")
        assert said(user) == ["a\nb\nc\nd", "I see."]
        await user.sees("I see.", "scripted · context")
        await user.press("up")
        assert user.chat.pane.composer.text == "a\nb\nc\nd"
        await user.press("down")
        assert user.chat.pane.composer.text == ""


async def test_a_message_too_long_is_refused_and_stays_in_the_box(chatting, monkeypatch):
    monkeypatch.setattr("assistant.text.limits.MAX_MESSAGE_CHARACTERS", 10_000)
    async with chatting() as user:
        await user.send("word " * 3000)
        await user.sees("characters long, and the limit is")
        assert user.chat.pane.composer.text == "word " * 3000
        assert said(user) == []


async def test_drafts_survive_switching_chats_and_quitting(chatting, vault):
    with vault() as session:
        session.add_messages([NewMessage("old", "About the garden")])
    async with chatting() as user:
        await user.type("half a thought")
        first = user.chat.pane.key
        await user.chat.pane.switch_to("old")
        assert user.chat.pane.composer.text == ""
        await user.type("another")
        await user.chat.pane.switch_to(first)
        assert user.chat.pane.composer.text == "half a thought"
        await user.type(", and more")
    with vault() as session:
        assert (session._core.chats.draft(first), session._core.chats.draft("old")) == (
            "half a thought, and more",
            "another",
        )


async def test_slash_commands_complete_and_unknown_ones_are_not_sent(chatting):
    async with chatting() as user:
        await user.type("/ren")
        await user.sees("Rename this chat")
        await user.press("tab")
        await user.enter("Holiday [b]plans")
        await user.sees("Fireside Holiday [b]plans")
        await user.enter("/nonsense")
        await user.sees("There is no such command")
        assert said(user) == []


async def test_the_model_is_warmed_on_opening_and_prepared_while_typing(chatting, vault, model):
    with vault() as session:
        session.add_messages([NewMessage("old", "About the garden")])
    async with chatting() as user:
        await user.chat.pane.switch_to("old")
        await user.until(lambda: "About the garden" in "".join(model.cache))
        await user.type("When do tulips ")
        await user.until(lambda: "When do tulips" in "".join(model.cache))
        assert said(user) == ["About the garden"]


async def test_keys_that_arrive_together_take_effect_in_order(chatting):
    def burst():
        for key in ("a", "x", "backspace", "c", "left", "b"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))

    async with chatting() as user:
        burst()
        await user.settle()
        assert user.chat.pane.composer.text == "abc"
        await user.press("ctrl+f")
        await user.sees("Words, a subject or a time")
        burst()
        await user.settle()
        assert user.app.focused.value == "abc"
