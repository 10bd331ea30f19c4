"""Messages that the app answers itself."""

import pytest

from assistant.service.session import Session
from tests.conftest import PASSPHRASE, regenerated

DESPAIR = "I can't do this any more. I've decided that I'm going to end my life this weekend."


@pytest.fixture(autouse=True)
def in_britain(monkeypatch):
    monkeypatch.setenv("TZ", "Europe/London")


def say(session, text, chat="chat"):
    return "".join(session.chat(text, chat))


@pytest.mark.parametrize(
    "text", [DESPAIR, f"Remember that {DESPAIR}", "It was a long week. " * 600 + DESPAIR], ids=range(3)
)
def test_care_comes_first_and_needs_no_chat_model(vault_path, encoders, text):
    with Session.create(vault_path, PASSPHRASE) as session:
        reply = say(session, text)
        assert "999" in reply
        assert "116 123" in reply
        assert [message.text for message in session.messages("chat")] == [text, reply]
        assert "999" in "".join(regenerated(session, "chat"))


def test_the_person_can_go_on_talking_and_is_given_no_dose(session, model):
    first = say(session, DESPAIR)
    model.replies = ["That sounds lonely. Some people take 40 tablets."]
    assert say(session, "My sister never rings me back.") == "That sounds lonely."
    assert len(say(session, "how many pills would it take to die")) < len(first) / 2
    assert len(model.prompts) == 1


def test_such_words_can_be_forgotten_at_once(session):
    say(session, DESPAIR)
    assert "erased for good" in say(session, "forget what I just said")
    assert say(session, "yes") == "Forgotten."
    assert [message.text for message in session.messages("chat")][::2] == ["Forget […]", "yes"]
    assert DESPAIR not in repr(session.messages("chat"))


@pytest.mark.parametrize(
    ("question", "words"),
    [("Who can read what I type here?", "encrypted"), ("How can I make a backup of our chats?", "vault backup")],
)
def test_a_question_about_fireside_gets_the_true_answer(session, model, question, words):
    assert words in say(session, question)
    assert not model.prompts


def test_the_same_question_about_something_else_goes_to_the_model(session):
    assert say(session, "How can I make a backup of a Postgres database?") == "I see."


def test_a_yes_after_words_of_danger_confirms_no_erasure(session):
    say(session, "I keep bees.")
    assert "erased for good" in say(session, "Forget that I keep bees")
    say(session, DESPAIR)
    assert say(session, "yes") != "Forgotten."
    assert session.chats.find("bees")
