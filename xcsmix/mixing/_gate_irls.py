"""The gate in batch, by iteratively reweighted least squares.

It minimises Σ(y − m)²/σ² + ‖v‖²/prior, where m is the mix and σ² is its mean squared
error before training. Each round linearises m around the present weights and solves that
least-squares problem. Conjugate gradients do so without a matrix, so any population will fit.
"""

from typing import NamedTuple

import numpy as np

from xcsmix.core.compiler.jit import entry
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.mixing import _expertise
from xcsmix.mixing._batch import forget, match_sets

PRIOR_VARIANCE = 4.0
EVOLVED_PRIOR_VARIANCE = 0.2  # Evolved rules fit their own rows closely, which misleads a gate.
MAX_NUMBERS = 20_000_000  # held at once; rows past that are left out, at random
ROUNDS = 15
CONJUGATE_STEPS = 20
HALVINGS = 10
TOLERANCE = 1e-3


class Matches(NamedTuple):
    """One entry for each pair of a row and a rule that matches it, grouped by row."""

    starts: Integers  # of each row's group
    row: Integers
    rule: Integers
    terms: Floats  # (1, z)
    log_share: Floats  # log π
    residual: Floats  # y − prediction, in units of σ
    ridge: float  # 1/prior

    def scores(self, vectors: Floats) -> Floats:
        scores = np.empty(len(self.rule))
        _multiply(self.terms, self.rule, vectors, scores)
        return scores

    def by_rule(self, values: Floats, terms: Floats, shape: tuple[int, ...]) -> Floats:
        sums = np.zeros(shape)
        _accumulate(terms, self.rule, values, sums)
        return sums

    def by_row(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)


class Mixture(NamedTuple):
    vectors: Floats  # (v₀, v) for each slot
    weights: Floats  # ψ for each match
    errors: Floats  # y − m for each row
    cost: float


def fit_gate(state: State, X: Floats, Y: Floats) -> None:
    forget(state)
    matches = gather_matches(state, X, Y)
    if matches is None:
        return
    mixture = evaluate(matches, np.zeros((len(state.population.rules), matches.terms.shape[1])))
    for _ in range(ROUNDS):
        before, mixture = mixture, _improve(matches, mixture)
        if before.cost - mixture.cost <= TOLERANCE * before.cost:
            break
    slopes, _, _ = _parts(state)
    state.population.mixer_state[:, _expertise.INTERCEPT] = mixture.vectors[:, 0]
    slopes[:] = mixture.vectors[:, 1:]


def gather_matches(state: State, X: Floats, Y: Floats) -> Matches | None:
    """Match the rows, and frame each rule on its own. The gate must be untrained, so give π."""
    p = state.population
    rows, rules, shares, residuals = [], [], [], []
    room = MAX_NUMBERS // (1 + X.shape[1] + Y.shape[1])
    for row, members in match_sets(state, X, np.random.default_rng(0).permutation(len(X)).tolist()):
        rows.append(row)
        rules.append(members.copy())
        shares.append(p.mixing_weight[: len(members)].copy())
        residuals.append(Y[row] - p.prediction[: len(members)])
        room -= len(members)
        if room <= 0:
            break
    if not rows:
        return None
    sizes = np.array([len(members) for members in rules])
    starts, group = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(rows)), sizes)
    rule, share = np.concatenate(rules), np.concatenate(shares)
    residual = np.concatenate(residuals) * np.sqrt(
        state.stream.output_weight / state.stream.pooled_variance
    )
    errors = np.add.reduceat(share[:, None] * residual, starts)
    residual /= np.sqrt(max(np.sum(errors**2) / len(rows), 1e-12))
    terms = _frame(state, X, np.array(rows)[group], rule)
    ridge = 1.0 / (EVOLVED_PRIOR_VARIANCE if p.settings.evolves else PRIOR_VARIANCE)
    return Matches(starts, group, rule, terms, np.log(np.maximum(share, 1e-300)), residual, ridge)


