import pytest

from xcsmix.envs import PuddleWorld

UP, RIGHT, DOWN, LEFT = range(4)


@pytest.mark.parametrize(
    ("start", "action", "end", "reward", "terminated"),
    [
        ((0.8, 0.2), UP, (0.8, 0.25), -1, False),
        ((0.02, 0.2), LEFT, (0.0, 0.2), -1, False),
        ((0.2, 0.75), DOWN, (0.2, 0.7), -21, False),
        ((0.4, 0.75), RIGHT, (0.45, 0.75), -81, False),
        ((0.9, 0.97), RIGHT, (0.95, 0.97), -1, True),
    ],
)
def test_moves_walls_puddles_and_the_goal(start, action, end, reward, terminated):
    env = PuddleWorld(noise=0)
    env.reset(options={"position": start})
    position, *outcome = env.step(action)
    assert position == pytest.approx(end)
    assert outcome[:3] == [pytest.approx(reward), terminated, False]


def test_an_episode_is_truncated_at_max_steps():
    env = PuddleWorld(max_steps=2)
    env.reset(seed=1)
    assert [env.step(LEFT)[3] for _ in range(2)] == [False, True]
