"""From format 2 to 3: each addition is a part with its own arrays, and an absent one has none."""

import numpy as np

from xcsmix.storage.upgrades import from_2_additions, from_2_legacy
from xcsmix.storage.upgrades.tools import with_fields

# For each part, its fields: `new=old`, or one name for both. An old one is an array, a field of
# `totals` or a statistic of the rules.
_FIELDS = {
    "": "window_extra=window_summary window_residual=window_surprise time turns numerosity "
    "fitness births deletions coverings subsumptions is_seeded mean_weight pooled_variance",
    "ellipsoids": "centre=ellipsoid_centre to_ball from_ball",
    "findings": "moved_until is_sorted has_runs=is_tracking typical_loss uncapped_loss "
    "last_alarm changed_at range_before next_outdating=next_review",
    "order": "steps latest_x latest_y latest_weight",
    "runs": "residuals previous_target lag_product lag_square",
    "tails": "sums=tail_sums",
    "cusum": "recent_loss loss_variance excess_loss last_calm",
    "outliers": "is_lifted=limit_lifted",
    "effects": "means=effects counts=effect_counts sums=effect_sums",
    "additive": "means=profiles counts=profile_counts sums=profile_sums gain=profile_gain",
    "fourier": "spans=wave_spans directions=wave_directions phases=wave_phases sums=wave_sums "
    "weights=wave_weights covariance=wave_covariance drawn_at=waves_since backlog=wave_backlog",
    "calibration": "theta=sharpness curvature=sharpness_curvature",
    "kalman": "frame=filter_frame weights=filter_weights covariance=filter_covariance "
    "rows=filtered_rows",
    "blend": "sums=blend_sums",
    "regrets": "losses",
    "sequential": "log_ratio=lead",
    "powers": "shift=power_shift squares=power_squares",
    "pooling": "loss",
    "linear": "frame=summary_frame level=summary_level weights=summary_weights "
    "covariance=summary_covariance count=summary_count",
    "relevance": "excess=relevance",
    "ga_rate": "newborn_gain=newborn_lead early_loss late_loss",
    "trends": "is_trend",
    "retention": "next_place remote_share",
    "rehearsal": "residual=rehearsed_surprise spread=rehearsed_spread",
    "transitions": "progress held_inputs reward next_x terminated continues forbidden "
    "next_forbidden frequency absence own_target promise",
}
_MOVED = {
    names.split("=")[-1]: (part, f"{part}.{names.split('=')[0]}".lstrip("."))
    for part, fields in _FIELDS.items()
    for names in fields.split()
}
_GONE = ("skill", "target_steps", "x_at_change")
_OF_ADDITIONS = ("own_loss", "system_loss", "lead", "is_trend")  # of a rule's statistics


def model(header: dict, arrays: dict) -> tuple[dict, dict]:
    """A file holds one state, and may hold a delayed one and those of earlier concepts."""
    is_legacy = "totals" in arrays and bool(arrays["totals"]["is_legacy"])
    options = _options(header["options"], is_legacy)
    upgraded: dict = {}
    for folder in dict.fromkeys(name[: name.rfind("/") + 1] for name in arrays):
        names = [name for name in arrays if name[: name.rfind("/") + 1] == folder]
        own = {name.removeprefix(folder): arrays[name] for name in names}
        own = _state(own, options) if "totals" in own else from_2_additions.pending(own)
        upgraded |= {folder.replace("dormant/", "concepts/") + name: own[name] for name in own}
    return _header(header, options), upgraded


def rules(document: dict) -> dict:
    scales, upgraded = document["scales"], []
    options = _options(document["options"], bool(scales and scales["is_legacy"]))
    if not scales:
        return document | {"options": options}
    parts = _parts(options, scales["symbol_count"], len(scales["target_mean"]))
    for rule in document["rules"]:
        old = rule["statistics"]
        added = {name: old[name] for name in ("lead", "is_trend")}
        added["losses"] = [old["own_loss"], old["system_loss"]]
        statistics = {name: old[name] for name in old if name not in _OF_ADDITIONS}
        upgraded.append(
            rule | {"statistics": statistics, "model": _renamed(rule["model"] | added, parts)}
        )
    scales = scales | from_2_additions.scales(scales)
    scales = _renamed({name: scales[name] for name in scales if name != "is_legacy"}, parts)
    keys = ("calibration.offsets", "findings.needed_share", "relevance.promise", "relevance.hint")
    scales |= {key: None for key in keys if key.split(".")[0] in parts}
    return document | {"options": options, "scales": scales, "rules": upgraded}


