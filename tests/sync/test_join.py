from functools import reduce
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from assistant.records import Fact, Quote
from assistant.sync.join import joined
from assistant.vault.versions import Copy, Tombs, next_versions
from tests.vault.helpers import AT

ORIGINAL = Copy(Fact(id="fact", quotes=(Quote("I keep bees.", AT, "message"),)))
changes = st.one_of(
    st.fixed_dictionaries({"pinned": st.booleans()}),
    st.fixed_dictionaries({"muted": st.booleans()}),
    st.fixed_dictionaries({"edited": st.sampled_from(["One.", "Two.", "Three."])}),
    st.fixed_dictionaries({"reworded": st.sampled_from(["Uno.", "Dos."])}),
)
places = st.integers(0, 2)


def changed(copy, change):
    record = replace(copy.record, **change)
    return Copy(record, next_versions([record], {record.id: copy}, Tombs()).get(record.id, copy.version))


@given(st.lists(st.tuples(places, changes | places), max_size=12))
def test_copies_end_the_same_in_any_order_and_a_change_made_knowing_them_wins(steps):
    copies = [ORIGINAL] * 3
    for place, step in steps:
        copies[place] = joined(copies[place], copies[step]) if isinstance(step, int) else changed(copies[place], step)
    end, *others = (reduce(joined, order) for order in permutations(copies))
    assert all(other == end for other in others)
    last = changed(end, {"pinned": not end.record.pinned, "edited": "Last."})
    for copy in copies:
        assert joined(end, copy) == joined(copy, end) == end
        assert joined(copy, last) == last
