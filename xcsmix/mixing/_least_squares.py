"""Linear mixing by least squares (§3.1): ψₖ = Σₚ αₖₚϑₚ(x), with α fitted to the targets.

Every coefficient depends on every other, so all n of them live in the shared memory, as the
lines of one matrix: α, room for a row, and then [R | z], where R is triangular and Rα = z.
"""

import math

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._batch import match_sets
from xcsmix.mixing._common import start_from_precision
from xcsmix.mixing._contract import Learn, Mixer, Weigh

MAX_COEFFICIENTS = 2000
ROOT_RIDGE = 0.01  # √δ of the recursive form, as a share of a rule's prediction
EVOLVED_ROOT_RIDGE = 0.3  # likewise, of the batch form on evolved rules
RANK_TOLERANCE = 1e-10
BLOCK_ROWS = 4000
COEFFICIENTS, ROW, TRIANGLE = range(3)


def least_squares(rules: MatchedRules, weights: Floats) -> None:
    """One coefficient for each rule: the paper's LS."""
    _weigh(rules, weights, 1)


def least_squares_features(rules: MatchedRules, weights: Floats) -> None:
    """One coefficient for each term of a rule's local model: the paper's LS-f."""
    _weigh(rules, weights, rules.terms.shape[1])


def _learn_plain(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    _learn(rules, y, 1)


def _learn_features(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    _learn(rules, y, rules.terms.shape[1])


@kernel
def _width(memory: Floats) -> int:
    """Return n + 1, the length of each of the memory's n + 2 lines."""
    return int(math.sqrt(len(memory)))


@kernel
def _weigh(rules: MatchedRules, weights: Floats, n_bases: int) -> None:
    coefficients, is_trained = rules.shared, False
    for i in range(len(weights)):
        weights[i] = 0.0
        for p in range(n_bases):
            coefficient = coefficients[rules.slot[i] * n_bases + p]
            weights[i] += coefficient * rules.terms[i, p]
            is_trained |= coefficient != 0.0
    if not is_trained:
        start_from_precision(rules, weights)


@kernel
def _learn(rules: MatchedRules, y: Floats, n_bases: int) -> None:
    """Take one step of square-root RLS for each output."""
    memory, width = rules.shared, _width(rules.shared)
    row, triangle = memory[ROW * width : TRIANGLE * width], memory[TRIANGLE * width :]
    for output in range(len(y)):
        scale = math.sqrt(rules.output_weight[output])
        for i in range(len(rules.slot)):
            prediction = scale * rules.prediction[i, output]
            for p in range(n_bases):
                j = rules.slot[i] * n_bases + p
                row[j] = prediction * rules.terms[i, p]
                # The ridge waits for the rule's first prediction, which gives it a unit.
                if triangle[j * width + j] == 0.0:
                    triangle[j * width + j] = ROOT_RIDGE * abs(prediction)
        row[-1] = scale * y[output]
        _rotate_in(triangle, row)
    _back_substitute(triangle, memory[: width - 1])


@kernel
def _rotate_in(triangle: Floats, row: Floats) -> None:
    """Add a row to [R | z] by Givens rotations, which leave it all zero."""
    width = len(row)
    for j in range(width - 1):
        if row[j] == 0.0:
            continue
        upper, lower = triangle[j * width + j : (j + 1) * width], row[j:]
        length = math.hypot(upper[0], lower[0])
        cosine, sine = upper[0] / length, lower[0] / length
        for t in range(len(upper)):
            above, below = upper[t], lower[t]
            upper[t], lower[t] = cosine * above + sine * below, cosine * below - sine * above
        row[j] = 0.0
    row[-1] = 0.0


@kernel
def _back_substitute(triangle: Floats, coefficients: Floats) -> None:
    n = len(coefficients)
    for j in range(n - 1, -1, -1):
        line = triangle[j * (n + 1) :]
        rest = line[n]
        for t in range(j + 1, n):
            rest -= line[t] * coefficients[t]
        coefficients[j] = rest / line[j] if line[j] != 0.0 else 0.0


class LeastSquares(Mixer):
    follows_evolution = False

    def __init__(self, weigh: Weigh, learn: Learn, uses_features: bool) -> None:
        super().__init__(weigh, learn=learn, averages=False)
        self._uses_features = uses_features

    def check_population(self, evolves: bool) -> None:
        if evolves:
            raise ValueError(
                f"{self.name} fits the weights of all rules together, and each birth or deletion "
                "would undo the fit, so it needs a fixed population, such as "
                "XCSFRegressor.from_boxes makes, or one that is held by evolving = False. "
                "Under evolution use gate or k1."
            )

    def _count_bases(self, state: State) -> int:
        return state.population.weights.shape[2] if self._uses_features else 1

    def memory_size(self, state: State) -> tuple[int, int]:
        slots = 1 + int(np.flatnonzero(state.population.rules["numerosity"]).max(initial=0))
        n = slots * self._count_bases(state)
        if n > MAX_COEFFICIENTS:
            raise ValueError(
                f"{self.name} would have {n} coefficients, and its cost for each row grows with "
                f"their square, so the limit is {MAX_COEFFICIENTS}. Use fewer rules (a lower "
                "max_rules), gate or k1."
            )
        return 0, (n + 2) * (n + 1)

    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        """Solve, and leave [R | z] such that a stream carries on from these rows.

        Given boxes get the exact solution. Among evolved rules that would give near twins huge
        weights that cancel, until an input falls between their edges. So they get a ridge.
        """
        p = state.population
        memory = p.mixer_shared.reshape(-1, math.isqrt(len(p.mixer_shared)))
        n = memory.shape[1] - 1
        system, matches = self._reduce(state, X, Y, n)
        # Overlapping rules make columns dependent. Equal norms let one tolerance find which.
        norms = np.hypot.reduce(system[:, :n], axis=0)
        units = np.where(norms > 0, norms, 1.0)
        sizes = np.diag(norms / np.sqrt(np.maximum(matches, 1)))  # of a column's typical entry
        if p.settings.evolves:
            system = np.vstack([system, np.column_stack([EVOLVED_ROOT_RIDGE * sizes, np.zeros(n)])])
        solution = np.linalg.lstsq(system[:, :n] / units, system[:, n], RANK_TOLERANCE)[0]
        coefficients = np.where(norms > 0, solution / units, 0.0)
        # Centred on the solution, the ridge does not move it.
        ridge = ROOT_RIDGE * sizes
        prior = np.column_stack([ridge, ridge @ coefficients])
        used = np.append(norms > 0, True)
        triangle = _triangulate(system[:, used], prior[:, used])
        memory[:] = 0.0
        memory[COEFFICIENTS, :n] = coefficients
        memory[TRIANGLE:][np.ix_(used[:n], used)] = triangle[:-1]

    def _reduce(self, state: State, X: Floats, Y: Floats, n: int) -> tuple[Floats, Floats]:
        """Return the problem [A | y] in at most n + 1 rows, and each coefficient's matches."""
        n_bases, outputs = self._count_bases(state), Y.shape[1]
        system: Floats = np.zeros((1, n + 1))
        matches = np.zeros(n // n_bases)
        scale, size = np.sqrt(state.stream.output_weight)[:, None], max(BLOCK_ROWS // outputs, 1)
        for start in range(0, len(X), size):
            targets = Y[start : start + size]
            design = np.zeros((len(targets), n // n_bases, outputs, n_bases))
            for row, members in match_sets(state, X[start:], range(len(targets))):
                count = len(members)
                terms = state.population.terms[:count, None, :n_bases]
                design[row, members] = state.population.prediction[:count, :, None] * terms
                matches[members] += 1
            by_output = design.swapaxes(1, 2).reshape(len(targets), outputs, n)
            block = (np.dstack([by_output, targets]) * scale).reshape(-1, n + 1)
            system = _triangulate(system, block)
        return system, np.repeat(matches, n_bases)


def _triangulate(*blocks: Floats) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))


LEAST_SQUARES = LeastSquares(least_squares, _learn_plain, uses_features=False)
LEAST_SQUARES_FEATURES = LeastSquares(least_squares_features, _learn_features, uses_features=True)
