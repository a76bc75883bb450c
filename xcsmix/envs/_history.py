"""Memory, as a wrapper: the agent stays a function of what it is shown."""

import copy
import operator
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from xcsmix._limits import MAX_FEATURES

MAX_DEPTH = (MAX_FEATURES - 1) // 2  # each step back adds an observation and an action


class History(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Show the last observations, and the actions that led on from them, beside the present one.

    An observation becomes a dict of ``now``, ``seen1``, ``did1``, ``seen2``, ``did2`` and so on,
    where 1 is the most recent. A step that leaves the observation as it was is not recorded, so
    bumping into a wall does not wipe the memory.

    Where the episode is too young for an entry, ``seen`` is its first observation. A discrete
    ``did`` is then one past the last action, and a continuous one is the middle of its range.

    Parameters
    ----------
    env : gymnasium.Env
        Its actions must be Discrete, MultiDiscrete or a Box.
    depth : int, default 1
        How many earlier observations to show, up to 999.

    Examples
    --------
    >>> from xcsmix.envs import Maze
    >>> env = History(Maze("woods101"))
    >>> first, info = env.reset(options={"cell": (1, 1)})
    >>> second = env.step(2)[0]
    >>> first["did1"], second["did1"], bool((second["seen1"] == first["now"]).all())
    (8, 2, True)
    """

    def __init__(self, env: gymnasium.Env, depth: int = 1) -> None:
        if not isinstance(env, gymnasium.Env):
            raise TypeError(f"env must be one environment, as gymnasium.make returns, not {env!r}")
        check_depth(depth)
        gymnasium.utils.RecordConstructorArgs.__init__(self, depth=depth)
        gymnasium.Wrapper.__init__(self, env)
        actions, self._no_action = _with_no_action(env.action_space)
        self._depth = depth
        members = [env.observation_space, *[env.observation_space, actions] * depth]
        self.observation_space = spaces.Dict(list(labelled(members).items()))
        self._entries: Sequence[Any] = ()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._entries = begun(_copy(observation), self._no_action, self._depth)
        return labelled([_copy(entry) for entry in self._entries]), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        if not self._entries:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        is_array = isinstance(self._no_action, np.ndarray)
        did = np.array(action, self._no_action.dtype) if is_array else operator.index(action)
        observation, *rest = self.env.step(action)
        if not _same(observation, self._entries[0]):
            self._entries = advanced(self._entries, did, _copy(observation))
        return labelled([_copy(entry) for entry in self._entries]), *rest  # type: ignore[return-value]


def check_depth(depth: int) -> None:
    if not 1 <= operator.index(depth) <= MAX_DEPTH:
        raise ValueError(
            f"depth must be at least 1 and at most {MAX_DEPTH}, not {depth}: an agent takes up to "
            f"{MAX_FEATURES:,} features"
        )


def begun(observation: Any, no_action: Any, depth: int) -> tuple[Any, ...]:
    """Return the entries at the start of an episode: now, seen1, did1, ..."""
    return (observation, *(observation, no_action) * depth)


def advanced(entries: Sequence[Any], action: Any, observation: Any) -> tuple[Any, ...]:
    return (observation, entries[0], action, *entries[1:])[: len(entries)]


def labelled(entries: Sequence[Any]) -> dict[str, Any]:
    names = (f"{kind}{age}" for age in range(1, len(entries) // 2 + 1) for kind in ("seen", "did"))
    return dict(zip(("now", *names), entries, strict=True))


def _with_no_action(space: spaces.Space) -> tuple[spaces.Space, Any]:
    """Return the space of remembered actions, and its value for none."""
    if isinstance(space, spaces.Discrete):
        return spaces.Discrete(space.n + 1, start=space.start), int(space.start + space.n)
    if isinstance(space, spaces.MultiDiscrete):
        wider = spaces.MultiDiscrete(space.nvec.astype(np.int64) + 1, start=space.start)
        return wider, wider.start + wider.nvec - 1
    if isinstance(space, spaces.Box) and space.is_bounded():
        return space, (space.low / 2 + space.high / 2).astype(space.dtype)
    raise TypeError(f"the actions must be Discrete, MultiDiscrete or a bounded Box, not {space!r}")


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value)


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return all(_same(one[key], other[key]) for key in one)
    if isinstance(one, tuple):
        return all(map(_same, one, other))
    return bool(np.array_equal(one, other))
