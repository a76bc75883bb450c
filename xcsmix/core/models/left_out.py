"""How well a replayed rule predicts rows that it is not fitted to."""

from xcsmix.core.compiler.jit import summing_kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.data.state import State

# The lines of `State.replay_work`.
ROOT_WEIGHT, LEVEL_GAIN, LEVERAGE, RESIDUAL, SQUARED_ERROR, DISCOUNT = range(6)


@summing_kernel
def measure_fit(state: State, k: int, rows: int) -> None:
    """Set the cost, and the error statistics from leave-one-out residuals e / (1 − h)."""
    rule, design = state.rules[k], state.design
    n_terms = state.weights.shape[2]
    residual, squared_error = state.replay_work[RESIDUAL], state.replay_work[SQUARED_ERROR]
    _find_leverages(state, k, rows)
    for row in range(rows):
        squared_error[row] = 0.0
    for output in range(state.weights.shape[1]):
        weights, line = state.weights[k, output], design[n_terms + output]
        for row in range(rows):
            residual[row] = line[row]
        cost = 0.0
        for j in range(1, n_terms):
            weight, line = weights[j], design[j]
            cost += rule.ridge * weight * weight
            for row in range(rows):
                residual[row] -= weight * line[row]
        for row in range(rows):
            cost += residual[row] * residual[row]
        state.cost[k, output] = cost
        if state.settings.one_hot:
            _forgive_overshoot(state, output, rows)
        share = state.output_weight[output]
        for row in range(rows):
            squared_error[row] += share * residual[row] * residual[row]
    _summarise_errors(state, k, rows)


@summing_kernel
def _summarise_errors(state: State, k: int, rows: int) -> None:
    """Start the rule's error and recent variance. The oldest row only set the level."""
    rule, work = state.rules[k], state.replay_work
    squares, errors, count = 0.0, 0.0, 0.0
    for row in range(rows - 1):
        inflation = 1.0 / max(1.0 - work[LEVERAGE, row], 1e-3)
        squared, discount = work[SQUARED_ERROR, row], work[DISCOUNT, row]
        squares += squared * inflation
        errors += root(squared * discount / max(1.0 - work[LEVEL_GAIN, row], 1e-9)) * inflation
        count += discount
    rule.recent_squares, rule.recent_count = squares, count
    # One imagined miss of the target's own size keeps a lucky small rule from looking exact.
    rule.error = (errors + root(state.totals.target_variance)) / (count + 1.0)
    rule.experience = rows


@summing_kernel
def _find_leverages(state: State, k: int, rows: int) -> None:
    """h = Σdⱼfⱼ² with f = U'φ, for all the rows at once."""
    factor, design = state.factor[k], state.design
    leverage, projection = state.replay_work[LEVERAGE], state.replay_work[RESIDUAL]
    for row in range(rows):
        leverage[row] = 0.0
    for j in range(1, state.weights.shape[2]):
        column, line = j * (j + 1) // 2, design[j]
        for row in range(rows):
            projection[row] = line[row]
        for t in range(1, j):
            entry, line = factor[column + t], design[t]
            for row in range(rows):
                projection[row] += entry * line[row]
        diagonal = factor[column + j]
        for row in range(rows):
            leverage[row] += diagonal * projection[row] * projection[row]


@summing_kernel
def _forgive_overshoot(state: State, output: int, rows: int) -> None:
    """A class score past 0 or 1 is clipped when predicting, so count it as clipped here."""
    work, targets = state.replay_work, state.window_y[output]
    for row in range(rows):
        whole_miss = work[ROOT_WEIGHT, row] * (1.0 - work[LEVERAGE, row])
        if targets[state.replay_slots[row]] > 0.5:
            work[RESIDUAL, row] = min(max(work[RESIDUAL, row], 0.0), whole_miss)
        else:
            work[RESIDUAL, row] = max(min(work[RESIDUAL, row], 0.0), -whole_miss)
