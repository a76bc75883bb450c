"""The scalar parts of a model: its settings, its running totals and each rule's statistics.

The classes are never instantiated. Each declares a numpy record, for the kernels and for mypy.
"""

from collections.abc import Iterator
from typing import Any, Protocol, overload

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

CONSTANT, LINEAR, QUADRATIC = range(3)
LEAST_SQUARES, DELTA_RULE, NORMALISED_DELTA_RULE = range(3)
TEXTBOOK, GUIDED = range(2)
ROULETTE, TOURNAMENT = range(2)
ANY_ACTION = -1
NO_SIGNAL, SUSPICION, ALARM, FALSE_ALARM = range(4)
EVENTS = ("births", "deletions", "coverings", "subsumptions")


def record_type(fields: type) -> np.dtype:
    """Return the numpy record that a class's annotations describe."""
    # np.record gives attribute access when the JIT is off.
    return np.dtype((np.record, list(fields.__annotations__.items())), align=True)


class Settings:
    max_rules: int  # N, counting numerosity
    evolves: bool  # false for a fixed population
    breeds: bool  # false for that, and for an evolved one while it is held still
    one_hot: bool  # the outputs are class probabilities
    ellipsoids: bool
    smooth: bool  # whether a rule's weight fades towards its edge
    # Local models
    degree: int
    chooses_inputs: bool  # whether a rule may read only some features,
    max_inputs: int  # and then how many
    groups_symbols: bool  # whether a newborn's indicators are chosen by the target
    hinge_loss: bool  # for classes
    update_rule: int
    step_size: float  # η, of the delta rules
    slope_prior: float  # 1/δ, the prior variance of a standardised slope
    feature_limit: float  # standardised features are clipped to ± this
    forgetting: float  # λ of a covering rule
    doubt: float  # shared among a rule's classes as their least scores
    overreach_power: float  # how much wide rules are favoured beyond the inputs' range
    # The stream
    keeps_regions: bool  # whether the window and the rules hold on to where the inputs have been
    absent_is_zero: bool  # in the rows from before a feature appeared; otherwise it is missing
    drift: bool  # whether the relation may change
    tracks_drift: bool  # whether recent errors correct the prediction
    detects_change: bool
    delay: int  # rows between a prediction and its target
    calibrates: bool  # whether means, probabilities and categories' effects are corrected
    outlier_limit: float  # in standard deviations of the target
    # Credit
    learning_rate: float  # β
    error_threshold: float  # ε₀ in the target's units, added to the next
    relative_error_threshold: float  # ε₀ in standard deviations of the target
    accuracy_falloff: float  # α
    accuracy_power: float  # ν
    initial_fitness: float  # F_I
    # The precision mixer
    variance_decay: float
    variance_prior: float  # as a share of the target's variance
    precision_power: int
    favours_specific: bool
    learns_from_mix: bool  # whether the mixed error tunes the powers, and is watched
    power_rate: float  # AdaGrad's step for the powers
    # Covering and the genetic algorithm
    evolution: int  # TEXTBOOK, or GUIDED by the window
    replay_rows: int  # rows of the window that a guided newborn learns
    cuts_at_data: bool  # sparse boxes cut between inputs, or the textbook's operators
    min_match_set: int  # a smaller set breeds at once
    max_match_set: int  # a larger one is thinned when it breeds
    youth: float  # row t earns youth/t births,
    most_births: int  # up to these
    cover_radius: float  # r₀, as a share of a feature's span
    wildcard_probability: float  # P#
    ga_interval: float  # θ_GA
    selection: int  # ROULETTE or TOURNAMENT
    tournament_size: float  # τ, as a share of the set
    crossover_probability: float  # χ
    mutation_probability: float  # μ
    mutation_size: float  # m₀, as a share of a feature's span
    fitness_reduction: float
    # Subsumption and deletion
    ga_subsumption: bool
    set_subsumption: bool
    subsumption_experience: int  # θ_sub
    deletion_experience: int  # θ_del
    deletion_fitness: float  # δ


