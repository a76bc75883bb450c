"""Nested observations, combined and continuous actions, masks, and room that grows."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import TaxiEnv
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from tests.agents import agent_for
from tests.streams import saved_bytes
from xcsmix import XCSAgent
from xcsmix.parameters.agent import PRESETS

ROBOT = Dict({"mode": Discrete(3, start=1), "arm": Tuple([Box(0, 1, (2,)), MultiBinary(1)])})
POSE = {"mode": 1, "arm": ([0.5, 0.5], [0])}


def copied(agent):
    return pickle.loads(pickle.dumps(agent))


def test_a_mixed_dict_is_learned_and_named():
    ROBOT.seed(1)
    agent = XCSAgent(ROBOT, Discrete(2), seed=1)
    for _ in range(3000):
        seen = ROBOT.sample()
        action = agent.act(seen)
        agent.learn(seen, action, action * seen["arm"][0][1] * (-1) ** seen["mode"], seen, True)
    agent = copied(agent)
    assert [agent.act(POSE | {"mode": mode}, explore=False) for mode in (1, 2, 3)] == [0, 1, 0]
    assert all(name in str(agent.rules()) for name in ("mode = ", "arm.0.1", "action_1"))


def test_a_discrete_tuple_gets_ternary_rules():
    agent = XCSAgent(Tuple([Discrete(4), Discrete(100)]), Discrete(1), seed=1)
    for _ in range(30):
        for first in range(4):
            agent.learn((first, 70), 0, first, (0, 0), True)
    assert agent.explain((2, 70)).rules[0].condition.startswith("x0 = 2")
    assert agent.q_values([3, 70]) == pytest.approx([3], abs=0.01)


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ({"mode": 1}, r"just the parts \['arm', 'mode'\]"),
        (POSE | {"leg": 1}, "just the parts"),
        ((POSE, {}), r"env.reset\(\) returns"),
        (POSE | {"mode": 0}, r"observation\['mode'\] must be a whole number from 1 to 3"),
        (POSE | {"arm": ([0, np.inf], [0])}, r"entry 1 of the next observation\['arm'\]\[0\]"),
        (POSE | {"arm": ([0], [0])}, r"\['arm'\]\[0\] has the shape \(1,\)"),
    ],
)
def test_a_wrong_part_is_named(observation, message):
    agent = XCSAgent(ROBOT, Discrete(2), seed=1)
    before = saved_bytes(agent)
    with pytest.raises(ValueError, match=message):
        agent.learn(POSE, 0, 1.0, observation, False)
    assert saved_bytes(agent) == before


@pytest.mark.parametrize(("space", "seen"), [(Discrete(1), 0), (Box(0, 1, (1,)), [0.5])], ids=str)
def test_combined_actions(space, seen):
    actions = MultiDiscrete([2, 3], start=[1, -1])
    agent = XCSAgent(space, actions, seed=1)
    for _ in range(600):
        action = agent.act(seen)
        assert action in actions
        agent.learn(seen, action, action[0] * action[1], seen, True)
    agent = copied(agent)
    np.testing.assert_allclose(agent.q_values(seen), [[-1, 0, 1], [-2, 0, 2]], atol=0.05)
    assert agent.act(seen, explore=False).tolist() == [2, 1]
    assert agent.act(seen, False, action_mask=([1, 1], [1, 0, 0])).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("actions", "action", "masks", "error", "message"),
    [
        (Box(-1, 1), [1.5], {}, ValueError, "from -1 to 1, not 1.5"),
        (Box(-1, 1), [np.nan], {}, ValueError, "not nan"),
        (Box(-1, 1), 0.5, {}, ValueError, r"shape \(\); the space's is \(1,\)"),
        (Box(-1, 1), ["left"], {}, TypeError, "array of numbers"),
        (Box(-1, 1), [0], {"action_mask": [1]}, ValueError, "needs discrete actions"),
        (MultiDiscrete([2, 2]), [0, 2], {}, ValueError, r"from \[0, 0\] to \[1, 1\]"),
        (MultiDiscrete([2, 2]), [0, 0], {"action_mask": [1] * 4}, ValueError, "or give a tuple"),
        (Discrete(2), 0, {"action_mask": [0, 0]}, ValueError, "^action_mask allows no action"),
        (Discrete(2), 0, {"next_action_mask": [0, 0]}, ValueError, "next_action_mask allows no"),
        (Discrete(2), 0, {"action_mask": [0, 1]}, ValueError, "does not allow the action 0"),
        (Discrete(2), 0, {"action_mask": [1]}, ValueError, r"it needs \(2,\)"),
        (Discrete(2), 0, {"action_mask": [1, 2]}, ValueError, "must hold 1 for an allowed"),
    ],
)
def test_a_wrong_action_or_mask_changes_nothing(actions, action, masks, error, message):
    agent = XCSAgent(Discrete(2), actions, seed=1)
    agent.learn(0, agent.act(0), 1.0, 1, False)
    before = saved_bytes(agent)
    with pytest.raises(error, match=message):
        agent.learn(0, action, 1.0, 1, False, **masks)
    with pytest.raises(ValueError, match="action_mask"):
        agent.act(0, action_mask=[0, 0])
    assert saved_bytes(agent) == before


@pytest.mark.parametrize("space", [Discrete(2), Box(0, 1, ())], ids=str)
def test_a_target_counts_only_allowed_actions(space):
    agent = XCSAgent(space, Discrete(2), gamma=0.5, seed=1, lookahead=1)
    for _ in range(300):
        agent.learn(1, 0, 2.0, 1, True, next_action_mask=[0, 0])
        agent.learn(1, 1, 10.0, 1, True)
        agent.learn(0, 0, 0.0, 1, False, next_action_mask=[1, 0])
    assert agent.q_values(0)[0] == pytest.approx(1, abs=0.1)
    assert {agent.act(1, action_mask=[True, False]) for _ in range(200)} == {0}


def test_train_obeys_masks_and_the_agent_remembers_them():
    taxi = gymnasium.wrappers.TimeLimit(TaxiEnv(), 50)
    agent = agent_for(taxi)
    history = agent.train(taxi, steps=1000)
    assert (history.returns >= -history.steps).all()  # no illegal pickup
    agent, state = copied(agent), agent._parts.engine.state
    for seen in (2 ** np.arange(9) @ state.stream.window_x[:, : state.stream.time]).astype(int):
        assert taxi.unwrapped.action_mask(seen)[agent.act(seen, explore=False)]


@pytest.fixture
def short_window(monkeypatch):
    monkeypatch.setitem(PRESETS["adaptive"][True], "window", 4000)


def table_agent(steps, agent=None, **parameters):
    agent = agent or XCSAgent(MultiDiscrete([50, 50]), Discrete(2), seed=1, **parameters)
    for row, column, action in steps:
        agent.learn([row, column], action, (row * 37 + column * 11 + action) % 23, [0, 0], True)
    return agent


def test_the_budget_and_window_grow_with_a_task_unless_they_are_set(short_window):
    steps = np.random.default_rng(0).integers([50, 50, 2], size=(16_000, 3))
    agent = table_agent(steps)
    options = agent._parts.engine.options
    assert options["window"] == 8000 and options["max_rules"] > 3000
    assert agent._parts.engine.state.stream.time == len(np.unique(steps, axis=0))
    assert saved_bytes(table_agent(steps[7000:], copied(table_agent(steps[:7000])))) == saved_bytes(
        agent
    )
    options = table_agent(steps[:3000], max_rules=100, window=1000)._parts.engine.options
    assert (options["max_rules"], options["window"]) == (100, 1000)


def test_a_window_that_has_wrapped_keeps_its_steps_when_it_grows(short_window):
    steps = np.indices((50, 50, 2)).reshape(3, -1).T
    agent = table_agent([*steps[:4500], *steps[4000:4500], steps[4500]])
    state = agent._parts.engine.state
    assert state.sizes.window == 8000
    np.testing.assert_array_equal(
        state.stream.window_x[:, : state.stream.time].T, steps[501:4501, :2]
    )
    assert table_agent(steps[600:700], agent)._parts.engine.state.stream.time == 4000


@pytest.mark.parametrize(
    ("counts", "mask"),
    [
        ([[2, 3], [2, 2]], (([0, 1], [0, 0, 1]), ([1, 0], [0, 1]))),
        ([[2], [3]], (([0, 1],), ([0, 0, 0],))),
        ([2, 3], ([0, 1], [0, 0, 0])),
        ([2, 3], ([0, 0], [0, 0, 0])),
    ],
)
def test_a_tuple_of_masks_is_read_as_gymnasium_reads_it(counts, mask):
    def arrays(part):
        return tuple(map(arrays, part)) if isinstance(part, tuple) else np.array(part, np.int8)

    space, mask = MultiDiscrete(counts, start=np.ones_like(counts)), arrays(mask)
    agent = XCSAgent(Discrete(2), space, seed=1)
    for _ in range(10):
        action = agent.act(0, action_mask=mask)
        assert (action == space.sample(mask)).all()
        agent.learn(0, action, 1.0, 1, False, action_mask=mask, next_action_mask=mask)


class TimedOut(gymnasium.Env):
    """One step that pays 1, after which time is up and nothing is allowed."""

    observation_space = Dict([("b", Discrete(3)), ("a", Discrete(2))])
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        return {"b": 2, "a": 0}, {"action_mask": np.ones(2, np.int8)}

    def step(self, action):
        return {"b": 2, "a": 0}, 1.0, False, True, {"action_mask": np.zeros(2, np.int8)}


def test_the_future_counts_after_a_time_limit_with_an_empty_mask():
    agent = XCSAgent(TimedOut.observation_space, Discrete(2), gamma=0.5, seed=1)
    agent.train(TimedOut(), episodes=200)
    assert agent.q_values({"b": 2, "a": 0}) == pytest.approx([2, 2], abs=0.05)


def test_the_order_of_a_dict_does_not_matter_to_train():
    agent = XCSAgent(Dict([("a", Discrete(2)), ("b", Discrete(3))]), Discrete(2), seed=1)
    assert agent.train(TimedOut(), episodes=3).returns.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="not made for"):
        XCSAgent(Dict([("a", Discrete(3)), ("b", Discrete(2))]), Discrete(2)).train(TimedOut(), 1)
