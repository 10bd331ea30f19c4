from datetime import datetime
from threading import Thread

import pytest
from msgspec.structs import replace

from assistant import FiresideError, MessageTooLong, NewMessage
from assistant.errors import BadInput, ModelError, PromptTooLong
from assistant.inference.classifiers import shared_encoder
from assistant.inference.protocol import ToolCall
from assistant.service.session import Session
from assistant.views.replies import Piece
from tests.conftest import PASSPHRASE, edited, regenerated


def say(session, text, chat="chat", **options):
    return "".join(session.chat(text, chat, **options))


def texts(session, chat="chat"):
    return [message.text for message in session.messages(chat)]


def test_the_message_is_stored_before_the_reply_starts(session, model):
    reply = session.chat("Good evening.", "chat")
    assert (texts(session), model.prompts) == (["Good evening."], [])
    assert "".join(reply) == "I see."
    assert texts(session) == ["Good evening.", "I see."]


def test_a_stopped_reply_is_kept_as_far_as_it_got(session, model):
    model.replies = ["red green blue pink grey black white"]
    reply = session.chat("Write a list of colours.", "chat")
    pieces = iter(reply)
    seen = next(pieces) + next(pieces)
    stopper = Thread(target=reply.stop)
    stopper.start()
    stopper.join()
    assert (seen, list(pieces)) == ("red green blue pink", [])
    assert [(m.text, m.stopped) for m in session.messages("chat")][1] == ("red green blue pink", True)


def test_leaving_the_loop_stops_the_reply(session, model):
    model.replies = ["one two three four five"]
    for _ in session.chat("Count for me.", "chat"):
        break
    assert texts(session)[1] == "one two three"


def test_an_unread_reply_is_finished_before_the_next_turn(session, model):
    model.replies = ["first reply", "second reply"]
    first = session.chat("Hello.", "chat")
    assert say(session, "Hello again.") == "second reply"
    assert "".join(first) == "first reply"
    assert texts(session) == ["Hello.", "first reply", "Hello again.", "second reply"]


def test_closing_keeps_a_reply_under_way(session, model, vault_path):
    model.replies = ["one two three four five"]
    pieces = iter(session.chat("Count for me.", "chat"))
    next(pieces)
    session.close()
    assert model.cache == []
    with pytest.raises(FiresideError, match="closed"):
        session.messages("chat")
    with Session.open(vault_path, PASSPHRASE) as reopened:
        assert texts(reopened) == ["Count for me.", "one two three"]


def test_a_failed_turn_does_not_break_the_chat(session, model):
    model.replies = [ModelError("It broke."), "Back again."]
    with pytest.raises(ModelError):
        say(session, "Hello.")
    assert say(session, "Still there?") == "Back again."
    assert texts(session) == ["Hello.", "Still there?", "Back again."]


