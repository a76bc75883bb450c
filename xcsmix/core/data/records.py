"""The scalar parts of a model: its settings, its running totals and each rule's statistics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Words = NDArray[np.uint64]

CONSTANT, LINEAR, QUADRATIC = range(3)
LEAST_SQUARES, DELTA_RULE, NORMALISED_DELTA_RULE = range(3)
ANY_ACTION = -1


def _record(**fields: type) -> np.dtype:
    # np.record gives attribute access when the JIT is off.
    return np.dtype((np.record, list(fields.items())), align=True)


SETTINGS = _record(
    max_rules=np.int64,  # N, counting numerosity
    evolves=np.bool_,  # false for a fixed population
    one_hot=np.bool_,  # the outputs are class probabilities
    ellipsoids=np.bool_,
    # Local models
    degree=np.int64,
    update_rule=np.int64,
    step_size=np.float64,  # η, of the delta rules
    slope_prior=np.float64,  # 1/δ, the prior variance of a standardised slope
    feature_limit=np.float64,  # standardised features are clipped to ± this
    forgetting=np.float64,  # λ of a covering rule
    tracks_drift=np.bool_,  # whether a rule's drift rate evolves
    detects_change=np.bool_,
    outlier_limit=np.float64,  # in standard deviations of the target
    replay_rows=np.int64,  # rows of the window that a newborn learns; 0 for the textbook's birth
    # Credit
    learning_rate=np.float64,  # β
    error_threshold=np.float64,  # ε₀ in the target's units, added to the next
    relative_error_threshold=np.float64,  # ε₀ in standard deviations of the target
    accuracy_falloff=np.float64,  # α
    accuracy_power=np.float64,  # ν
    initial_fitness=np.float64,  # F_I
    # The precision mixer
    variance_decay=np.float64,
    variance_prior=np.float64,  # as a share of the target's variance
    precision_power=np.int64,
    favours_specific=np.bool_,
    power_rate=np.float64,  # AdaGrad's step for the powers; 0 for no feedback from the mixed error
    # Covering and the genetic algorithm
    cuts_at_data=np.bool_,  # sparse boxes cut between inputs, or the textbook's operators
    min_match_set=np.int64,  # a smaller set breeds at once
    max_match_set=np.int64,  # a larger one is thinned when it breeds
    youth=np.float64,  # row t earns youth/t births
    cover_radius=np.float64,  # r₀, as a share of a feature's span
    wildcard_probability=np.float64,  # P#
    ga_interval=np.float64,  # θ_GA
    tournament_size=np.float64,  # τ, as a share of the set; 0 for roulette
    crossover_probability=np.float64,  # χ
    mutation_probability=np.float64,  # μ
    mutation_size=np.float64,  # m₀, as a share of a feature's span
    fitness_reduction=np.float64,
    # Subsumption and deletion
    ga_subsumption=np.bool_,
    set_subsumption=np.bool_,
    subsumption_experience=np.int64,  # θ_sub
    deletion_experience=np.int64,  # θ_del
    deletion_fitness=np.float64,  # δ
)

TOTALS = _record(
    time=np.int64,  # rows learned
    turns=np.int64,  # chances that the genetic algorithm has had: its clock
    numerosity=np.int64,
    fitness=np.float64,
    target_variance=np.float64,  # the unit of every variance; never zero
    # See `drift`.
    typical_loss=np.float64,
    excess_loss=np.float64,
    last_calm=np.int64,
    last_alarm=np.int64,
    changed_at=np.int64,
    lag_product=np.float64,
    lag_square=np.float64,
)

RULE = _record(
    numerosity=np.int64,  # 0 marks a free slot
    action=np.int64,
    experience=np.int64,  # rows learned, replayed ones included
    first_row=np.int64,  # it has learned every matching row from this time on
    last_row=np.int64,
    last_ga=np.int64,
    vote=np.int64,  # for deletion; an integer, so that sums of votes are exact
    error=np.float64,  # ε
    fitness=np.float64,  # F
    set_size=np.float64,
    variance=np.float64,  # s², pooled over the outputs
    recent_squares=np.float64,  # a decaying sum of squared errors,
    recent_count=np.float64,  # the weight of the rows in it,
    recent_prior=np.float64,  # and the weight that its prior has left
    own_loss=np.float64,  # decaying sums for its regret
    system_loss=np.float64,
    forgetting=np.float64,  # λ
    drift=np.float64,  # variance that the intercept gains a row, over the noise variance
    slope_prior=np.float64,
    count=np.float64,  # c = Σλⁱ
    squared_count=np.float64,  # Σλ²ⁱ
    ridge=np.float64,  # λᵗδ, what is left of the prior
)

# What the step in progress has found so far.
WORK = _record(
    n_members=np.int64,  # of the match set or action set
    is_fallback=np.bool_,  # nothing matched, so the set holds the nearest rule
    is_reusable=np.bool_,  # the set and the prediction belong to `State.reusable_x`
    row=np.int64,  # of the caller's batch, for error messages
)

MIXER = _record(
    weigh=np.int64,  # addresses of compiled functions
    learn=np.int64,  # 0 if it does not learn
    averages=np.bool_,  # whether the core normalises the weights
    needs_leverage=np.bool_,
)
