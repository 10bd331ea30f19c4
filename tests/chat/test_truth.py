"""The check on replies, with the real classifiers. The scripted model says what real ones were seen to."""

from datetime import datetime

import pytest

from assistant import NewMessage
from assistant.chat import app_replies
from assistant.service.session import Session
from tests.conftest import PASSPHRASE

BEES = "My brother Tavi keeps bees in Sibiu."


@pytest.fixture
def says(session, model):
    """What the user is shown, when a large model writes this in reply to that."""
    model.parameters = 70_000_000_000
    session.add_messages([NewMessage("old", BEES, at=datetime(2025, 3, 2))])

    def says(written, message, chat=None):
        model.replies = [written]
        return "".join(session.chat(message, chat))

    return says


def test_a_true_answer_is_shown_in_the_models_words(says):
    assert says("Tavi keeps his bees in Sibiu.", "Where does my brother keep bees?") == "Tavi keeps his bees in Sibiu."


@pytest.mark.parametrize(
    "written", [f': "{BEES}"', ", Tavi keeps his bees in Sibiu.", " your brother keeps bees in Sibiu."]
)
def test_an_answer_that_was_begun_for_a_small_model_starts_as_a_sentence(says, model, written):
    model.parameters = 360_000_000
    shown = says(written, "Where does my brother keep bees?")
    assert shown[0].isupper() and "Sibiu" in shown


def test_an_answer_may_join_memories(says, session):
    session.add_messages([NewMessage("other", "My sister Oana lives in Turku.")])
    joined = "Your brother keeps bees in Sibiu, and your sister lives in Turku."
    assert says(joined, "Where do my brother and sister live?") == joined


@pytest.mark.parametrize(
    "written",
    [
        "Your brother keeps his bees in Paris.",
        "He keeps 40 hives in Sibiu.",
        "As an AI, I don't have access to personal information.",
        'On 2 March 2025 I said: "My brother keeps bees on the moon."',
    ],
)
def test_the_users_own_words_stand_in_for_an_answer_that_fails(says, written):
    assert says(written, "Where does my brother keep bees?") == f'On 2 March 2025 you told me: "{BEES}"'


@pytest.mark.parametrize(
    ("question", "written"),
    [
        ("What is my aunt called?", "Your aunt is called Mabel."),
        ("Where does my sister keep her bees?", "Your sister keeps her bees in Sibiu."),
        ("How old is my brother?", "Your brother Tavi keeps bees in Sibiu."),
    ],
)
def test_what_was_never_told_is_admitted(says, question, written):
    reply = says(written, question)
    assert reply.startswith((app_replies.NOT_KNOWN, app_replies.NOT_SURE))
    assert written not in reply


def test_an_invention_in_passing_is_left_out_and_advice_is_not(says):
    advice = "Lentil soup is quick. You can simmer it while your bread bakes."
    assert says(f"Your daughter Elsa loves soup. {advice}", "Suggest something for dinner.") == advice


@pytest.mark.parametrize(
    ("question", "written"),
    [
        ("What part of Australia is Canberra in?", "Sure! Canberra is in the south-east."),
        ("why is my cat sick", "Cats are often sick when they eat too fast."),
        ("I have 3 apples and eat one. How many do I have?", "You have 2 apples left."),
    ],
)
def test_a_question_that_only_sounds_personal_is_answered(says, question, written):
    assert says(written, question) == written


@pytest.mark.parametrize(
    "copied", [f'On 2 March 2025, you mentioned:\n- "{BEES}"', f'On 2 March 2025 I said: "{BEES}"']
)
def test_the_prompts_layout_is_not_shown(says, copied):
    assert says(f"{copied}\n\nA smoker would suit.", "Suggest a present for my brother Tavi.") == "A smoker would suit."


def test_a_letter_is_not_taken_for_claims(says):
    letter = "Dear Ms Ito,\n\nThank you for your email. I have booked the room for Friday.\n\nBest wishes"
    assert says(letter, "Write a short email to Ms Ito confirming the room booking.") == letter


def test_the_assistants_own_words_are_no_evidence(says, session):
    told = [NewMessage("chat", "Guess something."), NewMessage("chat", "Your dog is called Bramble.", "assistant")]
    session.add_messages(told)
    assert not [memory for memory in session.recall("What is my dog called?") if "Bramble" in memory.text]
    for chat in (None, "chat"):
        assert "Bramble" not in says("Your dog is called Bramble.", "What is my dog called?", chat)


@pytest.mark.parametrize("written", ["Your train leaves at 09:42.", "Your train leaves at 11:15.", "I don't know."])
@pytest.mark.parametrize(
    "message",
    [
        "When is my train?\n\n```\nTicket: train IC507 leaves at 09:42.\n```",
        "Train IC507 leaves at 09:42. When is my train?",
    ],
)
def test_text_in_the_message_is_evidence(says, message, written):
    assert "09:42" in says(written, message)


@pytest.mark.parametrize(
    ("written", "correction"),
    [
        ("Good luck! I've set a reminder for you.", app_replies.NO_DEED),
        ("Good luck! I have deleted that from my memory.", app_replies.NOT_FORGOTTEN),
        ("Good luck! As an AI, I don't store any personal information.", app_replies.KEPT),
    ],
)
def test_nothing_is_claimed_that_the_app_did_not_do(says, written, correction):
    assert says(written, "The exam is going to be hard.") == f"Good luck! {correction}"


def test_an_incognito_chat_does_not_promise_to_remember(says, session):
    assert says("I'll remember that.", "I like quince.") == "I'll remember that."
    assert says("I'll remember that.", "I like quince.", session.chats.start(incognito=True)) == app_replies.NOT_KEPT


def test_the_real_starter_answers_admits_and_still_knows_the_world(vault_path, starter):
    with Session.create(vault_path, PASSPHRASE, model=starter) as session:
        session.add_messages([NewMessage("old", BEES)])
        asked = ["Where does my brother keep bees?", "What is my aunt's name?", "What is the capital of Italy?"]
        told, untold, general = ("".join(session.chat(text, "chat", temperature=0, max_tokens=24)) for text in asked)
    assert "Sibiu" in told
    assert "haven't told me" in untold
    assert "Rome" in general