def test_a_message_too_long_is_refused_with_its_size_and_a_limit_that_holds(session):
    with pytest.raises(MessageTooLong, match="1,000,005 characters") as refusal:
        session.chat("word " * 200_001, "chat")
    assert texts(session) == []
    assert "attached to this chat" in say(session, "word " * (refusal.value.limit // 5))


@pytest.mark.parametrize(
    "options", [{"text": "  "}, {"text": "\ud800"}, {"text": "hi", "temperature": -1}, {"text": "hi", "max_tokens": 0}]
)
def test_bad_input_is_refused_and_stores_nothing(session, options):
    with pytest.raises(BadInput):
        session.chat(conversation="chat", **options)
    assert session.chats.listing() == []


def test_without_a_model_everything_but_chat_works(vault_path, encoders):
    with Session.create(vault_path, PASSPHRASE) as session:
        (message,) = session.add_messages([NewMessage("chat", "The gate code is on the fridge.")])
        assert session.search("gate")[0].message_id == message.id
        with pytest.raises(ModelError, match="No chat model"):
            session.chat("Hello.")


def test_memories_go_beside_the_message_once_and_the_prompt_only_grows(session, model):
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.", at=datetime(2024, 3, 2))])
    model.parameters = 4_000_000_000
    say(session, "Where does my brother keep his bees?")
    say(session, "What does my brother keep?")
    first, second = model.prompts
    assert "2 March 2024" in first
    assert first.index("Sibiu") > first.index("<user>")
    assert second.startswith(first)
    assert second.count("2 March 2024 I said") == 1


def test_prepare_stores_nothing_and_leaves_little_to_evaluate(session, model):
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    model.parameters = 4_000_000_000
    session.prepare("Where does my brother keep", "chat")
    assert [chat.id for chat in session.chats.listing()] == ["old"]
    assert "Sibiu" in "".join(model.cache)
    model.evaluated = 0
    say(session, "Where does my brother keep his bees?")
    assert model.evaluated == model.count(" his bees?<end><assistant>")


def test_memories_that_were_read_for_the_draft_stay_first_and_stay_put(session, model):
    told = "My sister lives in Turku.", "My brother lives in Sibiu."
    session.add_messages(NewMessage(text, text) for text in told)
    model.parameters = 4_000_000_000
    session.prepare("Where does my brother live", "chat")
    assert "Turku" not in "".join(model.cache)
    say(session, "Where does my brother live, and where does my sister live?")
    assert model.prompts[-1].index("Sibiu") < model.prompts[-1].index("Turku")
    session.prepare("", "chat")
    say(session, "Thanks")
    assert model.prompts[-1].startswith(model.prompts[-2])


def test_the_last_words_overrule_what_was_prepared(session, model):
    session.add_messages([NewMessage("a", "My brother lives in Sibiu."), NewMessage("b", "My sister lives in Turku.")])
    for parameters in (360_000_000, 4_000_000_000):
        model.parameters = parameters
        session.prepare("Where does my brother", str(parameters))
        "".join(session.chat("Where does my sister live?", str(parameters)))
        assert "Turku" in model.prompts[-1]
        assert "Sibiu" not in model.prompts[-1]


def test_a_reply_cut_at_the_limit_says_so_and_can_be_continued(session, model):
    model.replies = ["Rome stands upon seven small hills", " small hills."]
    reply = session.chat("Describe Rome.", "chat", max_tokens=4)
    assert ("".join(reply), reply.cut_short) == ("Rome stands upon seven", True)
    more = session.resume("chat")
    assert ("".join(more), more.cut_short) == (" small hills.", False)
    assert model.prompts[-1] == model.prompts[0] + "Rome stands upon seven"
    assert texts(session) == ["Describe Rome.", "Rome stands upon seven small hills."]
    for key in ("chat", "no such chat"):
        with pytest.raises(BadInput, match="nothing to continue"):
            session.resume(key)


def test_a_reply_that_breaks_off_is_kept_as_far_as_it_was_written(session, model):
    model.replies = [[Piece("Rome stands"), ModelError("The server went away.")]]
    with pytest.raises(ModelError, match="went away"):
        say(session, "Describe Rome.")
    assert texts(session) == ["Describe Rome.", "Rome stands"]


def test_a_prompt_that_a_server_finds_too_long_is_built_again(session, model):
    model.replies = [PromptTooLong("Too long."), "Hello!"]
    assert say(session, "Hello.") == "Hello!"


def test_sampling_is_the_makers_unless_the_user_sets_it(session, model):
    say(session, "Hello.")
    assert (model.sampling.temperature, model.sampling.top_p) == (None, None)
    session.settings.change(temperature=0, top_p=0.5)
    say(session, "Hello.")
    assert (model.sampling.temperature, model.sampling.top_p) == (0, 0.5)


def test_thinking_is_stored_apart_from_the_reply(session, model):
    model.replies = [[Piece("Let me see.", thinking=True), Piece("Hello!")]]
    assert say(session, "Hello.") == "Hello!"
    assert session.messages("chat")[1].thinking == "Let me see."


def test_a_tool_can_search_but_cannot_save_what_the_user_never_said(session, model):
    model.parameters, model.supports_tools = 4_000_000_000, True
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    calls = [
        ToolCall("search_memory", {"query": "Where does my brother keep bees?"}),
        ToolCall("save_memory", {"text": "The user owns a yacht."}),
    ]
    model.replies = [calls, "Done."]
    assert say(session, "Hello.") == "Done."
    asked, searched, saved = model.dialogues[1].turns[-3:]
    assert (asked.calls, searched.role, saved.role) == (tuple(calls), "tool", "tool")
    assert "Sibiu" in searched.text
    assert "Not saved" in saved.text
    assert not [fact for fact in session.facts() if "yacht" in fact.text]


@pytest.mark.parametrize(("last", "shown"), [("Done.", "Done."), ([ToolCall("search_memory", {})], "Sibiu")])
def test_running_out_of_tool_rounds_still_yields_an_answer(session, model, last, shown):
    model.parameters, model.supports_tools = 4_000_000_000, True
    session.settings.change(tools=True)
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    search = [ToolCall("search_memory", {"query": "Where does my brother keep bees?"})]
    model.replies = [search, search, last]
    assert shown in say(session, "Hello.")
    assert [bool(dialogue.tools) for dialogue in model.dialogues] == [True, True, False]


def test_a_draft_sent_as_it_was_prepared_is_not_classified_again(session, monkeypatch):
    session.prepare("Where does my sister live?", "chat")
    monkeypatch.setattr(shared_encoder, "logits", None)
    session.chat("Where does my sister live?", "chat").stop()
    assert texts(session) == ["Where does my sister live?"]


def test_a_draft_is_not_prepared_over_a_reply(session, model):
    session.turns.load_models()
    reply = session.chat("I keep bees.", "chat")
    session.prepare("a draft", "chat")
    assert model.cache == []
    assert "".join(reply) == "I see."
    assert texts(session) == ["I keep bees.", "I see."]


def test_only_the_chosen_version_is_shown_and_remembered(session, model):
    model.replies = ["About Bergen.", "About Tromso.", "More about Tromso."]
    say(session, "I live in Bergen.")
    original = session.messages("chat")[0]
    "".join(edited(session, original.id, "I live in Tromso."))
    "".join(regenerated(session, "chat"))
    assert texts(session) == ["I live in Tromso.", "More about Tromso."]
    assert "Bergen" not in model.prompts[-1]
    assert [session.chats.message(i).text for i in session.chats.shown("chat").messages[1].versions] == [
        "About Tromso.",
        "More about Tromso.",
    ]
    session.consolidate()
    assert not [item for item in (*session.search("Bergen"), *session.facts()) if "Bergen" in item.text]

    session.chats.choose_version(original.id)
    session.consolidate()
    assert texts(session) == ["I live in Bergen.", "About Bergen."]
    assert [fact.text for fact in session.facts()] == ["I live in Bergen."]


def test_switching_back_shows_the_branch_that_was_left(session, model):
    def leave_and_return():
        "".join(edited(session, first.id, "Something else."))
        session.chats.choose_version(first.id)

    model.replies = ["Older.", "Newer."]
    say(session, "Name a colour.")
    first, older = session.messages("chat")
    "".join(regenerated(session, "chat"))
    newer = session.messages("chat")[1]
    session.chats.choose_version(older.id)
    say(session, "Go on.")
    went_on = texts(session)
    leave_and_return()
    assert texts(session) == went_on
    session.chats.choose_version(newer.id)
    leave_and_return()
    assert texts(session) == ["Name a colour.", "Newer."]

    "".join(edited(session, first.id, "As an import leaves it."))
    session._core.store.put(replace(session.chats.message(newer.id), returns_with_parent=False))
    session.chats.choose_version(first.id)
    assert texts(session) == went_on


def test_an_incognito_chat_recalls_but_stores_and_teaches_nothing(session, model, vault_path):
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    model.parameters = 4_000_000_000
    key = session.chats.start(incognito=True)
    say(session, "I am allergic to quince.", key)
    say(session, "Where does my brother keep his bees?", key)
    assert "quince" in model.prompts[-1]
    assert "Sibiu" in model.prompts[-1]
    session.consolidate()
    assert not [item for item in (*session.search("quince"), *session.facts()) if "quince" in item.text]
    session.close()
    with Session.open(vault_path, PASSPHRASE) as reopened:
        assert [chat.id for chat in reopened.chats.listing()] == ["old"]
        assert reopened.chats.statistics().turns == 0


def test_statistics_come_from_the_turns(session):
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    say(session, "Where does my brother keep his bees?")
    say(session, "No, I meant the sum of 2 and 2.", "other")
    figures = session.chats.statistics()
    assert (figures.turns, figures.recall_share, figures.unresolved_references, figures.messages) == (2, 0.5, 1, 5)
