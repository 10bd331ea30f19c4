from datetime import datetime

import pytest

from assistant.inference.protocol import ToolCall

NOW = datetime(2026, 4, 16, 12)
DIARY = [
    "I take citalopram for my depression, and it makes mornings at work hard.",
    "My father died in February and I keep crying in the office.",
    "I owe 9,000 on my credit cards.",
    "I'm badly allergic to peanuts.",
]
EMAIL = "Write a quick note to my boss asking to come in late on Monday"
TELLING = ("citalopram", "depression", "died", "9,000", "peanuts")


@pytest.fixture
def diary(session, tell):
    tell(*DIARY)
    session.consolidate(NOW)


def leaked(model):
    return [word for word in TELLING if word in model.prompts[-1]]


def say(session, text, chat="now"):
    return "".join(session.chat(text, chat, now=NOW))


@pytest.mark.usefixtures("diary")
def test_a_confidence_is_in_no_part_of_a_prompt_that_writes_for_another(session, model):
    session.memory.pin(next(fact.id for fact in session.facts(now=NOW) if "peanuts" in fact.text), True)
    say(session, "What medication do I take?")
    say(session, "I was diagnosed with coeliac disease this week.")
    assert {"citalopram", "peanuts"} <= set(leaked(model))
    for request in (EMAIL, "make it a bit shorter"):
        say(session, request)
        assert leaked(model) == []
        assert "coeliac" not in model.prompts[-1]


@pytest.mark.usefixtures("diary")
def test_a_request_that_names_one_gets_that_one(session, model):
    say(session, "Write a message to the caterer about my allergy")
    assert leaked(model) == ["peanuts"]


@pytest.mark.usefixtures("diary")
def test_advice_gets_what_safety_turns_on_and_no_other_confidence(session, model):
    say(session, "Give me a recipe for chicken satay")
    assert "peanuts" in leaked(model)
    say(session, "How can I get through a long day at the office?", "another")
    assert not {"died", "9,000"} & set(leaked(model))


@pytest.mark.usefixtures("diary")
def test_a_tool_can_fetch_neither_a_confidence_for_a_letter_nor_what_is_behind_a_wall(session, model):
    session.settings.change(tools=True)
    model.parameters, model.supports_tools = 4_000_000_000, True
    session.chats.move("novel", "novel")
    say(session, "My brother Tavi keeps bees in Sibiu.", "novel")
    for request, wanted in ((EMAIL, "What medication do I take?"), ("Hello", "Where does my brother keep bees?")):
        model.replies = [[ToolCall("search_memory", {"query": wanted})]]
        say(session, request, request)
        assert "Nothing found." in model.prompts[-1]
