"""How well a replayed rule predicts rows that it is not fitted to."""

from xcsmix.core.compiler.jit import summing_kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.guided.replay.part import LEVERAGE, RESIDUAL, ROOT_WEIGHT, SQUARED_ERROR, Replay
from xcsmix.core.xcs.population import Population


@summing_kernel
def measure_fit(p: Population, replay: Replay, k: int, rows: int) -> None:
    """Set the cost, and the error statistics from leave-one-out residuals e / (1 − h)."""
    rule, design = p.rules[k], replay.design
    n_terms = p.weights.shape[2]
    residual, squared_error = replay.work[RESIDUAL], replay.work[SQUARED_ERROR]
    _find_leverages(p, replay, k, rows)
    for row in range(rows):
        squared_error[row] = 0.0
    for output in range(p.weights.shape[1]):
        weights, line = p.weights[k, output], design[n_terms + output]
        if p.settings.one_hot and replay.levels[n_terms + output] == 0.0:  # an absent class
            p.cost[k, output] = 0.0
            continue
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
        p.cost[k, output] = cost
        if p.settings.one_hot:
            _forgive_overshoot(p, replay, output, rows)
        share = p.stream.output_weight[output]
        for row in range(rows):
            squared_error[row] += share * residual[row] * residual[row]
    _summarise_errors(p, replay, k, rows)


@summing_kernel
def _summarise_errors(p: Population, replay: Replay, k: int, rows: int) -> None:
    """Start the rule's error and recent variance. One row's worth only set the level."""
    rule, work = p.rules[k], replay.work
    squares, errors = 0.0, 0.0
    for row in range(rows):
        inflation = 1.0 / max(1.0 - work[LEVERAGE, row], 1e-3)
        squares += work[SQUARED_ERROR, row] * inflation
        errors += root(work[SQUARED_ERROR, row]) * work[ROOT_WEIGHT, row] * inflation
    share = max(1.0 - rule.squared_count / (rule.count * rule.count), 0.0)
    errors, count = share * errors, share * rule.count
    rule.recent_squares, rule.recent_count = share * squares, count
    # One imagined miss of the target's own size keeps a lucky small rule from looking exact.
    rule.error = (errors + root(p.stream.pooled_variance)) / (count + 1.0)
    rule.experience = rows


@summing_kernel
def _find_leverages(p: Population, replay: Replay, k: int, rows: int) -> None:
    """h = Σdⱼfⱼ² with f = U'φ, for all the rows at once."""
    factor, design = p.factor[k], replay.design
    leverage, projection = replay.work[LEVERAGE], replay.work[RESIDUAL]
    for row in range(rows):
        leverage[row] = factor[0] * replay.work[ROOT_WEIGHT, row] ** 2
    for j in range(1, p.weights.shape[2]):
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
def _forgive_overshoot(p: Population, replay: Replay, output: int, rows: int) -> None:
    """A class score past 0 or 1 is clipped when predicting, so count it as clipped here.

    The line holds the targets that were fitted, which under a hinge loss are not the true ones.
    """
    work, targets = replay.work, p.stream.window_y[output]
    place = p.weights.shape[2] + output
    line, level = replay.design[place], replay.levels[place]
    for row in range(rows):
        target, freedom = targets[replay.places[row]], 1.0 - work[LEVERAGE, row]
        whole_miss = work[ROOT_WEIGHT, row] * freedom
        miss = work[RESIDUAL, row] - (line[row] * freedom + (level - target) * whole_miss)
        low = 0.0 if target > 0.5 else -whole_miss
        work[RESIDUAL, row] = min(max(miss, low), low + whole_miss)
