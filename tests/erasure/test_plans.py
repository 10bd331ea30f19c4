"""What becomes of the agenda and the lists when their messages move or go."""

from datetime import time, timedelta

from assistant import Assistant
from assistant.records import Amount, Entry, Timing, aware
from assistant.service.session import Session
from tests.conftest import PASSPHRASE, edited, erased, going
from tests.planner.told import coming, listed, on, told


def kept_words(session):
    return sorted(entry.words for entry in session._core.store.all(Entry) if entry.words)


def test_the_preview_names_what_goes_and_what_comes_back(session):
    milk = told(session, "stays", "item", "milk")
    told(session, "goes", "did", "milk", target=milk.id, amount=Amount("spent", ("2",)))
    told(session, "goes", "task", "book the MOT")
    told(session, "goes", "event", "dentist", when=Timing(on(3)))
    vet = told(session, "goes", "reminder", "call the vet", when=Timing(on(2), time(9)), rings=True)
    session.planner.snooze(vet.id)
    assert [note.partition(",")[0] for note in erased(session, "goes").notes if "What" not in note] == [
        "This goes from the to do list: book the MOT",
        "This goes from your agenda: dentist",
        "This goes from your reminders: call the vet",
        "Totals will no longer count 1 amount.",
    ]
    assert (session._core.store.all(Entry), session.planner.due_times()) == ([milk], [])
    told(session, "done", "did", target=milk.id)
    assert erased(session, "done").notes == ["What changed it goes, so this is back on the shopping list: milk"]


def test_an_item_is_forgotten_by_its_id_and_one_made_by_hand_is_named(session):
    said = told(session, "a", "item", "Zorvex cream")
    by_hand = session.planner.add("ask about Zorvex", "to do")
    plan = erased(session, said.id)
    assert [(item.text, item.goes) for item in plan.items] == [
        ("Okay then: Zorvex cream", True),
        ("ask about Zorvex", False),
    ]
    assert "Zorvex" in "".join(session.chat("What is on my to do list?", "b"))
    assert going(erased(session, by_hand.id), "plan") == ["ask about Zorvex"]
    assert ([message.role for message in session.messages("b")], kept_words(session)) == (["user"], [])


def test_entries_follow_their_chat_its_project_and_its_versions(session, vault_path):
    def seen_outside():
        return "milk" in "".join(session.chat("What is on my shopping list?"))

    "".join(session.chat("Add milk to the shopping list.", "a"))
    session.planner.schedule("dentist", "tomorrow at 3pm", rings=False)
    session.chats.move("a", "Work")
    session.projects.change("Work", "Job")
    assert (listed(session), seen_outside()) == ({"shopping (Job)": ["milk"]}, False)
    with Assistant.connect(vault_path, PASSPHRASE) as guest:
        assert (guest.lists(), guest.agenda(on(0), on(1))) == (session.lists(), session.agenda(on(0), on(1)))
    first = session.messages("a")[0]
    "".join(edited(session, first.id, "Add eggs to the shopping list."))
    assert listed(session) == {"shopping (Job)": ["eggs"]}
    session.chats.choose_version(first.id)
    session.memory.start_relearning()
    session.consolidate()
    assert listed(session) == {"shopping (Job)": ["milk"]}
    erased(session, *session.projects.contents("Job"))
    assert kept_words(session) == ["dentist"]
    session.erasure.erase_everything()
    assert coming(session) == []


def test_retention_keeps_what_is_open_and_brings_nothing_back(session, vault_path):
    def old(*args, chat="old", **fields):
        return told(session, chat, *args, ago=100, **fields)

    tent = old("item", "tent", listed="camping")
    old("item", "pegs", beside=tent.id)
    old("did", "bought the tent", target=tent.id, amount=Amount("spent", ("90",)))
    old("task", "only mentioned", asked_for=False)
    old("event", "long over", when=Timing(on(-95)))
    wedding = old("event", "wedding", when=Timing(on(5)), asked_for=False)
    old("move", "the do", target=wedding.id, when=Timing(on(9)))
    old("reminder", "call the vet", when=Timing(on(-99), time(9)), rings=True)
    old("did", "got the milk", target=told(session, "pinned", "item", "milk", ago=101).id)
    session.chats.pin("pinned")
    assert [note.partition(",")[0] for note in session.erasure.plan_retention(30).notes] == [
        "This stays on the camping list: pegs",
        "This stays on your agenda: wedding",
        "This stays on your reminders: call the vet",
    ]
    session.erasure.set_retention(30)
    session.consolidate()
    session.close()
    with Session.open(vault_path, PASSPHRASE) as session:
        assert [chat.id for chat in session.chats.listing()] == ["pinned"]
        assert (listed(session), coming(session)) == ({"camping": ["pegs"]}, [("wedding", on(9))])
        assert kept_words(session) == ["call the vet", "milk", "pegs", "wedding"]
        session.planner.finish(session.planner.ring()[0].id, done=True)
        for days, kept in ((29, ["call the vet", "milk", "pegs", "wedding"]), (41, ["milk", "pegs"])):
            for step in (days, days + 1.1):  # The second bears the clock out.
                session.consolidate(aware(None) + timedelta(step - 1.1))
            assert kept_words(session) == kept


def test_retention_takes_nothing_over_a_wall(session):
    session.projects.enter("Work")
    told(session, "job", "task", "audit", ago=100, project="Work")
    session.erasure.set_retention(30)
    session.consolidate()
    assert listed(session) == {"to do (Work)": ["audit"]}
    assert session.chats.listing() == []
    session.projects.change("Work", "Office")
    assert listed(session) == {"to do (Office)": ["audit"]}
    assert "audit" not in "".join(session.chat("what is on my to do list?"))
    erased(session, session.chats.last(None), *session.projects.contents("Office"))
    assert kept_words(session) == []
