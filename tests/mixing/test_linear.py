import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.mixing.naive import LINEAR, Boxes, k1_step, matched
from tests.streams import rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.mixing import _least_squares
from xcsmix.mixing._batch import teach
from xcsmix.mixing._contract import Mixer
from xcsmix.mixing._k1 import K1

seeds, local_models = st.integers(0, 10**6), st.sampled_from(["constant", "linear"])
problems = st.builds(Boxes, seeds, local_models, st.integers(1, 3))


def least_squares(boxes, model, mixing):
    design = boxes.design(with_features=mixing == "least_squares_features")
    scale = np.tile(np.sqrt(model._parts.engine.state.stream.output_weight), len(boxes.X))
    solution = np.linalg.lstsq(design * scale[:, None], boxes.Y.ravel() * scale, 1e-10)[0]
    return (design @ solution).reshape(boxes.Y.shape)


@given(problems, st.sampled_from(LINEAR))
def test_the_batch_fit_is_the_least_squares_solution(boxes, mixing):
    model = boxes.model(mixing).fit_mixing(boxes.X, boxes.Y)
    assert_allclose(model.predict(boxes.X), least_squares(boxes, model, mixing), atol=1e-6)


@given(problems, st.sampled_from(LINEAR))
def test_row_by_row_reaches_the_batch_solution_but_for_its_ridge(boxes, mixing):
    model = boxes.model(mixing)
    state, n_bases = model._parts.engine.state, boxes.terms.shape[1] if "features" in mixing else 1
    teach(state, boxes.X, boxes.Y, range(len(boxes.X)))

    scale = np.sqrt(state.stream.output_weight)
    # The ridge is on the coefficients, so the bases must be the engine's: each box as [-1, 1].
    z = (2 * boxes.X - boxes.lower - boxes.upper) / (boxes.upper - boxes.lower)
    bases = np.stack([np.ones_like(z), z], axis=2)[..., :n_bases]
    design = np.einsum("nk,nko,nkp,o->nokp", boxes.match, boxes.local, bases, scale)
    design = design.reshape(boxes.Y.size, -1)
    first = boxes.local[boxes.match.argmax(axis=0), range(6), 0] * scale[0]
    ridge = np.diag(np.repeat(0.01 * first, n_bases))
    targets = np.append(boxes.Y * scale, np.zeros(len(ridge)))
    solution = np.linalg.lstsq(np.vstack([design, ridge]), targets)[0]
    streamed = model.predict(boxes.X)
    assert_allclose(streamed * scale, (design @ solution).reshape(boxes.Y.shape), atol=1e-8)


@pytest.mark.parametrize("mixing", LINEAR)
def test_a_stream_learns_rules_and_mixer_together(mixing):
    boxes = Boxes(1, rows=5000)
    model = XCSFRegressor.from_boxes(boxes.lower[:, None], boxes.upper[:, None], mixing=mixing)
    model.learn_many(boxes.X, boxes.Y)
    best = rmse(least_squares(boxes, model, mixing), boxes.Y)
    assert best <= rmse(model.predict(boxes.X), boxes.Y) < 1.05 * best


@pytest.mark.parametrize("mixing", LINEAR)
def test_a_stream_carries_on_from_a_fit_made_in_blocks(mixing, monkeypatch):
    monkeypatch.setattr(_least_squares, "BLOCK_ROWS", 64)
    boxes = Boxes(2, rows=600)
    model = boxes.model(mixing).fit_mixing(boxes.X[:300], boxes.Y[:300])
    expected = least_squares(boxes, model, mixing)
    assert rmse(model.predict(boxes.X), expected) > 0.01
    teach(model._parts.engine.state, boxes.X, boxes.Y, range(300, 600))
    assert rmse(model.predict(boxes.X), expected) < 0.001


