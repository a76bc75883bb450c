import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.agents import agent_for
from xcsmix.envs import History, Maze, Multiplexer

OPTIMA = {
    "woods101": 29 / 10,
    "woods101.5": 62 / 20,
    "woods102": 84 / 26,
    "maze7": 39 / 9,
    "mazef4": 45 / 10,
    "maze10": 91 / 18,
    "maze4": 91 / 26,
}


@pytest.mark.parametrize("name", OPTIMA)
def test_the_reachable_optimum(name):
    assert Maze(name).reachable_steps == pytest.approx(OPTIMA[name])


@pytest.mark.parametrize("name", ["xcsmix/Maze7-v0", "Blackjack-v1", "MountainCarContinuous-v0"])
@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasiums_checker_passes(name):
    check_env(History(gymnasium.make(name), 2), skip_render_check=True)


def test_only_a_change_is_recorded():
    env = History(Maze("woods101"), depth=2)
    shown = [env.reset(options={"cell": (3, 1)})[0], *(env.step(move)[0] for move in (0, 2, 0))]
    assert [(seen["did1"], seen["did2"]) for seen in shown] == [(8, 8), (0, 8), (0, 8), (0, 0)]
    assert np.array_equal(shown[3]["seen1"], shown[1]["now"])
    assert np.array_equal(shown[3]["seen2"], shown[0]["now"])
    with pytest.raises(ValueError, match="depth must be at least 1"):
        History(Maze(), 0)


def test_mean_steps_with_memory_is_that_of_walks_through_the_wrapper():
    maze = Maze("maze7")
    env, steps = History(maze), 0
    agent = agent_for(env)
    agent.train(env, steps=5000)
    for cell in maze.cells:
        (seen, _), terminated, truncated = env.reset(options={"cell": cell}), False, False
        while not (terminated or truncated):
            seen, _, terminated, truncated, _ = env.step(agent.act(seen, explore=False))
            steps += 1
    assert maze.mean_steps(lambda seen: agent.act(seen, False), depth=1) == steps / 9 == 39 / 9


def test_a_policy_that_ignores_its_memory_slips_alike():
    maze = Maze("woods101", slip=0.2)
    plain = maze.mean_steps(lambda view: view.sum() % 8)
    assert maze.mean_steps(lambda seen: seen["now"].sum() % 8, depth=1) == pytest.approx(plain)


@pytest.mark.parametrize(
    "call",
    [
        lambda size: History(Maze("maze4"), depth=size),
        lambda size: Maze("maze4").mean_steps(lambda _: 0, depth=size),
        lambda size: Maze("maze4").arrows(lambda _: 0, depth=size),
        Maze.random,
        lambda size: Multiplexer(30 + 2**30),
    ],
)
def test_a_size_that_no_agent_could_take_is_refused_at_once(call):
    with pytest.raises(ValueError, match=r"at most \d+|limit of 2,000"):
        call(10**9)
