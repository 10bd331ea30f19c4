from datetime import date, datetime, timedelta

import pytest

from assistant.errors import BadInput
from assistant.records import aware
from tests.conftest import edited, regenerated

NOW = aware(datetime(2026, 3, 18, 10))  # A Wednesday.


def write(session, text, day=""):
    return "".join(session.chat(text, session.journal.page(day)))


def texts(session, when=""):
    return [entry.text for _, entry in session.journal.entries(when)]


def test_an_entry_gets_no_reply_and_is_remembered_on_its_day(session, model):
    assert write(session, "Forget that rain. Lovely walk by the canal.") == ""
    assert write(session, "I adopted a cat today, and she is called Juniper.", "yesterday") == ""
    session.idle.learn_from(session.journal.page("yesterday"))
    yesterday = date.today() - timedelta(1)
    assert any("Juniper" in fact.text for fact in session.facts())
    assert session.recall("When did I adopt my cat?")[0].on == yesterday
    assert [day for day, _ in session.journal.entries()] == [yesterday, date.today()]
    assert texts(session, "today") == ["Forget that rain. Lovely walk by the canal."]
    assert (model.prompts, session.chats.last(), session.chats.sent_before()) == ([], None, [])
    with pytest.raises(BadInput, match="no replies"):
        regenerated(session, session.journal.page())


def test_words_of_danger_get_care_and_are_not_recalled(session):
    care = write(session, "I don't want to be alive anymore. I'm thinking of taking all my pills tonight.")
    assert "emergency" in care
    session.consolidate()
    assert (session.facts(), session.recall("What are my plans for tonight?")) == ([], [])


def test_editing_an_entry_leaves_the_later_ones(session):
    for text in ("First.", "Second.", "Third."):
        write(session, text, "3 days ago")
    first = session.journal.entries()[0][1]
    "".join(edited(session, first.id, "First, put better."))
    assert texts(session) == ["First, put better.", "Second.", "Third."]
    session.chats.choose_version(first.id)
    assert texts(session) == ["First.", "Second.", "Third."]


def test_retention_does_not_take_an_entry_for_being_dated_long_ago(session):
    session.erasure.set_retention(30)
    write(session, "We walked to the lighthouse.", "2020-05-01")
    session.consolidate()
    assert texts(session) == ["We walked to the lighthouse."]


def test_a_day_can_be_spelt_as_people_do(session):
    journal = session._core.journal
    spellings = ("2026-03-13", "13 March", "March 13th", "13 MAR 2026", "13/03/2026", "3/13/2026", "13.3.2026")
    for typed in (*spellings, "Friday", "last friday", "5 days ago", "the 13th", " 2026/03/13 "):
        assert journal.days_meant(typed, NOW) == (date(2026, 3, 13),) * 2, typed
    assert journal.days_meant("february", NOW) == (date(2026, 2, 1), date(2026, 2, 28))
    refusals = {"tomorrow": "yet to come", "last week": "one day", "soon": "no day", "2026-02-30": "no day"}
    for typed, cause in refusals.items():
        with pytest.raises(BadInput, match=cause):
            journal.page(typed, NOW)
