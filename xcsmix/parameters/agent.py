"""The agent's own parameters, and its presets for each kind of space."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from xcsmix.core.agent.transitions import CODINGS
from xcsmix.core.xcs.population import count_terms
from xcsmix.core.xcs.settings import QUADRATIC
from xcsmix.parameters import plugged, supervised
from xcsmix.parameters.checks import Range, check, require
from xcsmix.parameters.stored import check_options

# Planes follow a curved value too loosely to show the small differences between actions. But a
# quadratic model costs the fourth power of its inputs, so only few can afford one.
MOST_FOR_QUADRATIC = 4  # features, with separate rules for each action
MOST_FOR_SHARED = 16  # features and action inputs, where separate rules could serve instead
MOST_FOR_CONTINUOUS = 32
RETIRED_FOR_EACH = 4  # shared rule that learns

_PROBABILITY = Range(float, 0, 1)

PARAMETERS: dict[str, Range | tuple[Any, ...]] = {
    "gamma": _PROBABILITY,
    "lookahead": Range(int, 1, 1000),
    "replays": Range(int, 0, 1000),
    "retired_rules": Range(int, 0, 100_000),
    "gradient": (True, False),
    "exploration": _PROBABILITY,
    "final_exploration": _PROBABILITY,
    "exploration_steps": Range(int, 1, 10**12),
    "longest_hold": Range(int, 1, 10**6),
    "covering": ("learning", "matching"),
    "clip_values": (True, False),
    "error_update": ("before", "after"),
}
ALL_PARAMETERS = PARAMETERS | {
    name: allowed
    for name, allowed in supervised.PARAMETERS.items()
    if name not in ("drift", "delay", "smooth", "max_inputs", "feature_weights", "absent")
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
    "retired_rules": 0,
    "gradient": False,
    "covering": "learning",
    "clip_values": True,
    "error_update": "before",
    "merges_repeats": False,
    "specifies": False,
    "min_rows": 0,
    "exploration": 0.5,
    "final_exploration": 0.5,
    "exploration_steps": 10_000,
    "is_optimistic": False,
    "longest_hold": 1,
    "final_hold": 1,
    "action_coding": "advocated",
    "action_inputs": 0,
    "grows_rules": False,
    "grows_window": False,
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
    "window": 12_000,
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
    "grows_rules": True,
    "grows_window": True,
}

# For the spaces and settings that shared rules do not serve.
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
    "final_hold": 100,
}

# With γ = 0 a target is a noisy reward that never moves, so general rules and long memories serve.
_BANDIT = _ADAPTIVE_CONTINUOUS | {
    "max_rules": 1000,
    "forgetting": 1.0,
    "slope_prior": 0.1,
    "replay_rows": 4000,
    "min_rows": 200,
    "variance_decay": 1.0,
    "favours_specific": False,
    "lookahead": 1,
    "replays": 0,
    "is_optimistic": True,
    "exploration": 0.0,
    "final_exploration": 0.0,
    "longest_hold": 1,
    "final_hold": 1,
}

_SHARED = _ADAPTIVE_CONTINUOUS | {
    "local_model": "quadratic",
    "forgetting": 1.0,
    "grows_rules": True,  # the retired ones, until the user gives a budget
    "min_match_set": 3,
    "gamma": 0.99,
    "precision_power": 2,
    "replays": 12,
    "final_exploration": 0.05,
    "final_hold": 4,
}
_SHARED_NEEDS: dict[str, Any] = {"local_model": "quadratic", "update": "rls", "condition": "box"}
_SHARED_NEEDS |= {"variation": None, "covering": "learning", "error_update": "before"}

PRESETS = {
    "adaptive": (_ADAPTIVE_CONTINUOUS, _ADAPTIVE_DISCRETE),
    "classic": (_CLASSIC_CONTINUOUS, _CLASSIC_DISCRETE),
}


class Task(NamedTuple):
    """What the defaults follow from."""

    features: int
    is_discrete: bool  # every feature is
    action_inputs: int  # the features that shared rules would need for the action
    is_continuous: bool  # the action is


def choose_options(preset: str, task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the preset with the user's choices checked and laid over it. None chooses nothing."""
    check("preset", preset, tuple(PRESETS))
    is_ternary = task.is_discrete and not task.is_continuous
    conditions = ("ternary",) if is_ternary else ("box", "ellipsoid")
    chosen = _checked(given, ALL_PARAMETERS | {"condition": conditions})
    return _laid_over(_defaults(preset, task, chosen), chosen)


