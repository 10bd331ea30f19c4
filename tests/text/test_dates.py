from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.text.dates import find_date, find_duration, order_shown

WEDNESDAY = date(2027, 3, 10)
CALENDAR_WORDS = "in 999 years next last 31st 29 feb of the month week 0 / - 2/30 9999-12-31 mon"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("dentist tomorrow", "2027-03-11"),
        ("it's the day after tomorrow", "2027-03-12"),
        ("Interview on FRIDAY", "2027-03-12"),
        ("on wednesday", "2027-03-17"),
        ("next Tuesday at 4", "2027-03-16"),
        ("a week on Saturday", "2027-03-20"),
        ("in three days", "2027-03-13"),
        ("in a fortnight", "2027-03-24"),
        ("in 2 weeks' time", "2027-03-24"),
        ("on the 3rd", "2027-04-03"),
        ("the twenty-first of June", "2027-06-21"),
        ("Jan 5", "2028-01-05"),
        ("booked for 14/04", "2027-04-14"),
        ("booked for 4/14", "2027-04-14"),
        ("am 14.04.2027", "2027-04-14"),
        ("2027-05-01", "2027-05-01"),
        ("last Friday of the month", "2027-03-26"),
        ("on Easter Monday", "2027-03-29"),
        ("christmas eve", "2027-12-24"),
        ("this weekend", "2027-03-13"),
        ("mañana tengo examen", "2027-03-11"),
        ("moved from Thursday to Monday", "2027-03-15"),
    ],
)
def test_days_to_come(text, day):
    assert find_date(text, WEDNESDAY).first == date.fromisoformat(day)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("last night", "2027-03-09"),
        ("we met on Friday", "2027-03-05"),
        ("ten days ago", "2027-02-28"),
        ("it happened on 20 December", "2026-12-20"),
        ("last saturday", "2027-03-06"),
    ],
)
def test_days_gone_by(text, day):
    assert find_date(text, WEDNESDAY, ahead=False).first == date.fromisoformat(day)


@pytest.mark.parametrize(
    "text",
    ["I swim every Monday", "open 24/7", "I may go", "the 3rd floor", "1/2 cup of rice", "31 February", "I sat down"],
)
def test_what_names_no_day(text):
    assert find_date(text, WEDNESDAY) is None


def test_a_stretch_has_no_exact_day():
    when = find_date("sometime next month", WEDNESDAY)
    assert (when.first, when.last, when.exact) == (date(2027, 4, 1), date(2027, 4, 30), False)


def test_a_correction_stays_near_the_day_that_it_corrects():
    assert find_date("the 9th, not the 7th", WEDNESDAY, near=date(2027, 6, 7)).first == date(2027, 6, 9)


@pytest.mark.parametrize(
    ("text", "order", "day"),
    [
        ("booked for 04/05", "day first", "2027-05-04"),
        ("booked for 05/04", "month first", "2027-05-04"),
        ("booked for 05/04", None, "2027-04-05"),
        ("04/03/2028", "month first", "2028-04-03"),
        ("25/12", "month first", "2027-12-25"),
        ("04.03.2028", "month first", "2028-03-04"),
    ],
)
def test_figures_are_read_in_the_order_given(text, order, day):
    assert find_date(text, WEDNESDAY, order=order).first == date.fromisoformat(day)


@pytest.mark.parametrize(
    ("order", "texts"),
    [
        ("month first", ["born 01/25/2019", "1/25/19", "we fly on 4/14"]),
        ("day first", ["25/12", "booked for 14/04", "my birthday is 25/12", "since 31-1-2020"]),
        (None, ["04/03/2027", "2027-01-25", "25.12.2026", "31/02/2020", "25/12/2026 or 12/25/2026", "on 24/7", "9/11"]),
        (None, ["50/50", "I got 7/20", "13/10", "on 3/16 inch ply", "BP 120/80", "12/26", "it expires on 12/26"]),
    ],
)
def test_the_order_that_a_text_shows(order, texts):
    assert [order_shown(text) for text in texts] == [order] * len(texts)


def test_durations():
    assert find_duration("away for ten days") == timedelta(days=10)
    assert find_duration("ten days ago") is None


@given(
    st.dates(date(2000, 1, 1), date(2090, 1, 1)), st.integers(1, 300), st.sampled_from(["%d %B", "%b %d", "%Y-%m-%d"])
)
def test_a_coming_day_is_found_however_it_is_spelt(today, days, spelling):
    day = today + timedelta(days)
    assert find_date(f"It will be on {day.strftime(spelling)}.", today).first == day


@given(st.lists(st.sampled_from(CALENDAR_WORDS.split())))
def test_no_mix_of_calendar_words_raises(words):
    when = find_date(" ".join(words), WEDNESDAY)
    assert when is None or when.first <= when.last
