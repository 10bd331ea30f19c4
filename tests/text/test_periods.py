from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.text.periods import find_period

WEDNESDAY = datetime(2027, 9, 15, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("what did I cook yesterday", "2027-09-14", "2027-09-15"),
        ("what did I say the day before yesterday", "2027-09-13", "2027-09-14"),
        ("what did we discuss last Friday?", "2027-09-10", "2027-09-11"),
        ("what did I ask on Wednesday", "2027-09-08", "2027-09-09"),
        ("what was it on monday last week", "2027-09-06", "2027-09-07"),
        ("what do I have on Friday", "2027-09-17", "2027-09-18"),
        ("the film from last weekend", "2027-09-10T18:00", "2027-09-13"),
        ("where did I go in March", "2027-03-01", "2027-04-01"),
        ("where did I go in NOVEMBER", "2026-11-01", "2026-12-01"),
        ("where was I last September", "2026-09-01", "2026-10-01"),
        ("the trip in May 2024", "2024-05-01", "2024-06-01"),
        ("the first week of June, 2025", "2025-06-01", "2025-06-09"),
        ("on 3rd of April", "2027-04-03", "2027-04-04"),
        ("on April 3, 2020", "2020-04-03", "2020-04-04"),
        ("notes from 2026-02-03", "2026-02-03", "2026-02-04"),
        ("what happened on 25/8", "2027-08-25", "2027-08-26"),
        ("what did I ask on the 20th", "2027-08-20", "2027-08-21"),
        ("five days ago", "2027-09-10", "2027-09-11"),
        ("what did I read last month", "2027-08-01", "2027-09-01"),
        ("over the past 3 days", "2027-09-12", "2027-09-15T10:00"),
        ("what did I plant last spring", "2027-03-01", "2027-06-01"),
        ("what did we eat at Easter", "2027-03-28", "2027-03-30"),
        ("what did I say last night", "2027-09-14T18:00", "2027-09-15T05:00"),
        ("monday at about 4pm", "2027-09-13T14:00", "2027-09-13T18:00"),
        ("what did I do in 2025", "2025-01-01", "2026-01-01"),
    ],
)
def test_a_time_in_words_becomes_a_period(question, start, end):
    period = find_period(question, WEDNESDAY)
    expected = [datetime.fromisoformat(moment).replace(tzinfo=UTC) for moment in (start, end)]
    assert [period.start, period.end] == expected


@pytest.mark.parametrize("text", ["may I ask", "we march on", "I sat in the sun", "April is my aunt", "on 31 February"])
def test_other_words_give_none(text):
    assert find_period(text, WEDNESDAY) is None


@pytest.mark.parametrize(("order", "month"), [(None, 3), ("day first", 3), ("month first", 4)])
def test_figures_are_read_in_the_order_given(order, month):
    assert find_period("what did I do on 04/03?", WEDNESDAY, order=order).start.month == month


@pytest.mark.parametrize(
    "question", ["what did I say yesterday about Friday", "what did I say on Tuesday about Easter"]
)
def test_when_it_was_said_outranks_what_it_was_about(question):
    assert find_period(question, WEDNESDAY).start.day == 14


def test_the_rest_of_the_question_is_kept():
    assert find_period("Which song did I like in late July?", WEDNESDAY).rest == "which song did i like in ?"


TIME_WORDS = "last next this in on the of ago days years week 999 0 31 29 feb may 2020 friday easter since late 3pm / -"


@given(
    st.lists(st.sampled_from(TIME_WORDS.split()), max_size=7), st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1))
)
def test_any_jumble_gives_none_or_a_forward_period(words, now):
    period = find_period(" ".join(words), now.replace(tzinfo=UTC))
    assert period is None or period.start <= period.end