def _parts(state: State) -> list[Floats]:
    """Return every slot's slopes, centre and spread."""
    return np.hsplit(state.population.mixer_state[:, _expertise.SLOPES :], 3)


def _frame(state: State, X: Floats, row: Integers, rule: Integers) -> Floats:
    """Set each rule's frame from the inputs that it matches, and return (1, z) for each match."""
    slots, limit = len(state.population.rules), _expertise.FEATURE_LIMIT
    counts = np.bincount(rule, minlength=slots)
    state.population.mixer_state[:, _expertise.COUNT] = np.minimum(counts, _expertise.FRAME_MEMORY)
    _, centres, spreads = _parts(state)
    terms = np.ones((len(rule), 1 + X.shape[1]))
    for j in range(X.shape[1]):
        is_known = ~np.isnan(X[row, j])
        values, owner = X[row[is_known], j], rule[is_known]
        known = np.bincount(owner, minlength=slots)
        centre = np.bincount(owner, values, slots) / np.maximum(known, 1)
        deviations = values - centre[owner]
        spread = np.bincount(owner, np.abs(deviations), slots) / np.maximum(known, 1)
        spread = np.maximum(spread, _expertise.LEAST_SPREAD) * (known > 0)
        centres[:, j], spreads[:, j] = centre, spread
        terms[:, 1 + j] = 0.0
        terms[is_known, 1 + j] = np.clip(deviations / spread[owner], -limit, limit)
    return terms


def evaluate(matches: Matches, vectors: Floats) -> Mixture:
    logits = matches.log_share + matches.scores(vectors)
    weights = np.exp(logits - np.maximum.reduceat(logits, matches.starts)[matches.row])
    weights /= matches.by_row(weights)[matches.row]
    errors = matches.by_row(weights[:, None] * matches.residual)
    cost = np.sum(errors**2) + matches.ridge * np.sum(vectors**2)
    return Mixture(vectors, weights, errors, float(cost))


def _improve(matches: Matches, mixture: Mixture) -> Mixture:
    """Take one round's step, halving it until the cost falls."""
    step = gauss_newton_step(matches, mixture)
    for halvings in range(HALVINGS):
        trial = evaluate(matches, mixture.vectors + step / 2**halvings)
        if trial.cost < mixture.cost:
            return trial
    return mixture


def gauss_newton_step(matches: Matches, mixture: Mixture) -> Floats:
    """Solve (J'J + I/prior)·step = J'(y − m) − v/prior, where J = ∂m/∂v."""
    shape, ridge = mixture.vectors.shape, matches.ridge
    derivatives = mixture.weights[:, None] * (mixture.errors[matches.row] - matches.residual)

    def pull_back(changes: Floats) -> Floats:
        pulls = np.einsum("mo,mo->m", derivatives, changes[matches.row])
        return matches.by_rule(pulls, matches.terms, shape)

    diagonal = matches.by_rule(np.sum(derivatives**2, axis=1), matches.terms**2, shape) + ridge
    step, rest = np.zeros(shape), pull_back(mixture.errors) - ridge * mixture.vectors
    direction = rest / diagonal
    size = first_size = np.vdot(rest, direction)
    for _ in range(CONJUGATE_STEPS):
        if size <= TOLERANCE * first_size:
            break
        changes = matches.by_row(derivatives * matches.scores(direction)[:, None])
        image = pull_back(changes) + ridge * direction
        length = size / np.vdot(direction, image)
        step, rest = step + length * direction, rest - length * image
        previous, size = size, np.vdot(rest, rest / diagonal)
        direction = rest / diagonal + size / previous * direction
    return step


@entry
def _multiply(terms: Floats, rule: Integers, vectors: Floats, scores: Floats) -> None:
    for match in range(len(rule)):
        scores[match] = 0.0
        for j in range(terms.shape[1]):
            scores[match] += terms[match, j] * vectors[rule[match], j]


@entry
def _accumulate(terms: Floats, rule: Integers, values: Floats, sums: Floats) -> None:
    for match in range(len(rule)):
        for j in range(terms.shape[1]):
            sums[rule[match], j] += terms[match, j] * values[match]
