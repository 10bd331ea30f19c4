from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.planner.amounts import find_amount, shown


@pytest.mark.parametrize(
    ("words", "sort", "expected"),
    [
        ("18 quid", "spent", "£18"),
        ("$1,250.50", "spent", "$1,250.50"),
        ("1.250,50 €", "spent", "€1,250.50"),
        ("4,50 euros", "spent", "€4.50"),
        ("Rs. 1,20,000", "spent", "₹120,000"),
        ("thirty eight dollars", "spent", "$38"),
        ("two hundred and fifty pounds", "spent", "£250"),
        ("a tenner", "spent", "£10"),
        ("80p", "spent", "£0.80"),
        ("3 pounds 50", "spent", "£3.50"),
        ("£2k", "saved", "£2,000"),
        ("2000 pesos", "spent", "2,000 pesos"),
        ("30 canadian dollars", "spent", "30 canadian"),
        ("5k", "measure", "5 km"),
        ("10k steps", "measure", "10,000 steps"),
        ("14 mi", "measure", "14 miles"),
        ("185 pounds", "measure", "185 lb"),
        ("12 stone 4", "measure", "172 lb"),
        ("an hour and a half", "measure", "1 hour 30 minutes"),
        ("half an hour", "measure", "30 minutes"),
        ("1h 20", "measure", "1 hour 20 minutes"),
        ("27:10", "measure", "27:10"),
        ("131 over 85", "measure", "131/85"),
        ("3 glasses of water", "measure", "3 glasses"),
    ],
)
def test_amounts_as_people_type_them(words, sort, expected):
    assert shown(find_amount(words, sort)) == expected


@given(st.integers(1, 10**9), st.sampled_from(["£{:,}", "${}", "{:,} euros"]))
def test_money_is_read_to_the_penny(pence, form):
    amount = Decimal(pence).scaleb(-2)
    assert Decimal(find_amount(form.format(amount), "spent").numbers[0]) == amount


@given(st.text("0123456789.,:/ kh$£a-", max_size=70), st.sampled_from(["spent", "measure"]))
def test_any_words_give_an_amount_that_can_be_shown_or_none(words, sort):
    amount = find_amount(words, sort)
    assert amount is None or shown(amount)
