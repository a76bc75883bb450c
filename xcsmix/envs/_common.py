"""The payoff, colours and argument checks that the environments share."""

import math
import operator
from typing import Any

PAYOFF = 1000.0

BACKGROUND = (245, 245, 240)
AGENT = (215, 60, 50)
GOAL = (60, 160, 80)

RESET_NEEDED = "no episode is under way; call reset() before step()"


def check_render_mode(render_mode: str | None, metadata: dict[str, Any]) -> str | None:
    if render_mode is not None and render_mode not in metadata["render_modes"]:
        raise ValueError(
            f"render_mode must be None or one of {metadata['render_modes']}, not {render_mode!r}"
        )
    return render_mode


def check_max_steps(max_steps: int | None) -> float:
    if max_steps is not None and max_steps < 1:
        raise ValueError(f"max_steps must be None or at least 1, not {max_steps!r}")
    return math.inf if max_steps is None else max_steps


def keep_one_time_limit(env: Any) -> Any:
    """Let the `max_episode_steps` of `gymnasium.make` replace the default `max_steps`.

    `make` does not tell an environment of that limit, but calls this last, as if it were a wrapper.
    """
    inner = env.unwrapped
    is_limited = env.spec is not None and env.spec.max_episode_steps is not None
    if is_limited and "max_steps" not in inner.spec.kwargs:
        inner.spec.kwargs["max_steps"] = env.spec.kwargs["max_steps"] = None
        inner._max_steps = math.inf  # noqa: SLF001 (its own package's environment)
    return env


def check_action(action: int, n_actions: int) -> int:
    action = operator.index(action)
    if not 0 <= action < n_actions:
        raise ValueError(f"the action must be from 0 to {n_actions - 1}, not {action}")
    return action
