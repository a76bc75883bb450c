"""The screen for features that tell only together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from xcsmix.core.guided.wide import screen


def promises(X, y):
    return screen.promises(X.T * 1.0, np.zeros(X.shape[1], bool), y[None] * 1.0, 200)


def test_the_statistics_are_those_of_the_two_sides_covariances():
    random = np.random.default_rng(0)
    marks, side = random.random((6, 333)) < 0.2, random.random(333) < 0.3
    owners, sizes = np.array([0, 0, 1, 2, 3, 3]), np.array([side.sum(), (~side).sum()])
    one, two = (np.cov(marks[:, own], ddof=0) for own in (side, ~side))
    variances = marks.var(axis=1) + 1 / sizes.min()
    scale, errors = np.outer(variances, variances), 0
    for own in (marks[:, side], marks[:, ~side]):
        squared = (own - own.mean(axis=1, keepdims=True)) ** 2
        errors += np.maximum(squared @ squared.T / own.shape[1] / scale, 1) / own.shape[1]
    squares = (one - two) ** 2 / scale / errors
    squares *= (is_other := owners[:, None] != owners)
    found = screen._Sides(marks, owners, side).compare_pairs()
    wanted = squares.max(axis=1), squares.argmax(axis=1), squares.sum(axis=1), is_other.sum(axis=1)
    assert_allclose(found, wanted)


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("kind", ["genotypes", "numbers"])
def test_only_the_causes_of_a_parity_are_promising(kind, order):
    random = np.random.default_rng(order)
    X = (
        random.binomial(2, 0.5, (1600, 50))
        if kind == "genotypes"
        else random.normal(size=(1600, 50))
    )
    sides = X % 2 if kind == "genotypes" else X > 0
    found = promises(X, (sides[:, :order].sum(axis=1) + (random.random(1600) < 0.2)) % 2)
    assert found[:order].min() > 0.4 and found[order:].max() < 0.05


def test_many_weak_pairs_show_the_address_of_a_multiplexer():
    bits = np.random.default_rng(0).integers(2, size=(32_000, 135))
    found = promises(bits, bits[np.arange(32_000), 7 + bits[:, :7] @ 2 ** np.arange(7)])
    assert found[:7].min() > 0.04 and found[7:].max() < 0.02


@pytest.mark.parametrize("share", [0.5, 0.03])
def test_rare_and_correlated_features_of_noise_promise_next_to_nothing(share):
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 60)) + random.normal(size=(2000, 1)) > np.linspace(0, 3, 60)
    assert promises(X, random.random(2000) < share).max() < 0.1


def test_a_feature_that_tells_alone_needs_no_promise_and_nor_does_its_partner():
    a, b, c = np.random.default_rng(0).normal(size=(3, 2000))
    found = promises(np.c_[a, b, c], a + a * b)
    assert not found.any()
