import re
import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from assistant.chat.evidence import passages_of, question_in, told_in
from assistant.memory import requests
from assistant.memory.words import own_words
from assistant.text.codes import find_codes
from assistant.text.secrets import MASK, find_secrets, mask
from assistant.text.sentences import shorten, split_sentences
from assistant.text.words import fold, words
from tests.fuzz.fragments import CODES, FENCES, REPLIES, REQUESTS, SECRETS, SENTENCES, texts


def unspaced(text):
    return "".join(text.split())


@given(texts(SENTENCES), st.integers(2, 30))
def test_sentences_and_short_forms_are_parts_of_the_text(text, limit):
    sentences, short = split_sentences(text), shorten(text, limit)
    assert unspaced("".join(sentences)) == unspaced(text)
    assert all(sentence and sentence == sentence.strip() and "\n" not in sentence for sentence in sentences)
    assert len(short) <= limit
    assert unspaced(text).startswith(unspaced(short.removesuffix("…")))


@given(texts(SENTENCES))
def test_words_are_the_same_however_the_text_is_composed(text):
    assert words(text) == words(unicodedata.normalize("NFD", text))
    assert all(word and word == unspaced(word) for word in words(text))


def test_a_heap_of_marks_is_folded_without_loss():
    assert sorted(fold("É" + "\u20d0\u20d2" * 200)) == sorted("e" + "\u20d0\u20d2" * 200)


@given(texts(FENCES))
def test_own_words_hold_no_fence(text):
    own = own_words(text)
    assert "```" not in own
    assert "~~~" not in own
    assert "```" in text or "~~~" in text or ">" in text or own == text.strip()


@given(texts(CODES))
@example("1" + "a" * 100 + "1")
def test_codes_are_as_typed(text):
    for label, code in find_codes(text):
        assert label
        assert code in text
        assert any(map(str.isdigit, code))


@given(texts(SECRETS), st.lists(texts(SECRETS, 3), max_size=2))
def test_secrets_are_found_as_typed_and_masked(text, earlier):
    secrets = find_secrets(text, earlier)
    left = mask(text, secrets).split(MASK)
    for secret in secrets:
        assert secret in text
        # A word or a number is left where it is part of a longer one.
        assert not any(re.search(rf"(?<!\w){re.escape(secret)}(?!\w)", part) for part in left)


@given(st.text("abAB12 -!", max_size=20), st.lists(st.text("abAB12 -!", max_size=4), max_size=4))
def test_masking_changes_nothing_else(text, secrets):
    kept = ".+".join(map(re.escape, mask(text, secrets).split(MASK)))
    assert re.fullmatch(kept, text)


def test_secrets_that_overlap_are_masked_as_one():
    assert mask("card:4111 1111 1111 1111, ok", ["card:4111", "4111111111111111"]) == f"{MASK}, ok"


def test_a_log_of_keys_is_masked_line_by_line():
    log = "".join(f"token=sk-test-{n}aaaaabbbbb and PIN {n + 1000}.\n" for n in range(1000))
    assert mask(log, find_secrets(log)) == f"token={MASK} and PIN {MASK}.\n" * 1000


def test_the_start_of_a_long_key_is_masked_without_its_end():
    key = "".join(f"k{n}" for n in range(300))
    assert mask(f"{key} or {key[:512]}…", [key]) == f"{MASK} or {MASK}…"


@given(texts(REPLIES), st.booleans())
def test_evidence_is_made_of_the_message(text, asking):
    assert unspaced("".join(passages_of(text))) == unspaced(text)
    assert all(line in text and not line.endswith("?") for line in told_in(text, asking=asking).split("\n"))
    assert bool(question_in(text)) == bool(text.strip())


@given(st.tuples(st.sampled_from(REQUESTS), texts(REQUESTS, 5)).map("".join))
def test_a_request_to_remember_names_something(text):
    request = requests.parse(text)
    assert request is None or request.action != "remember" or request.what.strip()
