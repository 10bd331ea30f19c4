import pytest

from assistant.erasure.originals import Sieve, root


@pytest.mark.parametrize(
    ("erased", "said"),
    [("allergic", "allergy"), ("babies", "baby"), ("smoke", "smoking"), ("died", "dying"), ("manu", "manus")],
)
def test_another_form_of_a_word_is_found(erased, said):
    assert Sieve({root(erased)})(f"about the {said}") == {root(erased)}


def test_a_name_is_not_cut_down_to_a_word():
    assert root("oliver") != root("olive")
    assert root("carly") != root("car")
