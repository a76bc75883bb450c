import copy
import inspect
import pickle
import subprocess
import sys

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix
from tests.mixing.naive import Boxes
from tests.streams import saved_bytes, wave
from xcsmix import XCSFRegressor
from xcsmix.core.compiler import jit
from xcsmix.core.xcs.mixing.mix import MatchedRules

compiled_only = pytest.mark.skipif(not jit.ENABLED, reason="the compiler makes this check")


@xcsmix.mixer
def seasoned(rules, weights):
    weights[:] = rules.experience / rules.variance


def tally(rules, weights, y):
    for i in range(len(weights)):
        rules.state[i, 0] += 1
        rules.state[i, 1] += (y[0] - rules.prediction[i, 0]) ** 2


@xcsmix.mixer(learn=tally, state_size=2)
def track_record(rules, weights):
    for i in range(len(weights)):
        weights[i] = (1 + rules.state[i, 0]) / (1 + rules.state[i, 1])


@xcsmix.mixer
def obedient(rules, weights):
    """Give the second feature as the first rule's weight, or for 7 set none."""
    if rules.x[1] != 7:
        weights[:] = 0
        weights[0] = rules.x[1] if rules.x[1] != 8 else np.inf


def test_a_users_mixer_equals_its_batch_formula():
    boxes = Boxes(0)
    expected = boxes.average(boxes.match.sum(axis=0) / boxes.variance)
    assert_allclose(boxes.model(seasoned).predict(boxes.X), expected)
    assert_allclose(boxes.model().predict(boxes.X, mixing=seasoned), expected)


def test_fit_mixing_teaches_a_users_mixer_afresh():
    boxes = Boxes(0)
    model = boxes.model(track_record).fit_mixing(boxes.X, -boxes.Y).fit_mixing(boxes.X, boxes.Y)
    weights = (1 + boxes.match.sum(axis=0)) / (1 + (boxes.residuals**2).sum(axis=0))
    assert_allclose(model.predict(boxes.X), boxes.average(weights))


@pytest.mark.parametrize("preset", ["adaptive", "classic"])
def test_state_is_born_inherited_and_deleted_with_each_rule(preset):
    options = {"max_rules": 12, "cover_radius": 0.3, "ga_interval": 5}
    model = XCSFRegressor(track_record, preset=preset, seed=1, **options)
    X, y = wave(1500)
    model.learn_many(X[:20], y[:20])
    state, seen = model._parts.engine.state, {"covered": 0, "bred": 0, "in a used slot": 0}
    for x, target in zip(X[20:], y[20:], strict=True):
        is_covered = model.explain(x).is_fallback
        members = (
            [] if is_covered else state.population.members[: state.population.n_members].copy()
        )
        was_free, counts = (
            state.population.rules["numerosity"] == 0,
            state.population.mixer_state[:, 0].copy(),
        )
        counts[members] += 1
        model.learn_one(x, target)
        for k in np.flatnonzero(was_free & (state.population.rules["numerosity"] > 0)):
            assert state.population.mixer_state[k, 0] in ([0] if is_covered else counts[members])
            seen["covered" if is_covered else "bred"] += 1
            seen["in a used slot"] += counts[k] > 0
    assert seen["bred"] > 5
    assert seen["in a used slot"] > 5
    assert seen["covered"] > 5 or preset == "adaptive"


def test_a_saved_model_resumes_when_given_its_mixer(tmp_path):
    X, y = wave(400)
    whole, broken = (XCSFRegressor(track_record, max_rules=50, seed=1) for _ in range(2))
    whole.learn_many(X, y)
    broken.learn_many(X[:200], y[:200])
    broken.save(tmp_path / "model")
    broken = xcsmix.load(tmp_path / "model", mixing=track_record)
    broken.learn_many(X[200:], y[200:])
    assert saved_bytes(broken) == saved_bytes(whole)


def test_the_state_size_may_follow_from_the_number_of_features():
    sized = xcsmix.mixer(track_record._weigh, learn=tally, state_size=lambda features: features + 1)
    model = XCSFRegressor(sized, max_rules=50)
    model.learn_many(*wave(20, n_features=3))
    assert model._parts.engine.state.population.mixer_state.shape[1] == 4


