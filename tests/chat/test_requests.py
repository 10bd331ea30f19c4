"""Requests about memory in plain words, through a whole turn."""

import pytest

from assistant import NewMessage
from assistant.errors import BadInput
from tests.conftest import edited, regenerated
from tests.history.exports import gpt_chat

PASSWORD = "Tr0ub4dor-77x"


def say(session, text, chat="now"):
    return "".join(session.chat(text, chat))


def known(session):
    session.consolidate()
    return [fact.text for fact in session.facts()]


@pytest.mark.parametrize(
    ("text", "fact", "asked"),
    [
        ("Remember, we have no oven. Suggest a dessert.", "We have no oven.", "Suggest a dessert."),
        ("keep in mind my budget is tight, list three weekend trips", "My budget is tight", "list three weekend trips"),
        ("Don't forget I use Linux and tell me how to unzip a file", "I use Linux", "tell me how to unzip a file"),
        ("Remember that I like tea, cake and jam. What goes with scones?", "I like tea, cake and jam.", "with scones?"),
        ("Don't forget to cite your sources", "To cite your sources", "cite your sources"),
        ("Remember, Dr. Roe is my vet. Plan three days in Rome.", "Dr. Roe is my vet.", "Plan three days"),
        ("Remember, we have no oven. I need a dessert for tonight.", "We have no oven.", "a dessert"),
        ("Bear in mind I use zsh. Fix this:\n```\nls |\n```", "I use zsh.", "ls |"),
    ],
)
def test_a_request_after_remember_is_answered_and_the_exchange_is_stored(session, model, text, fact, asked):
    model.replies = ["Try this."]
    assert say(session, text) == "Try this."
    assert asked in model.dialogues[-1].turns[-1].text
    assert [message.text for message in session.messages("now")] == [text, "Try this."]
    assert [text for text in known(session) if fact[3:] in text] == [fact]
    session.forget("now")
    assert known(session) == []


@pytest.mark.parametrize(
    "what",
    [
        "that I have two children. They are called Ana and Bo.",
        "to buy milk, and call the vet.",
        "I like tea and cake.",
        "that I park on level 3. Bay 12.",
    ],
)
def test_what_only_goes_on_telling_is_one_fact(session, model, what):
    assert say(session, f"Remember {what}").partition("\n\n")[0].endswith(what[6:])
    assert (len(known(session)), model.prompts, len(session.messages("now"))) == (1, [], 2)
    with pytest.raises(BadInput):
        regenerated(session, "now")


def test_a_request_after_muting_is_answered_without_the_muted_words(session, model):
    session.add_messages([NewMessage("a", "My old job was at the abattoir.")])
    model.replies = ["Rain on the tin roof."]
    reply = say(session, "Stop bringing up my old job and write a haiku about rain.")
    assert reply == "I won't bring that up.\n\nRain on the tin roof."
    say(session, "Another one, please.")
    assert "haiku" in model.prompts[-1]
    assert "job" not in "".join(model.prompts)
    session.consolidate()
    assert session.recall("What was my old job?") == []


@pytest.mark.parametrize(
    "text",
    [
        "Don't mention my diabetes. Write a cover letter.",
        "Stop bringing up politics. Write a toast for my brother.",
        "Forget that idea, give me another one.",
    ],
)
def test_an_instruction_for_one_task_is_the_models_to_heed(session, model, text):
    session.add_messages([NewMessage("a", "I have diabetes."), NewMessage("b", "I have an idea for a bakery.")])
    assert say(session, text) == "I see."
    assert model.dialogues[-1].turns[-1].text.endswith(text)
    assert not any(fact.muted for fact in session.facts())


@pytest.mark.parametrize(
    "text",
    [
        "Remember that film with the robot. What was it called?",
        "remember my trip to Rome, what was the hotel called?",
        "Remember we talked about boats. Which did you suggest?",
    ],
)
def test_reminiscing_adds_no_fact(session, text):
    say(session, text)
    assert (session.messages("now")[0].request, session.facts()) == (None, [])


