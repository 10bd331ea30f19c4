"""The quick paths that unlocking takes give what the plain ones do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.inference.encoders import DIMENSIONS
from assistant.recall import vectors
from assistant.recall.keywords import Keywords


def test_changes_take_effect_in_order_while_a_large_batch_is_being_indexed():
    keywords = Keywords()
    keywords.put((row, f"apple number{row}") for row in range(3000, 0, -1))
    keywords.put([(7, 'pear\0"quince" A-1042'), (8, "plum"), (8, "pear")])
    keywords.remove([9])
    assert sorted(keywords.matches("apple")[0]) == [row for row in range(1, 3001) if row not in (7, 8, 9)]
    found = [list(keywords.matches(word)[0]) for word in ("pear", "quince", "a1042", "plum")]
    assert found == [[7, 8], [7], [7], []]
    keywords.close()


@given(st.lists(st.integers(0, 12), max_size=8))
def test_vectors_come_back_however_they_fall_across_pages(counts):
    given_vectors = np.random.default_rng(0).standard_normal((sum(counts) + 1, DIMENSIONS), np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vectors, "_PAGE", 5)
        table, start = vectors.Vectors(), 0
        for count in counts:
            assert table.append(vectors.pack(given_vectors[start : start + count])) == (start, count)
            start += count
        assert np.allclose(table.take(np.arange(start)), given_vectors[:start], atol=0.03)
