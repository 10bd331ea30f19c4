"""What repeated forgotten words goes with them, and what merely resembles them stays and is named."""

import json
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from assistant import NewMessage
from assistant.errors import BadInput
from assistant.records import Draft
from assistant.views.erasure import Choice
from tests.conftest import erased, going
from tests.history.exports import gpt_chat

BANKRUPT = "I filed for bankruptcy in the spring after my bakery closed down."
LAST_WEEK = datetime.now().astimezone() - timedelta(days=7)


@pytest.fixture
def export(session, tmp_path):
    return lambda: session.files.export(tmp_path / "all.json", "json", overwrite=True).path.read_text().lower()


def talk(session, chat, *turns, at=None):
    roles = ("user", "assistant")
    return session.add_messages(NewMessage(chat, text, roles[n % 2], at=at) for n, text in enumerate(turns))


def fact_with(session, word):
    session.consolidate()
    (fact,) = [fact for fact in session.facts(history=True) if word in fact.text]
    return fact.id


def texts(session, chat):
    return [message.text for message in session.messages(chat)]


def say(session, text, chat="now"):
    return "".join(session.chat(text, chat))


def test_imported_replies_their_summary_and_the_vendors_title_go(session, saved, export):
    turns = (
        BANKRUPT,
        "That is draining.",
        "Can I rent a flat?",
        "Yes, you can. With a bankruptcy on file, expect a deposit.",
    )
    session.files.import_history([saved([gpt_chat("a", *turns, title="Life after bankruptcy")])])
    fact = fact_with(session, "bankruptcy")
    assert "bankruptcy" in session.memory.episodes()[0].text
    session.forget(fact)
    session.consolidate()
    (chat,) = session.chats.listing()
    assert texts(session, chat.id) == ["Can I rent a flat?", "Yes, you can. [erased]"]
    assert "bankrupt" not in export() + repr(session.search("bankruptcy")) + repr(chat)
    assert session.memory.episodes()


def test_a_name_that_a_reply_had_from_the_profile_goes(session, export):
    talk(session, "a", "call me barnaby", at=LAST_WEEK)
    talk(session, "b", "Hello.", "Welcome back, Barnaby!", "Name a fruit.", "A pear, Barnaby. They keep well.")
    session.forget(fact_with(session, "barnaby"))
    assert "barnaby" not in export()
    assert texts(session, "b") == ["Hello.", "Name a fruit.", "[erased] They keep well."]


def test_drafts_and_thinking_lose_the_words_and_keep_the_rest(session, export):
    talk(session, "a", BANKRUPT, at=LAST_WEEK)
    question, reply = talk(session, "b", "Name a fruit.", "A pear.")
    session._core.store.put(replace(reply, answers=question.id, thinking="They filed for bankruptcy. Pears are cheap."))
    session.chats.keep_draft("b", f"Dear Ana,\n{BANKRUPT}")
    session.chats.keep_draft("c", BANKRUPT)
    session.chats.keep_draft("a", "Which bakery opens early?")
    session.forget(fact_with(session, "bankruptcy"))
    assert "bankrupt" not in export()
    assert [(m.text, m.thinking) for m in session.messages("b")][1] == ("A pear.", "[erased] Pears are cheap.")
    assert sorted((draft.text for draft in session._core.store.all(Draft)), reverse=True) == [
        "Which bakery opens early?",
        "Dear Ana,",
    ]


def test_what_has_the_word_from_elsewhere_stays_and_is_named(session, model):
    talk(session, "a", "I live in Lisbon.", at=LAST_WEEK)
    model.replies = ["Lisbon.", "It is mild."]
    say(session, "What is the capital of Portugal?", "b")
    talk(session, "c", "Which trams does Lisbon have?", "Lisbon has six routes.")
    plan = erased(session, fact_with(session, "I live"))
    staying = [item for item in plan.items if not item.goes]
    assert [item.text for item in staying] == ["Lisbon.", "Which trams does Lisbon have?", "Lisbon has six routes."]
    assert all("“lisbon”" in item.why for item in staying)
    assert (len(texts(session, "b")), len(texts(session, "c"))) == (2, 2)


def test_a_word_that_the_user_keeps_using_is_named_once(session):
    talk(session, "a", "My manager is Ottoline.", at=LAST_WEEK)
    for number in range(6):
        talk(session, f"chat {number}", "Should Ottoline see it?", "Yes, show your Ottoline.")
    plan = session.erasure.plan(Choice((session.messages("a")[0].id,)))
    assert len(plan.items) == 1
    assert "“ottoline” stays in 6 other chats" in plan.notes[0]