def with_choices(options: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """As `choose_options`, for an agent whose kind of rule is settled."""
    chosen = _checked(given, ALL_PARAMETERS)
    return _laid_over(dict(options), chosen) if chosen else dict(options)


def _checked(given: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    for name in given.keys() - known.keys():
        raise TypeError(f"there is no parameter {name!r}; there are: {', '.join(known)}")
    return {
        name: plugged.check_parameter(name, value, known[name])
        for name, value in given.items()
        if value is not None
    }


def _laid_over(defaults: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    options = defaults | chosen
    options |= plugged.implied(options, chosen)
    supervised.check_inheritance(options)
    options["grows_rules"] &= "max_rules" not in chosen
    options["grows_window"] &= "window" not in chosen
    options["is_optimistic"] &= options["gamma"] == 0
    options["is_optimistic"] &= chosen.keys().isdisjoint(["exploration", "final_exploration"])
    if "longest_hold" in chosen:
        options["final_hold"] = options["longest_hold"]
    if "error_threshold" in chosen:
        options["relative_error_threshold"] = 0.0
    if "exploration" in chosen and "final_exploration" not in chosen:
        options["final_exploration"] = options["exploration"]
    if options["action_coding"] == "advocated" and options["window"] < options["lookahead"]:
        raise ValueError(f"window must be at least lookahead, which is {options['lookahead']}")
    if options["action_coding"] == "advocated" and options["retired_rules"]:
        raise ValueError("retired_rules needs shared rules: see the spaces in docs/agent.md")
    if options["lookahead"] > 1:
        options["merges_repeats"] = False  # a longer target needs the steps in their order
    if plugged.shape_of(options) or options["variation"]:
        options["cuts_at_data"] = False
    if options["error_update"] == "after":
        require(not chosen.get("gradient"), 'gradient=True needs error_update="before"')
    if options["error_update"] == "after" or options["update"] == "own":
        options["gradient"] = False
    if options["update"] == "rls":
        if chosen.get("gradient"):
            raise ValueError('gradient=True scales a step size: it needs update="delta" or "nlms"')
        options["gradient"] = False
    return options


def listed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `choose_options`: return the arguments that lead to these options."""
    preset = "adaptive" if options["evolution"] == "guided" else "classic"
    usual_start = PRESETS[preset][0]["exploration"]
    adapts = dict.fromkeys(supervised.left_open(options), True) | {
        "window": options["grows_window"],
        "exploration": options["final_exploration"] != options["exploration"] == usual_start,
        "longest_hold": options["final_hold"] != options["longest_hold"],
    }
    if options["is_optimistic"]:
        adapts |= {"exploration": True, "final_exploration": True}
    values = {name: None if adapts.get(name) else options[name] for name in ALL_PARAMETERS}
    return {"preset": preset} | values


def _defaults(preset: str, task: Task, chosen: Mapping[str, Any]) -> dict[str, Any]:
    if preset == "adaptive" and chosen.get("gamma") == 0 and not task.is_continuous:
        return _BANDIT | {"condition": "ternary" if task.is_discrete else "box"}
    obstacle = _against_sharing(preset, task, chosen)
    if task.is_continuous and obstacle:
        raise ValueError(f"a Box of actions needs {obstacle}")
    if task.is_continuous or not (task.is_discrete or obstacle):
        coding = "continuous" if task.is_continuous else "indicated"
        sized = _sized_for(count_terms(task.features + task.action_inputs, QUADRATIC))
        sized["lookahead"] = _lookahead_for(chosen.get("gamma", _SHARED["gamma"]))
        if "max_rules" in chosen:  # which then bounds all the rules
            sized["retired_rules"] = 0
        return _SHARED | sized | {"action_coding": coding, "action_inputs": task.action_inputs}
    defaults = PRESETS[preset][task.is_discrete]
    if defaults is _ADAPTIVE_CONTINUOUS and task.features <= MOST_FOR_QUADRATIC:
        return defaults | {"local_model": "quadratic"}
    return defaults


def _sized_for(terms: int) -> dict[str, Any]:
    """A model of many terms needs many steps, so the window has room for fewer such rules."""
    rules = min(max(6400 // terms, 80), 320)
    return {
        "max_rules": rules,
        "retired_rules": RETIRED_FOR_EACH * rules,
        "min_rows": max(5 * terms, 150),
        "replay_rows": max(8 * terms, 1000),
    }


def _lookahead_for(gamma: float) -> int:
    """Look a small part of the horizon ahead, or the values are those of old, random behaviour."""
    return round(min(max(0.15 / max(1.0 - gamma, 1e-9), 2), 30))


def _against_sharing(preset: str, task: Task, chosen: Mapping[str, Any]) -> str | None:
    """Return what shared rules need and do not get, if anything."""
    if preset != "adaptive":
        return "preset='adaptive'"
    for name, needed in _SHARED_NEEDS.items():
        if chosen.get(name, needed) != needed:
            return f"{name}={needed!r}"
    if chosen.get("replays") == 0:
        return "replays of at least 1"
    inputs = task.features + task.action_inputs
    most = MOST_FOR_CONTINUOUS if task.is_continuous else MOST_FOR_SHARED
    if inputs > most:
        return f"at most {most} numbers in the observation and action together, not {inputs}"
    return None


def check_stored_options(options: Mapping[str, Any]) -> None:
    check_options(options, _CLASSIC_DISCRETE)
    hidden: dict[str, Range | tuple[Any, ...]] = {
        "min_rows": Range(int, 0, 10**6),
        "final_hold": PARAMETERS["longest_hold"],
        "action_coding": tuple(CODINGS),
    }
    for name, allowed in (PARAMETERS | hidden).items():
        check(name, options[name], allowed)
    if options["action_coding"] == "advocated":
        fits = options["action_inputs"] == options["retired_rules"] == 0
    else:
        needs = _SHARED_NEEDS | {"evolution": "guided", "merges_repeats": False}
        fits = all(options[name] == needed for name, needed in needs.items())
    require(fits, "the options do not fit the coding of the actions")
