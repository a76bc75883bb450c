"""Credit assignment: each rule's error, set size and accuracy-based fitness."""

import math

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import add_up, in_fours, once, where
from xcsmix.core.compiler.native import root
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.evolution.deletion import cast_vote, mean_fitness, vote_of
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream

VARIANCE_FLOOR = 1e-12  # as a share of the target's


@kernel
def error_threshold(p: Population) -> float:
    """Return ε₀, the error below which a rule counts as accurate."""
    relative = p.settings.relative_error_threshold * root(p.stream.pooled_variance)
    return p.settings.error_threshold + relative


@inlined_kernel
def squared_error(p: Population, i: int, y: Floats) -> float:
    """Return the i-th member's squared error, pooled over the outputs."""
    total = 0.0
    for output in range(len(y)):
        error = y[output] - p.prediction[i, output]
        total += p.stream.output_weight[output] * error * error
    return total


@kernel
def update_errors(p: Population, y: Floats) -> None:
    """Move each member's error ε towards |y − prediction|, and its recent variance likewise."""
    decay, weight = p.settings.variance_decay, p.stream.row_weight
    for i in in_fours(p.n_members):
        rule = p.rules[p.members[i]]
        rule.experience = experience = rule.experience + 1
        squared = squared_error(p, i, y)
        rate = min(weight * _rate(p, experience), 1.0)
        rule.error += rate * (root(squared) - rule.error)
        unbiased = squared / (1.0 + p.leverage[i])
        rule.recent_squares = decay * rule.recent_squares + weight * unbiased
        rule.recent_count = decay * rule.recent_count + weight
        rule.recent_prior = decay * where(rule.recent_prior > 1e-100, rule.recent_prior, 0.0)


@inlined_kernel
def _rate(p: Population, experience: int) -> float:
    """Return β, or 1/experience while that is larger, which makes the first updates a mean."""
    return max(p.settings.learning_rate, 1.0 / max(experience, 1))


@inlined_kernel
def accuracy(p: Population, error: float, threshold: float) -> float:
    """κ = 1 if ε < ε₀, and otherwise α(ε/ε₀)^−ν."""
    falloff = power_of(threshold / max(max(error, threshold), 1e-300), p.settings.accuracy_power)
    is_accurate = (error < threshold) | (error == 0.0)
    return where(is_accurate, 1.0, max(p.settings.accuracy_falloff * falloff, 1e-300))


@inlined_kernel
def power_of(base: float, power: float) -> float:
    """A whole power takes a few multiplications, where a call of pow would dominate an update."""
    whole = int(power)
    result, square = 1.0, base
    if whole != power:
        result = math.exp((power - whole) * math.log(max(base, 1e-300)))
    while whole:
        if whole & 1:
            result *= square
        square *= square
        whole >>= 1
    return result


@kernel
def update_fitness(p: Population) -> None:
    """Move each member's fitness towards its share of the set's accuracy: κn / Σκn."""
    threshold, rate = error_threshold(p), p.settings.learning_rate
    accuracies, total, set_size = p.member_work, 0.0, 0.0
    for i in in_fours(p.n_members):
        rule = p.rules[p.members[i]]
        accuracies[i] = accuracy(p, rule.error, threshold) * rule.numerosity
        total += once(i, accuracies[i])
        set_size += once(i, rule.numerosity)
    share, set_size, average, gained = 1.0 / add_up(total), add_up(set_size), mean_fitness(p), 0.0
    for i in in_fours(p.n_members):
        rule = p.rules[p.members[i]]
        change = rate * (accuracies[i] * share - rule.fitness)
        fitness = rule.fitness + change
        own_size = rule.set_size + _rate(p, rule.experience) * (set_size - rule.set_size)
        p.new_vote[i] = vote_of(p, p.members[i], fitness, own_size, average)
        rule.fitness, rule.set_size = fitness, own_size
        gained += once(i, change)
    p.fitness += add_up(gained)
    for place in range(p.n_members):
        cast_vote(p, p.members[place], p.new_vote[place])


@inlined_kernel
def recent_variance(p: Population, k: int) -> float:
    """Return a variance that weights recent errors most, and that starts from a prior."""
    rule, unit = p.rules[k], p.stream.pooled_variance
    squares = rule.recent_squares + rule.recent_prior * p.settings.variance_prior * unit
    variance = squares / (rule.recent_count + rule.recent_prior)
    return min(max(variance, VARIANCE_FLOOR * unit), 1e305)


@inlined_kernel
def generality(p: Population, k: int) -> float:
    """Return the share of the stream that the rule has matched."""
    rule = p.rules[k]
    return min((rule.experience + 1.0) / (p.stream.time - rule.first_row + 1.0), 1.0)


@kernel
def system_loss(p: Population, y: Floats) -> float:
    """Return the squared error of the mixed prediction."""
    return pooled_loss(p.stream, y, p.mixed)


@kernel
def pooled_loss(stream: Stream, y: Floats, guess: Floats) -> float:
    """Return a squared error, pooled over the outputs."""
    total = 0.0
    for output in range(len(y)):
        error = y[output] - guess[output]
        total += stream.output_weight[output] * error * error
    return min(total, 1e300)