def test_what_was_remembered_outlasts_an_edit_further_up_but_not_its_own(session):
    say(session, "Tell me a joke.")
    say(session, "Remember that I am allergic to penicillin.")
    "".join(edited(session, session.messages("now")[0].id, "Remember that I keep bees."))
    assert known(session) == ["I am allergic to penicillin.", "I keep bees."]
    "".join(edited(session, session.messages("now")[0].id, "Hello."))
    assert known(session) == ["I am allergic to penicillin."]


def test_words_that_were_edited_away_can_be_forgotten(session):
    say(session, "I have shingles.", "a")
    "".join(edited(session, session.messages("a")[0].id, "Hello."))
    assert "another version: I have shingles." in say(session, "Forget that I have shingles")


def test_a_request_after_forgetting_is_answered_once_that_is_settled(session, model):
    session.add_messages([NewMessage("a", "I live in Leeds.")])
    model.replies = ["Here is one."]
    assert "I live in Leeds." in say(session, "Forget that I live in Leeds. Tell me a joke.")
    assert session.messages("now")[0].text == "Forget […] Tell me a joke."
    assert say(session, "yes") == "Forgotten.\n\nHere is one."
    assert model.dialogues[-1].turns[1:] == [model.dialogues[-1].turns[-1]]
    assert model.dialogues[-1].turns[-1].text == "Tell me a joke."


def test_an_incognito_chat_changes_nothing(session, model):
    session.add_messages([NewMessage("a", "I'm allergic to walnuts.")])
    session.consolidate()
    before, key = session.facts(), session.chats.start(incognito=True)
    for text in ("Stop bringing up walnuts.", "Forget that I'm allergic to walnuts.", "Remember that I keep bees."):
        assert "incognito" in say(session, text, key)
        say(session, "yes", key)
    with pytest.raises(BadInput, match="incognito"):
        session.memory.mark(session.messages(key)[-1].id, before[0].id, wrong=True)
    assert session.facts() == before
    assert session.recall("What am I allergic to?")


def test_learning_goes_by_the_switch_when_a_message_was_stored(session, saved):
    say(session, "I keep bees.", "a")
    session.settings.change(learn=False)
    session.chat("I take lithium.", "b").stop()
    session.add_messages([NewMessage("c", "I own a kayak."), NewMessage("d", "I play the oboe.")])
    session.files.import_history([saved([gpt_chat("e", "I live in Oslo.")])])
    session.settings.change(learn=True)
    session.add_messages([NewMessage("f", "I drive a Skoda.")])
    session.settings.change(learn=False)
    session.consolidate()
    session.settings.change(learn=True)
    assert known(session) == ["I keep bees.", "I drive a Skoda."]


def test_a_secret_is_in_no_title_or_file_name(session, saved, tmp_path):
    key = "sk-abc123DEF456ghi789jkl"
    say(session, f"My bank password is {PASSWORD}", "a")
    say(session, key, "b")
    say(session, f"Remember that my gym password is {PASSWORD}", "e")
    session.chats.keep_draft("c", f"the wifi password is {PASSWORD}")
    session.files.import_history([saved([gpt_chat("d", "my password is marzipan", title="Is marzipan safe")])])
    for _ in range(2):
        folder = session.files.export(tmp_path / "out").path
        shown = repr([session.chats.listing(), list(folder.iterdir()), session.memory.episodes()]).lower()
        assert shown.count("[secret]") >= 8
        assert not any(secret.lower() in shown for secret in (PASSWORD, key, "marzipan"))
        session.consolidate()


def test_a_secret_is_revealed_only_on_purpose_and_is_not_stored_again(session, model):
    say(session, f"My bank password is {PASSWORD}", "a")
    model.prompts.clear()
    masked = say(session, "What is my bank password?")
    assert "[secret]" in masked
    assert '"reveal"' in masked
    assert PASSWORD in say(session, "reveal")
    assert PASSWORD in say(session, "Please reveal my bank password.")
    say(session, "Reveal the ending of Hamlet.")
    assert len(model.prompts) == 1
    assert PASSWORD not in repr([session.messages("now"), model.prompts])
