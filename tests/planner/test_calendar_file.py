import stat
import time as clock
from datetime import date, datetime, time, timedelta

import pytest
import recurring_ical_events
from icalendar import Calendar

from assistant.errors import BadInput
from assistant.records import Timing
from tests.planner.told import told

FIRST, LAST = date(2031, 1, 1), date(2033, 3, 31)
TIMINGS = {
    "floating": Timing(date(2031, 3, 4), time(19), rule="FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"),
    "New York": Timing(date(2031, 2, 3), time(9), date(2031, 11, 10), "FREQ=WEEKLY;BYDAY=MO,TH", "America/New_York"),
    "a day ahead": Timing(date(2031, 3, 20), time(7), date(2031, 4, 12), "FREQ=DAILY", "Australia/Sydney"),
    "to its last day": Timing(date(2031, 10, 20), time(23, 30), date(2031, 10, 30), "FREQ=DAILY"),
    "starts off its day": Timing(date(2031, 6, 1), until=date(2031, 9, 1), rule="FREQ=WEEKLY;INTERVAL=2;BYDAY=MO"),
    "the 31st": Timing(date(2031, 1, 31), rule="FREQ=MONTHLY"),
    "last Friday": Timing(date(2031, 1, 31), time(12), rule="FREQ=MONTHLY;BYDAY=-1FR"),
    "leap day": Timing(date(2028, 2, 29), rule="FREQ=YEARLY"),
    "a trip": Timing(date(2031, 3, 28), until=date(2031, 4, 2)),
    "a flight and a stay": Timing(date(2031, 7, 1), time(6, 15), date(2031, 7, 4)),
    "some time": Timing(date(2031, 5, 1), until=date(2031, 5, 31), vague=True),
    "in an hour": Timing(date(2031, 8, 1), time(23, 30), zone="UTC"),
}


@pytest.fixture(autouse=True)
def in_london():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Europe/London")
        clock.tzset()
        yield
    clock.tzset()


@pytest.fixture
def written(session, tmp_path):
    def write(*days):
        session.files.export_calendar(path := tmp_path / "agenda.ics", *days, overwrite=True)
        return Calendar.from_ical(path.read_bytes())

    return write


def as_on_the_agenda(event):
    at = event.start.astimezone() if isinstance(event.start, datetime) else None
    on = at.date() if at else event.start
    last = date(*event.end.timetuple()[:3]) - timedelta(1)
    return on, str(event["summary"]), at, last if last > on else None


def test_another_calendar_expands_it_to_the_same_agenda(session, written):
    things = {words: told(session, "a", "event", words, when=when).id for words, when in TIMINGS.items()}
    for words in ("floating", "New York", "the 31st"):
        told(session, "a", "drop", target=things[words], when=Timing(date(2031, 3, 25), until=date(2031, 4, 8)))
    told(session, "a", "move", beside=things["floating"], when=Timing(date(2031, 4, 3), time(18)))
    told(session, "a", "move", target=things["a trip"], when=Timing(date(2031, 3, 29), until=date(2031, 4, 5)))
    told(session, "a", "task", "the tax return", when=Timing(date(2032, 1, 31)))
    told(session, "a", "task", "no day")
    told(session, "a", "drop", target=told(session, "a", "event", "cancelled", when=Timing(FIRST)).id)
    for rule in ("", "FREQ=WEEKLY"):
        pills = told(session, "a", "reminder", "pills", when=Timing(date(2031, 3, 1), time(8), rule=rule))
        told(session, "a", "snooze", target=pills.id, when=Timing(date(2031, 3, 1), time(8, 10), zone="UTC"))
    calendar, agenda = written(), session.agenda(FIRST, LAST)
    theirs = recurring_ical_events.of(calendar).between(FIRST, LAST + timedelta(1))
    assert {item.text for item in agenda} == {*TIMINGS, "the tax return", "pills"}
    assert {item.at.hour for item in agenda if item.text == "New York"} == {13, 14}
    ours = [(item.on, item.text, item.at, item.until) for item in agenda]
    assert sorted(map(as_on_the_agenda, theirs), key=str) == sorted(ours, key=str)
    assert sorted(zone.tz_name for zone in calendar.timezones) == ["America/New_York", "Australia/Sydney"]


def test_a_reminder_has_an_alarm_and_keeps_its_uid_when_it_moves(session, written):
    words = "call Zoë; then, \\ the vet\x1b" + " again" * 20
    vet = told(session, "a", "reminder", words, when=Timing(FIRST))
    (before,) = written().events
    assert before["summary"] == words.replace("\x1b", "␛")
    assert [alarm.trigger for alarm in before.alarms.times] == [datetime(2031, 1, 1, 9)]
    session.planner.move(vet.id, "5 January 2031 at 16:30")
    (after,) = written().events
    assert (after.uid, after.sequence) == (before.uid, before.sequence + 1)
    assert [alarm.trigger for alarm in after.alarms.times] == [datetime(2031, 1, 5, 16, 30)]
    assert written(date(2031, 1, 6), LAST).events == []


def test_the_file_is_private_and_replaces_nothing_unasked(session, tmp_path):
    session.files.export_calendar(path := tmp_path / "new" / "agenda.ics")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    for taken, reason in ((path, "already exists"), (tmp_path / "notes.txt", r"ends in \.ics")):
        with pytest.raises(BadInput, match=reason):
            session.files.export_calendar(taken)
