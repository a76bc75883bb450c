"""An agent's episodes in a Gymnasium environment: one to learn from, or one to test it."""

from typing import Any

from xcsmix.encoding.spaces import copy_of

_SEED_STRIDE = 2_654_435_761  # 2³² over the golden ratio: agents' episodes lie far apart


def check_environment(env: Any) -> None:
    if hasattr(env, "single_observation_space"):
        raise TypeError(
            "train takes one environment, as gymnasium.make returns, not a vector of them. To "
            "use a vector, make the agent from its single_observation_space and "
            "single_action_space, and follow the loop in docs/agent.md, which skips the steps "
            "that only reset a member"
        )
    if not hasattr(env, "observation_space"):
        raise TypeError(f"env must be an environment, as gymnasium.make returns, not {env!r}")


def episode_seed(agent_seed: int | None, steps_learned: int) -> int | None:
    """Some environments hand the seed to a generator that takes no more than 31 bits."""
    return None if agent_seed is None else (agent_seed * _SEED_STRIDE + steps_learned) % 2**31


def learn_episode(agent: Any, env: Any, seed: int | None, most_steps: float) -> tuple[float, int]:
    """Explore and learn until the episode ends. Return its summed rewards and its steps."""
    observation, info = env.reset(seed=seed)
    gained, length, is_over = 0.0, 0, False
    while not is_over and length < most_steps:
        observation, mask = copy_of(observation), copy_of(info.get("action_mask"))
        action = agent.act(observation, action_mask=mask)
        next_observation, reward, terminated, truncated, info = env.step(copy_of(action))
        masks = {"action_mask": mask, "next_action_mask": info.get("action_mask")}
        agent.learn(
            observation, action, reward, next_observation, terminated, truncated=truncated, **masks
        )
        observation, is_over = next_observation, terminated or truncated
        gained += float(reward)
        length += 1
    return gained, length


def greedy_return(agent: Any, env: Any, seed: int) -> float:
    """Return the summed rewards of one episode under the greedy policy, which learns nothing."""
    observation, info = env.reset(seed=seed)
    gained, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        action = agent.act(observation, explore=False, action_mask=info.get("action_mask"))
        observation, reward, terminated, truncated, info = env.step(action)
        gained += float(reward)
    return gained
