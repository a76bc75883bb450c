"""Rules as JSON, and a state seeded from that."""

import json
import math
from typing import Any

import numpy as np

from xcsmix.core.adaptation.profiles import BETWEEN
from xcsmix.core.adaptation.waves import SHARE
from xcsmix.core.data.records import RULE
from xcsmix.core.data.state import ALL_SYMBOLS, OR_MISSING, SAVED, Sizes
from xcsmix.core.population import allocation
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.labels import decode_label, encode_label
from xcsmix.engine.packing import PER_RULE, PROFILES, WAVES, pack_state
from xcsmix.parameters.checks import require
from xcsmix.rules.reader import MISSING, RuleReader, symbol_names
from xcsmix.storage.model_file import Arrays
from xcsmix.storage.upgrades import FORMAT_VERSION, upgrade_rules

FORMAT = {"format": "xcsmix rules", "version": FORMAT_VERSION}

_CONDITION = ("lower", "upper", "allowed")
_MODEL = tuple(name for name in PER_RULE if name not in (*_CONDITION, "rules", "mixer_state"))
_SCALES = (
    "symbol_count",
    "symbols_seen",
    "span",
    "target_mean",
    "target_variance",
    "output_weight",
    "power_shift",
    "power_squares",
    "bin_edges",
    "lowest",
    "highest",
    "least_target",
    "effects",
    "effect_counts",
    "effect_sums",
    "tail_sums",
    "sharpness",
    "sharpness_curvature",
    "summary_frame",
    "summary_level",
    "summary_weights",
    "relevance",
)
_WAVES = tuple(name for name in WAVES if name != "wave_covariance")
EXPORTED = ("totals", "rules", *_CONDITION, *_MODEL, *_SCALES, *PROFILES, *_WAVES)
_CARRIED = ("limit_lifted", "is_legacy", "mean_weight")
# A seeded model's clocks start at zero, so times are stored from the moment of export.
_CLOCKS = {"born": "time", "first_row": "time", "last_row": "time", "last_ga": "turns"}


def describe_scales(reader: RuleReader) -> dict[str, Any]:
    scales = {name: _listed(reader.arrays[name]) for name in _SCALES}
    has_profiles = reader.arrays["additive.sums"][:, BETWEEN].any()
    has_waves = reader.arrays["fourier.sums"][:, SHARE].any()
    for names, counts in ((PROFILES, has_profiles), (_WAVES, has_waves)):  # or they are only bulk
        scales |= {name: _listed(reader.arrays[name]) if counts else None for name in names}
    totals = reader.arrays["totals"]
    room = _room_for_effects(reader)
    for name in ("effects", "effect_counts"):
        scales[name] = reader.arrays[name][:, :room].tolist()
    return scales | {
        "pooled_variance": totals["target_variance"].item(),
        "typical_loss": totals["typical_loss"].item(),
        **{name: totals[name].item() for name in _CARRIED},
        "categories": room,
        "age": max((totals["time"] - totals["changed_at"]).item(), 1),
    }


def _room_for_effects(reader: RuleReader) -> int:
    """Leave out the empty room that rare categories took."""
    named = max(map(len, reader.vocabulary.columns.categories))
    return min(reader.arrays["effects.means"].shape[1], 1 << max(named - 1, 0).bit_length())


def _listed(array: np.ndarray) -> Any:
    """JSON has no infinity, so an extreme that has not been set is null."""
    return np.where(np.isinf(array), None, array).tolist()  # type: ignore[call-overload]


def _unlisted(values: Any, blank: np.ndarray) -> np.ndarray:
    """Undo `_listed`. Null, for one value or for all, leaves what a new model has."""
    if values is None:
        return blank
    given = np.array(values, object).reshape(blank.shape)
    return np.where(np.equal(given, None), blank, given).astype(blank.dtype)  # type: ignore[call-overload]


def describe_rule(reader: RuleReader, i: int) -> dict[str, Any]:
    arrays = reader.arrays
    tests: dict[int, dict[str, Any]] = {
        j: {
            name: bound
            for name, bound in zip(("lower", "upper"), bounds, strict=True)
            if math.isfinite(bound)
        }
        or {"missing": False}
        for j, bounds in reader.bounds(i).items()
    }
    tests |= {j: {"in": members} for j, members in reader.categories(i).items()}
    for j in reader.missing(i):
        tests[j] = (
            {"missing": True} if tests[j].get("in") == [] else tests[j] | {"or_missing": True}
        )
    for j, excluded in reader.exclusions(i).items():
        tests[j] = {"not_in": excluded} | ({} if j in reader.missing(i) else {"missing": False})
    statistics = {name: arrays["rules"][name][i].item() for name in RULE.names or ()}
    for name, clock in _CLOCKS.items():
        statistics[name] -= arrays["totals"][clock].item()
    return {
        "condition": [{"feature": encode_label(reader.keys[j])} | tests[j] for j in sorted(tests)],
        "statistics": statistics,
        "model": {name: arrays[name][i].tolist() for name in _MODEL if arrays[name].size},
    }


