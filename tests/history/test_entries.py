"""The agenda, lists and log in exports and backups."""

import json
from datetime import time, timedelta

import pytest
from msgspec.structs import replace

from assistant.history.formats import entry_checks
from assistant.planner.repeats import find_rule
from assistant.records import Amount, Conversation, Entry, Timing, aware, new_id
from assistant.service import profiles
from assistant.service.session import Session
from tests.conftest import PASSPHRASE, erased
from tests.planner.told import coming, listed, on, told


@pytest.fixture
def life(session):
    """Its entries, by their words."""
    session.projects.enter("Work")
    made = [
        told(session, "home", "item", "milk", ago=2),
        told(session, "home", "item", "*rye* bread", ago=2),
        told(session, "home", "reminder", "call the vet", ago=2, when=Timing(on(-1), time(9)), rings=True),
        told(session, "home", "event", "choir", when=Timing(on(1), time(19), rule="FREQ=WEEKLY", zone="Asia/Tokyo")),
        told(session, "home", "did", "coffee", amount=Amount("spent", ("3.40",), "£", "coffee")),
        told(session, "job", "task", "audit", project="Work"),
    ]
    session.planner.finish(made[0].id, done=True)
    session.planner.undo(session.planner.finish(made[1].id, done=False).id)
    session.planner.add("tent", "camping")
    return {entry.words: entry for entry in made}


@pytest.fixture
def exported(session, tmp_path):
    return lambda *chats: session.files.export(tmp_path, "json", [*chats] or None).path


def state(session):
    return session.agenda(on(-9), on(60)), session.lists(), session._core.planner.outlook(aware(None)).log()


def test_it_all_comes_back_once_and_rings_only_from_a_backup(session, life, other, exported, tmp_path):
    path = exported()
    assert [other.files.import_history([path]).entries for _ in range(2)] == [9, 0]
    assert state(other) == state(session)
    assert listed(other) == {"shopping": ["*rye* bread"], "to do (Work)": ["audit"], "camping": ["tent"]}
    assert other.planner.ring() == other.planner.due_times() == []
    session.vault.backup(tmp_path / "backup")
    profiles.restore(tmp_path / "backup", tmp_path / "restored", PASSPHRASE, None, replace=False)
    with Session.open(tmp_path / "restored", PASSPHRASE) as restored:
        assert restored.vault.verify(PASSPHRASE).problems == []
        assert [item.text for item in restored.planner.ring()] == ["call the vet"]


def test_one_chat_has_its_own_entries_with_what_was_done_to_them(life, other, exported):
    path = exported("home")
    assert not any(word in path.read_text() for word in ("audit", 'tent"', "Work"))
    other.files.import_history([path])
    assert listed(other) == {"shopping": ["*rye* bread"]}
    other.files.import_history([exported("job")])
    assert listed(other)["to do (Work)"] == ["audit"]


def test_what_was_erased_stays_out(session, life, exported):
    path = exported()
    erased(session, life["choir"].message_id, "job", session.planner.item_called("tent").id)
    left = state(session)
    assert session.files.import_history([path]).entries == 0
    assert (state(session), listed(session), coming(session)) == (left, {"shopping": ["*rye* bread"]}, [])


def test_a_message_that_both_vaults_read_counts_once(session, life, other, exported):
    store = session._core.store
    own = [replace(entry, id=new_id()) for entry in life.values()]
    other._core.store.put(*store.all(Conversation), *session.messages("home"), *session.messages("job"), *own)
    other.files.import_history([exported()])
    assert (listed(other), coming(other)) == (listed(session), coming(session))
    assert len(state(other)[2]) == 1


def test_an_edited_file_cannot_break_the_agenda(session, bring):
    day = str(on(1))
    rules = ["FREQ=SECONDLY", "FREQ=DAILY;INTERVAL=0", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "often", "FREQ=DAILY\n"]
    timings = [{"zone": "Mars/Base"}, {"zone": "../UTC"}, {"at": "09:00Z"}, {"at": "25:00"}, {"until": "9999-12-31"}]
    timings += [{"on": "0001-01-01"}, {"on": "2031-02-30"}, {"on": "1200-01-01", "rule": "FREQ=DAILY"}]
    bad = [{"when": {"on": day, "at": "09:00:00", **when}} for when in (*timings, *({"rule": r} for r in rules))]
    numbers = [[], ["NaN"], ["1e999999"], ["4,50"], ["9" * 40], ["1", "2", "3"], [4]]
    bad += [{"act": "did", "amount": {"sort": "spent", "numbers": wrong}} for wrong in numbers]
    bad += [{"act": "explode"}, {"place": 10**30}, {"words": "x" * 9000}, {"at": "2031-01-01T09:00:00"}]
    sound = {"fireside": 1, "type": "Entry", "act": "event", "at": aware(None).isoformat(), "words": "sound"}
    entries = [sound | {"when": {"on": day}}, sound | {"id": "a", "target": "a"}, *(sound | one for one in bad)]
    report = bring(json.dumps(entries))
    assert (report.entries, sum(report.skipped.values()), coming(session)) == (1, len(bad), [("sound", on(1))])


@pytest.mark.parametrize("often", ["", "other ", "3 ", "99 "])
def test_every_rule_that_the_planner_writes_can_be_imported(often):
    units = ["day", "week", "fortnight", "month", "quarter", "year", "weekday", "weekend", "monday to sunday"]
    for unit in (*units, "last friday of the month", "2nd monday of the month", "end of the month"):
        rule = find_rule(f"every {often}{unit}")
        assert rule
        entry_checks.check(Entry(act="event", at=aware(None), when=Timing(on(0), rule=rule)))


def test_markdown_has_the_agenda_and_open_lists(session, life, tmp_path):
    page = (session.files.export(tmp_path).path / "agenda.md").read_text()
    choir = session.agenda(on(0), on(0) + timedelta(7))[0]
    assert page.split("\n## ") == [
        "# Agenda and lists\n",
        f"Coming\n\n- {choir.on}: {choir.line}\n",
        f"Past\n\n- {on(-1)}: 09:00 call the vet (reminder)\n",
        "List: shopping\n\n- \\*rye\\* bread\n",
        "List: to do (Work)\n\n- audit\n",
        "List: camping\n\n- tent\n",
    ]
    assert page in session.files.export(tmp_path / "all.md").path.read_text()
    assert "choir" not in session.files.export(tmp_path / "job.md", chats=["job"]).path.read_text()
