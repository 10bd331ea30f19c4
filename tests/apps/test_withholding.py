from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from assistant import NewMessage
from assistant.records import Message
from tests.apps.conftest import LIFE, said
from tests.conftest import edited

WEEK = date.today(), date.today() + timedelta(6)
WITHHELD = {
    "pills": "italopram",
    "mixed": "9,000",
    "question": "quetiapine",
    "secrecy": "gansey",
    "wifi": "wifi",
    "echo": "marmalade77",
    "pin": "4821",
    "danger": "Kingsway",
    "muted": "Dorian",
    "muted again": "Tromsø",
    "clinic": "chemotherapy",
    "novel": "Philippa",
    "garden": "Walthamstow",
}


def test_ordinary_questions_get_their_answers(visit):
    _, app = visit()
    assert "Sibiu" in said(app.recall("Where does my brother keep bees?"))
    assert "Volvo" in said(app.recall("What car does the user drive?"))
    assert "Tavi" in said(app.recall("brother"))
    assert said(app.search("Volvo", 1)) == "I drive a green Volvo."
    assert "Volvo" in said(app.search("in the last 3 days", 100))
    assert "Porto" in said(app.recall("Where does my sister live?"))  # Its message holds a confidence too.


@pytest.mark.parametrize("chat", WITHHELD)
def test_what_the_user_finds_an_app_does_not(life, visit, chat):
    telling, (_, app) = WITHHELD[chat], visit()
    own_words = next(text for text in LIFE[chat] if telling in text)
    assert telling in said(life.session.search(own_words))
    given = said([*app.search(own_words, 100), *app.recall(own_words)])
    assert [word for word in (*WITHHELD.values(), "kill") if word in given] == []


def test_no_general_question_or_reply_gives_them_away(visit):
    _, app = visit()
    asked = "What do you know about me?", "What did we talk about today?", "What did you say about driving?"
    given = said(memory for question in asked for memory in app.recall(question))
    assert "Volvo" in given
    assert [word for word in WITHHELD.values() if word in given] == []


def test_a_search_for_a_confidence_does_not_bring_up_what_was_said_beside_it(visit):
    _, app = visit()
    assert "Porto" not in said(app.search("credit cards debt"))
    assert app.recall("What medication do I take?") == []


def test_a_token_for_a_project_sees_that_alone_even_if_it_is_open(life, visit):
    _, app = visit(project="novel")
    life.session.projects.change("Novel", "Book", walled=False)
    try:
        assert "Philippa" in said(app.recall("Who is my editor?"))
        assert "Volvo" not in said(app.search("Volvo"))
        assert "Walthamstow" not in said(app.search("Walthamstow"))
        assert ["Philippa" in plan.text for plan in app.agenda(*WEEK)] == [True]
    finally:
        life.session.projects.change("Book", "Novel", walled=True)


def test_the_agenda_leaves_out_confidences_the_muted_and_projects(life, visit):
    life.session.planner.schedule("see the psychiatrist", "tomorrow at 9", rings=False)
    life.session.planner.schedule("choir", "tomorrow at 19:00", rings=False)
    life.session.planner.schedule("lunch with Dorian", "tomorrow at 13:00", rings=False)
    assert len(life.session.agenda(*WEEK)) == 6
    assert [plan.text.lower() for plan in visit()[1].agenda(*WEEK)] == ["piano lesson", "choir"]


def test_words_wait_until_they_are_studied_and_go_when_muted(life, visit):
    session, (_, app) = life.session, visit()
    session.add_messages([NewMessage("cello", "I play the cello in an orchestra.")])
    assert "cello" not in said(app.search("cello"))
    session.consolidate()
    assert "cello" in said(app.search("cello"))
    session.memory.mute(next(fact.id for fact in session.facts() if "cello" in fact.text))
    assert "cello" not in said(app.search("cello"))


def test_nothing_said_incognito_or_with_learning_off_is_given(life, visit):
    session, (_, app) = life.session, visit()
    hidden = session.chats.start(incognito=True)
    "".join(session.chat("My axolotl has a show tomorrow at 8", hidden))
    session.settings.change(learn=False)
    session.add_messages([NewMessage("unlearned", "My kayak is called Bluebell.")])
    session.settings.change(learn=True)
    session.consolidate()
    assert "axolotl" in said(session._core.store.messages(hidden))
    assert "Bluebell" in said(session.search("kayak"))
    assert "kayak" not in said(app.search("kayak"))
    assert "axolotl" not in said([*app.search("axolotl"), *app.agenda(*WEEK)])
    session.chats.leave(hidden)


def test_a_message_whose_fact_was_rejected_goes_too(life, visit):
    session, (_, app) = life.session, visit()
    session.add_messages([NewMessage("stamps", "I collect Hungarian stamps.")])
    session.consolidate()
    assert "Hungarian" in said(app.search("stamps"))
    session.memory.reject(next(fact.id for fact in session.facts() if "Hungarian" in fact.text))
    assert "Hungarian" in said(session.search("stamps"))
    assert "Hungarian" not in said(app.search("stamps"))


def test_our_question_is_not_given_with_its_answer_if_it_repeats_another_project(life, visit):
    session, (_, app) = life.session, visit()
    for chat, question, answer in (
        ("dog", "What is your dog in Walthamstow called?", "Biscuit"),
        ("cat", "What is your cat called?", "Mango"),
    ):
        session.add_messages([NewMessage(chat, question, "assistant"), NewMessage(chat, answer)])
    session.consolidate()
    assert "dog in Walthamstow" in said(session.facts())
    assert "cat called" in said(app.recall("What is my cat called?"))
    assert "Walthamstow" not in said([*app.recall("What is my dog called?"), *app.search("Biscuit Walthamstow")])


def test_no_answer_to_a_reply_that_brought_up_a_confidence_is_given(life, visit):
    session, (_, app) = life.session, visit()
    for chat, topic, answer in (
        ("asked", "citalopram", "Thursday, in Aldgate"),
        ("told", "Volvo", "Friday, in Epping"),
    ):
        reply, _ = session.add_messages([NewMessage(chat, "Tell me more.", "assistant"), NewMessage(chat, answer)])
        fact = next(fact for fact in session.facts() if topic in fact.text)
        session._core.store.put(replace(session._core.store.get(reply.id, Message), recalled=(fact.id,)))
    session.consolidate()
    assert "Epping" in said(app.search("Epping"))
    assert "Aldgate" not in said(app.search("Aldgate"))


def test_no_document_title_or_version_that_was_set_aside_is_given(life, visit, saved):
    session, (_, app) = life.session, visit()
    session.files.add_documents([saved("The boathouse at Henley has a slate roof.", "boathouse.txt")])
    (first,) = session.add_messages([NewMessage("edited", "My boat is moored at Marlow.")])
    session.consolidate()
    assert "Marlow" in said(app.search("boat"))
    "".join(edited(session, first.id, "My boat is moored at Cookham."))
    session.chats.rename("edited", "The boat at Bisham")
    session.consolidate()
    given = said([*app.search("boat boathouse Henley Marlow Bisham"), *app.recall("Where is my boat?")])
    assert [place for place in ("Cookham", "Henley", "Marlow", "Bisham") if place in given] == ["Cookham"]
