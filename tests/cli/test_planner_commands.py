from datetime import time

import msgspec

from assistant import NewMessage
from assistant.records import Timing
from assistant.settings import save_settings
from tests.planner.told import on, told


def test_lists_by_hand_with_no_chat_model(bare, recovery_key):
    assert bare("lists", "--json").json == {}
    assert bare("lists", "add", "oat", "milk", "--to", "groceries").out == "Added to the shopping list: oat milk\n"
    bare("lists", "add", "book the MOT")
    mot = bare("lists", "--json").json["to do"][0]["id"]
    assert bare("lists", "done", "milk").out == "Ticked off the shopping list: oat milk\n"
    assert bare("lists").out == f"{mot}\tto do\tbook the MOT\n"
    assert "No list has “milk”" in bare("lists", "done", "milk").err
    bare("lists", "remove", mot[:6])
    assert bare("lists").out == ""
    assert bare("agenda", "undo").out.startswith("Undone.")
    assert list(bare("lists", "--json").json) == ["to do"]
    undone, *_, what = bare("agenda", "changes").out.splitlines()[0].split("\t")
    assert what.endswith("book the MOT (undone)")
    bare("agenda", "undo", undone, "--redo")
    assert bare("lists").out == ""


def test_the_agenda_is_that_of_the_api(fireside, opened, tmp_path):
    save_settings(model=None)
    with opened() as session:
        pills = told(
            session, "a", "reminder", "pills", ago=3, when=Timing(on(-1), time(9), rule="FREQ=WEEKLY"), rings=True
        )
        expected = msgspec.json.decode(msgspec.json.encode(session.agenda(on(-400), on(400))))
    assert fireside("agenda", "--from", on(-400), "--to", on(400), "--json").json == expected
    fireside("agenda", "add", "dentist", "--on", "tomorrow at 3pm")

    def days(*options):
        return [line.split("\t")[1][:10] for line in fireside("agenda", *options).out.splitlines()]

    assert days("--to", on(13)) == [str(on(number)) for number in (-1, 1, 6, 13)]
    fireside("agenda", "done", pills.id[:6])
    fireside("agenda", "remove", pills.id, "--on", on(6))
    assert days("--to", on(13)) == [str(on(1)), str(on(13))]
    assert "Wrote 2 events" in fireside("agenda", "--ics", tmp_path / "a.ics").out
    assert "not a date that I can read" in fireside("agenda", "--from", "2031-02-30").err
    assert "not after --to" in fireside("agenda", "--to", "2020-01-01").err
    assert fireside("memory", "forget", pills.id, "--yes").code == 0
    assert days() == [str(on(1))]


def test_what_is_said_in_passing_is_shown_and_what_is_unread_is_owned_up_to(fireside, opened):
    assert (
        "Added to the to do list: book the MOT. `fireside agenda undo"
        in fireside("ask", "I still need to book the MOT.").err
    )
    assert "Added to the to do list: renew my passport." in fireside("note", "I still need to renew my passport.").err
    assert "Added" not in fireside("ask", "Add milk to the shopping list.").err
    assert fireside("lists").err == ""
    with opened() as session:
        session.add_messages([NewMessage("old", "Add eggs to the shopping list.")])
    assert "1 message not read yet" in fireside("lists").err
    fireside("memory", "learn")
    assert ("eggs" in (result := fireside("lists")).out, result.err) == (True, "")
