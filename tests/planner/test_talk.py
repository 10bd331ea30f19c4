"""The planner as it is met in a chat, with the real reader. The chat model is scripted, and seldom asked."""

from datetime import date, datetime, timedelta

import pytest

from assistant import Assistant, NewMessage
from assistant.records import aware
from tests.conftest import PASSPHRASE, edited, regenerated

WEDNESDAY = aware(datetime(2026, 3, 4, 10))


class Talk:
    def __init__(self, session):
        self.session, self.now, self.key = session, WEDNESDAY, None

    def __call__(self, text):
        self.now += timedelta(seconds=20)
        reply = self.session.chat(text, self.key, now=self.now)
        self.key = reply.conversation
        return "".join(reply)

    def later(self, **wait):
        self.now, self.key = self.now + timedelta(**wait), None

    def lists(self):
        return {name: [item.text for item in items] for name, items in self.session.lists(self.now).items()}

    def agenda(self):
        items = self.session.agenda(date(2026, 3, 1), date(2026, 3, 31), self.now)
        return [(item.on.day, item.at and f"{item.at:%H:%M}", item.text) for item in items]

    def said(self):
        return [message for message in self.session.messages(self.key) if message.role == "user"]


@pytest.fixture
def talk(session):
    return Talk(session)


def test_a_reminder_is_confirmed_corrected_and_rung_once(talk):
    reply = talk("Remind me to call the vet on Friday at 9")
    assert "call the vet, Friday 6 March at 09:00" in reply
    assert "Fireside is running" in reply
    assert "Friday 6 March at 10:00" in talk("no, make it 10")
    planner, due = talk.session._core.planner, aware(datetime(2026, 3, 6, 10))
    assert planner.due_times(talk.now) == [datetime(2026, 3, 6, 10)]
    assert [len(planner.ring(due + timedelta(minutes=n))) for n in (-1, 0, 1)] == [0, 1, 0]
    talk.now = due
    assert "10:20" in talk("snooze it for 20 minutes")
    assert [len(planner.ring(due + timedelta(minutes=n))) for n in (19, 21)] == [0, 1]


def test_a_reminder_with_no_time_waits_on_the_list_until_it_has_one(talk):
    assert "When should I remind you?" in talk("remind me to water the ferns")
    assert talk.lists() == {"to do": ["water the ferns"]}
    talk("tomorrow at 6pm")
    assert (talk.lists(), talk.agenda()) == ({}, [(5, "18:00", "water the ferns")])


def test_a_list_is_kept_by_request_and_in_passing(talk):
    talk("add milk, eggs and bin bags to the shopping list")
    talk("oh and lemons")
    talk.later(days=1)
    talk("got the milk on the way home")
    talk("I still need to book the MOT")
    assert talk.lists() == {"shopping": ["eggs", "bin bags", "lemons"], "to do": ["book the MOT"]}
    assert talk("what's left on the shopping list?").endswith("1. eggs\n2. bin bags\n3. lemons")
    talk("tick off 2")
    assert talk.lists()["shopping"] == ["eggs", "lemons"]
    talk("undo that")
    assert talk.lists()["shopping"] == ["eggs", "bin bags", "lemons"]
    assert talk("what have I already ticked off the shopping list?").endswith(":\n\n- milk")


def test_a_long_list_is_taken_line_by_line(talk):
    things = [f"{colour} {thing}" for colour in ("red", "blue", "green") for thing in ("socks", "hat", "towel", "mug")]
    talk("Add these to my packing list:\r\n" + "\r\n".join(f"- {thing}" for thing in things))
    assert talk.lists() == {"packing": things}


def test_events_are_heard_moved_and_called_off(talk):
    talk("I've got the dentist next Tuesday at half 3, dreading it")
    talk("pottery class is every other Thursday at 7pm")
    talk.later(days=1)
    talk("they've moved my dentist appointment to the 18th")
    talk("pottery is cancelled on the 19th")
    assert [item[:2] for item in talk.agenda()] == [(5, "19:00"), (18, "15:30")]
    assert talk("what's on next week?") == "You have nothing on your agenda from Monday 9 March to Sunday 15 March."
    assert "Wednesday 18 March: 15:30 dentist" in talk("and the week after?")


def test_a_total_shows_its_entries_keeps_currencies_apart_and_can_be_corrected(talk):
    for text in ("spent £3.20 on a flat white", "lunch was 12 quid", "paid €4 for a coffee at the airport"):
        talk(text)
    talk.later(days=1)
    reply = talk("how much have I spent on coffee this month?")
    assert reply.startswith("**£3.20** and **€4** in all")
    assert "1. Wednesday 4 March: £3.20, flat white" in reply
    assert "lunch" not in reply
    assert "**£6** and **€4**" in talk("you missed a £2.80 espresso yesterday")
    assert "**£2.80** and **€4**" in talk("leave out 1")
    talk.later(days=1)
    assert "**£2.80** and **€4**" in talk("how much have I spent on coffee this month?")