@pytest.mark.parametrize(
    ("value", "fault"),
    [(-1, "negative"), (0, "all zero"), (np.nan, "NaN"), (8, "infinite"), (7, "not set")],
)
def test_unusable_weights_are_named_and_nothing_is_lost(value, fault):
    model = XCSFRegressor.from_boxes([[-np.inf] * 2] * 2, [[np.inf] * 2] * 2, mixing=obedient)
    model.learn_one([0, 1], 1.0)
    before = saved_bytes(model)
    with pytest.raises(ValueError, match=f"mixer obedient gave .*{fault}.* at row 1"):
        model.learn_many([[0, 1], [0, value]], [1.0, 2.0])
    with pytest.raises(ValueError, match=fault):
        model.learn_one([0, value], 2.0)
    with pytest.raises(ValueError, match=fault):
        model.predict([[0, value]])
    assert saved_bytes(model) == before


def misspelt(rules, weights):
    weights[0] = rules.varience[0]


def returning(rules, weights):
    return rules.fitness


def meddling(rules, weights):
    rules.x[0] = 0.0


def interpreted(rules, weights):
    weights[0] = inspect.isclass(rules)


@compiled_only
@pytest.mark.parametrize("function", [misspelt, returning, meddling, interpreted])
def test_a_mixer_that_cannot_compile_is_refused(function):
    boxes = Boxes(0)
    model = boxes.model()
    before = model.predict(boxes.X)
    with pytest.raises(TypeError, match=f"cannot compile {function.__name__}"):
        model.mixing = xcsmix.mixer(function)
    assert model.mixing == "inverse_variance"
    assert_array_equal(model.predict(boxes.X), before)


def test_a_wrong_index_raises_instead_of_corrupting_memory():
    model = XCSFRegressor(xcsmix.mixer(track_record._weigh, learn=tally, state_size=1))
    with pytest.raises(IndexError):
        model.learn_many(*wave(5))
    assert model.n_rules == 0


def test_a_wrong_definition_is_refused_at_once():
    with pytest.raises(TypeError, match=r"function of \(rules, weights\)"):
        xcsmix.mixer(tally)
    with pytest.raises(TypeError, match=r"function of \(rules, weights, y\)"):
        xcsmix.mixer(misspelt, learn=misspelt)
    with pytest.raises(ValueError, match="state_size must be"):
        xcsmix.mixer(misspelt, learn=tally, state_size=0)
    with pytest.raises(ValueError, match="needs a learn function"):
        xcsmix.mixer(misspelt, state_size=3)
    with pytest.raises(TypeError, match=r"decorated with @xcsmix\.mixer"):
        XCSFRegressor(mixing=misspelt)


def test_a_function_that_numba_has_already_is_taken():
    assert xcsmix.mixer(numba.njit(misspelt)).name == "misspelt"


def test_every_documented_field_exists():
    notes = inspect.getdoc(xcsmix.mixer).split("matching rule.\n\n")[1].split("Examples")[0]
    names = {line.split()[0] for line in notes.splitlines() if line[:1].isalpha()}
    assert len(names) >= 12
    assert names <= set(MatchedRules._fields)


PROGRAM = """
import pickle, sys, cloudpickle, xcsmix

@xcsmix.mixer
def first(rules, weights):
    for i in range(len(weights)):
        weights[i] = i == 0

assert pickle.loads(pickle.dumps(first)) is first
sys.stdout.buffer.write(cloudpickle.dumps(first))
"""


def test_a_scripts_mixer_pickles_and_reaches_another_process_through_cloudpickle():
    sent = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True).stdout
    boxes = Boxes(0)
    expected = boxes.average(boxes.match.cumsum(axis=1) == 1)
    assert_allclose(boxes.model(pickle.loads(sent)).predict(boxes.X), expected)


def test_an_importable_mixer_pickles_as_itself():
    model = Boxes(0).model(track_record)
    assert pickle.loads(pickle.dumps(model)).mixing is track_record
    assert copy.deepcopy(model).mixing is track_record
    assert pickle.loads(pickle.dumps(xcsmix.mixer(misspelt)))._weigh is misspelt
