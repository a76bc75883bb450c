"""The agent's own parameters, and its presets for discrete and for continuous observations."""

from collections.abc import Mapping
from typing import Any

from xcsmix.parameters import supervised
from xcsmix.parameters.checks import Range, check
from xcsmix.parameters.stored import check_options

# Planes follow a curved value too loosely to show the small differences between actions. But a
# quadratic model's update costs the fourth power of the features, so only few can afford one.
MOST_FOR_QUADRATIC = 4

_PROBABILITY = Range(float, 0, 1)

PARAMETERS: dict[str, Range | tuple[Any, ...]] = {
    "gamma": _PROBABILITY,
    "lookahead": Range(int, 1, 1000),
    "replays": Range(int, 0, 1000),
    "gradient": (True, False),
    "exploration": _PROBABILITY,
    "final_exploration": _PROBABILITY,
    "exploration_steps": Range(int, 1, 10**12),
    "longest_hold": Range(int, 1, 10**6),
}

# Butz and Wilson's XCS. What it shares with XCSF comes from the supervised preset.
_CLASSIC_DISCRETE: dict[str, Any] = supervised.CLASSIC | {
    "condition": "ternary",
    "local_model": "constant",
    "max_rules": 3000,
    "update": "delta",
    "step_size": 0.2,
    "learning_rate": 0.2,
    "relative_error_threshold": 0.02,
    "wildcard_probability": 0.33,
    "ga_interval": 25.0,
    "selection": "roulette",
    "mutation_probability": 0.01,
    "subsumption_experience": 20,
    "variance_decay": 0.8,
    "variance_prior": 0.25,
    "precision_power": 1,
    "favours_specific": False,
    "gamma": 0.71,
    "lookahead": 1,
    "replays": 0,
    "gradient": False,
    "merges_repeats": False,
    "specifies": False,
    "min_rows": 0,
    "exploration": 0.5,
    "final_exploration": 0.5,
    "exploration_steps": 10_000,
    "longest_hold": 1,
}

_CLASSIC_CONTINUOUS = _CLASSIC_DISCRETE | {
    "condition": "box",
    "local_model": "linear",
    "update": "nlms",
    "cover_radius": 0.5,
    "ga_interval": 50.0,
    "mutation_probability": 0.04,
    "gamma": 0.95,
}

_ADAPTIVE_DISCRETE = _CLASSIC_DISCRETE | {
    "mixing": "precision",
    "step_size": 0.5,
    "forgetting": 0.95,
    "window": 4000,
    "evolution": "guided",
    "replay_rows": 50,
    "learning_rate": 0.1,
    "wildcard_probability": 0.7,
    "ga_interval": 2000.0,
    "selection": "tournament",
    "mutation_probability": 0.04,
    "variance_decay": 0.9,
    "variance_prior": 0.001,
    "precision_power": 4,
    "gradient": True,
    "gamma": 0.9,
    "replays": 2,
    "merges_repeats": True,
    "specifies": True,
    "subsumption_experience": 1,
    "exploration": 1.0,
    "final_exploration": 0.5,
}

_ADAPTIVE_CONTINUOUS = _CLASSIC_CONTINUOUS | {
    "mixing": "precision",
    "max_rules": 400,
    "update": "rls",
    "forgetting": 0.997,
    "slope_prior": 2.0,
    "feature_limit": 4.0,
    "window": 50_000,
    "evolution": "guided",
    "replay_rows": 300,
    "learning_rate": 0.005,
    "relative_error_threshold": 0.01,
    "accuracy_power": 2.0,
    "cuts_at_data": True,
    "min_match_set": 6,
    "ga_interval": 150.0,
    "selection": "tournament",
    "ga_subsumption": False,
    "variance_decay": 0.995,
    "variance_prior": 1.0,
    "favours_specific": True,
    "gamma": 0.98,
    "lookahead": 5,
    "replays": 2,
    "min_rows": 100,
    "exploration": 1.0,
    "final_exploration": 0.14,
    "longest_hold": 100,
}

PRESETS = {
    "adaptive": (_ADAPTIVE_CONTINUOUS, _ADAPTIVE_DISCRETE),
    "classic": (_CLASSIC_CONTINUOUS, _CLASSIC_DISCRETE),
}


def choose_options(
    preset: str, is_discrete: bool, features: int, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the preset with the user's choices checked and laid over it. None chooses nothing."""
    defaults = PRESETS[check("preset", preset, tuple(PRESETS))][is_discrete]
    if defaults is _ADAPTIVE_CONTINUOUS and features <= MOST_FOR_QUADRATIC:
        defaults = defaults | {"local_model": "quadratic"}
    known = PARAMETERS | supervised.PARAMETERS
    del known["drift"], known["delay"]
    for name in given.keys() - known.keys():
        raise TypeError(f"there is no parameter {name!r}; there are: {', '.join(known)}")
    known["condition"] = ("ternary",) if is_discrete else ("box", "ellipsoid")
    chosen = {
        name: check(name, value, known[name]) for name, value in given.items() if value is not None
    }
    options: dict[str, Any] = defaults | chosen
    if "error_threshold" in chosen:
        options["relative_error_threshold"] = 0.0
    if "exploration" in chosen and "final_exploration" not in chosen:
        options["final_exploration"] = options["exploration"]
    if options["window"] < options["lookahead"]:
        raise ValueError(f"window must be at least lookahead, which is {options['lookahead']}")
    if options["lookahead"] > 1:
        options["merges_repeats"] = False  # a longer target needs the steps in their order
    if options["condition"] == "ellipsoid":
        options["cuts_at_data"] = False
    if options["update"] == "rls":
        if chosen.get("gradient"):
            raise ValueError('gradient=True scales a step size: it needs update="delta" or "nlms"')
        options["gradient"] = False
    return options


def check_stored_options(options: Mapping[str, Any]) -> None:
    check_options(options, _CLASSIC_DISCRETE)
    for name, allowed in (PARAMETERS | {"min_rows": Range(int, 0, 10**6)}).items():
        check(name, options[name], allowed)
