"""Reinforcement learning."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.data.state import Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.reinforcement import transitions
from xcsmix.core.reinforcement.step import REFUSED, choose_action, form_action_set, learn_step
from xcsmix.encoding.spaces import Actions, Observations
from xcsmix.engine.agent_compaction import compact_rules
from xcsmix.engine.packing import Arrays, require, require_within, typed
from xcsmix.learners.base import Learner, blame
from xcsmix.mixing import Mixer
from xcsmix.parameters.agent import check_stored_options, choose_options
from xcsmix.parameters.supervised import Range, check, to_settings
from xcsmix.rules.explanation import Explanation, explain_set
from xcsmix.rules.sequence import Vocabulary

__all__ = ["History", "XCSAgent"]

_MAX_REWARD = MAX_MAGNITUDE * 1e-12  # leaves room for a return


class History(NamedTuple):
    """What `XCSAgent.train` returns: arrays with an entry for each episode, while exploring."""

    returns: np.ndarray
    steps: np.ndarray


class XCSAgent(Learner):
    """XCS: Q-learning by a population of rules, for Gymnasium environments with discrete actions.

    Each rule advocates an action and predicts its value. The mixer turns the matching rules into
    a Q value for each action, which drives both the policy and the Q-learning target.

    Parameters
    ----------
    observation_space : MultiBinary, Discrete, MultiDiscrete or Box
        The first three get ternary conditions and constant values. A Box, which may be
        unbounded, gets intervals and linear models, or quadratic ones up to four features.
    action_space : Discrete
    mixing : str or mixer, optional
        How the matching rules are combined: "precision" by default, "fitness" when classic.
    gamma : float, optional
        The discount γ: by default 0.9, or 0.98 for a Box.
    max_rules : int, optional
    preset : {"adaptive", "classic"}, default "adaptive"
        "classic" is the textbook system, for comparisons with the literature.
    seed : int, optional
    **parameters
        Exploration and replay are in docs/agent.md, the textbook's in docs/parameters.md.

    Examples
    --------
    >>> from xcsmix.envs import Maze
    >>> maze = Maze("woods1")
    >>> agent = XCSAgent(maze.observation_space, maze.action_space, seed=1)
    >>> history = agent.train(maze, episodes=300)
    >>> maze.mean_steps(lambda seen: agent.act(seen, explore=False)) == maze.optimal_steps
    True
    """

    _state: State

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        mixing: str | Mixer | None = None,
        *,
        gamma: float | None = None,
        max_rules: int | None = None,
        preset: str = "adaptive",
        seed: int | None = None,
        **parameters: Any,
    ) -> None:
        self._observations = Observations.of(observation_space)
        self._actions = Actions.of(action_space)
        parameters |= {"gamma": gamma, "max_rules": max_rules}
        options = choose_options(preset, self._observations, parameters)
        if options["max_rules"] < self._actions.count:
            raise ValueError(f"max_rules must be at least {self._actions.count}, one an action")
        super().__init__(options, mixing, seed)
        symbols = self._observations.symbol_count
        sizes = Sizes(len(symbols), actions=self._actions.count, window=options["window"])
        state = allocation.new_state(to_settings(options), sizes, symbols, self._seed)
        self._memory = transitions.new_transitions(state, options)
        self._adopt(state, self._mixer)

    def act(self, observation: Any, explore: bool = True) -> int:
        """Choose an action. With ``explore=False`` it is the greedy one, and nothing changes.

        Examples
        --------
        >>> from gymnasium.spaces import Discrete
        >>> agent = XCSAgent(Discrete(3), Discrete(2), seed=1)
        >>> agent.learn(0, 1, 5.0, 2, True)
        >>> agent.act(0, explore=False)
        1
        """
        with self._lock:
            try:
                if explore and not self._mixer._built_in:
                    self._choose(self._state, observation, False)  # fail before a random draw
                return self._actions.start + self._choose(self._state, observation, bool(explore))
            except UnusableWeightsError as error:
                raise blame(self._mixer, error) from None

    def learn(
        self, observation: Any, action: int, reward: float, next_observation: Any, terminated: bool
    ) -> None:
        """Learn from one step, whoever chose its action.

        Pass Gymnasium's `terminated`, not `truncated`: after a time limit the future still counts.
        A refused step changes nothing. If a mixer of your own fails only on a replayed step,
        the new step stays learned.

        Examples
        --------
        >>> from gymnasium.spaces import Discrete
        >>> agent = XCSAgent(Discrete(3), Discrete(2), seed=1)
        >>> agent.learn(0, 1, 5.0, 2, True)
        >>> agent.q_values(0)
        array([0., 5.])
        """
        index, reward = self._actions.index(action), _check_reward(reward)
        with self._lock:
            memory, observations = self._memory, self._observations
            observations.write(observation, memory.observation, "the observation")
            observations.write(next_observation, memory.next_observation, "the next observation")
            try:
                if not self._mixer._built_in:
                    self._choose(self._state, observation, False)  # fail before any change
                is_learned = learn_step(self._state, memory, index, reward, bool(terminated))
            except UnusableWeightsError as error:
                raise blame(self._mixer, error) from None
            if not is_learned:
                observations.check(observation, "the observation")
                observations.check(next_observation, "the next observation")

    def q_values(self, observation: Any, *, mixing: str | Mixer | None = None) -> np.ndarray:
        """Return the prediction array: the value of each action, in order.

        Where no rule of an action matches, its nearest rule answers. Before any learning, all
        values are 0. `mixing` names another mixer for this call alone.

        Examples
        --------
        >>> from gymnasium.spaces import Discrete
        >>> XCSAgent(Discrete(3), Discrete(2)).q_values(0)
        array([0., 0.])
        """
        with self._mixing_by(mixing) as state:
            assert state is not None
            self._choose(state, observation, False)
            return self._memory.q_values.copy()

    def explain(self, observation: Any, action: int | None = None) -> Explanation:
        """Return the rules behind an action's value, by default the greedy action's.

        Their predictions, times their mixing weights, add up to the value.

        Examples
        --------
        >>> from gymnasium.spaces import Discrete
        >>> agent = XCSAgent(Discrete(3), Discrete(2), seed=1)
        >>> agent.learn(0, 1, 5.0, 2, True)
        >>> why = agent.explain(0)
        >>> why.rules[0].action, float(why.weights @ why.predictions)
        (1, 5.0)
        """
        with self._mixing_by(None):
            greedy = self._choose(self._state, observation, False)
            index = greedy if action is None else self._actions.index(action)
            value = form_action_set(self._state, self._memory, index)
            return explain_set(self, self._state if self._state.work.n_members else None, value)

    def compact(self) -> Self:
        """Keep only the rules needed for the Q values at the observations in the window.

        Those values stay within about the error threshold ε₀. Learning may go on afterwards.

        Examples
        --------
        >>> from xcsmix.envs import Multiplexer
        >>> env = Multiplexer(6)
        >>> agent = XCSAgent(env.observation_space, env.action_space, seed=1)
        >>> history = agent.train(env, episodes=3000)
        >>> agent.compact().n_rules
        16
        """
        with self._mixing_by(None):
            compact_rules(self._state, self._memory)
        return self

    def train(
        self,
        env: Any,
        episodes: int | None = None,
        *,
        steps: int | None = None,
        callback: Callable[["XCSAgent", int], Any] | None = None,
        progress: bool | None = None,
    ) -> History:
        """Explore an environment and learn from it, going on from what the agent already knows.

        An agent with a seed also seeds each episode, so a run repeats and resumes exactly.

        Parameters
        ----------
        env : gymnasium.Env
        episodes, steps : int, optional
            Stop after so many, whichever comes first. At least one must be given.
        callback : callable, optional
            Called as ``callback(agent, episodes_done)`` after each episode. Returning true stops
            the training.
        progress : bool, optional
            Whether to show a progress bar. By default, only on a terminal.

        Returns
        -------
        History
            The `returns` (summed rewards) and `steps` of each episode.

        Examples
        --------
        >>> from xcsmix.envs import Maze
        >>> maze = Maze("maze4")
        >>> agent = XCSAgent(maze.observation_space, maze.action_space, seed=1)
        >>> len(agent.train(maze, episodes=500, callback=lambda agent, done: done == 20).steps)
        20
        """
        from tqdm import tqdm

        most_episodes, steps_left = _check_budget(episodes, steps)
        self._check_spaces(env)
        returns: list[float] = []
        lengths: list[int] = []
        total, unit = (steps, " steps") if episodes is None else (episodes, " episodes")
        hidden = None if progress is None else not progress
        with tqdm(total=total, unit=unit, disable=hidden, leave=False) as bar:
            while len(lengths) < most_episodes and steps_left > 0:
                gained, length = self._run_episode(env, steps_left)
                returns.append(gained)
                lengths.append(length)
                steps_left -= length
                if bar.update(length if episodes is None else 1):
                    bar.set_postfix_str(f"recent return {np.mean(returns[-20:]):.4g}")
                if callback is not None and callback(self, len(lengths)):
                    break
        return History(np.array(returns), np.array(lengths, dtype=np.int64))

    def _choose(self, state: State, observation: Any, explores: bool) -> int:
        self._observations.write(observation, self._memory.observation, "the observation")
        index = choose_action(state, self._memory, explores)
        if index == REFUSED:
            self._observations.check(observation, "the observation")
        return index

    def _run_episode(self, env: Any, most_steps: float) -> tuple[float, int]:
        learned = int(self._memory.progress.steps)
        seed = None if self._seed is None else (self._seed << 40) + learned
        observation, _ = env.reset(seed=seed)
        gained, length, is_over = 0.0, 0, False
        while not is_over and length < most_steps:
            observation = np.array(observation)  # an environment may reuse its buffer
            action = self.act(observation)
            next_observation, reward, terminated, truncated, _ = env.step(action)
            self.learn(observation, action, reward, next_observation, terminated)
            observation, is_over = next_observation, terminated or truncated
            gained += float(reward)
            length += 1
        return gained, length

    def _check_spaces(self, env: Any) -> None:
        if not hasattr(env, "observation_space"):
            raise TypeError(f"env must be an environment, as gymnasium.make returns, not {env!r}")
        if Observations.of(env.observation_space).describe() != self._observations.describe():
            raise ValueError(f"the agent was not made for observations in {env.observation_space}")
        if Actions.of(env.action_space).describe() != self._actions.describe():
            raise ValueError(f"the agent was not made for actions in {env.action_space}")

    def _vocabulary(self) -> Vocabulary:
        first, count = self._actions.start, self._actions.count
        return Vocabulary(self._observations.columns(), ("Q",), tuple(range(first, first + count)))

    def _to_parts(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = super()._to_parts()
        header["observations"] = self._observations.describe()
        header["actions"] = self._actions.describe()
        return header, arrays | _used_parts(self._state, self._memory)

    def _from_parts(self, header: dict[str, Any], arrays: Arrays, mixer: Mixer) -> None:
        self._observations = Observations(**header["observations"])
        self._actions = Actions(**header["actions"])
        check_stored_options(header["options"])
        require(header["sizes"] is not None, "the rules are missing")
        super()._from_parts(header, arrays, mixer)
        state = self._state
        require(
            np.array_equal(state.symbol_count, self._observations.symbol_count)
            and (state.sizes.outputs, state.sizes.actions) == (1, self._actions.count),
            "the spaces do not fit the rules",
        )
        self._memory = transitions.new_transitions(state, self._options)
        for name, part in _used_parts(state, self._memory).items():
            part[...] = typed(arrays, name, part.dtype, part.shape)
        require_within("the count of steps", self._memory.progress.steps, 0, 2**60)
        require_within("a frequency", self._memory.frequency[: state.totals.time], 1e-100, 1e9)
        require_within("an action", self._memory.progress.held_action, 0, self._actions.count - 1)


def _used_parts(state: State, memory: transitions.Transitions) -> Arrays:
    """Return views of what a model file holds of the memory."""
    return {
        name: memory.arrays[name][slice(state.totals.time) if axes else ...]
        for name, (_, axes) in transitions.SAVED.items()
    }


def _check_reward(reward: Any) -> float:
    try:
        if abs(reward) <= _MAX_REWARD:
            return float(reward)
    except (TypeError, ValueError):
        raise TypeError(f"the reward must be one number, not {reward!r}") from None
    raise ValueError(f"the reward must be a number within ±{_MAX_REWARD:g}, not {reward}")


def _check_budget(episodes: int | None, steps: int | None) -> tuple[float, float]:
    if episodes is None and steps is None:
        raise TypeError("train needs a number of episodes or of steps")
    return (
        np.inf if episodes is None else check("episodes", episodes, Range(int, 0)),
        np.inf if steps is None else check("steps", steps, Range(int, 0)),
    )
