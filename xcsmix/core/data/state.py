"""Every array of a model, allocated once."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from xcsmix.core.compiler.native import Bundle
from xcsmix.core.data.records import CONSTANT, LINEAR, MIXER, RULE, SETTINGS, TOTALS, WORK

SPARE_SLOTS = 4  # children exist before deletion makes room for them
BINS = 64  # for each feature in the index: one for each bit of a symbol set
MISSING_BIN = BINS - 1
NUMERIC_BINS = 32
SURVEY_ROWS = 128
ROW_BLOCK = 4096  # rows of the window that are searched at a time
FLAT_PRIOR = 2.0**100  # the prior variance of an intercept: the first row decides it
ALL_SYMBOLS = np.uint64(2**64 - 1)


class Sizes(NamedTuple):
    """What the shapes of the arrays follow from, besides the settings."""

    features: int
    outputs: int = 1
    actions: int = 1
    window: int = 256
    mixer_width: int = 0
    mixer_shared: int = 0


class Field(NamedTuple):
    dtype: Any
    axes: tuple[str, ...]
    fill: Any = 0


def _floats(*axes: str, fill: float = 0.0) -> Field:
    return Field(np.float64, axes, fill)


def _integers(*axes: str) -> Field:
    return Field(np.int64, axes)


def _words(*axes: str, fill: Any = 0) -> Field:
    return Field(np.uint64, axes, fill)


# What a model file holds. Row k of an array over "slots" belongs to rule k.
SAVED = {
    "settings": Field(SETTINGS, ()),
    "totals": Field(TOTALS, ()),
    "random": _words("generator"),
    "rules": Field(RULE, ("slots",)),
    # Conditions: a closed interval for a numeric feature, a set of symbols for a symbolic one.
    "lower": _floats("slots", "features", fill=-np.inf),
    "upper": _floats("slots", "features", fill=np.inf),
    "allowed": _words("slots", "features", fill=ALL_SYMBOLS),
    "ellipsoid_centre": _floats("slots", "axes"),
    "to_ball": _floats("slots", "axes", "axes"),
    "from_ball": _floats("slots", "axes", "axes"),
    # Local models: the frame that standardises an input, then the regression in that frame.
    "centre": _floats("slots", "inputs"),
    "inverse_scale": _floats("slots", "inputs"),
    "indicator": _words("slots", "inputs"),
    "weights": _floats("slots", "outputs", "terms"),
    "prior_weights": _floats("slots", "outputs", "terms"),
    "factor": _floats("slots", "triangle"),
    "cost": _floats("slots", "outputs"),
    "variance": _floats("slots", "outputs"),
    # What a mixer learns.
    "mixer_state": _floats("slots", "mixer_width"),
    "mixer_shared": _floats("mixer_shared"),
    "power_shift": _floats("powers"),
    "power_squares": _floats("powers"),
    # The stream: its latest rows, and what they say of each column.
    "window_x": _floats("features", "window", fill=np.nan),
    "window_y": _floats("outputs", "window"),
    "window_action": _integers("window"),
    "window_surprise": _floats("outputs", "window", fill=np.nan),
    "symbol_count": _integers("features"),  # 0 for a numeric feature
    "symbols_seen": _words("features"),
    "span": _floats("features"),
    "bin_edges": _floats("features", "numeric_bins"),
    "target_mean": _floats("outputs"),
    "target_variance": _floats("outputs"),
    "output_weight": _floats("outputs"),
}

# What `population.rebuild_tables` works out from the above.
DERIVED = {
    "alive": _words("words"),
    "advocates": _words("actions", "words"),
    "index": _words("features", "bins", "words"),
    "indexed_bins": _words("slots", "features"),
    "row_index": _words("features", "bins", "row_words"),
    "rows_by_action": _words("actions", "row_words"),
    "fingerprints": _floats("slots"),
    "block_votes": _integers("words"),
    "symbolic_features": _integers("symbolic"),
}

# Room to work in. Row i of an array over "members" belongs to the i-th rule of the set.
SCRATCH = {
    "work": Field(WORK, ()),
    "mixer": Field(MIXER, ()),
    "candidates": _words("words"),
    "members": _integers("members"),
    "terms": _floats("members", "terms"),
    "projection": _floats("members", "terms"),
    "prediction": _floats("members", "outputs"),
    "leverage": _floats("members"),
    "mixing_weight": _floats("members"),
    "precision": _floats("members"),
    "log_evidence": _floats("members", "powers"),
    "accuracy": _floats("members"),
    "statistics": _floats("statistics", "members"),
    "member_state": _floats("members", "mixer_width"),
    "lone_x": _floats("one", "features"),  # a batch of one row, to spare Python making it
    "lone_y": _floats("one", "outputs"),
    "lone_mean": _floats("one", "outputs"),
    "no_spreads": _floats("none", "outputs"),
    "reusable_x": _floats("features"),
    "recalled_x": _floats("features"),
    "mixed": _floats("outputs"),
    "spread": _floats("outputs"),
    "target": _floats("outputs"),
    "gain": _floats("terms"),
    "direction": _floats("features"),
    "sample": _floats("survey"),
    "bins_wanted": _words("features"),
    "row_mask": _words("mask"),
    "row_union": _words("mask"),
    "replay_slots": _integers("replay"),
    "design": _floats("design", "replay"),
    "replay_work": _floats("replay_work", "replay"),
    "levels": _floats("design"),
    "gram": _floats("design", "design"),
}

FIELDS = SAVED | DERIVED | SCRATCH


class State(Bundle):
    """A model as the kernels see it. `FIELDS` lists its arrays."""

    layout = {name: (np.dtype(field.dtype), len(field.axes)) for name, field in FIELDS.items()}  # noqa: RUF012

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    def sizes(self) -> Sizes:
        return Sizes(
            features=self.lower.shape[1],
            outputs=self.weights.shape[1],
            actions=len(self.advocates),
            window=self.window_x.shape[1],
            mixer_width=self.mixer_state.shape[1],
            mixer_shared=len(self.mixer_shared),
        )


def count_terms(features: int, degree: int) -> int:
    """Return L, the number of coefficients of a local model for one output."""
    if degree == CONSTANT:
        return 1
    return 1 + features + (0 if degree == LINEAR else features * (features + 1) // 2)


def shapes(settings: Any, sizes: Sizes, symbolic: int = 0) -> dict[str, tuple[int, ...]]:
    """Return the shape of every array, without allocating any."""
    slots = int(settings["max_rules"]) + SPARE_SLOTS
    terms = count_terms(sizes.features, int(settings["degree"]))
    replay = int(settings["replay_rows"])
    extent = sizes._asdict() | {
        "slots": slots,
        "members": slots,
        "words": -(-slots // 64),
        "axes": sizes.features if settings["ellipsoids"] else 0,
        "inputs": sizes.features if terms > 1 else 0,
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
        "mask": ROW_BLOCK // 64,
        "row_words": -(-sizes.window // 64) if replay else 0,
        "powers": 5,
        "replay": replay + 72,  # a search overshoots by up to a word
        "design": terms + sizes.outputs if replay else 0,
        "replay_work": 6,
    }
    return {name: tuple(extent[axis] for axis in field.axes) for name, field in FIELDS.items()}


def blank(name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Return a new array for the field `name`."""
    field = FIELDS[name]
    array = np.zeros(shape, State.layout[name][0])
    if field.fill:
        array.fill(field.fill)
    return array
