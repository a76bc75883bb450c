"""A continuous grid world with puddles."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from xcsmix.envs import _common

_MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
# The ends of each puddle's spine, and its radius, as Boyan and Moore placed them.
_SPINES = (((0.10, 0.75), (0.45, 0.75)), ((0.45, 0.40), (0.45, 0.80)))
_RADIUS = 0.1
_COST_OF_DEPTH = 400.0
_WATER = (40, 90, 190)
_PIXELS = 240


class PuddleWorld(gymnasium.Env):
    """Cross the unit square to its top right corner, and stay out of two puddles.

    The observation is the position (x, y), which starts at random outside the goal, x + y ≥ 1.9.
    The four moves go up, right, down and left. Each costs 1, and one that ends in a puddle costs
    a further 400 times the distance to that puddle's edge.

    Parameters
    ----------
    step_size : float
        The length of a move.
    noise : float
        The standard deviation of the Gaussian noise on each coordinate of a move.
    max_steps : int or None
        An episode is truncated after this many steps.
    render_mode : {None, "rgb_array"}

    Examples
    --------
    >>> env = PuddleWorld(noise=0)
    >>> observation, info = env.reset(options={"position": (0.9, 0.98)})
    >>> env.step(1)[1:3]
    (-1.0, True)
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(
        self,
        *,
        step_size: float = 0.05,
        noise: float = 0.01,
        max_steps: int | None = 500,
        render_mode: str | None = None,
    ) -> None:
        if not (0 < step_size <= 1 and 0 <= noise <= 1):
            raise ValueError(
                f"step_size must be in (0, 1] and noise in [0, 1], not {step_size} and {noise}"
            )
        self._step_size, self._noise = step_size, noise
        self._max_steps = _common.check_max_steps(max_steps)
        self.render_mode = _common.check_render_mode(render_mode, self.metadata)
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, (2,), np.float64)
        self.action_space = gymnasium.spaces.Discrete(len(_MOVES))
        self._position: NDArray[np.float64] | None = None
        self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        super().reset(seed=seed)
        if options and "position" in options:
            position = np.array(options["position"], dtype=np.float64)
            if position not in self.observation_space:
                raise ValueError(f"{options['position']} is not a point of the unit square")
        else:
            while _in_goal(position := self.np_random.random(2)):
                pass
        self._position, self._steps = position, 0
        return position.copy(), {}

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool, bool, dict[str, Any]]:
        move = self._step_size * _MOVES[_common.check_action(action, len(_MOVES))]
        if self._position is None:
            raise gymnasium.error.ResetNeeded(_common.RESET_NEEDED)
        position = (self._position + self.np_random.normal(move, self._noise)).clip(0, 1)
        self._position = position
        self._steps += 1
        reward = -1 - _COST_OF_DEPTH * float(_depth(position))
        arrived = bool(_in_goal(position))
        return position.copy(), reward, arrived, not arrived and self._steps >= self._max_steps, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        axis = np.linspace(0, 1, _PIXELS)
        points = np.stack(np.meshgrid(axis, axis[::-1]), axis=-1)
        wetness = np.sqrt(np.minimum(_depth(points) / _RADIUS, 1))[..., None]
        image = (1 - wetness) * _common.BACKGROUND + wetness * _WATER
        image[_in_goal(points)] = _common.GOAL
        if self._position is not None:
            image[np.linalg.norm(points - self._position, axis=-1) < 0.02] = _common.AGENT
        return image.astype(np.uint8)


def _in_goal(points: NDArray[np.float64]) -> Any:
    return points.sum(axis=-1) >= 1.9


def _depth(points: NDArray[np.float64]) -> Any:
    """How far inside the puddles each point is, summed where they overlap."""
    depth = 0.0
    for start, end in _SPINES:
        offset = points - points.clip(start, end)  # a spine runs along an axis
        depth += np.maximum(_RADIUS - np.hypot(offset[..., 0], offset[..., 1]), 0)
    return depth
