import pytest

from assistant.text.language import is_foreign, may_be_english


@pytest.mark.parametrize(
    "text", ["", "ok", "4417", "wheres siobhan workin", "ring Oluwaseun Adeyemi tmrw", "hi \ud800"]
)
def test_hasty_english_is_not_foreign(text):
    assert not is_foreign(text)


@pytest.mark.parametrize("text", ["Wie heißt meine Schwester?", "donde trabaja mi hermana", "我住在哪里"])
def test_other_languages_are(text):
    assert is_foreign(text)
    assert not may_be_english(text)
