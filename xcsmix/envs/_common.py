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


def check_action(action: int, n_actions: int) -> int:
    action = operator.index(action)
    if not 0 <= action < n_actions:
        raise ValueError(f"the action must be from 0 to {n_actions - 1}, not {action}")
    return action
