"""Rules as JSON, and a state seeded from that."""

import json
import math
from typing import Any

import numpy as np

from xcsmix.core.corrections.additive import BETWEEN
from xcsmix.core.corrections.fourier import SHARE
from xcsmix.core.data.parts import SAVED, Options
from xcsmix.core.state.layout import Sizes
from xcsmix.core.state.state import State
from xcsmix.core.xcs.population import ALL_SYMBOLS, OR_MISSING, RULE
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.labels import decode_label, encode_label
from xcsmix.engine.examples import trusted_effects
from xcsmix.engine.packing import along, pack_state, part_of
from xcsmix.engine.pooling import recounted
from xcsmix.parameters.checks import require
from xcsmix.rules.reader import MISSING, RuleReader, symbol_names
from xcsmix.storage.model_file import Arrays
from xcsmix.storage.upgrades import FORMAT_VERSION, upgrade_rules

FORMAT = {"format": "xcsmix rules", "version": FORMAT_VERSION}

_CONDITION = ("lower", "upper", "allowed")
_SCALES = (
    *("symbol_count", "symbols_seen", "span", "bin_edges", "lowest", "highest", "mean_weight"),
    *("target_mean", "target_variance", "least_target", "output_weight", "pooled_variance"),
    *("findings.typical_loss", "findings.needed_share"),
    *("outliers.is_lifted", "powers.shift", "powers.squares"),
    *("effects.means", "effects.counts", "effects.sums", "tails.sums"),
    *("calibration.theta", "calibration.curvature", "calibration.offsets"),
    *("linear.frame", "linear.level", "linear.weights", "relevance.excess"),
    *("relevance.promise", "relevance.hint"),
    *("additive.means", "additive.counts", "additive.sums", "additive.gain"),
    *("fourier.spans", "fourier.directions", "fourier.phases", "fourier.weights", "fourier.sums"),
)
# A seeded model's clocks start at zero, so times are stored from the moment of export.
_CLOCKS = {"born": "time", "first_row": "time", "last_row": "time", "last_ga": "turns"}


def exported(arrays: Arrays) -> list[str]:
    """Return the keys of all that a document is made of."""
    others = (*_SCALES, "time", "turns", "findings.changed_at")
    return ["rules", *_CONDITION, *_model_keys(arrays), *(key for key in others if key in arrays)]


def _model_keys(arrays: Arrays) -> list[str]:
    return sorted(set(along("slots", arrays)) - {*_CONDITION, "rules", "mixer_state"})


def describe_scales(reader: RuleReader) -> dict[str, Any]:
    arrays, room = reader.arrays, _room_for_effects(reader)
    scales = {
        key: _listed(arrays[key][part_of(key, categories=slice(room))])
        for key in _SCALES
        if key in arrays
    }
    for part, share in (("additive.", BETWEEN), ("fourier.", SHARE)):
        if f"{part}sums" in arrays and not arrays[f"{part}sums"][:, share].any():  # it is only bulk
            scales |= {key: None for key in scales if key.startswith(part)}
    # The textbook dates no change, so its knowledge is as old as its oldest rule.
    oldest = arrays["rules"]["first_row"].min(initial=int(arrays["time"]))
    age = int(arrays["time"] - arrays.get("findings.changed_at", oldest))
    return scales | {"categories": room, "age": max(age, 1)}


def _room_for_effects(reader: RuleReader) -> int:
    """Leave out the empty room that rare categories took."""
    named = max(map(len, reader.vocabulary.columns.categories))
    return min(trusted_effects(reader.arrays).shape[1], 1 << max(named - 1, 0).bit_length())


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
        statistics[name] -= arrays[clock].item()
    return {
        "condition": [{"feature": encode_label(reader.keys[j])} | tests[j] for j in sorted(tests)],
        "statistics": statistics,
        "model": {
            name: arrays[name][i].tolist() for name in _model_keys(arrays) if arrays[name].size
        },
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
    document: dict[str, Any], options: Options, sizes: Sizes, columns: Columns, seed: int | None
) -> Arrays:
    """Return a packed state that has seen no row and holds the document's rules."""
    scales, rules = document["scales"], document["rules"]
    symbols = np.array(scales["symbol_count"], np.int64).reshape(sizes.features)
    packed = pack_state(State.new(options, sizes, symbols, seed))
    # An addition that the document lacks starts afresh.
    given = dict.fromkeys(key for key in _SCALES if "." in key) | scales
    packed |= {key: _unlisted(given[key], packed[key]) for key in _SCALES if key in packed}
    for key in along("slots", packed):
        packed[key] = SAVED[key].blank((len(rules), *packed[key].shape[1:]))
    for i, rule in enumerate(rules):
        _read_rule(rule, packed, i, columns)
    packed["is_seeded"][...] = True
    # Their rows lie before row 0, and no change has outdated them.
    for key in packed.keys() & {"findings.changed_at", "findings.last_alarm"}:
        packed[key][...] = -scales["age"]
    packed = recounted(packed)
    copies = int(packed["rules"]["numerosity"][packed["rules"]["action"] != sizes.actions].sum())
    require(copies <= options["max_rules"], f"they need max_rules of at least {copies}")
    return packed


def _read_rule(rule: dict[str, Any], packed: Arrays, i: int, columns: Columns) -> None:
    for name in RULE.names or ():
        packed["rules"][name][i] = rule["statistics"][name]
    for name in _model_keys(packed):
        if not packed[name].size or ("." in name and name not in rule["model"]):
            continue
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
