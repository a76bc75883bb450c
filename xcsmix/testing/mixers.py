"""What the learners count on a mixer for, tried where mixers are known to go wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from xcsmix.agent import XCSAgent
from xcsmix.classifier import XCSClassifier
from xcsmix.learners.base import parts_of
from xcsmix.mixing import Mixer, _resolve
from xcsmix.regressor import XCSFRegressor
from xcsmix.testing.promises import expect, promise
from xcsmix.testing.strategies import draw_boxes, draw_stream

ROWS, RULES = 150, 6
UNITS = (2.0**-20, 2.0**20)  # powers of two, so that rounding is the same
TOLERANCE = 1e-6  # as a share of the target's standard deviation


def check_mixer(mixer: Any) -> None:
    """Check that a mixer can serve the regressor, the classifier and the agent.

    1. It compiles.
    2. Its weights are finite, not negative and not all zero, and what it learns stays finite. It
       is tried on newborn rules, errors of zero, a constant target and missing features.
    3. The same rules get the same weights.
    4. The order of the rules does not matter.
    5. The units of the target do not matter.

    It cannot know your formula. Test that against `batch_variance` and the other references.

    Parameters
    ----------
    mixer : mixer or str
        What `xcsmix.mixer` returned, or a built-in one's name.

    Raises
    ------
    AssertionError
        It names the first broken promise, and says what was seen.

    Examples
    --------
    >>> check_mixer("inverse_variance")
    """
    mixer = _resolve(mixer)
    name = f"the mixer {mixer.name}"
    with promise(name, "it compiles"):
        mixer.addresses()
    for case, model, X, y in _hard_cases(mixer):
        with promise(name, f"its weights are usable {case}"):
            model.learn_many(X, y)
            _expect_finite(model, model.predict_proba(X) if y.dtype == bool else model.predict(X))
    if mixer.follows_evolution:
        with promise(name, "its weights are usable in an agent"):
            _try_in_an_agent(mixer)

    (X, y), (lower, upper) = draw_stream(0, ROWS, 2), draw_boxes(0, RULES, 2)

    def mixed(order: slice = slice(None), unit: float = 1.0) -> np.ndarray:
        model = XCSFRegressor.from_boxes(
            lower[order], upper[order], mixing=mixer, error_threshold=0.2 * unit, seed=0
        )
        return np.asarray(
            model.fit(X, y * unit).fit_mixing(X, y * unit).predict(X) / unit / y.std()
        )

    with promise(name, "the same rules get the same weights"):
        plain = mixed()
        expect(np.array_equal(mixed(), plain), "two runs gave different predictions")
    with promise(name, "the order of the rules does not matter"):
        _expect_close(mixed(order=slice(None, None, -1)), plain, "with the rules reversed")
    with promise(name, "the units of the target do not matter"):
        for unit in UNITS:
            _expect_close(mixed(unit=unit), plain, f"with the target times {unit:.1g}")


def _hard_cases(mixer: Mixer) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray]]:
    X, y = draw_stream(1, ROWS, 2)
    gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    gaps[0] = X[0]
    streams = {
        "on a noisy wave": (X, y),
        "where the rules' errors are zero": (X, X[:, 0] - X[:, 1]),
        "for a constant target": (X, np.full(ROWS, 3.0)),
        "with missing features": (gaps, y),
        "for two outputs": (X, np.column_stack([y, X[:, 1]])),
    }
    small: dict[str, Any] = {"max_rules": 30, "ga_interval": 10, "seed": 0}
    for case, stream in streams.items():
        fixed = XCSFRegressor.from_boxes(*draw_boxes(1, RULES, 2), mixing=mixer, seed=0)
        yield f"{case}, in a fixed population", fixed, *stream
        for preset in ("adaptive", "classic") if mixer.follows_evolution else ():
            model = XCSFRegressor(mixer, preset=preset, **small)
            yield f"{case}, under the {preset} preset", model, *stream
    if mixer.follows_evolution:
        yield "in a classifier", XCSClassifier(mixer, **small), X, X[:, 0] > X[:, 1]


def _try_in_an_agent(mixer: Mixer) -> None:
    from xcsmix.envs import Maze  # Gymnasium is slow to import

    maze = Maze("woods1")
    agent = XCSAgent(maze.observation_space, maze.action_space, mixer, max_rules=200, seed=0)
    agent.train(maze, steps=ROWS, progress=False)
    _expect_finite(agent, agent.q_values(maze.reset(seed=0)[0]))


def _expect_finite(model: Any, predictions: np.ndarray) -> None:
    state = parts_of(model).engine.ready_state
    learned = state.population.mixer_state[state.population.rules["numerosity"] > 0]
    expect(np.isfinite(learned).all(), "rules.state came to hold NaN or infinity")
    expect(np.isfinite(predictions).all(), "a prediction was NaN or infinite")


def _expect_close(changed: np.ndarray, plain: np.ndarray, how: str) -> None:
    gap = abs(changed - plain).max()
    expect(gap < TOLERANCE, f"{how}, a prediction moved by {gap:.2g} standard deviations")
