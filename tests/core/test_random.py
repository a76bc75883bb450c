import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.core.naive import compiled
from xcsmix.core.data import random


@given(st.integers(0, 2**64))
def test_the_generator_is_numpys_sfc64(seed):
    state, oracle = random.seeded(seed), np.random.Generator(np.random.SFC64(seed))
    assert [compiled(random.uniform)(state) for _ in range(20)] == oracle.random(20).tolist()


def test_whole_numbers_are_drawn_evenly():
    state = random.seeded(0)
    counts = np.bincount([compiled(random.below)(state, 5) for _ in range(5000)])
    np.testing.assert_allclose(counts, [1000] * 5, rtol=0.1)
