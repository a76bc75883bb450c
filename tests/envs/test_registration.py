import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from xcsmix import envs

IDS = [name for name in gymnasium.registry if name.startswith("xcsmix/")]


def test_every_environment_is_registered():
    assert len(IDS) == len(envs.MAZES) + 3
    assert {"xcsmix/MazeF4-v0", "xcsmix/Woods14-v0", "xcsmix/PuddleWorld-v0"} <= set(IDS)


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in IDS), ("xcsmix/Maze-v0", {"slip": 0.3})]
)
def test_gymnasiums_checker_passes_without_a_warning(name, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name, **options).unwrapped)


@pytest.mark.parametrize("kind", [envs.Maze, envs.Multiplexer, envs.PuddleWorld])
def test_misuse_is_refused(kind):
    with pytest.raises(ValueError, match="render_mode must be"):
        kind(render_mode="human")
    env = kind()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset(seed=1)
    for action in (-1, env.action_space.n):
        with pytest.raises(ValueError, match="the action must be from 0 to"):
            env.step(action)


@pytest.mark.parametrize(
    ("name", "options", "length"),
    [
        ("Maze4", {}, 50),
        ("Maze4", {"max_episode_steps": 500}, 500),
        ("Maze4", {"max_episode_steps": 7}, 7),
        ("Maze4", {"max_steps": 80}, 80),
        ("Maze4", {"max_steps": 80, "max_episode_steps": 500}, 80),
        ("PuddleWorld", {"max_episode_steps": 600}, 600),
    ],
)
def test_a_time_limit_replaces_the_default(name, options, length):
    made = gymnasium.make(f"xcsmix/{name}-v0", **options)
    for env in (made, gymnasium.make(made.spec)):
        env.reset(seed=1, options={"cell": (1, 1), "position": (0, 0)})
        assert [env.step(3 if name == "PuddleWorld" else 0)[3] for _ in range(length)].index(
            True
        ) == length - 1