def parse_document(text: str) -> dict[str, Any]:
    """Return the document in the present format."""
    try:
        document = json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"pass rules() or the text of its to_json() ({error})") from None
    is_ours = isinstance(document, dict) and document.get("format") == FORMAT["format"]
    require(is_ours, "the JSON was not written by rules().to_json()")
    return upgrade_rules(document)


def seeded_arrays(
    document: dict[str, Any], settings: np.ndarray, sizes: Sizes, columns: Columns, seed: int | None
) -> Arrays:
    """Return a packed state that has seen no row and holds the document's rules."""
    scales, rules = document["scales"], document["rules"]
    symbols = np.array(scales["symbol_count"], np.int64).reshape(sizes.features)
    packed = pack_state(State.new(settings, sizes, symbols, seed))
    packed |= {name: _unlisted(scales[name], packed[name]) for name in _SCALES + PROFILES + _WAVES}
    packed |= {name: SAVED[name].blank((len(rules), *packed[name].shape[1:])) for name in PER_RULE}
    packed["slots"] = np.arange(len(rules), dtype=np.int64)
    for i, rule in enumerate(rules):
        _read_rule(rule, packed, i, columns)
    totals = packed["totals"]
    totals["target_variance"] = scales["pooled_variance"]
    totals["typical_loss"] = scales["typical_loss"]
    totals["is_seeded"] = True
    for name in _CARRIED:
        totals[name] = scales[name]
    # Their rows lie before row 0, and no change has outdated them.
    totals["changed_at"] = totals["last_alarm"] = -scales["age"]
    for name in ("numerosity", "fitness"):
        totals[name] = packed["rules"][name].sum()
    require(
        totals["numerosity"] <= settings["max_rules"],
        f"they need max_rules of at least {totals['numerosity']}",
    )
    return packed


def _read_rule(rule: dict[str, Any], packed: Arrays, i: int, columns: Columns) -> None:
    for name in RULE.names or ():
        packed["rules"][name][i] = rule["statistics"][name]
    for name in (name for name in _MODEL if packed[name].size):
        values = np.array(rule["model"][name], packed[name].dtype)
        fits = values.shape == packed[name].shape[1:] and bool(np.isfinite(values).all())
        require(fits, f"{name} of rule {i} must be finite and of shape {packed[name].shape[1:]}")
        packed[name][i] = values
    takes_gaps: dict[int, bool] = {}  # of each numeric feature that is tested
    for test in rule["condition"]:
        feature = decode_label(test["feature"])
        require(feature in columns.positions, f"rule {i} tests the unknown feature {feature!r}")
        j = columns.positions[feature]
        names = symbol_names(columns, j, min(packed["symbol_count"][j], 64))
        keys = {"feature", "missing", "or_missing"}
        keys |= {"in", "not_in"} if names else {"lower", "upper"}
        require(test.keys() <= keys, f"rule {i} may give {feature!r} only {sorted(keys)}")
        # A condition is all of its tests, also where several name one feature.
        lower, upper, allowed = (packed[name][i] for name in _CONDITION)
        allowed[j] &= _symbols_passing(test, names, i)
        lower[j] = np.maximum(lower[j], float(test.get("lower", -math.inf)))
        upper[j] = np.minimum(upper[j], float(test.get("upper", math.inf)))
        is_bounded = np.isfinite([lower[j], upper[j]]).any()
        has_values = allowed[j] & ~MISSING if is_bounded else allowed[j] or test.get("in") == []
        require(
            lower[j] <= upper[j] and has_values,
            f"no value of {feature!r} passes the tests of rule {i}",
        )
        if not names:
            takes_gaps[j] = all([takes_gaps.get(j, True), is_bounded, test.get("or_missing")])
    for j in (j for j in takes_gaps if takes_gaps[j] and packed["allowed"][i, j] == ALL_SYMBOLS):
        packed["allowed"][i, j] = OR_MISSING


def _symbols_passing(test: dict[str, Any], names: list[Any], i: int) -> np.uint64:
    symbols = ALL_SYMBOLS
    for flag in test.keys() & {"missing", "or_missing"}:
        require(isinstance(test[flag], bool), f"{flag} in rule {i} must be true or false")
    if "in" in test:
        symbols = _set_of(test["in"], names, i) | MISSING * test.get("or_missing", False)
    symbols &= ~_set_of(test.get("not_in", []), names, i)
    if "missing" in test:
        symbols &= MISSING if test["missing"] else ~MISSING
    return symbols


def _set_of(members: list[Any], names: list[Any], i: int) -> np.uint64:
    for member in members:
        require(member in names, f"rule {i} has the unknown category {member!r}")
    return np.uint64(sum(1 << names.index(member) for member in set(members)))