def _header(header: dict, options: dict) -> dict:
    renamed = {"concepts" if name == "dormant" else name: header[name] for name in header}
    behind = {"behind": _header(header["behind"], options)} if "behind" in header else {}
    return renamed | behind | {"options": options}


def _options(options: dict, is_legacy: bool) -> dict:
    added: dict = {"without": [], "variation": None, "crossover": "uniform"}
    added |= {"child_fitness": "copy", "child_prediction": "parent", "feature_weights": None}
    if "gamma" in options:
        added |= {"covering": "learning", "clip_values": True, "error_update": "before"}
        added |= {"is_optimistic": False, "retired_rules": 0}
    return options | added | (from_2_legacy.options(options) if is_legacy else {})


def _state(arrays: dict, options: dict) -> dict:
    totals, records = arrays["totals"], arrays["rules"]
    numbers = {name: np.array(totals[name]) for name in totals.dtype.names if name != "is_legacy"}
    numbers["pooled_variance"] = numbers.pop("target_variance")
    added = {
        "rules": with_fields(records, {}, dropped=_OF_ADDITIONS),
        "losses": np.column_stack([records["own_loss"], records["system_loss"]]),
        **{name: records[name].copy() for name in ("lead", "is_trend")},
        "loss": arrays["target_variance"].copy(),
    }
    if "gamma" not in options:  # the classic preset kept no range
        X = arrays["window_x"]
        added["lowest"] = np.fmin(arrays["lowest"], np.fmin.reduce(X, 1, initial=np.inf))
        added["highest"] = np.fmax(arrays["highest"], np.fmax.reduce(X, 1, initial=-np.inf))
    if totals["is_legacy"]:
        added |= from_2_legacy.intervals(arrays)
    kept = {name: array for name, array in arrays.items() if name != "totals"}
    parts = _parts(
        options,
        arrays["symbol_count"],
        len(arrays["target_mean"]),
        arrays["effect_counts"].shape[1],
    )
    added |= from_2_additions.changed(arrays)
    new = {
        key: own
        for key, own in from_2_additions.new(arrays, options).items()
        if key.split(".")[0] in parts
    }
    fields = kept | numbers | added
    return _renamed({name: fields[name] for name in fields if name not in _GONE}, parts) | new


def _renamed(fields: dict, parts: set[str]) -> dict:
    moved = {name: _MOVED.get(name, ("", name)) for name in fields}
    return {key: fields[name] for name, (part, key) in moved.items() if part in parts}


def _parts(options: dict, symbol_count: list[int], outputs: int, categories: int = 0) -> set[str]:
    """Return the parts that a model of these options has in format 3."""
    has = {"": True, "ellipsoids": options["condition"] == "ellipsoid"}
    if "gamma" in options:
        return {part for part in has if has[part]} | {"transitions"}
    is_guided, watches = options["evolution"] == "guided", options["learns_from_mix"]
    corrects, keeps_regions = options["calibrates"], options["keeps_regions"]
    corrects_numbers = corrects and not options["one_hot"]
    is_wide = options["chooses_inputs"] and len(symbol_count) > options["max_inputs"]
    tracks = corrects and options["tracks_drift"] and options["drift"]
    others = ("overreach_power", "smooth", "outlier_limit", "delay")
    has |= {
        "findings": is_guided or watches or corrects or any(options[name] for name in others),
        "order": watches or keeps_regions,
        "runs": corrects,
        "tails": corrects_numbers,
        **dict.fromkeys(("cusum", "powers"), watches),
        "review": watches and keeps_regions,
        "outliers": options["outlier_limit"] > 0,
        "effects": corrects and any(symbol_count),
        "additive": corrects_numbers and not options["smooth"],
        "fourier": corrects_numbers and options["smooth"] and options["local_model"] == "quadratic",
        "calibration": corrects and options["one_hot"],
        **dict.fromkeys(("blend", "kalman"), tracks),
        "smoothers": tracks and corrects_numbers,
        "seasons": tracks and corrects_numbers and not options["smooth"],
        "random_slopes": corrects_numbers and any(symbol_count) and categories > 64,
        "noise": corrects_numbers,
        **dict.fromkeys(("copies", "rarity", "sampling"), corrects and is_guided),
        "boosting": corrects and is_guided and options["one_hot"] and not options["smooth"],
        "regrets": watches or is_guided,
        **dict.fromkeys(("sequential", "ga_rate"), is_guided),
        "pooling": watches and outputs > 1 and not options["one_hot"],
        **dict.fromkeys(("linear", "relevance"), is_wide and options["local_model"] != "constant"),
        "trends": keeps_regions and not has["ellipsoids"],
        **dict.fromkeys(("retention", "rehearsal"), keeps_regions),
    }
    return {part for part in has if has[part] and part not in options["without"]}
