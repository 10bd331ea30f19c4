"""What each computer did, alone, and what both have afterwards. `settle` checks that they are the same."""

from datetime import date, timedelta

import pytest

from assistant.records import Change, Entry, Fact, NewMessage, Passage, aware
from tests.conftest import PASSPHRASE, edited, erased
from tests.sync.computers import HOME, facts, texts


def test_chats_documents_and_decisions_travel_and_can_be_recalled(fleet, model, tmp_path):
    laptop, desktop = fleet
    bees, oboe, moth = map(laptop.session.remember, ["I keep bees.", "I play the oboe.", "I am afraid of moths."])
    fleet.settle()
    laptop.say("My bicycle is a green Brompton.", "bike")
    laptop.say("Add oat milk to the shopping list.", "bike")
    (file := tmp_path / "boiler.txt").write_text("The boiler is a Vaillant, serviced each March.")
    laptop.session.files.add_documents([file])
    laptop.session.memory.pin(bees.id)
    laptop.session.chats.rename("home", "Where I live")
    desktop.session.memory.edit(bees.id, "I keep three hives of bees.")
    desktop.session.memory.mute(moth.id)
    desktop.session.chats.pin("home")
    desktop.session.forget(oboe.id)
    fleet.settle(learn=True)
    for computer in fleet:
        session, home = computer.session, computer.session.chats.summary("home")
        assert (home.title, home.pinned) == ("Where I live", True)
        kept = computer.store.require(bees.id, Fact)
        assert (kept.text, kept.pinned) == ("I keep three hives of bees.", True)
        assert computer.store.require(moth.id, Fact).muted
        assert sum("Brompton" in fact for fact in facts(session)) == 1 and "oboe" not in str(facts(session))
        assert "Brompton" in session.search("what do I ride", k=1)[0].text
        assert "Vaillant" in computer.say("When is the boiler serviced?", "boiler") + model.prompts[-1]
        assert [item.text.lower() for items in session.lists().values() for item in items] == ["oat milk"]


def test_both_branches_of_a_chat_stay_in_sight_and_the_chat_goes_on(fleet):
    laptop, desktop = fleet
    for computer, text in ((laptop, "One"), (desktop, "Uno"), (laptop, "Two"), (desktop, "Dos")):
        computer.say(text, "home")
    fleet.settle()
    desktop.say("Last", "home")
    fleet.settle()
    assert texts(laptop.session, "home") == [HOME, "One", "Two", "Uno", "Dos", "Last"]
    assert [message.role for message in laptop.session.messages("home")] == ["user", "assistant"] * 6


def test_a_message_that_was_edited_here_and_answered_there_loses_neither(fleet):
    laptop, desktop = fleet
    "".join(edited(laptop.session, laptop.session.messages("home")[0].id, "I live in York."))
    desktop.say("It rains a lot.", "home")
    fleet.settle()
    assert set(texts(laptop.session, "home")) == {"I live in York.", "It rains a lot."}


def test_of_two_edits_the_later_wins_and_the_other_is_history(fleet):
    laptop, desktop = fleet
    fact = laptop.session.remember("My cat is called Tom.")
    fleet.settle()
    desktop.session.memory.edit(fact.id, "My cat is called Tim.")
    laptop.session.memory.edit(fact.id, "My cat is called Tam.")
    fleet.settle()
    assert facts(desktop.session) == ["My cat is called Tam."]
    assert "My cat is called Tim." in facts(desktop.session, history=True)
    assert "Tim" in str(desktop.session.memory.why(fact.id))
    desktop.session.forget(fact.id)
    fleet.settle()
    assert facts(laptop.session, history=True) == [] and "Tim" not in laptop.in_the_folder()


def test_what_was_learned_apart_is_one_fact_and_the_newer_replaces_the_older(fleet):
    laptop, desktop = fleet
    fleet.settle(learn=True)
    laptop.say("I am allergic to peanuts.", "one")
    desktop.say("I am allergic to peanuts.", "two")
    laptop.say("I work at Tesco.", "one")
    desktop.say("I have left Tesco. I now work at Aldi.", "two")
    for computer in fleet:
        computer.session.consolidate()
    fleet.settle(learn=True)
    now = facts(laptop.session)
    assert sum("peanuts" in fact for fact in now) == 1
    assert "I work at Tesco." not in now and any("Aldi" in fact for fact in now)
    assert laptop.store.count(Change)


def test_a_fact_that_was_edited_here_outlasts_its_being_withdrawn_there(fleet):
    laptop, desktop = fleet
    fleet.settle(learn=True)
    (fact,) = laptop.session.facts()
    "".join(edited(laptop.session, fact.message_ids[0], "I like walking."))
    assert laptop.store.get(fact.id, Fact) is None
    desktop.session.memory.edit(fact.id, "I live in Headingley.")
    fleet.settle(learn=True)
    assert "I live in Headingley." in facts(laptop.session)


def test_an_erasure_wins_over_an_edit_and_leaves_the_folder_and_late_replies(fleet, model):
    laptop, desktop = fleet
    laptop.say("My locker is called Quillfeather.", "locker")
    fleet.settle(learn=True)
    (fact,) = (fact for fact in desktop.session.facts() if "Quillfeather" in fact.text)
    erased(laptop.session, fact.id)
    desktop.session.memory.pin(fact.id)
    model.replies = ["It is called Quillfeather."]
    assert "Quillfeather" in desktop.say("Tell me a poem about my locker", "poem")
    desktop.sync()
    fleet.settle(learn=True)
    for computer in fleet:
        assert "Quillfeather" not in str(computer.state()) + computer.in_the_folder()
        assert texts(computer.session, "poem") == ["Tell me a poem about my locker"]


