import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from xcsmix.ensemble import ExpertiseEnsemble

SELECTORS = ["linear_referee", "tree_referee", "local_accuracy"]
LEARNED = [*SELECTORS, "linear_gate", "tree_gate"]
COMBINERS = [*LEARNED, "vote"]
IRIS = load_iris(return_X_y=True)


def pool():
    return [("gaussian", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3))]


class OneSided(ClassifierMixin, BaseEstimator):
    """Right where the first feature has the sign of `side`, wrong elsewhere. Keeps its inputs."""

    def __init__(self, side):
        self.side = side

    def fit(self, X, y):
        self.classes_, self.fitted_on_, self.asked_ = np.array([0, 1]), X, []
        return self

    def predict_proba(self, X):
        self.asked_.append(X)
        says_one = (X[:, 1] > 0) == (self.side * X[:, 0] > 0)
        return np.where(says_one[:, None], [0.1, 0.9], [0.9, 0.1])


def halves(n_rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 2))
    return X, (X[:, 1] > 0).astype(int)


def sided(combiner, **parameters):
    experts = [("left", OneSided(-1)), ("right", OneSided(1))]
    return ExpertiseEnsemble(experts, combiner, random_state=0, **parameters)


@parametrize_with_checks([ExpertiseEnsemble(pool(), combiner) for combiner in COMBINERS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("combiner", LEARNED)
@pytest.mark.parametrize("units", [(1, 1), (1e-6, 1e6)])
def test_finds_each_experts_half_in_any_units(combiner, units):
    (X, y), (X_test, y_test) = halves(800), halves(300, seed=1)
    model = sided(combiner).fit(X * units, y)
    assert model.score(X_test * units, y_test) > 0.93
    chosen = model.chosen_experts(np.array([[-0.8, 0.3], [0.8, 0.3]]) * units)
    assert [names[0] for names in chosen] == ["left", "right"]


@pytest.mark.parametrize("combiner", [*SELECTORS, "tree_gate"])
def test_an_expert_runs_only_on_the_rows_that_chose_it(combiner):
    model = sided(combiner).fit(*halves(400))
    left, right = model.named_estimators_.values()
    left.asked_.clear()
    right.asked_.clear()
    X = np.array([[-0.9, 0.5], [0.9, 0.5], [-0.7, -0.5]])
    assert model.chosen_experts(X) == [["left"], ["right"], ["left"]]
    model.predict(X)
    model.predict(X[:1])
    assert [rows.tolist() for rows in left.asked_] == [X[[0, 2]].tolist(), X[:1].tolist()]
    assert [rows.tolist() for rows in right.asked_] == [X[[1]].tolist()]


@pytest.mark.parametrize("combiner", COMBINERS)
def test_the_weights_shown_are_the_weights_used(combiner):
    X, y = IRIS
    experts = [*pool(), ("1nn", KNeighborsClassifier(1))]
    model = ExpertiseEnsemble(experts, combiner, n_experts=2, random_state=0).fit(X, y)
    weights = model.expert_weights(X)
    posteriors = [expert.predict_proba(X) for expert in model.named_estimators_.values()]
    assert_allclose(model.predict_proba(X), np.einsum("re,erc->rc", weights, posteriors))
    assert_allclose(weights.sum(axis=1), 1)
    assert model.n_experts_ == (2 if combiner in SELECTORS else 3)
    names = np.array(list(model.named_estimators_))
    assert list(map(set, model.chosen_experts(X))) == [set(names[row > 0]) for row in weights]


@pytest.mark.parametrize("combiner", ["linear_gate", "tree_gate"])
@pytest.mark.parametrize(
    ("gate_label", "weights"), [("highest_posterior", [0.75, 0.25]), ("correct", [0.5, 0.5])]
)
def test_only_the_highest_posterior_label_rewards_overconfidence(combiner, gate_label, weights):
    X, y = np.zeros((8, 1)), [0, 0, 0, 1] * 2
    experts = [
        (kind, DummyClassifier(strategy=kind).fit(X, y)) for kind in ("most_frequent", "prior")
    ]
    model = ExpertiseEnsemble(experts, combiner, gate_label=gate_label).fit(X, y)
    assert_allclose(model.expert_weights(X[:1]), [weights], atol=1e-4)


def test_the_vote_is_scikit_learns_soft_vote():
    experts = [("gaussian", GaussianNB()), ("5nn", KNeighborsClassifier())]
    ours = ExpertiseEnsemble(experts, "vote").fit(*IRIS)
    theirs = VotingClassifier(experts, voting="soft").fit(*IRIS)
    assert_allclose(ours.predict_proba(IRIS[0]), theirs.predict_proba(IRIS[0]))


def test_the_combiner_learns_from_rows_that_the_experts_have_not_seen():
    model = sided("linear_referee", validation_fraction=0.25).fit(halves(200)[0], [0, 1] * 100)
    expert = model.named_estimators_["left"]
    seen, asked = set(expert.fitted_on_[:, 0]), set(expert.asked_[0][:, 0])
    assert (len(seen), len(asked), seen & asked) == (150, 50, set())


def test_fitted_experts_are_kept_and_leave_every_row_to_the_combiner():
    earlier, (X, y) = halves(10, seed=1), halves(100)
    expert = OneSided(1).fit(*earlier)
    model = ExpertiseEnsemble([("right", expert)]).fit(X, y)
    assert model.named_estimators_["right"] is expert
    assert expert.fitted_on_ is earlier[0]
    assert_array_equal(expert.asked_[0], X)


def test_frozen_and_unfitted_experts_mix_and_survive_cloning():
    X, y = IRIS
    frozen, unfitted = FrozenEstimator(GaussianNB().fit(X[::5], y[::5])), GaussianNB()
    model = clone(ExpertiseEnsemble([("old", frozen), ("new", unfitted)])).fit(X, y)
    assert [e.class_count_.sum() for e in model.named_estimators_.values()] == [30, 75]
    assert not hasattr(unfitted, "classes_")


def test_experts_that_know_different_classes_are_aligned():
    X, y = IRIS[0], np.array(["a", "b", "c"])[IRIS[1]]
    experts = [("ab", GaussianNB().fit(X[:100], y[:100])), ("bc", GaussianNB().fit(X[50:], y[50:]))]
    model = ExpertiseEnsemble(experts, "vote").fit(X[:100], y[:100])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert_allclose(model.predict_proba(X[[0, 117]]), [[0.5, 0.5, 0], [0, 0.5, 0.5]], atol=1e-3)


@pytest.mark.parametrize("combiner", COMBINERS)
@pytest.mark.parametrize("n_rare", [1, 2, 3])
def test_a_rare_class_reaches_the_experts(combiner, n_rare):
    X = np.vstack([IRIS[0], np.full((n_rare, 4), 20)])
    y = np.append(IRIS[1], [7] * n_rare)
    model = ExpertiseEnsemble([("1nn", KNeighborsClassifier(1))], combiner).fit(X, y)
    assert model.predict(X[-1:]) == [7]


def test_an_expert_without_probabilities_is_certain():
    X, y = IRIS
    ridge = RidgeClassifier().fit(X, y)
    model = ExpertiseEnsemble([("ridge", ridge)]).fit(X, y)
    assert_array_equal(model.predict_proba(X), np.eye(3)[ridge.predict(X)])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_experts_get_a_data_frame_with_its_names(frame):
    X, y = frame(dict(zip("abcd", IRIS[0].T, strict=True))), IRIS[1]
    petals = make_pipeline(make_column_transformer(("passthrough", ["c", "d"])), GaussianNB())
    model = ExpertiseEnsemble([("petals", petals), *pool()], random_state=0).fit(X, y)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert model.score(X, y) > 0.9


def test_one_seed_fixes_the_experts_too():
    def outputs(seed):
        experts = [("extra", make_pipeline(ExtraTreeClassifier(max_depth=2)))]
        return (
            ExpertiseEnsemble(experts, "vote", random_state=seed).fit(*IRIS).predict_proba(IRIS[0])
        )

    assert_array_equal(outputs(1), outputs(1))
    assert not np.array_equal(outputs(1), outputs(2))


def test_a_search_reaches_the_experts_parameters():
    grid = {"gaussian": [DecisionTreeClassifier(max_depth=1)], "tree__max_depth": [1, 3]}
    search = GridSearchCV(ExpertiseEnsemble(pool(), random_state=0), grid, cv=2).fit(*IRIS)
    assert [e.max_depth for e in search.best_estimator_.named_estimators_.values()] == [1, 3]


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"estimators": []}, ValueError, "non-empty list"),
        ({"estimators": [GaussianNB()]}, ValueError, "pairs"),
        ({"estimators": pool() * 2}, ValueError, "two experts are named 'gaussian'"),
        ({"estimators": [("combiner", GaussianNB())]}, ValueError, "cannot be named"),
        ({"estimators": [("a__b", GaussianNB())]}, ValueError, "cannot be named"),
        ({"tree": LinearRegression()}, TypeError, "'tree' is not a scikit-learn classifier"),
        ({"tree": GaussianNB}, TypeError, "'tree' is not a scikit-learn classifier"),
        ({"tree": GaussianNB().fit([[0], [1]], ["a", "b"])}, ValueError, "'tree' was fitted to"),
        ({"tree": KNeighborsClassifier(100)}, ValueError, "running expert 'tree'"),
        ({"tree__max_depth": -1}, ValueError, "fitting expert 'tree' on its 75 training rows"),
        ({"combiner": "referee"}, ValueError, "one of.*linear_referee"),
        ({"gate_label": "best"}, ValueError, "gate_label must be one of"),
        ({"n_experts": 3}, ValueError, "from 1 to 2"),
        ({"n_experts": 1.5}, ValueError, "whole number"),
        ({"validation_fraction": 1}, ValueError, "below 1"),
        ({"validation_fraction": 0.01}, ValueError, "too few rows.*validation_fraction=0.01"),
        ({"validation_fraction": 0.02}, ValueError, "too few rows.*tune n_experts"),
    ],
)
def test_a_refused_fit_names_the_cause_and_changes_nothing(parameters, error, message):
    X, y = IRIS
    model = ExpertiseEnsemble(pool()).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(error, match=message):
        model.set_params(**parameters).fit(X[:, :2], y)
    assert_array_equal(model.predict_proba(X), before)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_expert_that_returns_nan_is_named():
    with pytest.raises(ValueError, match="'gaussian' returned probabilities that are NaN"):
        ExpertiseEnsemble(pool()).fit(np.ones((20, 1)), [0, 1] * 10)


def test_a_linear_referee_is_not_misled_by_many_features():
    X, y = load_digits(return_X_y=True)
    experts = [*pool(), ("5nn", KNeighborsClassifier())]
    model = ExpertiseEnsemble(experts, n_experts=1, random_state=0).fit(X[:600], y[:600])
    by_far_the_best = model.named_estimators_["5nn"]
    assert model.score(X[600:], y[600:]) > by_far_the_best.score(X[600:], y[600:]) - 0.01


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 1], [0, 2, 4]])
def test_the_trees_of_a_fitted_forest_know_the_labels_only_by_position(labels):
    X = np.arange(120.0)[:, None]
    y = np.repeat(labels, 120 // len(labels))
    forest = RandomForestClassifier(3, random_state=0).fit(X, y)
    trees = [(f"tree{i}", tree) for i, tree in enumerate(forest.estimators_)]
    with pytest.raises(ValueError, match=r"'tree0' knows the classes as .* by its position"):
        ExpertiseEnsemble(trees, combiner="vote").fit(X, y)
    places = np.searchsorted(forest.classes_, y)
    assert ExpertiseEnsemble(trees, combiner="vote").fit(X, places).score(X, places) > 0.95
