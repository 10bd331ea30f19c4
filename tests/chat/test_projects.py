from datetime import datetime, timedelta

import pytest

from assistant import NewMessage
from assistant.chat.app_replies import NOT_RECALLED, NOT_SEEN_FROM_A_PROJECT
from assistant.errors import BadInput
from assistant.service.session import Session
from assistant.views.erasure import Choice
from tests.conftest import PASSPHRASE, erased

LIFE = ("My name is Oona, and I am a widow.", "Always answer in bullet points.", "My dog is called Rufus.")
PRIVATE = ("Rufus", "widow", "walnuts", "4,200")


@pytest.fixture
def life(session, saved):
    session.add_messages(NewMessage(f"life {n}", text) for n, text in enumerate(LIFE))
    session.consolidate()
    session.memory.pin(session.remember("I am allergic to walnuts.").id)
    session.files.add_documents([saved("The loan on my boat is 4,200 pounds.", "loan.txt")])


def prompts_in(session, model, key):
    model.prompts.clear()
    for text in ("Suggest a game to play with my dog.", "How much is the loan on my boat? See loan.txt."):
        "".join(session.chat(text, key))
    return " ".join(model.prompts)


def test_a_new_project_sees_a_name_and_instructions_until_it_is_opened(session, model, life):
    key = session.chats.start("Work")
    walled = prompts_in(session, model, key)
    assert "Oona" in walled
    assert "bullet points" in walled
    assert not [word for word in PRIVATE if word in walled]
    assert "".join(session.chat("What is my dog called?", session.chats.start("work"))) == NOT_SEEN_FROM_A_PROJECT
    assert not session.recall("What is my dog called?", session.chats.start("Work", incognito=True))
    session.projects.change("WORK", walled=False)
    opened = prompts_in(session, model, session.chats.start("Work"))
    assert all(word in opened for word in ("Rufus", "walnuts", "4,200"))


@pytest.mark.parametrize("how", ["moved", "recall off"])
def test_memories_that_a_chat_was_given_leave_its_prompt(session, model, life, how):
    assert "Rufus" in prompts_in(session, model, "chat")
    session.chats.move("chat", "Work") if how == "moved" else session.chats.set_recall("chat", False)
    later = prompts_in(session, model, "chat")
    assert "Oona" in later
    assert not [word for word in ("Rufus", "walnuts") if word in later]


def test_with_recall_off_the_reply_says_why_it_does_not_know(session, life):
    session.chats.set_recall("chat", False)
    assert "".join(session.chat("What is my dog called?", "chat")) == NOT_RECALLED


def test_a_projects_instructions_and_documents_are_its_own(session, model, saved):
    session.files.add_documents([saved("The launch of Kestrel is on 9 May.", "plan.txt")], project="Work")
    session.projects.change("Work", instructions="Sign every reply as Ops.")
    for project in ("Work", "Garden", ""):
        "".join(session.chat("Summarise plan.txt", session.chats.start(project)))
        assert ("Kestrel" in model.prompts[-1], "as Ops" in model.prompts[-1]) == (project == "Work",) * 2


def test_facts_go_behind_the_wall_with_their_chat_and_stay_there_when_it_is_renamed(session):
    session.add_messages([NewMessage("boss", "My manager is called Priya.")])
    session.consolidate()
    session.chats.move("boss", "Work")
    assert not session.recall("Who is my manager?")
    assert session.projects.change("work", "Acme") == "Acme"
    assert [(project.name, project.walled) for project in session.projects.listing()] == [("Acme", True)]
    assert {fact.project for fact in session.facts()} == {"Acme"}
    assert "Priya" in session.recall("Who is my manager?", session.chats.start("Acme"))[0].text
    session.projects.enter("Garden")
    for name, cause in (("garden", "already"), (" ", "1 to 80"), ("x" * 81, "1 to 80")):
        with pytest.raises(BadInput, match=cause):
            session.projects.change("Acme", name)


def test_a_project_from_the_first_release_stays_open(session):
    session.add_messages([NewMessage("old", "Chapter one needs a storm."), NewMessage("dog", "My dog is Rufus.")])
    session._core.chats.update("old", project="Novel")
    key = session.chats.start("novel")
    erased(session, "old")
    assert not session.projects.get("Novel").walled
    assert "Rufus" in session.recall("What is my dog called?", key)[0].text


def test_a_project_asks_after_no_event_from_outside(session):
    said = datetime.now() - timedelta(days=3)
    session.add_messages([NewMessage("plans", "My driving test is tomorrow.", at=said)])
    session.consolidate()
    assert session.turns.open_with_follow_up(session.chats.start("Work")) is None
    assert "driving test" in session.turns.open_with_follow_up(session.chats.start()).text


def test_an_exported_chat_takes_its_wall_along(session, tmp_path):
    session.add_messages([NewMessage(key := session.chats.start("Work"), "The audit starts soon.")])
    session.projects.enter("Another")
    session.files.export(file := tmp_path / "one.json", "json", [key])
    with Session.create(tmp_path / "second", PASSPHRASE) as second:
        second.files.import_history([file])
        assert [(project.name, project.walled) for project in second.projects.listing()] == [("Work", True)]


def test_erasure_reaches_a_projects_instructions_and_the_whole_of_it(session, saved):
    fact = session.remember("I filed for bankruptcy in March.")
    session.add_messages([NewMessage(session.chats.start("Work"), "The audit starts soon.")])
    session.files.add_documents([saved("Minutes of the meeting.", "minutes.txt")], project="Work")
    session.projects.change("Work", instructions="Be brief. I filed for bankruptcy in March.")
    erased(session, fact.id)
    assert session.projects.get("Work").instructions == "Be brief."
    erased(session, *session.projects.contents("Work"))
    assert session.projects.listing() == session.chats.listing() == session.files.documents() == []


def test_a_chat_in_which_nothing_was_written_is_not_kept(session):
    key = session.chats.start("Work")
    session.chats.keep_draft(key, "")
    assert (session.chats.listing(), session.chats.summary(key).project) == ([], "Work")
    session.chats.leave(key)
    assert session.chats.summary(key) is None


def test_a_chat_that_is_spared_keeps_its_wall(session):
    keys = [session.chats.start("Work") for _ in range(2)]
    session.add_messages(NewMessage(key, f"Remark number {n}.") for n, key in enumerate(keys))
    plan = session.erasure.plan(Choice(tuple(session.projects.contents("Work"))))
    session.erasure.carry_out(session.erasure.plan(plan.toggled([i for i in plan.items if i.key[0] == keys[0]])))
    assert [chat.id for chat in session.chats.listing()] == keys[:1]
    assert session.projects.get("Work").walled


def test_renaming_a_project_stores_nothing_of_an_incognito_chat_in_it(session):
    session.projects.enter("Work")
    key = session.chats.start("Work", incognito=True)
    session.projects.change("Work", "Acme")
    shown = session.chats.shown(key)
    assert (shown.incognito, shown.walled, shown.summary.project) == (True, True, "Acme")
