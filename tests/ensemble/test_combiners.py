import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from xcsmix.ensemble._combiners import COMBINERS, Expertise


def learned(combiner, X, given_to_truth):
    """Learn from two-class experts that give these posteriors to the true class, 0."""
    posteriors = np.stack([given_to_truth, 1 - given_to_truth], axis=2)
    return Expertise(COMBINERS[combiner], X, posteriors, np.zeros(len(X), int), seed=0)


@pytest.mark.parametrize(
    ("combiner", "trust"),
    [
        ("linear_referee", [0.8, 0.6, 0.45]),
        ("tree_referee", [0.8, 0.6, 0.45]),
        ("linear_gate", [0.25, 0.25, 0.5]),
        ("tree_gate", [0.25, 0.25, 0.5]),
        ("local_accuracy", [1, 0.5, 0.5]),
    ],
)
def test_trust_on_two_rows_worked_by_hand(combiner, trust):
    X = np.zeros((2, 1))
    expertise = learned(combiner, X, np.array([[1, 1, 0.2], [0.6, 0.2, 0.7]]))
    assert_allclose(expertise.trust(X), [trust, trust], atol=1e-4)


def test_equal_trust_goes_to_the_expert_that_is_better_overall():
    X = np.arange(40.0)[:, None]
    expertise = learned("tree_referee", X, np.column_stack([X < 20, np.ones(40)]))
    assert expertise.trust(X[:1]).tolist() == [[1, 1]]
    assert expertise.weights(X[:1], 1).tolist() == [[0, 1]]


@given(seed=st.integers(0, 2**32))
def test_the_tuned_size_is_the_smallest_with_the_best_accuracy(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(25, 2)), random.integers(3, size=25)
    posteriors = random.dirichlet(np.ones(3), (25, 6))
    expertise = Expertise(COMBINERS["local_accuracy"], X, posteriors, y, seed=0)
    votes = [np.einsum("re,rec->rc", expertise.weights(X, n), posteriors) for n in range(1, 7)]
    hits = [np.sum(vote.argmax(axis=1) == y) for vote in votes]
    assert expertise.best_size(X, posteriors, y) == 1 + hits.index(max(hits))
