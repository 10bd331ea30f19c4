import pytest

from assistant.text.relatives import relation_of, relatives_in


@pytest.mark.parametrize(("one", "other"), [("my mums place", "Your mother's home"), ("step dad", "Stepfather")])
def test_words_for_one_relative_are_alike(one, other):
    assert relatives_in(one) == relatives_in(other) != set()


@pytest.mark.parametrize(("one", "other"), [("sister", "brother"), ("mother", "mother-in-law"), ("son", "person")])
def test_other_relatives_are_not(one, other):
    assert relatives_in(one).isdisjoint(relatives_in(other))


def test_a_relation_is_the_same_in_other_words_but_not_as_someone_elses():
    assert relation_of("my Mum") == relation_of("mother") != relation_of("friend's mum").split()[-1]
    assert relation_of("big sis") == "big sister" != relation_of("little sister")
    assert relation_of("ex wife").split()[-1] != relation_of("wife")
