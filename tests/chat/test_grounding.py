import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import NewMessage
from assistant.chat.grounding import held_to
from assistant.session import Session
from tests.conftest import PASSPHRASE
from tests.scripted import TOKEN


def answer(memory, written):
    return "You told me" + "".join(held_to(memory, [*TOKEN.findall(written), " "]))


@pytest.mark.parametrize(
    ("memory", "written", "shown"),
    [
        ("My uncle farms in Fife.", " that your uncle farms in Fife. He has goats.", " that your uncle farms in Fife."),
        ("I play the oboe", " that you play the oboe.", " that you play the oboe."),
        ("Rent is 900", " that your rent is 900 a week.", " that your rent is 900."),
        ("The loft is damp", " that you have a loft.", ': "The loft is damp"'),
        ("Tom lent me 50", " that Tom lent you 50.", " that Tom lent you 50."),
        ("my refund was 812", " that your refund was $8,120.", " that your refund was 812."),
        ("I keep bees with my aunt.", " that you keep wasps.", " that you keep bees with your aunt."),
        ("I row, and I'm good at it.", " that you row daily.", " that you row, and you're good at it."),
        ("My uncle farms in Fife.", " that your cousin farms.", ': "My uncle farms in Fife."'),
        ("I can't swim.", " that you can swim.", ': "I can\'t swim."'),
        ("I swim.", " that you do not swim.", ': "I swim."'),
        ("My uncle farms.", " that you farm.", ': "My uncle farms."'),
        (
            "Oh. Key is in the big old blue box.",
            " that your key is in the box.",
            " that your key is in the big old blue box.",
        ),
        ("I moved. To Ayr.", " that you moved.", ' that you moved. Your words were: "I moved. To Ayr."'),
    ],
)
def test_the_model_words_the_answer_only_while_the_memory_supports_it(memory, written, shown):
    assert answer(memory, written) == "You told me" + shown


WORDS = st.lists(st.sampled_from(["Fife", "Leeds", "42", "7", "uncle", "goats", "the", "my", "in", "not", "it."]))


@given(WORDS.filter(bool), WORDS)
def test_no_name_or_number_is_shown_that_the_memory_lacks(memory, written):
    shown = answer(" ".join(memory), " that " + " ".join(written))
    assert set(re.findall(r"Fife|Leeds|\d+|uncle|goats|not", shown)) <= set(memory)


def test_a_small_model_cannot_invent_an_answer(session, model):
    session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
    model.replies = [" your brother Tavi keeps bees in Paris."]
    reply = "".join(session.chat("Where does my brother keep his bees?"))
    assert reply == "You told me that your brother Tavi keeps bees in Sibiu."


def test_a_memory_too_long_to_reword_is_quoted(session, model):
    told = "My brother Tavi keeps bees in Sibiu " + "- " * 130 + "by the river."
    session.add_messages([NewMessage("old", told)])
    assert "".join(session.chat("Where does my brother keep his bees?")).startswith('You told me: "My brother Tavi')
    assert not model.prompts


def test_the_real_starter_does_not_imitate_its_held_answers(vault_path, starter):
    with Session.create(vault_path, PASSPHRASE, model=starter) as session:
        session.add_messages([NewMessage("old", "My brother Tavi keeps bees in Sibiu.")])
        asked = ["Where does my brother keep bees?", "What is my aunt's name?", "What is the capital of Italy?"]
        told, untold, general = ("".join(session.chat(text, "chat", temperature=0, max_tokens=24)) for text in asked)
    assert "Sibiu" in told
    assert "haven't told me" in untold
    assert "Rome" in general
