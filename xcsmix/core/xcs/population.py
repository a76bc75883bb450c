"""The population [P]: every rule, and the set of them that the present input has formed."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Protocol, overload

import numpy as np

from xcsmix.core.compiler.lanes import LANES
from xcsmix.core.data.fields import (
    COUNT,
    FINITE,
    Derived,
    Saved,
    Scratch,
    Setting,
    first,
    greatest,
    summed,
)
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Flags, Floats, Integers, Words, dtype_of
from xcsmix.core.xcs.conditions.shape import Shape
from xcsmix.core.xcs.plugged.parts import Basis, OwnModel, Variation
from xcsmix.core.xcs.rows.stream import BINS, MISSING_BIN, Stream
from xcsmix.core.xcs.settings import CONSTANT, LINEAR, PLUGGED, Settings

ANY_ACTION = -1
SPARE_SLOTS = 4  # children exist before deletion makes room for them
EVENTS = ("births", "deletions", "coverings", "subsumptions")
ALL_SYMBOLS = np.uint64(2**64 - 1)
# As a numeric feature's set, this lets a missing value pass its interval. `compact` sets it.
OR_MISSING = ALL_SYMBOLS ^ np.uint64(1 << (MISSING_BIN - 1))


class Rule:
    numerosity: int  # 0 marks a free slot
    action: int
    experience: int  # rows learned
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
    forgetting: float  # λ
    slope_prior: float
    count: float  # c = Σλⁱ
    squared_count: float  # Σλ²ⁱ
    ridge: float  # λᵗδ, what is left of the prior
    is_compact: bool  # made by `compact`, to be read whole


class RuleTable(Protocol):
    """An array of `Rule` records: a slot gives one rule, and a field's name a column."""

    element: ClassVar[type] = Rule

    @overload
    def __getitem__(self, slot: int) -> Rule: ...
    @overload
    def __getitem__(self, part: str | slice | np.ndarray) -> Any: ...
    def __setitem__(self, slot: int, rule: Rule) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Rule]: ...


class InstalledMixer:
    weigh: int  # addresses of compiled functions
    learn: int
    learns: bool
    averages: bool  # whether the core normalises the weights
    reads: int  # a bit for each field of `MatchedRules`
    needs_terms: bool
    needs_leverage: bool
    needs_precision: bool  # the default mixer's weights, and the statistics behind them


