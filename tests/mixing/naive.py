"""The mixers in plain numpy, and a way to watch the engine's."""

import numpy as np

from tests.core.naive import compiled
from xcsmix import XCSFRegressor
from xcsmix.core.xcs.mixing.mix import MatchedRules, describe_set, gather_statistics
from xcsmix.testing import batch_covariance, batch_fitness, batch_least_squares, batch_variance

EVOLVING = "precision inverse_variance confidence max_confidence fitness uniform k1 referee gate"
EVOLVING = EVOLVING.split()
AVERAGING = [name for name in EVOLVING if name != "k1"]
LINEAR = ["least_squares", "least_squares_features"]
_gather_statistics = compiled(gather_statistics)


def matched(model, x, mixing=None):
    """Return a copy of what the mixer is given at x, and the weights that the engine makes."""
    x = np.asarray(x, float)
    model.predict([x], mixing=mixing)
    state = model._parts.engine.state
    reads, state.population.mixer.reads = state.population.mixer.reads, -1
    _gather_statistics(state.population)
    state.population.mixer.reads = reads
    rules = getattr(describe_set, "py_func", describe_set)(state.population, x)
    rules = MatchedRules(*(np.copy(field) for field in rules))
    return rules, state.population.mixing_weight[: len(rules.slot)].copy()


def shares(weights):
    return weights / weights.sum()


class Boxes:
    """Random overlapping intervals that cover [0, 1], with local models fitted by numpy."""

    def __init__(self, seed, local_model="linear", outputs=1, rules=6, rows=120):
        random = np.random.default_rng(seed)
        self.local_model = local_model
        self.X = random.uniform(size=(rows, 1))
        self.Y = np.sin(9 * self.X + np.arange(outputs)) + random.normal(0, 0.1, (rows, outputs))
        centres, reach = np.linspace(0, 1, rules), random.uniform(0.2, 0.4, rules)
        self.lower, self.upper = centres - reach, centres + reach
        self.match = (self.lower <= self.X) & (self.upper >= self.X)
        self.terms = np.vander(self.X[:, 0], 2 if local_model == "linear" else 1, increasing=True)
        fits = [batch_least_squares(self.terms[m, 1:], self.Y[m]) for m in self.match.T]
        self.local = np.stack([self.terms @ fit for fit in fits], axis=1)  # row, rule, output

    def model(self, mixing="inverse_variance", **parameters):
        bounds = self.lower[:, None], self.upper[:, None]
        model = XCSFRegressor.from_boxes(*bounds, local_model=self.local_model, **parameters)
        model.fit(self.X, self.Y).mixing = mixing
        return model

    @property
    def residuals(self):
        return (self.Y - self.local[:, :, 0]) * self.match

    @property
    def variance(self):
        return np.array([batch_variance(self.terms[m, 1:], self.Y[m, 0]) for m in self.match.T])

    @property
    def leverage(self):
        inverses = [batch_covariance(self.terms[m, 1:]) for m in self.match.T]
        return np.einsum("ni,kij,nj->nk", self.terms, inverses, self.terms)

    def fitness(self, threshold):
        errors = np.abs(self.residuals).sum(axis=0) / self.match.sum(axis=0)
        return batch_fitness(self.match, errors, error_threshold=threshold)

    def average(self, weights):
        weights = weights * self.match
        return np.einsum("nk,nko->no", weights / weights.sum(axis=1, keepdims=True), self.local)

    def design(self, with_features):
        """Return linear mixing's regressors, with a line for each row and output."""
        bases = self.terms if with_features else np.ones((len(self.X), 1))
        return np.einsum("nk,nko,np->nokp", self.match, self.local, bases).reshape(self.Y.size, -1)


def k1_step(alpha, beta, trace, z, target):
    error = target - alpha @ z
    beta = beta + 0.004 * error * z * trace
    gain = np.exp(beta) * z / (1 + np.exp(beta) @ z**2)
    return alpha + gain * error, beta, (trace + gain * error) * np.maximum(0, 1 - gain * z)


def vectors_and_terms(rules):
    """Return (v₀, v) and (1, z) for each matching rule of a gate or a referee."""
    slopes, centre, spread = np.hsplit(rules.state[:, 4:], 3)
    z = np.nan_to_num(np.clip((rules.x - centre) / np.where(spread > 0, spread, np.inf), -4, 4))
    return np.c_[rules.state[:, 1], slopes], np.c_[np.ones(len(z)), z]


def gate(base, vectors, terms):
    return shares(base * np.exp((vectors * terms).sum(axis=1)))


def beliefs(vectors, terms):
    return 1 / (1 + np.exp(-(vectors * terms).sum(axis=1)))


def finite_differences(loss, point, step=1e-3):
    """By five points, so that the step can be long: rounding grows as it shrinks."""
    gradient = np.zeros_like(point)
    for place in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[place] = step
        near, far = (loss(point + n * nudge) - loss(point - n * nudge) for n in (1, 2))
        gradient[place] = (8 * near - far) / (12 * step)
    return gradient