class Totals:
    time: int  # rows learned
    turns: int  # chances that the genetic algorithm has had: its clock
    numerosity: int
    fitness: float
    target_variance: float  # the unit of every variance; never zero
    is_seeded: bool  # its first rules were learned elsewhere, and are no guesses
    limit_lifted: bool  # `fit` found that the wild targets can be foreseen
    is_legacy: bool  # it was saved in format 1, and answers as it did until it learns again
    mean_weight: float  # of a row
    summary_count: float  # the weight of the rows in the means of `summary`
    # See `pace`.
    newborn_lead: float
    early_loss: float
    late_loss: float
    # The `EVENTS` so far, in copies of rules.
    births: int
    deletions: int
    coverings: int
    subsumptions: int
    # See `movement` and `retention`.
    moved_until: int
    is_sorted: bool  # by the target
    skill: float  # then, above 0 if the rules predict stored rows clearly better than the mean
    next_place: int  # in the window, while the inputs move
    remote_share: float
    # See `tracking`.
    lag_product: float
    lag_square: float
    is_tracking: bool
    filtered_rows: int
    # See `waves`.
    waves_since: int
    wave_backlog: int  # places of the window that they have yet to learn
    # See `change`.
    typical_loss: float
    uncapped_loss: float  # with the rare large losses, which for classes are most of it
    recent_loss: float
    loss_variance: float  # in typical losses
    excess_loss: float
    last_calm: int
    last_alarm: int
    changed_at: int
    next_review: int


class Rule:
    numerosity: int  # 0 marks a free slot
    action: int
    experience: int  # rows learned, replayed ones included
    born: int
    first_row: int  # its experience is that of matching every row from this time on
    last_row: int
    last_ga: int
    vote: int  # for deletion; an integer, so that sums of votes are exact
    error: float  # ε
    fitness: float  # F
    set_size: float
    variance: float  # s², pooled over the outputs
    recent_squares: float  # a decaying sum of squared errors,
    recent_count: float  # the weight of the rows in it,
    recent_prior: float  # and the weight that its prior has left
    own_loss: float  # decaying sums for its regret
    system_loss: float
    lead: float  # see `absorption`
    forgetting: float  # λ
    slope_prior: float
    count: float  # c = Σλⁱ
    squared_count: float  # Σλ²ⁱ
    ridge: float  # λᵗδ, what is left of the prior
    is_compact: bool  # made by `compact`, to be read whole
    is_trend: bool  # see `trends`


class Work:
    """What the step in progress has found so far."""

    n_members: int  # of the match set or action set
    is_fallback: bool  # nothing matched, so the set holds the nearest rule
    is_reusable: bool  # the set and the prediction belong to `State.reusable_x`
    is_revisit: bool  # a stored row stands in for the stream
    matched_share: float  # of the window, by the rule whose rows were last sought
    nearness: float  # from 0 to 1: how like the stream's next row the input is
    is_forecast_given: bool  # the row to be learned comes with what was said of it earlier
    signal: int  # of a change, for the engine to act on
    row: int  # of the caller's batch, for error messages


class InstalledMixer:
    weigh: int  # addresses of compiled functions
    learn: int
    learns: bool
    averages: bool  # whether the core normalises the weights
    needs_leverage: bool
    needs_precision: bool  # the default mixer's weights, and the statistics behind them


class RuleTable(Protocol):
    """An array of `Rule` records: a slot gives one rule, and a field's name a column."""

    @overload
    def __getitem__(self, slot: int) -> Rule: ...
    @overload
    def __getitem__(self, part: str | slice | np.ndarray) -> Any: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Rule]: ...


SETTINGS, TOTALS, RULE = map(record_type, (Settings, Totals, Rule))
# Looked up, because what is inside an `NDArray` differs between numpy's releases.
ELEMENTS: dict[Any, Any] = {
    Floats: np.float64,
    Integers: np.int64,
    Words: np.uint64,
    Bytes: np.uint8,
    Flags: np.bool_,
    RuleTable: RULE,
}