def test_counts_and_spans(talk):
    for text in ("we moved into the new flat today!", "went swimming before work", "went swimming again, lovely"):
        talk(text)
        talk.later(days=10)
    assert talk("how many times did I go swimming in March?").startswith("**2 times**")
    assert talk("how many days since we moved into the flat?").startswith("**30 days** ago")


def test_it_needs_no_chat_model_and_its_reply_is_stored(vault_path, encoders):
    with Assistant.create(vault_path, PASSPHRASE, model="no-such-model") as assistant:
        reply = assistant.chat("put rice on the shopping list")
        said = "".join(reply)
        assert [message.text for message in assistant.messages(reply.conversation)][1:] == [said]
        assert [item.text for item in assistant.lists()["shopping"]] == ["rice"]


def test_a_history_yields_the_same_but_never_rings(session):
    texts = ["add rice and soap to my shopping list", "got the soap", "remind me to pay the gardener on Friday at 9am"]
    stored = session.add_messages(
        NewMessage("old", t, at=WEDNESDAY + timedelta(minutes=n)) for n, t in enumerate(texts)
    )
    for _ in range(2):
        session.consolidate(WEDNESDAY)
        (item,), (reminder,) = session.lists(WEDNESDAY)["shopping"], session.agenda(date(2026, 3, 6), date(2026, 3, 6))
        assert (item.text, item.message_ids, reminder.message_ids) == ("rice", (stored[0].id,), (stored[2].id,))
        assert session._core.planner.ring(WEDNESDAY + timedelta(days=3)) == []
        session._core.memory.start_relearning()


def test_an_edit_takes_the_place_of_what_the_message_did(talk):
    talk("add rice to the shopping list")
    assert "Added" in "".join(edited(talk.session, talk.said()[0].id, "add rice and tea to the shopping list"))
    assert talk.lists() == {"shopping": ["rice", "tea"]}


def test_the_model_can_be_asked_instead_and_the_change_still_shows(talk, model):
    talk("add rice to the shopping list")
    model.replies.append("Basmati is good.")
    assert "".join(regenerated(talk.session, talk.key)) == "Basmati is good."
    assert [c.text for c in talk.session.planner.unconfirmed(talk.said()[0].id)] == ["Added to the shopping list: rice"]


def test_an_item_said_twice_stays_ticked_off_when_the_first_message_is_forgotten(talk):
    for text in ("add milk to the shopping list", "put milk on the shopping list", "tick off milk"):
        talk(text)
    talk.session.forget(talk.said()[0].id)
    assert talk.lists() == {}


def test_a_walled_project_has_lists_of_its_own(talk):
    talk.key = talk.session.chats.start("Work")
    talk("add toner to the merger supplies list")
    talk.later(minutes=1)
    assert talk("add tape to the supplies list") == "Added to the supplies list: tape."
    assert "toner" not in talk("show me all my lists")
    assert talk.lists() == {"merger supplies (Work)": ["toner"], "supplies": ["tape"]}


def test_a_reminder_in_the_journal_rings(session):
    key = session.journal.page()
    assert "".join(session.chat("remind me to call the bank tomorrow at 10am", key)) == ""
    assert len(session.planner.due_times()) == len(session.planner.unconfirmed(session.messages(key)[0].id)) == 1


def test_forgetting_a_message_takes_its_item_and_the_replies_that_showed_it(talk):
    talk("add gin to the shopping list")
    source = talk.said()[0]
    talk.later(days=1)
    talk("add limes to the shopping list")
    assert "gin" in talk("what's on my shopping list?")
    talk.session.forget(source.id)
    assert talk.lists() == {"shopping": ["limes"]}
    assert not [message for message in talk.session.messages(talk.key) if "gin" in message.text]


def test_work_for_the_chat_model_is_left_to_it(talk, model):
    chatter = ("Still there?", "what's up", "anything new?")
    for text in (
        "add a conclusion to this essay",
        "remove the second paragraph",
        "list the planets in order",
        "undo",
        *chatter,
    ):
        model.replies.append("Here it is.")
        assert talk(text) == "Here it is."
    assert (talk.lists(), talk.agenda()) == ({}, [])


def test_a_request_with_a_question_gets_both_answers(talk, model):
    model.replies.append("About ten minutes.")
    reply = talk("Add eggs to the shopping list. How long does it take to boil one?")
    assert reply == "Added to the shopping list: eggs.\n\nAbout ten minutes."


def test_the_model_is_not_shown_confirmations_to_imitate(talk, model):
    talk("add eggs to the shopping list")
    talk("what's on my shopping list?")
    talk("tell me a joke about that")
    assert "Added to" not in model.prompts[-1]
    assert "add eggs to the shopping list" in model.prompts[-1] and "1. eggs" in model.prompts[-1]


def test_what_was_only_mentioned_lapses_and_what_was_asked_for_does_not(talk):
    talk("ugh, I still have to clean the gutters. Anyway, tell me a joke")
    talk("put renew passport on my to do list")
    talk.later(days=100)
    assert talk.lists() == {"to do": ["renew passport"]}
    assert "1 thing last mentioned over 90 days ago" in talk("what's on my to do list?")
