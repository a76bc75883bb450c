"""From format 1 to 2.

Format 1 chose algorithms by numbers, and saved the settings twice. Its rules' intercepts wandered,
its rows had no weights or times, and nothing adjusted the mixed prediction.
"""

import numpy as np

from xcsmix.storage.upgrades import from_1_agent
from xcsmix.storage.upgrades.tools import with_fields

_NEW_STATISTICS = {"lead": 0.0, "is_compact": False, "is_trend": False}


def model(header: dict, arrays: dict) -> tuple[dict, dict]:
    options = _options(header["options"])
    header = header | {"options": options} | _features(header)
    if header.get("sizes"):
        header["sizes"] = header["sizes"] | {"categories": 0}
    if header["kind"] != "XCSAgent" and "sizes" in header:
        header["dormant"] = []
    if arrays:
        arrays = arrays | _rules(arrays) | _stream(arrays, options) | _adjustments(arrays, options)
        arrays |= _dense_inputs(arrays)
        del arrays["settings"]
    return header, from_1_agent.steps(header, arrays)


def rules(document: dict) -> dict:
    scales, upgraded = document["scales"], []
    if scales:
        unset = ("lowest", "highest", "effects", "effect_counts", "effect_sums", "tail_sums")
        scales = scales | dict.fromkeys((*unset, "sharpness", "sharpness_curvature"))
        scales |= dict.fromkeys(("profiles", "profile_counts", "profile_sums", "profile_gain"))
        scales |= dict.fromkeys(("wave_spans", "wave_directions", "wave_phases"))
        scales |= dict.fromkeys(("wave_weights", "wave_sums"))
        scales |= dict.fromkeys(("summary_frame", "summary_level", "summary_weights", "relevance"))
        scales |= {"limit_lifted": False, "is_legacy": True, "mean_weight": 1.0, "categories": 0}
        scales["least_target"] = None if document["options"].get("one_hot") else _no_floor(scales)
    for rule in document["rules"]:
        statistics, (level, *rest) = dict(rule["statistics"]), rule["model"]["factor"]
        level -= statistics.pop("drift") * statistics["last_row"]
        statistics |= {"born": statistics["first_row"], **_NEW_STATISTICS}
        local = rule["model"] | {"factor": [level, *rest]}
        if "centre" in local:
            local["source"] = list(range(len(local["centre"])))
        upgraded.append(rule | {"statistics": statistics, "model": local})
    options = _options(document["options"])
    document = document | _features(document)
    return document | {"options": options, "scales": scales, "rules": upgraded}


def _features(header: dict) -> dict:
    """Which features had come as dates was not kept."""
    return {"features": header["features"] | {"dates": []}} if header.get("features") else {}


def _no_floor(scales: dict) -> list[float]:
    """Whether the target has been negative is unknown, so its quantiles get no floor."""
    return [-1.0] * len(scales["target_mean"])


def _options(options: dict) -> dict:
    is_guided, is_adaptive = options["replay_rows"] > 0, options["power_rate"] > 0
    return from_1_agent.options(options) | {
        "one_hot": options.get("one_hot", False),
        "evolution": "guided" if is_guided else "textbook",
        "learns_from_mix": is_adaptive,
        "calibrates": is_adaptive,
        "keeps_regions": is_guided and options["tracks_drift"],
        "overreach_power": 8.0 if is_adaptive else 0.0,
        "doubt": 0.02,
        "most_births": 2,
        **dict.fromkeys(("chooses_inputs", "groups_symbols", "hinge_loss", "grows_rules"), False),
        "max_inputs": 2000,
        "is_held": False,
        "drift": True,
        "delay": 0,
        "smooth": False,
        "absent": "unsaid",
        "picks_local_model": False,
    }


def _rules(arrays: dict) -> dict:
    """What an intercept has wandered since its last row becomes part of its variance."""
    records, totals, factor = arrays["rules"], arrays["totals"], arrays["factor"].copy()
    factor[:, 0] += records["drift"] * (totals["time"] - records["last_row"])
    first = records["first_row"]
    born = np.where(first < totals["changed_at"], first, np.maximum(first, totals["last_alarm"]))
    added = {"born": born, **_NEW_STATISTICS}
    return {"rules": with_fields(records, added, dropped=["drift"]), "factor": factor}


