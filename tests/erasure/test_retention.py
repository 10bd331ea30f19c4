from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import NewMessage
from assistant.erasure import clock
from assistant.errors import BadInput
from assistant.records import RetentionRule, aware
from assistant.service.session import Session
from assistant.settings import settings_file
from tests.conftest import PASSPHRASE

NOW = aware(None)


def day(number):
    return NOW + timedelta(number)


def tell(session, chat, text, days_ago):
    session.add_messages([NewMessage(chat, text, at=day(-days_ago))])


def chats(session):
    return sorted(chat.id for chat in session.chats.listing())


def test_only_expired_chats_go_and_the_user_is_told_once(session, model):
    tell(session, "old", "My dog is called Rufus.", 120)
    model.replies = [" your dog is called Rufus."]
    assert "Rufus" in "".join(session.chat("What is my dog called?", "new"))
    before = session.messages("new")
    assert [item.text for item in session.erasure.plan_retention(90).items if item.noun == "chat"] == [
        "Dog is called Rufus"
    ]
    assert chats(session) == ["new", "old"]
    session.erasure.set_retention(90)
    session.consolidate()
    assert (chats(session), session.messages("new"), session.facts()) == (["new"], before, [])
    (notice,) = session.vault.notices()
    assert "erased 1 chat older than 90 days, with 1 message" in notice
    assert session.vault.notices() == []
    assert session.erasure.retention().last_erasure == notice


def test_what_the_user_decided_stays(session):
    for chat, text in {"pin": "I'm allergic to wasps.", "edit": "I keep bees.", "plain": "I own a kayak."}.items():
        tell(session, chat, text, 100)
    tell(session, "pinned", "I play the oboe.", 100)
    tell(session, "draft", "Hello.", 100)
    "".join(session.chat("Remember that my locker is 212.", "asked", now=day(-100)))
    session.consolidate()
    facts = {fact.text: fact.id for fact in session.facts()}
    session.memory.pin(facts["I'm allergic to wasps."])
    session.memory.edit(facts["I keep bees."], "I keep six hives of bees.")
    session.chats.pin("pinned")
    session.chats.keep_draft("draft", "Still writing")
    session.erasure.set_retention(30)
    assert chats(session) == ["draft", "pinned"]
    assert sorted(fact.text for fact in session.facts()) == [
        "I keep six hives of bees.",
        "I play the oboe.",
        "I'm allergic to wasps.",
        "My locker is 212.",
    ]


@pytest.mark.parametrize("studied_first", [False, True])
def test_an_ended_fact_stays_history(session, studied_first):
    tell(session, "pinned", "I take 50 mg of sertraline every day.", 400)
    tell(session, "stopped", "I stopped taking sertraline.", 200)
    session.chats.pin("pinned")
    if studied_first:
        session.consolidate()
    session.erasure.set_retention(90)
    session.consolidate()
    assert chats(session) == ["pinned"]
    assert [fact.current for fact in session.facts(history=True)] == [False]
    assert all(memory.outdated for memory in session.recall("What medication do I take?"))


@pytest.mark.parametrize("error", [40, 366, 5000])
def test_one_wrong_reading_of_the_clock_erases_nothing(session, error):
    session.erasure.set_retention(30)
    tell(session, "recent", "Hello.", 3)
    for _ in range(2):
        session.consolidate(day(error))
    tell(session, "old", "Hello.", 31)
    session.consolidate()
    assert chats(session) == ["recent"]
    assert "clock" not in "".join(session.vault.notices())


def test_a_long_absence_is_believed_a_day_later_and_a_year_only_on_the_users_word(session):
    session.erasure.set_retention(30)
    tell(session, "first", "Hello.", 0)
    session.consolidate(day(60))
    assert chats(session) == ["first"]
    session.consolidate(day(61.1))
    tell(session, "second", "Hello.", -61)
    for later in range(430, 450, 2):
        session.consolidate(day(later))
    assert chats(session) == ["second"]
    assert "If it is right, run `fireside vault retention 30`" in session.vault.notices()[-1]


def test_a_chat_typed_while_the_clock_was_years_behind_is_not_old(session):
    session.erasure.set_retention(30)
    tell(session, "today", "Hello.", 9000)
    session._core.retention.note_use("today", day(-9000))
    session.consolidate()
    assert chats(session) == ["today"]


def test_a_right_reading_does_not_bear_out_one_that_was_years_behind():
    rule = RetentionRule(days=30, trusted=NOW)
    for number in (-20_000, 10, 12):
        rule = clock.after_reading(rule, day(number))
    assert clock.believed(rule, day(12)) == day(12)


@given(
    st.integers(1, 400), st.lists(st.floats(0, 40), min_size=1, max_size=8), st.integers(0, 7), st.floats(-9000, 9000)
)
def test_one_wrong_reading_is_never_believed_by_more_than_a_week(days, gaps, place, error):
    rule, now = RetentionRule(days=days, trusted=NOW), NOW
    for number, gap in enumerate(gaps):
        now += timedelta(gap)
        reading = now + timedelta(error * (number == place))
        rule = clock.after_reading(rule, reading)
        assert clock.believed(rule, reading) <= now + timedelta(7)


def test_the_rule_is_sealed_in_its_own_vault_and_the_old_setting_erases_nothing(session, vault_path, tmp_path):
    session.erasure.set_retention(365)
    session.erasure.erase_everything()
    session.close()
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text("Retention-Days = 30\n")
    with Session.create(tmp_path / "other", PASSPHRASE) as other, Session.open(vault_path, PASSPHRASE) as again:
        tell(other, "old", "Hello.", 400)
        other.consolidate()
        assert (chats(other), other.erasure.retention().days, again.erasure.retention().days) == (["old"], 0, 365)
        assert "`fireside vault retention DAYS`" in other.vault.notices()[0]
        with pytest.raises(BadInput):
            other.erasure.set_retention(-1)
