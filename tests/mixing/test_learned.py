"""What every learned mixer owes its users."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix
from tests.mixing.naive import EVOLVING, LINEAR, Boxes
from tests.streams import as_labels, rmse, saved_bytes, wave, weather
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor
from xcsmix.envs import Maze
from xcsmix.mixing import _names

LEARNED = ["k1", "referee", "gate"]


def new_model(mixing, local_model="linear"):
    if mixing in LEARNED:
        return XCSFRegressor(mixing, local_model=local_model, max_rules=100, seed=1)
    lower = np.c_[np.linspace(-0.2, 0.8, 6), np.full(6, -1)]
    return XCSFRegressor.from_boxes(lower, lower + np.array([0.4, 3]), mixing=mixing, seed=1)


def test_the_mixers_that_a_population_can_run():
    assert _names(evolves=True)[0] == "precision"
    assert sorted(_names(evolves=True)) == sorted(EVOLVING)
    assert sorted(_names(evolves=False)) == sorted(EVOLVING + LINEAR)


@pytest.mark.parametrize("mixing", LEARNED + LINEAR)
def test_saving_pickling_predicting_and_splitting_change_nothing(mixing, tmp_path):
    X, y = wave(600)
    whole, broken = new_model(mixing), new_model(mixing)
    whole.learn_many(X, y)
    broken.learn_many(X[:200], y[:200])
    broken.save(tmp_path / "model")
    broken = xcsmix.load(tmp_path / "model")
    for x, target in zip(X[200:400], y[200:400], strict=True):
        broken.predict_one(x)
        broken.learn_one(x, target)
    for other in EVOLVING:
        broken.predict(X[:5], mixing=other)
    broken = pickle.loads(pickle.dumps(broken))
    broken.learn_many(X[400:], y[400:])
    assert saved_bytes(broken) == saved_bytes(whole)
    assert rmse(whole.predict(X), whole.predict(X, mixing="precision")) > 1e-3


@pytest.mark.parametrize("mixing", LEARNED)
def test_threads_do_not_change_the_result(mixing):
    model, X = new_model(mixing), wave(10_000, seed=1)[0]
    model.learn_many(*wave(300))
    assert_array_equal(model.predict(X, threads=2), model.predict(X))


@pytest.mark.parametrize("mixing", ["gate", "k1", *LINEAR])
def test_an_untrained_mixer_gives_the_weights_of_precision(mixing):
    boxes = Boxes(0)
    model = boxes.model("precision")
    assert_allclose(model.predict(boxes.X, mixing=mixing), model.predict(boxes.X))


def test_what_was_learned_outlasts_a_spell_of_a_mixer_that_does_not_learn():
    X, y = wave(500)
    model = new_model("gate")
    model.learn_many(X, y)
    learned = model.predict(X)
    model.mixing = "uniform"
    assert_array_equal(model.predict(X, mixing="gate"), learned)
    model.mixing = "referee"
    model.mixing = "gate"
    assert_allclose(model.predict(X), model.predict(X, mixing="precision"))


@pytest.mark.parametrize("mixing", LEARNED)
def test_it_beats_plain_averaging_in_regression_and_classification(mixing):
    rows, y = weather(1500)
    labels = as_labels(y)

    def errors(mixing):
        numbers = XCSFRegressor(mixing, max_rules=300, seed=1).learn_many(rows, y)
        classes = XCSClassifier(mixing, max_rules=300, seed=1).learn_many(rows, labels)
        return np.array([rmse(numbers[500:], y[500:]), np.mean(classes[500:] != labels[500:])])

    assert (errors(mixing) < errors("uniform")).all()


@pytest.mark.parametrize("mixing", ["gate", "referee", *LINEAR])
@pytest.mark.parametrize("in_batch", [False, True])
def test_units_do_not_matter_on_fixed_rules(mixing, in_batch):
    boxes = Boxes(4, outputs=2, rows=400)

    def predict(x_unit, y_units):
        X, Y, bounds = boxes.X * x_unit, boxes.Y * y_units, np.c_[boxes.lower, boxes.upper] * x_unit
        model = XCSFRegressor.from_boxes(bounds[:, :1], bounds[:, 1:]).fit(X, Y)
        model.mixing = mixing
        model.fit_mixing(X, Y) if in_batch else model.learn_many(X, Y)
        return model.predict(X, mixing=mixing) / y_units

    assert rmse(predict(1e6, np.array([1e-3, 1e4])), predict(1, np.ones(2))) < 0.01


@pytest.mark.parametrize("mixing", LEARNED)
def test_units_do_not_matter_under_evolution(mixing):
    X, y = wave(2000)
    plain = new_model(mixing).learn_many(X, y)
    rescaled = (new_model(mixing).learn_many(100 * X + 1e9, 1000 * y + 1e6) - 1e6) / 1000
    assert rmse(rescaled[1000:], y[1000:]) == pytest.approx(rmse(plain[1000:], y[1000:]), rel=0.15)


@pytest.mark.parametrize("mixing", LEARNED + LINEAR)
@pytest.mark.parametrize("size", [0.0, 1e-134, 1.0, 3e149])
def test_constant_and_extreme_targets_leave_it_finite(mixing, size):
    X, y = wave(600)
    y = size * np.where(np.arange(600) < 300, 0.7, y)
    models = [new_model(mixing)]
    if mixing in LEARNED:
        X[450] = 1e150
        models += [XCSFRegressor(mixing, preset="classic", max_rules=100, seed=1)]
    if mixing == "k1":
        models += [XCSFRegressor.from_boxes([[0, 0]] * 2, [[1e150] * 2] * 2, mixing="k1")]
    for model in models:
        assert np.isfinite(model.learn_many(X, y)).all()
        assert np.isfinite(model.fit_mixing(X[:300], y[:300]).predict(X)).all()
        assert np.isfinite(model.fit_mixing(X, y).predict(X)).all()


@pytest.mark.parametrize("mixing", ["fitness", *LEARNED])
def test_a_classifier_takes_new_features_and_classes_and_a_batch_fit(mixing):
    X, y = wave(900)
    labels = as_labels(y)
    rows = [{"a": a, "b": b} for a, b in X]
    model = XCSClassifier(mixing, max_rules=200, seed=1)
    model.learn_many([{"a": a} for a in X[:50, 0]], ["low"] * 50)
    model.learn_many(rows, labels)
    assert np.mean(model.fit_mixing(rows, labels).predict(rows) == labels) > 0.8
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


@pytest.mark.parametrize("mixing", LEARNED)
def test_an_agent_teaches_its_mixer_and_solves_a_maze(mixing):
    maze = Maze("woods1")
    agent = XCSAgent(maze.observation_space, maze.action_space, mixing, seed=1)
    agent.train(maze, episodes=400)
    assert agent._parts.engine.state.population.mixer_state[:, 1].any()
    assert maze.mean_steps(lambda seen: agent.act(seen, explore=False)) < 1.1 * maze.optimal_steps
