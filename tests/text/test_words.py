import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.text.display import printable
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import content_words, stems, words


def test_case_accents_and_width_are_folded():
    assert words("SØREN's Crème ＢＲÛＬÉＥ") == ["soren", "creme", "brulee"]


def test_unspaced_scripts_give_characters_and_pairs():
    assert words("東京へ") == ["東", "京", "へ", "東京", "京へ"]


def test_a_code_also_gives_its_joined_form():
    assert content_words("it is XK-2291") == ["xk", "2291", "xk2291"]


def test_sentences_do_not_break_at_titles_or_decimals():
    assert split_sentences("Dr. Amaro charged 3.50. Fine!\n好的。谢谢") == [
        "Dr. Amaro charged 3.50.",
        "Fine!",
        "好的。",
        "谢谢",
    ]


@pytest.mark.parametrize(
    "marked",
    [
        "I work at Acme Inc. in Denver as a welder.",
        "I live at 12 Oak Ave. near the park.",
        "I work at Acme Inc.| My wife is a nurse.",
        "I work at Acme Inc.| I weld.",
        "i moved to leeds.| its cold here.| what coat should i get",
        "she asked me.| i said no.| thats ok.| we live at no. 5",
        'He said "go home.| Now."| I stayed (I think.| It rained.',
        "1. Buy milk.| 2. Ring Mr. Li.| I am 40.| so what",
        "my password is ab!cD?x.Yz9",
    ],
)
def test_where_sentences_end(marked):
    assert split_sentences(marked.replace("|", "")) == marked.split("| ")


def test_forms_of_a_word_share_a_stem():
    assert stems("the babies were running") == stems("a baby runs")


@given(st.text())
def test_sentences_lose_nothing_but_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@given(st.text(), st.integers(2, 50))
def test_shortened_text_keeps_to_its_limit(text, limit):
    assert len(shorten(text, limit)) <= limit


def test_escape_codes_become_visible():
    assert printable("\x1b[2Ja\x07\tb\r\n\x9b") == "␛[2Ja␇\tb\n\ufffd"