class Population(Part, name="population", prefix=""):
    stream: Stream
    shape: Shape | None
    basis: Basis | None
    own_model: OwnModel | None
    variation: Variation | None
    settings: Annotated[Settings, Setting()]
    random: Annotated[Words, Saved(4, merge=first)]  # the generator's words

    # Row k of an array over "slots" belongs to rule k.
    rules: Annotated[RuleTable, Saved("slots")]
    # Conditions: a closed interval for a numeric feature, a set of symbols for a symbolic one.
    lower: Annotated[Floats, Saved("slots", "features", fill=-np.inf)]
    upper: Annotated[Floats, Saved("slots", "features", fill=np.inf)]
    allowed: Annotated[Words, Saved("slots", "features", fill=ALL_SYMBOLS)]
    # Local models: the frame that standardises an input, then the regression in that frame.
    source: Annotated[Integers, Saved("slots", "inputs")]  # a feature, or ~i for `extra[i]`
    centre: Annotated[Floats, Saved("slots", "inputs", within=FINITE)]
    inverse_scale: Annotated[Floats, Saved("slots", "inputs", within=FINITE)]
    indicator: Annotated[Words, Saved("slots", "inputs")]  # the symbols that count as 1
    weights: Annotated[Floats, Saved("slots", "outputs", "terms", within=FINITE)]  # w
    prior_weights: Annotated[Floats, Saved("slots", "outputs", "terms")]  # w₀
    factor: Annotated[Floats, Saved("slots", "triangle", within=FINITE)]  # P = UDU', packed
    cost: Annotated[Floats, Saved("slots", "outputs")]  # J, which w minimises
    variance: Annotated[Floats, Saved("slots", "outputs")]  # s²
    # What a mixer learns.
    mixer_state: Annotated[Floats, Saved("slots", "mixer_width")]
    mixer_shared: Annotated[Floats, Saved("mixer_shared")]

    numerosity: Annotated[int, Saved()]  # of all the rules
    fitness: Annotated[float, Saved(within=(-1, 1e18))]
    turns: Annotated[int, Saved(merge=greatest, within=COUNT)]  # the genetic algorithm's clock
    # The `EVENTS` so far, in copies of rules.
    births: Annotated[int, Saved(merge=summed)]
    deletions: Annotated[int, Saved(merge=summed)]
    coverings: Annotated[int, Saved(merge=summed)]
    subsumptions: Annotated[int, Saved(merge=summed)]

    # Tables for finding rules quickly, which `rebuild_tables` works out. A bit stands for a slot.
    alive: Annotated[Words, Derived("words")]
    used_words: Annotated[int, Derived()]  # the later ones have never had a rule
    advocates: Annotated[Words, Derived("actions", "words")]
    index: Annotated[Words, Derived("features", BINS, "words")]
    indexed_bins: Annotated[Words, Derived("slots", "features")]
    is_indexed: Annotated[Flags, Derived("slots")]
    fingerprints: Annotated[Floats, Derived("slots")]
    block_votes: Annotated[Integers, Derived("words")]
    retired: Annotated[int, Derived()]  # the part of `numerosity` that `is_retired`
    # Among many features: a bit for each that a rule tests, and the count of slots that test each.
    tested: Annotated[Words, Derived("slots", "wide_words")]
    testers: Annotated[Integers, Derived("wide")]

    # The match set [M] or the action set [A]. Row i over "members" belongs to its i-th rule.
    n_members: Annotated[int, Scratch()]
    is_fallback: Annotated[bool, Scratch()]  # nothing matched, so the set holds the nearest rule
    candidates: Annotated[Words, Scratch("words")]
    members: Annotated[Integers, Scratch("members")]
    rivals: Annotated[Integers, Scratch("members")]  # the candidates of another action
    terms: Annotated[Floats, Scratch("members", "terms")]
    projection: Annotated[Floats, Scratch("members", "terms")]  # see `lanes.side_by_side`
    score: Annotated[Floats, Scratch("members", "outputs")]  # w·φ, before it is a probability
    prediction: Annotated[Floats, Scratch("members", "outputs")]
    leverage: Annotated[Floats, Scratch("members")]
    new_vote: Annotated[Floats, Scratch("members")]
    # Mixing it.
    mixer: Annotated[InstalledMixer, Scratch()]
    statistics: Annotated[Floats, Scratch(7, "members")]
    member_state: Annotated[Floats, Scratch("members", "mixer_width")]
    log_evidence: Annotated[Floats, Scratch("members", 3)]
    precision: Annotated[Floats, Scratch("members")]
    mixing_weight: Annotated[Floats, Scratch("members")]
    mixed: Annotated[Floats, Scratch("outputs")]
    spread: Annotated[Floats, Scratch("outputs")]
    target: Annotated[Floats, Scratch("outputs")]
    # Any kernel may borrow these, under a name of its own, until it returns.
    member_work: Annotated[Floats, Scratch("members")]
    output_work: Annotated[Floats, Scratch("outputs")]
    term_work: Annotated[Floats, Scratch("terms")]

    # See `batches`.
    row: Annotated[int, Scratch()]  # of the caller's batch, for error messages
    is_reusable: Annotated[bool, Scratch()]  # the set and the prediction belong to `reusable_x`
    reusable_x: Annotated[Floats, Scratch("features")]
    # A batch of one row, to spare Python making it.
    lone_x: Annotated[Floats, Scratch(1, "features")]
    lone_y: Annotated[Floats, Scratch(1, "outputs")]
    lone_mean: Annotated[Floats, Scratch(1, "outputs")]
    lone_weight: Annotated[Floats, Scratch(1)]
    no_spreads: Annotated[Floats, Scratch(0, "outputs")]

    def translate(self, gaps: Floats) -> None:
        self.lower[:] += gaps
        self.upper[:] += gaps
        self.centre[:] += np.where(self.source >= 0, gaps[np.maximum(self.source, 0)], 0.0)


RULE = dtype_of(Rule)
MOST_SHARES = 4  # of `most_inputs`, that a rule with many outputs gets


def axes_of_rules(options: Options, sizes: Axes) -> Axes:
    """Return the lengths that follow from the rules' number and their models' size.

    If the features are more than a rule may read, they are "wide", and it may read "extras" too.
    """
    slots, features, room = (
        options["max_rules"] + options.get("retired_rules", 0) + SPARE_SLOTS,
        sizes["features"],
        options["most_inputs"],
    )
    wide = features if 0 < room < features else 0
    # Each output may need features of its own. One class follows from the others.
    inputs = min(features, room * min(max(sizes["outputs"] - options["one_hot"], 1), MOST_SHARES))
    if options["degree"] == PLUGGED:
        terms = 1 + (options["local_model"].size_for(inputs) if Basis in options["plugged"] else 0)
    else:
        terms = count_terms(inputs, options["degree"])
    return {
        "slots": slots,
        "members": slots + LANES,
        "words": -(-slots // 64),
        "inputs": inputs,
        "terms": terms,
        "triangle": terms * (terms + 1) // 2,
        "wide": wide,
        "wide_words": -(-wide // 64),
        "extras": sizes["outputs"] if wide else 0,
    }


def count_terms(inputs: int, degree: int) -> int:
    """Return L, the number of coefficients of a local model for one output."""
    if degree == CONSTANT:
        return 1
    return 1 + inputs + (0 if degree == LINEAR else inputs * (inputs + 1) // 2)
