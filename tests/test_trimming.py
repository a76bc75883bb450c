import copy

import numpy as np
import pytest

import xcsmix
from xcsmix import XCSFRegressor
from xcsmix.core.xcs.models.rls import project
from xcsmix.engine import trimming
from xcsmix.learners.base import parts_of


def table(rows, noise, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((rows, 4))
    X[:, 3] = X[:, 2] + 1e-3 * X[:, 3]  # all but collinear, which a covariance finds hardest
    return X, random.normal(np.sin(6 * X[:, 0]) + X[:, 1] * X[:, 2], noise)


def fitted(X, y, lifted=None):
    with pytest.MonkeyPatch.context() as patch:
        if lifted:
            patch.setattr(trimming, lifted, lambda *_: None)
        return XCSFRegressor(seed=1).fit(X, y)


def test_a_noisy_table_keeps_few_rules_and_its_accuracy():
    (X, y), (fresh, truth) = table(3000, 0.5), table(3000, 0.5, seed=1)
    trimmed, whole = fitted(X, y), fitted(X, y, "drop_narrow_rules")
    assert trimmed.n_rules < 0.5 * whole.n_rules
    assert np.std(trimmed.predict(fresh) - truth) < 1.01 * np.std(whole.predict(fresh) - truth)


def test_rules_that_hold_a_clean_targets_detail_stay():
    X = np.random.default_rng(0).integers(6, size=(2000, 3)).astype(float)
    y = np.random.default_rng(1).normal(size=(6, 6, 6))[tuple(X.astype(int).T)]
    errors = [np.std(fitted(X, y, lifted).predict(X) - y) for lifted in (None, "drop_narrow_rules")]
    assert errors[0] < 1.05 * errors[1]


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-100, 0), (1e100, 0), (1, 1e9)])
def test_rounding_changes_neither_answers_nor_leverages(unit, offset):
    X, y = (unit * values + offset for values in table(500, 0.01))
    exact = fitted(X, y, "drop_idle_digits")
    rounded = copy.deepcopy(exact)
    trimming.drop_idle_digits(parts_of(rounded).engine.state)
    assert abs(rounded.predict(X) - exact.predict(X)).max() < 1e-3 * unit
    exact.predict_one(X[0])
    own, p = (parts_of(model).engine.state.population for model in (rounded, exact))
    for i, k in enumerate(p.members[: p.n_members]):
        limit = p.settings.feature_limit
        terms = np.r_[1.0, np.clip((X[0] - p.centre[k]) * p.inverse_scale[k], -limit, limit)]
        leverage = getattr(project, "py_func", project)(own.factor[k], terms, 5)
        assert leverage == pytest.approx(p.leverage[i], rel=0.1)


def test_a_fitted_file_is_compressed_and_resumes_exactly(tmp_path):
    X, y = table(1000, 0.1)
    model = fitted(X, y)
    model.save(tmp_path / "fitted")
    resumed = xcsmix.load(tmp_path / "fitted")
    assert np.array_equal(
        resumed.learn_many(X[:50] / 2, y[:50]), model.learn_many(X[:50] / 2, y[:50])
    )
    model.save(tmp_path / "checkpoint")
    assert (tmp_path / "fitted").stat().st_size < 0.35 * (tmp_path / "checkpoint").stat().st_size
