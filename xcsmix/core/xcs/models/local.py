"""Prediction and learning for the local model of each rule in the set."""

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import in_fours, side_by_side, where
from xcsmix.core.data.algebra import dot
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.models.delta_rule import update_by_gradient
from xcsmix.core.xcs.models.frame import chooses_inputs, compute_terms, standardise
from xcsmix.core.xcs.models.rls import estimate_variance, project, update_least_squares
from xcsmix.core.xcs.plugged.models import predict_by_own, update_own
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.settings import LEAST_SQUARES, LINEAR


@kernel
def predict_locally(p: Population, x: Floats, with_leverage: bool) -> None:
    """Fill in each member's terms, prediction and, if asked, leverage. Learning needs all."""
    size, n_terms, settings = p.n_members, p.weights.shape[2], p.settings
    is_plain = len(p.stream.symbolic_features) == 0 and settings.degree <= LINEAR
    is_plain &= not chooses_inputs(p.stream)
    if p.own_model:
        predict_by_own(p, p.own_model, x)
        _take_scores(p)
        return
    is_plain &= settings.update_rule == LEAST_SQUARES and not p.mixer.needs_terms
    if is_plain:
        _standardise_in_fours(p, x)
    else:
        for place in range(size):
            compute_terms(p, p.members[place], x, p.terms[place])
        for i in in_fours(size):
            terms, own_terms = side_by_side(p.projection, i), p.terms[i]
            for j in range(n_terms):
                terms[j] = own_terms[j]
    for output in range(p.weights.shape[1]):
        for i in in_fours(size):
            score = dot(p.weights[p.members[i], output], side_by_side(p.projection, i), n_terms)
            p.score[i, output] = p.prediction[i, output] = score
    for i in in_fours(size if settings.one_hot else 0):
        make_distribution(p.prediction[i], p.weights.shape[1], settings.doubt)
    for i in in_fours(size if with_leverage else 0):
        k = p.members[i]
        if settings.update_rule == LEAST_SQUARES:
            p.leverage[i] = project(p.factor[k], side_by_side(p.projection, i), n_terms)
        else:  # There is no covariance, so take the leverage of an average input.
            p.leverage[i] = n_terms / max(p.rules[k].count, 1.0)


@kernel
def _standardise_in_fours(p: Population, x: Floats) -> None:
    """As `compute_terms`, for a plane or a constant in numbers alone."""
    limit = p.settings.feature_limit
    for i in in_fours(p.n_members):
        k, terms = p.members[i], side_by_side(p.projection, i)
        centre, inverse_scale = p.centre[k], p.inverse_scale[k]
        terms[0] = 1.0
        for j in range(p.centre.shape[1]):
            terms[1 + j] = standardise(x[j], centre[j], inverse_scale[j], limit)


@kernel
def _take_scores(p: Population) -> None:
    """Fill in the rest for a user's model, as for a constant one."""
    for i in range(p.n_members):
        p.terms[i, 0], p.leverage[i] = 1.0, 1.0 / max(p.rules[p.members[i]].count, 1.0)
        for output in range(len(p.mixed)):
            p.prediction[i, output] = p.score[i, output]
        if p.settings.one_hot:
            make_distribution(p.prediction[i], len(p.mixed), p.settings.doubt)


@inlined_kernel
def make_distribution(scores: Floats, classes: int, doubt: float) -> None:
    """Turn a linear model's class scores, which may be negative, into probabilities."""
    total, floor = 0.0, doubt / classes
    for label in range(classes):
        scores[label] = max(scores[label], floor)
        total += scores[label]
    for label in range(classes):
        scores[label] = scores[label] / total


@kernel
def update_models(p: Population, y: Floats) -> None:
    """Teach every member the row that it has just predicted."""
    n_terms = p.weights.shape[2]
    if p.settings.update_rule == LEAST_SQUARES:
        update_least_squares(p, y)
        for four in in_fours(p.n_members):
            count_row(p, p.members[four], n_terms)
        return
    if p.own_model:
        update_own(p, p.own_model, y)
        for k in p.members[: p.n_members]:
            count_row(p, k, n_terms)
        return
    for i in range(p.n_members):
        count, weight = p.rules[p.members[i]].count, p.stream.row_weight
        rate = min(weight * max(p.settings.step_size, 1.0 / (count + weight)), 1.0)
        update_by_gradient(p, i, y, rate)
        count_row(p, p.members[i], n_terms)


@inlined_kernel
def count_row(p: Population, k: int, n_terms: int) -> None:
    """Record that rule k's model has learned a row."""
    rule, weight = p.rules[k], p.stream.row_weight
    forgetting = rule.forgetting
    rule.count = forgetting * rule.count + weight
    rule.squared_count = forgetting * forgetting * rule.squared_count + weight * weight
    rule.ridge = forgetting * where(rule.ridge > 1e-200, rule.ridge, 0.0)
    rule.last_row = p.stream.time
    estimate_variance(p, k, n_terms)
