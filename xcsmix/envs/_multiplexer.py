"""The Boolean multiplexer as a one-step task."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcsmix._limits import MAX_FEATURES
from xcsmix.envs import _common


class Multiplexer(gymnasium.Env):
    """Name the data bit that the address bits point at, and get 1000; otherwise get 0.

    An observation is k random address bits, most significant first, then 2ᵏ random data bits.
    Every episode is one step long.

    Parameters
    ----------
    bits : int
        k + 2ᵏ for some k ≥ 1: 3, 6, 11, 20, 37, 70, 135 and so on.
    render_mode : {None, "ansi"}

    Examples
    --------
    >>> env = Multiplexer(6)
    >>> int(env.answer([1, 0, 0, 0, 1, 0]))
    1
    >>> observation, info = env.reset(seed=1)
    >>> env.step(env.answer(observation))[1:3]
    (1000.0, True)
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, bits: int = 11, *, render_mode: str | None = None) -> None:
        k = int(bits).bit_length() - 1
        if k < 1 or k + 2**k != bits:
            raise ValueError(f"bits must be k + 2**k (3, 6, 11, 20, 37, 70, ...), not {bits!r}")
        if bits > MAX_FEATURES:
            raise ValueError(f"{bits:,} bits are more than the limit of {MAX_FEATURES:,} features")
        self._bits = int(bits)
        self._place_values = 2 ** np.arange(k)[::-1]
        self.render_mode = _common.check_render_mode(render_mode, self.metadata)
        self.observation_space = gymnasium.spaces.MultiBinary(self._bits)
        self.action_space = gymnasium.spaces.Discrete(2)
        self._observation: NDArray[np.int8] | None = None

    def answer(self, observations: ArrayLike) -> NDArray[np.int64]:
        """Return the right action for one observation, or for each row of many."""
        bits = np.asarray(observations, dtype=np.int64)
        if bits.ndim not in (1, 2) or bits.shape[-1] != self._bits:
            raise ValueError(f"expected rows of {self._bits} bits, not the shape {bits.shape}")
        k = len(self._place_values)
        position = k + bits[..., :k] @ self._place_values
        return bits[position] if bits.ndim == 1 else bits[np.arange(len(bits)), position]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int8], dict[str, Any]]:
        super().reset(seed=seed)
        self._observation = (self.np_random.random(self._bits) < 0.5).view(np.int8)
        return self._observation.copy(), {}

    def step(self, action: int) -> tuple[NDArray[np.int8], float, bool, bool, dict[str, Any]]:
        action = _common.check_action(action, 2)
        if self._observation is None:
            raise gymnasium.error.ResetNeeded(_common.RESET_NEEDED)
        reward = _common.PAYOFF if action == self.answer(self._observation) else 0.0
        return self._observation.copy(), reward, True, False, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        digits = "" if self._observation is None else "".join(map(str, self._observation))
        k = len(self._place_values)
        return f"{digits[:k]} {digits[k:]}"
