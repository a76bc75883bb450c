"""Every array of a model, allocated once."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from xcsmix.core.compiler.bundle import Bundle
from xcsmix.core.compiler.lanes import LANES
from xcsmix.core.data.fields import Derived, Role, Saved, Scratch, fields_of, layout_of
from xcsmix.core.data.records import (
    CONSTANT,
    GUIDED,
    LINEAR,
    QUADRATIC,
    Bytes,
    Flags,
    Floats,
    InstalledMixer,
    Integers,
    RuleTable,
    Settings,
    Totals,
    Words,
    Work,
)

SPARE_SLOTS = 4  # children exist before deletion makes room for them
BINS = 64  # for each feature in the index: one for each bit of a symbol set
MISSING_BIN = BINS - 1
NUMERIC_BINS = 32
SURVEY_ROWS = 128
ROW_BLOCK = 4096  # rows of the window that are searched at a time
LATEST_ROWS = 64
FILTERS = 4
FILTERED_FEATURES = 32  # a filter costs their square
PROFILE_BINS, PROFILED_FEATURES = 512, 32
WAVES_PER_FEATURE, MOST_WAVES = 96, 512
TAIL_SUMS = 15
SUMMARY_BLOCK = 128  # features
MOST_SHARES = 4  # of `max_inputs`, that a rule with many outputs gets
# The lines of a forecast. The guesses are the lasting prediction, each filter's, and the previous
# target.
GUESSES = FILTERS + 2
ANSWER, SPREAD, LASTING = range(3)
FLAT_PRIOR = 2.0**100  # the prior variance of an intercept: the first row decides it
ALL_SYMBOLS = np.uint64(2**64 - 1)
# As a numeric feature's set, this lets a missing value pass its interval. `compact` sets it.
OR_MISSING = ALL_SYMBOLS ^ np.uint64(1 << (MISSING_BIN - 1))


class Sizes(NamedTuple):
    """What the shapes of the arrays follow from, besides the settings."""

    features: int
    outputs: int = 1
    actions: int = 1
    window: int = 256
    mixer_width: int = 0
    mixer_shared: int = 0
    categories: int = 0  # room for so many effects in each symbolic feature


class StateFields:
    # What a model file holds. Row k of an array over "slots" belongs to rule k.
    totals: Annotated[Totals, Saved()]
    random: Annotated[Words, Saved("generator")]  # the generator's words
    rules: Annotated[RuleTable, Saved("slots")]
    # Conditions: a closed interval for a numeric feature, a set of symbols for a symbolic one.
    lower: Annotated[Floats, Saved("slots", "features", fill=-np.inf)]
    upper: Annotated[Floats, Saved("slots", "features", fill=np.inf)]
    allowed: Annotated[Words, Saved("slots", "features", fill=ALL_SYMBOLS)]
    ellipsoid_centre: Annotated[Floats, Saved("slots", "axes")]  # c, in ‖A(x − c)‖ ≤ 1
    to_ball: Annotated[Floats, Saved("slots", "axes", "axes")]  # A
    from_ball: Annotated[Floats, Saved("slots", "axes", "axes")]  # A⁻¹
    # Local models: the frame that standardises an input, then the regression in that frame.
    source: Annotated[Integers, Saved("slots", "inputs")]  # a feature, or ~output for a summary
    centre: Annotated[Floats, Saved("slots", "inputs")]
    inverse_scale: Annotated[Floats, Saved("slots", "inputs")]
    indicator: Annotated[Words, Saved("slots", "inputs")]  # the symbols that count as 1
    weights: Annotated[Floats, Saved("slots", "outputs", "terms")]  # w
    prior_weights: Annotated[Floats, Saved("slots", "outputs", "terms")]  # w₀
    factor: Annotated[Floats, Saved("slots", "triangle")]  # P = UDU', packed
    cost: Annotated[Floats, Saved("slots", "outputs")]  # J, which w minimises
    variance: Annotated[Floats, Saved("slots", "outputs")]  # s²
    # One linear model of all the features, if a rule cannot hold them all: see `summary`.
    summary_frame: Annotated[Floats, Saved("summarised", "two")]  # mean, inverse unit
    summary_level: Annotated[Floats, Saved("summaries")]
    summary_weights: Annotated[Floats, Saved("summaries", "summarised")]
    summary_covariance: Annotated[Floats, Saved("summarised", "block")]
    relevance: Annotated[Floats, Saved("summarised")]  # see `relevance`
    # What a mixer learns.
    mixer_state: Annotated[Floats, Saved("slots", "mixer_width")]
    mixer_shared: Annotated[Floats, Saved("mixer_shared")]
    power_shift: Annotated[Floats, Saved("powers")]  # see `precision`
    power_squares: Annotated[Floats, Saved("powers")]  # AdaGrad's sums
    # The stream: its latest rows, and what they say of each column.
    window_x: Annotated[Floats, Saved("features", "window", fill=np.nan)]
    window_y: Annotated[Floats, Saved("outputs", "window")]
    window_summary: Annotated[Floats, Saved("summaries", "window")]  # from before it was learned
    window_action: Annotated[Integers, Saved("window")]  # 0 unless an agent's
    window_time: Annotated[Integers, Saved("window")]  # when the row came
    window_weight: Annotated[Floats, Saved("window")]  # 0 once a change has outdated the row
    # The errors that calibrate intervals, in units of their spreads, at the time modulo `window`:
    # of each row before it was learned, and of each rehearsed row.
    window_surprise: Annotated[Floats, Saved("numbers", "window", fill=np.nan)]
    window_spread: Annotated[Floats, Saved("numbers", "window")]
    rehearsed_surprise: Annotated[Floats, Saved("numbers", "window", fill=np.nan)]
    rehearsed_spread: Annotated[Floats, Saved("numbers", "window")]
    # The very latest rows as they came, at the time modulo their number.
    latest_x: Annotated[Floats, Saved("features", "latest", fill=np.nan)]
    latest_y: Annotated[Floats, Saved("outputs", "latest")]
    latest_weight: Annotated[Floats, Saved("latest")]
    symbol_count: Annotated[Integers, Saved("features")]  # 0 for a numeric feature
    symbols_seen: Annotated[Words, Saved("features")]  # a bit for each
    span: Annotated[Floats, Saved("features")]  # the range without its tails
    bin_edges: Annotated[Floats, Saved("features", "numeric_bins")]  # quantiles, for the indexes
    x_at_change: Annotated[Floats, Saved("features", fill=np.nan)]
    lowest: Annotated[Floats, Saved("features", fill=np.inf)]
    highest: Annotated[Floats, Saved("features", fill=-np.inf)]
    steps: Annotated[Floats, Saved("features", "step_sums")]  # from row to row: see `movement`
    target_steps: Annotated[Floats, Saved("outputs", "step_sums")]
    least_target: Annotated[Floats, Saved("outputs", fill=np.inf)]
    target_mean: Annotated[Floats, Saved("outputs")]
    target_variance: Annotated[Floats, Saved("outputs")]
    output_loss: Annotated[Floats, Saved("outputs")]  # see `pooling`
    output_weight: Annotated[Floats, Saved("outputs")]  # pools the squared errors
    # What adjusts the mixed prediction. The modules of `adaptation` name the sums.
    effects: Annotated[Floats, Saved("symbolic", "categories", "outputs")]
    effect_counts: Annotated[Floats, Saved("symbolic", "categories")]
    effect_sums: Annotated[Floats, Saved("symbolic", "effect_sums")]
    profiles: Annotated[Floats, Saved("profiled", "profile_bins", "outputs")]
    profile_counts: Annotated[Floats, Saved("profiled", "profile_bins")]
    profile_sums: Annotated[Floats, Saved("profiled", "profile_sums")]
    profile_gain: Annotated[Floats, Saved("two")]
    wave_spans: Annotated[Floats, Saved("features")]
    wave_directions: Annotated[Floats, Saved("waves", "features")]
    wave_phases: Annotated[Floats, Saved("waves")]
    wave_weights: Annotated[Floats, Saved("outputs", "waves")]
    wave_covariance: Annotated[Floats, Saved("waves", "waves")]
    wave_sums: Annotated[Floats, Saved("outputs", "wave_sums")]
    tail_sums: Annotated[Floats, Saved("numbers", "tail_sums")]
    sharpness: Annotated[Floats, Saved("evidence")]
    sharpness_curvature: Annotated[Floats, Saved("evidence", "evidence")]
    residuals: Annotated[Floats, Saved("outputs", "two")]
    previous_target: Annotated[Floats, Saved("outputs")]
    filter_frame: Annotated[Floats, Saved("tracked", "filter_terms", "two")]  # mean, variance
    filter_weights: Annotated[Floats, Saved("tracked", "filters", "filter_terms")]
    filter_covariance: Annotated[
        Floats, Saved("tracked", "filters", "filter_terms", "filter_terms")
    ]
    blend_sums: Annotated[Floats, Saved("guesses", "two")]  # regret, and its squares

    settings: Annotated[Settings, Derived()]
    # What `slots.rebuild_tables` works out.
    alive: Annotated[Words, Derived("words")]
    advocates: Annotated[Words, Derived("actions", "words")]
    index: Annotated[Words, Derived("features", "bins", "words")]
    indexed_bins: Annotated[Words, Derived("slots", "features")]
    is_indexed: Annotated[Flags, Derived("slots")]
    # Among many features: a bit for each that a rule tests, and the count of slots that test each.
    tested: Annotated[Words, Derived("slots", "summarised_words")]
    testers: Annotated[Integers, Derived("summarised")]
    row_bins: Annotated[Bytes, Derived("features", "row_bits")]
    rows_by_action: Annotated[Words, Derived("actions", "row_words")]
    fingerprints: Annotated[Floats, Derived("slots")]
    block_votes: Annotated[Integers, Derived("words")]
    symbolic_features: Annotated[Integers, Derived("symbolic")]

    # Room to work in. Row i of an array over "members" belongs to the i-th rule of the set.
    work: Annotated[Work, Scratch()]
    mixer: Annotated[InstalledMixer, Scratch()]
    candidates: Annotated[Words, Scratch("words")]
    members: Annotated[Integers, Scratch("members")]
    terms: Annotated[Floats, Scratch("members", "terms")]
    projection: Annotated[Floats, Scratch("members", "terms")]  # see `lanes.side_by_side`
    score: Annotated[Floats, Scratch("members", "outputs")]  # w·φ, before it is a probability
    prediction: Annotated[Floats, Scratch("members", "outputs")]
    leverage: Annotated[Floats, Scratch("members")]
    mixing_weight: Annotated[Floats, Scratch("members")]
    precision: Annotated[Floats, Scratch("members")]
    log_evidence: Annotated[Floats, Scratch("members", "powers")]
    new_vote: Annotated[Floats, Scratch("members")]
    statistics: Annotated[Floats, Scratch("statistics", "members")]
    member_state: Annotated[Floats, Scratch("members", "mixer_width")]
    # A batch of one row, to spare Python making it.
    lone_x: Annotated[Floats, Scratch("one", "features")]
    lone_y: Annotated[Floats, Scratch("one", "outputs")]
    lone_mean: Annotated[Floats, Scratch("one", "outputs")]
    lone_weight: Annotated[Floats, Scratch("one")]
    no_spreads: Annotated[Floats, Scratch("none", "outputs")]
    row_weight: Annotated[Floats, Scratch("one", fill=1.0)]  # of the row being learned
    reusable_x: Annotated[Floats, Scratch("features")]
    rehearsed_x: Annotated[Floats, Scratch("features")]
    recalled_x: Annotated[Floats, Scratch("features")]
    summary: Annotated[Floats, Scratch("summaries")]
    summary_work: Annotated[Floats, Scratch("two", "summarised")]
    mixed: Annotated[Floats, Scratch("outputs")]
    effect: Annotated[Floats, Scratch("outputs")]
    profile: Annotated[Floats, Scratch("outputs")]
    wave_work: Annotated[Floats, Scratch("two", "waves")]
    wave_answer: Annotated[Floats, Scratch("outputs")]
    uncalibrated: Annotated[Floats, Scratch("outputs")]
    evidence: Annotated[Floats, Scratch("outputs", "evidence")]
    newton: Annotated[Floats, Scratch("two", "evidence")]
    filter_terms: Annotated[Floats, Scratch("two", "filter_terms")]
    forecast: Annotated[Floats, Scratch("forecast", "outputs")]
    given_forecast: Annotated[Floats, Scratch("forecast", "outputs")]
    spread: Annotated[Floats, Scratch("outputs")]
    target: Annotated[Floats, Scratch("outputs")]
    # Any kernel may borrow these, under a name of its own, until it returns.
    member_work: Annotated[Floats, Scratch("members")]
    output_work: Annotated[Floats, Scratch("outputs")]
    term_work: Annotated[Floats, Scratch("terms")]
    feature_work: Annotated[Floats, Scratch("features")]
    sample: Annotated[Floats, Scratch("survey")]
    # A newborn's rows: see `search` and `design`.
    bins_wanted: Annotated[Words, Scratch("features")]
    row_mask: Annotated[Words, Scratch("mask")]
    row_union: Annotated[Words, Scratch("mask")]
    replay_slots: Annotated[Integers, Scratch("replay")]
    design: Annotated[Floats, Scratch("design", "replay")]
    replay_work: Annotated[Floats, Scratch("replay_work", "replay")]
    levels: Annotated[Floats, Scratch("design")]
    gram: Annotated[Floats, Scratch("design", "design")]


class State(StateFields, Bundle):
    """A model as the kernels see it."""

    layout = layout_of(StateFields)

    @property
    def sizes(self) -> Sizes:
        return Sizes(
            features=self.lower.shape[1],
            outputs=self.weights.shape[1],
            actions=len(self.advocates),
            window=self.window_x.shape[1],
            mixer_width=self.mixer_state.shape[1],
            mixer_shared=len(self.mixer_shared),
            categories=self.effects.shape[1],
        )


FIELDS, SAVED, SCRATCH = (fields_of(StateFields, role) for role in (Role, Saved, Scratch))


def count_terms(inputs: int, degree: int) -> int:
    """Return L, the number of coefficients of a local model for one output."""
    if degree == CONSTANT:
        return 1
    return 1 + inputs + (0 if degree == LINEAR else inputs * (inputs + 1) // 2)


def count_inputs(settings: Any, sizes: Sizes) -> tuple[int, int]:
    """Return how many inputs a rule has, and how many features the summary has: all or none."""
    room = int(settings["max_inputs"])
    if settings["degree"] == CONSTANT:
        return 0, 0
    if not settings["chooses_inputs"] or sizes.features <= room:
        return sizes.features, 0
    # Each output may need features of its own. One class follows from the others.
    shares = min(max(sizes.outputs - int(settings["one_hot"]), 1), MOST_SHARES)
    return min(sizes.features, shares * room), sizes.features


def shapes(settings: Any, sizes: Sizes, symbolic: int = 0) -> dict[str, tuple[int, ...]]:
    """Return the shape of every array, without allocating any."""
    slots = int(settings["max_rules"]) + SPARE_SLOTS
    inputs, summarised = count_inputs(settings, sizes)
    terms = count_terms(inputs, int(settings["degree"]))
    is_guided = settings["evolution"] == GUIDED
    adjusts_numbers = settings["calibrates"] and not settings["one_hot"]
    has_profiles = adjusts_numbers and not settings["smooth"]
    has_waves = adjusts_numbers and settings["smooth"] and settings["degree"] == QUADRATIC
    extent = sizes._asdict() | {
        "slots": slots,
        "members": slots + LANES,
        "words": -(-slots // 64),
        "axes": sizes.features if settings["ellipsoids"] else 0,
        "inputs": inputs,
        "summarised": summarised,
        "summarised_words": -(-summarised // 64),
        "summaries": sizes.outputs if summarised else 0,
        "block": min(summarised, SUMMARY_BLOCK),
        "terms": terms,
        "triangle": terms * (terms + 1) // 2,
        "symbolic": symbolic,
        "bins": BINS,
        "numeric_bins": NUMERIC_BINS,
        "none": 0,
        "one": 1,
        "generator": 4,
        "statistics": 7,
        "survey": SURVEY_ROWS,
        "mask": -(-max(sizes.window, ROW_BLOCK) // 64),
        "row_words": -(-sizes.window // 64) if is_guided else 0,
        "row_bits": 64 * -(-sizes.window // 64) if is_guided else 0,
        "powers": 5,
        "replay": int(settings["replay_rows"]) + 72,  # a search overshoots by up to a word
        "design": terms + sizes.outputs if is_guided else 0,
        "replay_work": 4,
        "two": 2,
        "numbers": 0 if settings["one_hot"] else sizes.outputs,
        "latest": LATEST_ROWS,
        "step_sums": 4,
        "effect_sums": 4,
        "profiled": min(sizes.features, PROFILED_FEATURES) if has_profiles else 0,
        "profile_bins": PROFILE_BINS,
        "profile_sums": 5,
        "waves": min(WAVES_PER_FEATURE * sizes.features, MOST_WAVES) if has_waves else 0,
        "wave_sums": 5,
        "tail_sums": TAIL_SUMS,
        "evidence": 3,
        "tracked": sizes.outputs if settings["tracks_drift"] else 0,
        "filters": FILTERS,
        "filter_terms": min(sizes.features, FILTERED_FEATURES) + 2,
        "guesses": GUESSES,
        "forecast": LASTING + GUESSES,
    }
    return {name: tuple(extent[axis] for axis in field.axes) for name, field in FIELDS.items()}