def test_a_short_name_is_not_the_start_of_other_words(session):
    talk(session, "a", "I take tablets for joint pain.")
    talk(session, "b", "I'm with Jo, she's my girlfriend.")
    session.consolidate()
    shown = say(session, "forget that im with Jo")
    assert "girlfriend" in shown
    assert "joint" not in shown
    say(session, "yes")
    assert [fact.text for fact in session.facts()] == ["I take tablets for joint pain."]


def test_every_item_is_shown_whole_and_any_can_be_unticked(session):
    long = "I keep bees. " + "The hives stand behind the shed, which faces south. " * 6 + "The end."
    for number in range(12):
        talk(session, f"chat {number}", f"Are bees busy in month {number}?")
    talk(session, "a", long)
    shown = say(session, "Forget what I said about bees")
    assert long in shown
    (number,) = [line.split()[0] for line in shown.splitlines() if "month 11" in line]
    with pytest.raises(BadInput, match="numbered from 1"):
        say(session, "99")
    assert f"{number} [ ]" in say(session, f"keep {number}")
    assert say(session, "yes") == "Forgotten."
    assert [hit.text for hit in session.chats.find("bees")] == ["Are bees busy in month 11?"]


def test_what_is_unticked_stays_whole_without_its_source(session, model):
    model.replies = ["Good to know."]
    say(session, "I'm allergic to wasps. My sister lives in Porto.", "a")
    plan = session.erasure.plan(Choice((fact_with(session, "wasps"),)))
    assert len(going(plan, "fact")) == 2
    plan = session.erasure.plan(
        plan.toggled(i for i in plan.items if i.text in ("My sister lives in Porto.", "Good to know."))
    )
    session.erasure.carry_out(plan)
    session.consolidate()
    assert [(fact.text, fact.message_ids) for fact in session.facts()] == [("My sister lives in Porto.", ())]
    assert texts(session, "a") == ["Good to know."]


def test_unticking_a_message_keeps_its_chat_and_ticking_takes_a_mention(session, export):
    talk(session, "a", "I live in Lisbon.", "Nice.", "Name a fruit.", at=LAST_WEEK)
    talk(session, "b", "Which trams does Lisbon have?", "Six.")
    session.consolidate()
    plan = session.erasure.plan(Choice(("a",)))
    plan = session.erasure.plan(
        plan.toggled(i for i in plan.items if i.noun == "message" and i.text[0] in "NW" and i.text != "Nice.")
    )
    session.erasure.carry_out(plan)
    assert (texts(session, "a"), texts(session, "b")) == (["Name a fruit."], [])
    assert "lisbon" not in export()


def test_nothing_written_after_the_preview_is_erased(session):
    talk(session, "a", "One.")
    plan = session.erasure.plan(Choice(("a",)))
    talk(session, "a", "Two.")
    with pytest.raises(BadInput, match="nothing was erased"):
        session.erasure.carry_out(plan)
    assert texts(session, "a") == ["One.", "Two."]


def test_forgetting_the_middle_of_a_chain_leaves_its_start_as_history(session):
    for days, text in ((300, "I work at Tesco."), (200, "I now work at Siemens."), (100, "I now work at Airbus.")):
        talk(session, text, text, at=LAST_WEEK - timedelta(days))
    session.forget(fact_with(session, "Siemens"))
    assert [(fact.text, fact.current) for fact in session.facts(history=True)] == [
        ("I work at Tesco.", False),
        ("I now work at Airbus.", True),
    ]
    assert "holds again" in erased(session, fact_with(session, "Airbus")).notes[0]
    assert [fact.text for fact in session.facts()] == ["I work at Tesco."]


def test_a_request_to_forget_is_stored_without_what_it_names(session, export):
    talk(session, "a", "I keep bees.")
    for request in ("Forget that I have shingles.", "Forget that I keep bees."):
        key = (reply := session.chat(request)).conversation
        "".join(reply)
        assert len(session.messages(key)) == 2
        session.forget(key)
        say(session, request)
    records = json.loads(export())
    assert "shingles" not in repr(records)
    assert "bees" not in repr([record for record in records if record.get("id") == "now"])
