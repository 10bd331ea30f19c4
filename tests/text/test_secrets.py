import pytest

from assistant.text.codes import find_codes
from assistant.text.secrets import MASK, find_secrets, mask


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("My password is otter-lamp-42, is it strong?", "otter-lamp-42"),
        ("wifi pw: bluegiraffe", "bluegiraffe"),
        ("the passphrase is purple monkey carpet engine", "purple monkey carpet engine"),
        ("I typed Wint3r!sun and it won't let me in", "Wint3r!sun"),
        ("my PIN is 4096", "4096"),
        ("7351 opens the side gate", "7351"),
        ("The alarm code's 22 81 90.", "22 81 90"),
        ("charged twice on 4111 1111 1111 1111", "4111 1111 1111 1111"),
        ("cvv 318", "318"),
        ("curl fails with sk-test-00000aaaaabbbbb", "sk-test-00000aaaaabbbbb"),
        ("postgres://app:notreal@db/main is down", "notreal"),
        ("DB_PASSWORD=madeup", "madeup"),
        ("Mein Passwort ist Sonnenblume7", "Sonnenblume7"),
        ("send it to GB82 WEST 1234 5698 7654 32", "GB82 WEST 1234 5698 7654 32"),
    ],
)
def test_secrets_are_masked(text, secret):
    hidden = mask(text, find_secrets(text))
    assert secret not in hidden
    assert MASK in hidden


@pytest.mark.parametrize(
    "text",
    [
        "My password is too weak.",
        "I forgot my PIN in 2019.",
        "My order number is 4111111111111111.",
        "The login page gives error 403.",
        "I live at 4096 Elm Street.",
        "My password reset ticket is HD-20931.",
        "Is sha256 fine for a password?",
    ],
)
def test_ordinary_words_and_references_are_left(text):
    assert find_secrets(text) == []


def test_an_answer_is_a_secret_if_the_question_asked_for_one():
    assert find_secrets("it's 9921") == []
    assert find_secrets("it's 9921", ["What is the PIN?"]) == ["9921"]


def test_a_number_is_masked_however_it_is_spaced():
    assert mask("12-34 and 1234, not 91234", ["1234"]) == f"{MASK} and {MASK}, not 91234"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("My order number is 7731-AB.", [("order", "7731-AB")]),
        ("ticket #48213 and flight BA 2490", [("ticket", "48213"), ("flight", "BA 2490")]),
        ("They gave me XK99120", [("reference", "XK99120")]),
        ("I ran 10k in 2019 and paid £1,200 on 12/05", []),
    ],
)
def test_references_are_kept_as_typed(text, codes):
    assert find_codes(text) == codes
