import numpy as np
import pytest

from xcsmix.cli.scores import RunningMajority, Score


def test_a_long_curve_is_the_mean_error_of_equal_stretches():
    errors = np.random.default_rng(0).uniform(size=9001)
    score = Score("regression")
    for batch in np.split(errors, [1, 2, 5000, 5003]):
        score.add(batch, np.zeros_like(batch))
    assert score.rows_per_point == 8
    assert score.curve() == pytest.approx(errors[1:].reshape(-1, 8).mean(axis=1))


def test_the_majority_baseline_knows_only_earlier_rows():
    baseline = RunningMajority()
    predictions = [baseline.learn_many(np.array(list(part), object)) for part in ("ab", "bba")]
    assert np.concatenate(predictions).tolist() == [None, "a", "a", "b", "b"]
