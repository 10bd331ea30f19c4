from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.planner import days
from assistant.planner.clock import moment_of
from assistant.planner.days import Calendar
from assistant.planner.repeats import days_of, in_words
from assistant.planner.timing import understand
from assistant.records import Timing

LONDON = ZoneInfo("Europe/London")
WEDNESDAY = Calendar(datetime(2026, 3, 4, 10, tzinfo=LONDON))


def march(day, *at, **more):
    return Timing(date(2026, 3, day), time(*at) if at else None, **more)


@pytest.mark.parametrize(
    ("words", "when"),
    [
        ("on Friday at 9", march(6, 9)),
        ("FRI 2PM", march(6, 14)),
        ("thu 11", march(5, 11)),
        ("tomorrow at half 3", march(5, 15, 30)),
        ("a quarter to six", march(4, 17, 45)),
        ("monday 6 to 8", march(9, 18)),
        ("saturday 11-1pm", march(7, 11)),
        ("tonight at 9", march(4, 21)),
        ("at 9", march(4, 21)),
        ("at 9am", march(5, 9)),
        ("the 20th at noon", march(20, 12)),
        ("2026-03-21 07:05", march(21, 7, 5)),
        ("from 30 March to 2 April", march(30, until=date(2026, 4, 2))),
        ("friday to monday", march(6, until=date(2026, 3, 9))),
        ("next week", march(9, until=date(2026, 3, 15), vague=True)),
        ("in 1 hour 20 minutes", march(4, 11, 20, zone="UTC")),
        ("thursday 3pm EST", march(5, 15, zone="America/New_York")),
        ("thursday at 10am tokyo time", march(5, 10, zone="Asia/Tokyo")),
        ("every other Tuesday at 7.30", march(10, 19, 30, rule="FREQ=WEEKLY;INTERVAL=2;BYDAY=TU")),
        ("the last Friday of every month", march(27, rule="FREQ=MONTHLY;BYDAY=-1FR")),
        ("every day at 8am for ten days", march(5, 8, rule="FREQ=DAILY", until=date(2026, 3, 14))),
        ("mondays until 30 March", march(9, rule="FREQ=WEEKLY;BYDAY=MO", until=date(2026, 3, 30))),
        ("on the 15th of each month", march(15, rule="FREQ=MONTHLY")),
    ],
)
def test_times_as_people_type_them(words, when):
    assert understand(words, WEDNESDAY).when == when


@pytest.mark.parametrize("words", ["someday", "when I get home", "on Whitsun at 5", "31 February", "every hour"])
def test_no_day_is_guessed_for_words_that_are_not_understood(words):
    assert understand(words, WEDNESDAY, rings=True) is None


@pytest.mark.parametrize(
    ("words", "assumed"),
    [
        ("on 4/5", "I read 4/5 as 5 April 2026."),
        ("next friday", "I took that for the Friday of next week."),
        ("tomorrow at 7", "I took that for the evening."),
        ("Monday 10 March", "10 March 2026 is a Tuesday, and I went by the date."),
    ],
)
def test_an_assumption_is_stated(words, assumed):
    assert understand(words, WEDNESDAY).assumed == (assumed,)


def test_figures_follow_the_users_own_order():
    found = understand("on 4/5", Calendar(WEDNESDAY.now, "day first"))
    assert (found.when.on, found.assumed) == (date(2026, 5, 4), ())


def test_a_move_keeps_what_it_leaves_unsaid():
    assert understand("to wednesday same time", WEDNESDAY, before=march(10, 15, 30)).when == march(11, 15, 30)
    assert understand("8", WEDNESDAY, before=march(10, 19)).when == march(10, 20)


@pytest.mark.parametrize(
    ("words", "ahead", "first", "last"),
    [
        ("between tomorrow and friday", True, (3, 5), (3, 6)),
        ("the second half of april", True, (4, 16), (4, 30)),
        ("the week after next week", True, (3, 16), (3, 22)),
        ("this weekend", True, (3, 7), (3, 8)),
        ("until friday", True, (3, 4), (3, 6)),
        ("since january", False, (1, 1), (3, 4)),
        ("last month", False, (2, 1), (2, 28)),
    ],
)
def test_stretches_that_questions_name(words, ahead, first, last):
    assert WEDNESDAY.asked(words, ahead=ahead) == (date(2026, *first), date(2026, *last))


@pytest.mark.parametrize(("on_sunday", "first"), [(True, 1), (False, 2), (None, 1)])
def test_the_week_starts_as_in_the_users_country(monkeypatch, on_sunday, first):
    monkeypatch.setattr(days, "week_starts_on_sunday", lambda: on_sunday)
    assert WEDNESDAY.asked("this week", ahead=False)[0] == date(2026, 3, first)


def test_a_series_on_a_day_that_some_months_lack():
    monthly, yearly = Timing(date(2026, 1, 31), rule="FREQ=MONTHLY"), Timing(date(2028, 2, 29), rule="FREQ=YEARLY")
    assert [day.day for day in days_of(monthly, date(2026, 1, 1), date(2026, 4, 30))] == [31, 28, 31, 30]
    assert [day.day for day in days_of(yearly, date(2028, 1, 1), date(2032, 12, 31))] == [29, 28, 28, 28, 29]


def test_the_clock_on_the_wall_holds_across_daylight_saving():
    before, after = (moment_of(date(2026, 3, day), time(9), "", WEDNESDAY.now) for day in (28, 29))
    assert (before.hour, after.hour, after.timestamp() - before.timestamp()) == (9, 9, 23 * 3600)
    assert moment_of(date(2026, 3, 29), time(1, 30), "", WEDNESDAY.now).time() == time(2, 30)


def test_another_zone_is_shown_on_the_users_clock_while_only_one_has_changed_its_clocks():
    hours = [moment_of(date(2026, 3, day), time(15), "America/New_York", WEDNESDAY.now).hour for day in (5, 12, 31)]
    assert hours == [20, 19, 20]


def test_a_wait_is_as_long_when_the_clocks_go_back():
    now = datetime(2026, 10, 25, 1, 30, tzinfo=LONDON)
    when = understand("in an hour", Calendar(now)).when
    assert moment_of(when.on, when.at, when.zone, now).astimezone(UTC) - now.astimezone(UTC) == timedelta(hours=1)


PIECES = "at on every other last 0 7 31 99 12:30 25:61 pm to and until from friday fridays feb week month year day of "
PIECES += "the half past in minutes 9999 1/2 - after before next this quarter utc 2nd starting for 0th"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join), st.booleans())
def test_any_words_give_a_usable_timing_or_none(words, rings):
    if stretch := WEDNESDAY.asked(words, ahead=rings):
        assert stretch[0] <= stretch[1]
    if found := understand(words, WEDNESDAY, rings=rings):
        assert all(day >= found.when.on for day in days_of(found.when, date(2026, 1, 1), date(2027, 1, 1)))
        assert not found.when.rule or in_words(found.when.rule)