def _dense_inputs(arrays: dict) -> dict:
    """Each rule read every feature, so there was no summary."""
    rules, inputs = arrays["centre"].shape
    return {
        "source": np.tile(np.arange(inputs, dtype=np.int64), (rules, 1)),
        "summary_frame": np.zeros((0, 2)),
        "window_summary": np.zeros((0, arrays["window_x"].shape[1])),
        **dict.fromkeys(("summary_level", "relevance"), np.zeros(0)),
        **dict.fromkeys(("summary_weights", "summary_covariance"), np.zeros((0, 0))),
    }


def _stream(arrays: dict, options: dict) -> dict:
    totals, X, Y = arrays["totals"], arrays["window_x"], arrays["window_y"]
    time, held, span = int(totals["time"]), X.shape[1], arrays["span"]
    times = time - 1 - (time - 1 - np.arange(held, dtype=np.int64)) % max(held, 1)
    added = {
        "is_seeded": totals["changed_at"] < 0,
        "limit_lifted": arrays["settings"]["outlier_limit"] < options["outlier_limit"],
        "is_legacy": True,
        "mean_weight": float(time > 0),
        **dict.fromkeys(("recent_loss", "uncapped_loss"), totals["typical_loss"]),
        **dict.fromkeys(("early_loss", "late_loss"), totals["typical_loss"]),
        **dict.fromkeys(("is_sorted", "is_tracking"), False),
        **dict.fromkeys(("moved_until", "next_place", "next_review", "filtered_rows"), np.int64(0)),
        **dict.fromkeys(("waves_since", "wave_backlog"), np.int64(0)),
        **dict.fromkeys(("births", "deletions", "coverings", "subsumptions"), np.int64(0)),
        **dict.fromkeys(("summary_count", "newborn_lead", "loss_variance"), 0.0),
        **dict.fromkeys(("skill", "remote_share", "lag_product", "lag_square"), 0.0),
    }
    # Only the errors' sizes were kept. Signs in turn make them a symmetric sample.
    surprises = arrays["window_surprise"][: 0 if options["one_hot"] else None] * (-1) ** times
    latest = np.zeros(64, int)
    latest[times[np.argsort(times)[-64:]] % 64] = np.argsort(times)[-64:]
    return {
        "totals": with_fields(totals, added),
        "window_time": times,
        "window_weight": np.where(times < totals["changed_at"], 0.0, 1.0),
        "window_surprise": surprises,
        "window_spread": np.full_like(surprises, np.sqrt(totals["typical_loss"])),
        "rehearsed_surprise": np.full_like(surprises, np.nan),
        "rehearsed_spread": np.zeros_like(surprises),
        "latest_x": X[:, latest] if held else np.full((len(X), 64), np.nan),
        "latest_y": Y[:, latest] if held else np.zeros((len(Y), 64)),
        "latest_weight": np.ones(64),
        "x_at_change": np.full(len(X), np.nan),
        "lowest": np.fmin.reduce(X, axis=1, initial=np.inf),
        "highest": np.fmax.reduce(X, axis=1, initial=-np.inf),
        "least_target": Y.min(axis=1) if held else np.full(len(Y), -1.0),
        # As if each column had gone up and down by a span at every row: no sign of order.
        "steps": np.column_stack([span**power for power in (0, 2, 0, 0)]),
        "target_steps": np.ones((len(Y), 4)),
    }


def _adjustments(arrays: dict, options: dict) -> dict:
    symbolic, outputs = np.count_nonzero(arrays["symbol_count"]), len(arrays["target_mean"])
    tracked, terms = outputs * options["tracks_drift"], min(len(arrays["span"]), 32) + 2
    profiled = (terms - 2) * (options["calibrates"] and not options["one_hot"])
    shapes = {
        "profiles": (profiled, 512, outputs),
        "profile_counts": (profiled, 512),
        "profile_sums": (profiled, 5),
        "profile_gain": (2,),
        "wave_spans": arrays["span"].shape,
        "wave_directions": (0, len(arrays["span"])),
        "wave_phases": (0,),
        "wave_weights": (outputs, 0),
        "wave_covariance": (0, 0),
        "wave_sums": (outputs, 5),
        "effects": (symbolic, 0, outputs),
        "effect_counts": (symbolic, 0),
        "effect_sums": (symbolic, 4),
        "tail_sums": (0 if options["one_hot"] else outputs, 15),
        "sharpness": (3,),
        "sharpness_curvature": (3, 3),
        "residuals": (outputs, 2),
        "filter_frame": (tracked, terms, 2),
        "filter_weights": (tracked, 4, terms),
        "filter_covariance": (tracked, 4, terms, terms),
        "previous_target": (outputs,),
        "blend_sums": (6, 2),
    }
    return {name: np.zeros(shape) for name, shape in shapes.items()}