@pytest.mark.parametrize("mixing", [*LINEAR, "k1"])
def test_twin_idle_and_untaught_rules_and_unmatched_rows(mixing):
    lower, upper = [[0], [0], [2], [7]], [[1], [1], [3], [8]]
    model = XCSFRegressor.from_boxes(lower, upper, local_model="constant")
    model.fit([[0], [1], [2], [3]], [1.0, 3.0, 8.0, 10.0]).mixing = mixing
    model.fit_mixing([[0], [1], [5]] * 200, [4.0, 4.0, -99.0] * 200)
    assert_allclose(model.predict([[0.5], [2.5]]), [4, 9])


@pytest.mark.parametrize("mixing", LINEAR)
def test_an_evolving_population_is_refused_with_an_alternative(mixing):
    for learner in (XCSFRegressor, XCSClassifier):
        with pytest.raises(ValueError, match=r"fixed population.*gate or k1"):
            learner(mixing=mixing)
    model = XCSFRegressor(seed=1)
    model.learn_many(*wave(50))
    before = saved_bytes(model)
    with pytest.raises(ValueError, match="fixed population"):
        model.mixing = mixing
    with pytest.raises(ValueError, match="fixed population"):
        model.predict([[0, 0]], mixing=mixing)
    assert saved_bytes(model) == before


def test_too_many_coefficients_are_refused_and_the_model_goes_on():
    lower = np.arange(1001.0)[:, None]
    model = XCSFRegressor.from_boxes(lower, lower + 1, mixing="least_squares_features")
    with pytest.raises(ValueError, match=r"2002 coefficients.*limit is 2000"):
        model.learn_one([0.5], 3.0)
    model.mixing = "least_squares"
    model.learn_one([0.5], 3.0)
    assert model.predict_one([0.5]) == pytest.approx(3)


@given(st.builds(Boxes, seeds, local_models))
def test_k1_on_fixed_rules_equals_its_twin(boxes):
    twin = np.zeros((3, 6))
    for z, y in zip(boxes.design(with_features=False), boxes.Y[:, 0], strict=True):
        twin = k1_step(*twin, z, y)
    model = boxes.model("k1").fit_mixing(boxes.X, -boxes.Y).fit_mixing(boxes.X, boxes.Y)
    assert_allclose(model._parts.engine.state.population.mixer_state[:6, :3].T, twin, atol=1e-9)
    assert_allclose(model.predict(boxes.X)[:, 0], boxes.design(False) @ twin[0], atol=1e-9)


def test_k1_under_evolution_equals_its_twin():
    X, y = wave(620)
    model = XCSFRegressor("k1", max_rules=200, seed=1)
    model.learn_many(X[:600], y[:600])
    for row in range(600, 620):
        base = matched(model, X[row], "precision")[1]
        rules, weights = matched(model, X[row])
        alpha, local = rules.state[:, 0], rules.prediction[:, 0]
        assert_allclose(weights, base * (1 + alpha - base @ alpha), atol=1e-12)

        scale = 2 / np.sqrt(base @ rules.recent_variance + (y[row] - weights @ local) ** 2 / 4)
        z, target = scale * base * (local - base @ local), scale * (y[row] - base @ local)
        alpha, beta, trace = k1_step(*rules.state[:, :3].T, z, target)
        teach(model._parts.engine.state, X, y[:, None], [row])
        twin = [np.clip(alpha * (1 - 0.02 * base), -10, 10), beta, trace]
        assert_allclose(
            model._parts.engine.state.population.mixer_state[rules.slot, :3].T, twin, atol=1e-9
        )


def test_compiling_k1_leaves_nothing_for_either_kind_of_population(monkeypatch):
    models, mixer = (XCSFRegressor(), XCSFRegressor.from_boxes([[0]], [[1]])), K1()
    for model in models:
        model.learn_one([0.5], 1.0)
    mixer.compile()
    monkeypatch.setattr(Mixer, "_address", lambda *_, **__: pytest.fail("it compiled again"))
    installed = set()
    for model in models:
        mixer.install(model._parts.engine.state)
        installed.add(int(model._parts.engine.state.population.mixer.weigh))
    assert len(installed) == 2