def test_an_echo_is_found_although_it_reaches_the_eraser_first(fleet, model):
    laptop, desktop = fleet
    fact = laptop.session.remember("Call me Quillfeather.")
    fleet.settle(learn=True)
    model.replies = ["Seven is a prime. Does that help, Quillfeather?"]
    assert "Quillfeather" in desktop.say("Is seven a prime?", "sums")
    desktop.sync()
    fleet.carrier.deliver_all()
    laptop.session.forget(fact.id)
    laptop.sync()
    laptop.say("And nine?", "sums")
    assert "Quillfeather" not in model.prompts[-1]
    fleet.settle()
    laptop.say("And eleven?", "sums")
    assert "Seven is a prime. [erased]" in model.prompts[-1]


def test_what_was_written_unaware_in_a_deleted_chat_stays(fleet):
    laptop, desktop = fleet
    laptop.session.forget("home")
    desktop.say("The garden faces south.", "home")
    fleet.settle()
    assert texts(laptop.session, "home") == ["The garden faces south."]


def test_a_wipe_reaches_the_others_unless_syncing_was_stopped(fleet):
    laptop, desktop = fleet
    laptop.session.erasure.erase_everything()
    desktop.say("Written before it heard.", "later")
    fleet.settle()
    assert [chat.id for chat in desktop.session.chats.listing()] == ["later"]
    assert "Leeds" not in desktop.in_the_folder()
    laptop.session.vault.stop_syncing()
    laptop.session.erasure.erase_everything()
    fleet.carrier.deliver_all()
    desktop.sync()
    assert texts(desktop.session, "later") == ["Written before it heard."]


def test_retention_yields_to_a_pin_that_it_had_not_heard_of(fleet):
    laptop, desktop = fleet
    long_ago = aware(None) - timedelta(days=400)
    laptop.session.add_messages(NewMessage(chat, f"Notes on {chat}.", at=long_ago) for chat in ("kept", "stale"))
    fleet.settle()
    desktop.session.chats.pin("kept")
    laptop.session.erasure.set_retention(90)
    assert laptop.session.messages("kept") == []
    fleet.settle()
    assert {chat.id for chat in laptop.session.chats.listing()} == {"home", "kept"}
    assert texts(laptop.session, "kept") == ["Notes on kept."]
    assert desktop.session.erasure.retention().days == 90


def test_a_document_that_was_read_again_on_both_has_one_text(fleet, tmp_path):
    laptop, desktop = fleet
    file = tmp_path / "rent.txt"
    for computer, rent in ((laptop, 700), (None, 0), (laptop, 750), (desktop, 800)):
        if computer:
            file.write_text(f"The rent is {rent} a month.")
            computer.session.files.add_documents([file])
        else:
            fleet.settle()
    fleet.settle()
    assert [passage.text for passage in laptop.store.all(Passage)] == ["The rent is 800 a month."]


def test_a_reminder_that_both_read_is_one_reminder(fleet):
    laptop, desktop = fleet
    laptop.session.add_messages([NewMessage("plans", "I have the dentist tomorrow at 10.")])
    fleet.settle()
    for computer in fleet:
        computer.session.consolidate()
    fleet.settle(learn=True)
    assert laptop.store.count(Entry) == 1
    assert len(desktop.session.agenda(date.today(), date.today() + timedelta(days=3))) == 1


def test_an_incognito_chat_and_a_token_stay_on_their_computer(fleet):
    laptop, desktop = fleet
    laptop.say("A thing about Quillfeather.", laptop.session.chats.start(incognito=True))
    laptop.session.tokens.add("editor")
    fleet.settle(learn=True)
    assert "Quillfeather" not in laptop.in_the_folder() and desktop.session.tokens.listing() == []


@pytest.mark.parametrize("way", ["backup", "export"])
def test_a_newer_backup_or_export_brings_every_kind_of_change(way, session, model, tmp_path):
    def carried(name):
        if way == "export":
            return other.files.import_history([session.files.export(tmp_path / f"{name}.json", "json").path])
        session.vault.backup(tmp_path / name)
        return other.vault.merge_backup(tmp_path / name, PASSPHRASE)

    said = ["I keep bees.", "I play the oboe.", "I am afraid of moths.", "I drive a Saab."]
    bees, oboe, moth, saab = map(session.remember, said)
    "".join(session.chat(HOME, "home"))
    (file := tmp_path / "rent.txt").write_text("The rent is 700 a month.")
    session.files.add_documents([file])
    with type(session).create(tmp_path / "other", PASSPHRASE, model=model) as other:
        carried("first")
        assert facts(other) == sorted(said)
        other.remember("I swim on Sundays.")
        session.memory.edit(bees.id, "I keep three hives of bees.")
        session.memory.pin(oboe.id)
        session.memory.mute(moth.id)
        session.forget(saab.id)
        session.chats.rename("home", "Where I live")
        file.write_text("The rent is 750 a month.")
        session.files.add_documents([file])
        assert "nothing new" not in str(carried("second")).lower()
        store = other._core.store
        wanted = {"I keep three hives of bees.", "I play the oboe.", "I am afraid of moths.", "I swim on Sundays."}
        assert {fact.text for fact in store.all(Fact)} == wanted
        assert store.require(oboe.id, Fact).pinned and store.require(moth.id, Fact).muted
        assert other.chats.summary("home").title == "Where I live"
        assert [passage.text for passage in store.all(Passage)] == ["The rent is 750 a month."]
        before = store.copies()
        if way == "export":
            other.files.import_history([tmp_path / "first.json"])
        else:
            assert not other.vault.merge_backup(tmp_path / "first", PASSPHRASE)
        assert store.copies() == before
