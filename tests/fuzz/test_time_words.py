from datetime import UTC, date, datetime, timedelta, timezone
from typing import get_args

from hypothesis import example, given
from hypothesis import strategies as st

from assistant.chat.app_replies import day_meant
from assistant.memory.fact_dates import timed
from assistant.recall.follow_ups import period_in_context
from assistant.recall.presenter import _day_in
from assistant.records import Fact, FactKind, Message, Quote
from assistant.text.dates import find_date, find_duration
from assistant.text.periods import find_period
from assistant.views.memories import Recalled
from tests.fuzz.fragments import DATES, texts

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
FIRST, LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def phrases(*slots):
    return st.tuples(*(st.sampled_from(slot.split("|")) for slot in slots)).map(lambda words: " ".join(words).strip())


COUNTS = "a|an|0|3|999|a few|a couple of|two more|a more|a of"
UNITS = "hours|day|nights|week|fortnight|months|years"
WHICH = "|this|next|last|the past"
DAYS = st.one_of(
    phrases("0001-01-01|0001-01-05|9999-12-28|9999-12-31|0000-01-01|on 1/1/0001|on 31.12.9999|on 3/4|on 30/2"),
    phrases("|on the|friday the", "0|1st|29th|31st|39th", "|of jan|feb|to 31 dec|of next month", "|2024|last year"),
    phrases("|in|for|the next|the last", COUNTS, UNITS, "|ago|from now|from monday|ago yesterday"),
    phrases(WHICH, "monday|sunday|weekend|week|month|year|january|december|winter|easter|xmas", "|before last|week"),
    phrases("first|5th|last", "monday|weekend|day", "of", WHICH, "month|february"),
    phrases("today|tomorrow|yesterday|the other day|day before yesterday|thanksgiving|new year's eve"),
)
QUALIFIED = st.tuples(
    phrases("|before|after|since|around|early|mid|end of|third week of|last week of|until|not|I will go"),
    DAYS,
    phrases("||at 11pm|at 12am|night|morning|for 999 years"),
).map(" ".join)
STEPS = phrases("and the", "day|night|weekend|month|year", "after?|before?")
SAID = st.one_of(QUALIFIED, DAYS, STEPS, texts(DATES))

ZONES = st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.one_of(
    st.datetimes(timezones=ZONES),
    st.datetimes(max_value=datetime(1, 1, 20), timezones=ZONES),
    st.datetimes(min_value=datetime(9999, 12, 10), timezones=ZONES),
)


def asked(text, at=NOW):
    return Message(conversation="chat", text=text, role="user", at=at, position=0)


def assert_usable(period):
    assert period is None or period.start.timestamp() <= period.end.timestamp()
    assert period is None or period.start.toordinal() <= period.end.toordinal()


@given(SAID, MOMENTS)
@example("List my notes from before 0001-01-05.", NOW)
@example("after 9999-12-28", NOW)
@example("9999-12-30 at night", NOW)
@example("today at 1am", FIRST)
def test_any_period_can_be_searched_and_spelled(text, now):
    assert_usable(find_period(text, now))
    spelled = day_meant(Recalled("id", text, (), now, on=_day_in(text, now)))
    assert not spelled or find_period(text, now)


@given(st.lists(st.builds(asked, SAID, MOMENTS), min_size=1, max_size=3), STEPS | DAYS, MOMENTS)
@example([asked("List my notes from before 0001-01-05.")], "and the day after?", NOW)
@example([asked("9999-12-30")], "and the day after?", NOW)
@example([asked("today", FIRST)], "and the year before?", NOW)
@example([asked("30 January at night")], "and the month after?", NOW)
def test_any_follow_up_gives_a_period_that_can_be_searched(history, text, now):
    assert_usable(period_in_context(text, history, now))


def test_follow_ups_add_up_however_many_there_are():
    history = [asked("What did I eat on 2020-01-01?"), *[asked("and the day after?")] * 1999]
    period = period_in_context("and the day after?", history, NOW)
    assert period.start.date() == date(2020, 1, 1) + timedelta(days=2000)
    assert "eat" in period.rest


@given(SAID, MOMENTS, st.booleans(), st.none() | MOMENTS.map(datetime.date))
@example("in a more days", NOW, True, None)
@example("for a of weeks", NOW, True, None)
def test_any_date_or_duration_runs_forwards(text, now, ahead, near):
    when, duration = find_date(text, now.date(), ahead=ahead, near=near), find_duration(text)
    assert when is None or when.first <= when.last
    assert duration is None or duration >= timedelta()


@given(SAID, SAID, MOMENTS, st.sampled_from(get_args(FactKind)), st.sampled_from([0, 1]))
@example("tomorrow for 999 years", "", LAST, "plan", 1)
def test_no_fact_fades_or_is_over_before_it_was_said(text, around, at, kind, planned):
    fact = timed(Fact(quotes=(Quote(text, at),), kind=kind), {"plan": planned}, around)
    assert fact.fades_at is None or fact.fades_at > at
    assert fact.over_on is None or fact.over_on >= at.date()
