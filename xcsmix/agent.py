"""Reinforcement learning."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.encoding.labels import Encode
from xcsmix.encoding.spaces import Actions, Observations
from xcsmix.encoding.targets import Numbers
from xcsmix.engine.reinforcement import AgentEngine
from xcsmix.learners.base import Learner, chosen_mixer, loadable
from xcsmix.learners.parts import Parts
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.agent import choose_options
from xcsmix.parameters.checks import Range, check, require
from xcsmix.rules.explanation import Explanation, explain_set
from xcsmix.rules.reader import Vocabulary
from xcsmix.storage.model_file import Arrays, Header

__all__ = ["History", "XCSAgent"]

_MAX_REWARD = MAX_MAGNITUDE * 1e-12  # leaves room for a return


class History(NamedTuple):
    """What `XCSAgent.train` returns: arrays with an entry for each episode, while exploring."""

    returns: np.ndarray
    steps: np.ndarray


class _AgentParts(Parts[AgentEngine, Numbers]):
    def __init__(self, engine: AgentEngine, observations: Observations, actions: Actions) -> None:
        super().__init__(engine, observations.columns(), Numbers(()))
        self.observations, self.actions = observations, actions


@loadable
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

    _parts: _AgentParts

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
        observations, actions = Observations.of(observation_space), Actions.of(action_space)
        parameters |= {"gamma": gamma, "max_rules": max_rules}
        symbols = observations.symbol_count.tolist()
        options = choose_options(preset, observations.is_discrete, len(symbols), parameters)
        mixer = chosen_mixer(mixing, options)
        engine = AgentEngine.new(options, mixer, seed, symbols, actions.count)
        self._parts = _AgentParts(engine, observations, actions)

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
        with self._parts.lock:
            return self._parts.actions.start + self._choose(observation, bool(explore))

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
        parts = self._parts
        index, reward = parts.actions.index(action), _check_reward(reward)
        with parts.lock:
            step, observations = parts.engine.transitions, parts.observations
            observations.write(observation, step.observation, "the observation")
            observations.write(next_observation, step.next_observation, "the next observation")
            if not parts.engine.learn(index, reward, bool(terminated)):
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
        engine = self._parts.engine
        with self._parts.lock, engine.mixing_by(None if mixing is None else _resolve(mixing)):
            self._choose(observation, False)
            return engine.q_values()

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
        parts = self._parts
        with parts.lock, parts.engine.mixing_by(None):
            greedy = self._choose(observation, False)
            index = greedy if action is None else parts.actions.index(action)
            value = parts.engine.q_values()[index].item()
            return explain_set(parts.engine.action_set(index), self._rules_in, value)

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
        with self._parts.lock:
            self._parts.engine.compact()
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

    def _choose(self, observation: Any, explores: bool) -> int:
        engine, observations = self._parts.engine, self._parts.observations
        observations.write(observation, engine.transitions.observation, "the observation")
        index = engine.choose(explores)
        if index is None:
            observations.check(observation, "the observation")
        assert index is not None
        return index

    def _run_episode(self, env: Any, most_steps: float) -> tuple[float, int]:
        engine = self._parts.engine
        seed = None if engine.seed is None else (engine.seed << 40) + engine.steps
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
        if Observations.of(env.observation_space).describe() != self._parts.observations.describe():
            raise ValueError(f"the agent was not made for observations in {env.observation_space}")
        if Actions.of(env.action_space).describe() != self._parts.actions.describe():
            raise ValueError(f"the agent was not made for actions in {env.action_space}")

    def _vocabulary(self) -> Vocabulary:
        first, count = self._parts.actions.start, self._parts.actions.count
        return Vocabulary(self._parts.columns, ("Q",), tuple(range(first, first + count)))

    def _describe_terms(self, encode: Encode) -> Header:
        parts = self._parts
        return {"observations": parts.observations.describe(), "actions": parts.actions.describe()}

    def _build_parts(self, header: Header, arrays: Arrays, mixer: Mixer) -> _AgentParts:
        observations, actions = Observations(**header["observations"]), Actions(**header["actions"])
        engine = AgentEngine.from_parts(header, arrays, mixer)
        sizes = engine.state.sizes
        require(
            np.array_equal(engine.state.symbol_count, observations.symbol_count)
            and (sizes.outputs, sizes.actions) == (1, actions.count),
            "the spaces do not fit the rules",
        )
        return _AgentParts(engine, observations, actions)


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
