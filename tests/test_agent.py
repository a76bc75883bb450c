import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation, TransformReward
from hypothesis import given
from hypothesis import strategies as st

import xcsmix
from tests.agents import agent_for, greedy_steps, q_table, random_steps
from tests.streams import damage_json, saved_bytes
from xcsmix import XCSAgent
from xcsmix.envs import Maze, Multiplexer, PuddleWorld
from xcsmix.mixing import _names
from xcsmix.storage.model_file import read_model_file, write_model_file

KINDS = [(env, preset) for env in (Maze, PuddleWorld) for preset in ("adaptive", "classic")]


@pytest.mark.parametrize("name", ["maze4", "woods14"])
def test_q_values_reach_those_of_value_iteration(name):
    maze = Maze(name)
    agent = agent_for(maze, exploration=1)
    agent.train(maze, 500)
    errors = np.abs(q_table(agent, maze.observations) - maze.optimal_q_values(0.9))
    assert errors.mean() < 2
    assert greedy_steps(agent, maze) == maze.optimal_steps


def test_slippery_moves_are_averaged():
    maze = Maze("maze4", slip=0.3)
    agent = agent_for(maze, exploration=1)
    agent.train(maze, 600)
    assert np.abs(q_table(agent, maze.observations) - maze.optimal_q_values(0.9)).mean() < 15
    assert greedy_steps(agent, maze) < 1.05 * maze.optimal_steps


def test_a_changed_maze_is_relearned():
    before, after = Maze("OOOOOOO\nOF....O\nOOOOOOO"), Maze("OOOOOOO\nO....FO\nOOOOOOO")
    agent = agent_for(before)
    for maze in (before, after):
        agent.train(maze, 300)
    assert agent.act(after.observations[1], explore=False) == 2


def test_classic_xcs_solves_woods1_and_the_multiplexer():
    maze, multiplexer = Maze("woods1"), Multiplexer(6)
    agent = agent_for(maze, preset="classic", max_rules=800)
    agent.train(maze, 3000)
    assert greedy_steps(agent, maze) == maze.optimal_steps
    agent = agent_for(multiplexer, preset="classic", max_rules=400)
    agent.train(multiplexer, 5000)
    inputs = np.arange(64)[:, None] >> np.arange(6) & 1
    assert (q_table(agent, inputs).argmax(axis=1) == multiplexer.answer(inputs)).all()


@pytest.mark.parametrize("reward", [lambda r: r * 1e-9, lambda r: r * 1e9, lambda r: -1.0])
def test_rewards_need_no_scale_and_may_be_negative(reward):
    maze = Maze("maze4")
    agent = agent_for(maze)
    agent.train(TransformReward(maze, reward), 400)
    assert greedy_steps(agent, maze) == maze.optimal_steps


def test_continuous_states_need_no_bounds_or_scale():
    unbounded = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    world = TransformObservation(
        PuddleWorld(step_size=0.1, max_steps=100), lambda x: x * [1e-4, 1e4] + [0, 1e9], unbounded
    )
    agent = agent_for(world)
    agent.train(world, steps=15_000)
    arrivals = 0
    for seed in range(20):
        (observation, _), terminated, truncated = world.reset(seed=seed), False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = world.step(agent.act(observation, False))
        arrivals += terminated
    assert arrivals >= 15


@pytest.mark.parametrize("mixing", _names(evolves=True))
@pytest.mark.parametrize("kind", [Maze, PuddleWorld])
def test_every_mixer_runs_and_its_explanation_adds_up(kind, mixing):
    env = kind()
    agent = agent_for(env, mixing)
    agent.train(env, steps=800)
    observation, _ = env.reset(seed=0)
    values, why = agent.q_values(observation), agent.explain(observation, 1)
    assert np.isfinite(values).all()
    assert why.value == values[1] == pytest.approx(why.weights @ why.predictions)
    assert {rule.action for rule in why.rules} == {1 if kind is Maze else None}
    assert agent.explain(observation).value == values.max()
    assert (
        agent._parts.engine.state.population.mixer_state.size == 0
        or agent._parts.engine.state.population.mixer_state.any()
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"condition": "ellipsoid"},
        {"local_model": "linear"},
        {"local_model": "constant"},
        {"update": "nlms", "gradient": True},
        {"max_rules": 4, "window": 5, "set_subsumption": True},
        {"gamma": 1},
    ],
    ids=str,
)
def test_other_models_learn_that_a_puddle_is_worse_than_the_goal(parameters):
    world = PuddleWorld(max_steps=20)
    agent = agent_for(world, exploration=1, **parameters)
    agent.train(world, steps=2500)
    puddle, near_goal = q_table(agent, [[0.45, 0.7], [0.9, 0.9]]).mean(axis=1)
    assert agent.statistics()["micro_rules"] <= agent.parameters_in_force()["max_rules"]
    assert agent.n_rules <= parameters.get("max_rules", np.inf)
    assert puddle < near_goal or ("max_rules" in parameters and np.isfinite(puddle))


def test_an_untrained_agent_answers_everything():
    agent = XCSAgent(spaces.Box(0, 1, (2,)), spaces.Discrete(2, start=5))
    assert agent.act([0, 0], explore=False) == 5
    assert agent.explain([0, 0]).value == 0
    assert len(agent.compact().rules()) == 0
    assert saved_bytes(copy.deepcopy(agent)) == saved_bytes(agent)


def test_the_nearest_rule_answers_where_none_matches():
    options = {"preset": "classic", "wildcard_probability": 0}
    agent = XCSAgent(spaces.Discrete(3), spaces.Discrete(1), seed=1, **options)
    agent.learn(0, 0, 7.0, 0, True)
    assert agent.q_values(2) == [7]
    assert agent.explain(2).is_fallback


@pytest.mark.parametrize(("kind", "preset"), KINDS)
def test_save_load_and_pickle_resume_exactly(kind, preset, tmp_path):
    options = {"preset": preset, "window": 150, "max_rules": 200}
    unbroken, agent = agent_for(kind(), **options), agent_for(kind(), **options)
    unbroken.train(kind(max_steps=40), 30)
    agent.train(kind(max_steps=40), 10)
    agent.save(tmp_path / "agent")
    agent = xcsmix.load(tmp_path / "agent")
    agent.train(kind(max_steps=40), 10)
    agent = pickle.loads(pickle.dumps(agent))
    agent.train(kind(max_steps=40), 10)
    assert saved_bytes(agent) == saved_bytes(unbroken)


@given(st.data())
def test_a_damaged_file_is_refused_or_works(tmp_path_factory, data):
    path, maze = tmp_path_factory.mktemp("damaged") / "agent", Maze("woods1")
    agent = agent_for(maze, max_rules=50, window=20)
    agent.train(maze, 3)
    agent.save(path)
    _, header, arrays = read_model_file(path)
    part = data.draw(st.sampled_from(["observations", "actions", "options", "sizes"]))
    damage_json(data, header[part])
    try:
        write_model_file(path, header, arrays)
        agent = xcsmix.load(path)
        agent.train(maze, 3)
    except ValueError:
        return
    assert np.isfinite(q_table(agent, maze.observations)).all()


@pytest.mark.parametrize(("kind", "preset"), KINDS)
def test_looking_changes_nothing(kind, preset):
    env = kind()
    agent = agent_for(env, preset=preset)
    agent.train(env, steps=300)
    before = saved_bytes(agent)
    for observation, *_ in random_steps(env, 30, seed=5):
        agent.act(observation, explore=False)
        agent.q_values(observation, mixing="gate")
        agent.explain(observation)
    assert 0 < len(agent.rules()) <= agent.n_rules
    assert saved_bytes(agent) == before


def test_an_environment_may_reuse_its_buffer():
    buffer = np.zeros(16, np.int8)

    def into_buffer(observation):
        buffer[:] = observation
        return buffer

    plain, reusing = agent_for(Maze()), agent_for(Maze())
    plain.train(Maze(), 10)
    reusing.train(TransformObservation(Maze(), into_buffer, None), 10)
    assert saved_bytes(plain) == saved_bytes(reusing)


@pytest.mark.parametrize(
    ("space", "one", "other", "condition"),
    [
        (spaces.Discrete(4), 3, 1, "x0 = 3"),
        (spaces.Discrete(4, start=-2), -2, 1, "x0 = -2"),
        (spaces.Discrete(500), 257, 1, "x0.bit8 = 1"),
        (spaces.MultiDiscrete([3, 100], start=[1, 0]), [3, 99], [1, 99], "x0 = 3"),
        (spaces.MultiBinary((2, 2)), [[0, 0], [1, 0]], np.zeros((2, 2), bool), "x2 = 1"),
    ],
    ids=str,
)
def test_discrete_spaces_and_actions_that_do_not_start_at_zero(space, one, other, condition):
    agent = XCSAgent(space, spaces.Discrete(2, start=-1), seed=1)
    for _ in range(100):
        for action in (-1, 0):
            agent.learn(one, action, -action, one, True)
            agent.learn(other, action, 1 + action, other, True)
    assert (agent.act(one, explore=False), agent.act(other, explore=False)) == (-1, 0)
    why = pickle.loads(pickle.dumps(agent)).explain(one)
    assert why.rules[0].action == -1
    assert condition in why.rules[0].condition


def test_a_missing_number_is_learned_around():
    agent = XCSAgent(spaces.Box(0, 1, (2,)), spaces.Discrete(1), seed=1)
    for a, b in np.random.default_rng(0).uniform(size=(1000, 2)):
        agent.learn([a, b if b > 0.3 else np.nan], 0, 10 * a, [0, 0], True)
    assert agent.q_values([0.7, np.nan]) == pytest.approx([7], abs=0.3)


@pytest.mark.parametrize(
    ("kind", "position", "value", "error", "message"),
    [
        (Maze, 0, [0] * 15, ValueError, r"shape \(15,\); the space's is \(16,\)"),
        (Maze, 0, 1, ValueError, r"shape \(\)"),
        (Maze, 0, (np.zeros(16), {}), TypeError, r"env.reset\(\) returns"),
        (Maze, 0, [0] * 15 + [2], ValueError, "entry 15 of the observation .* 0 to 1, not 2"),
        (Maze, 3, [0.5] * 16, ValueError, "entry 0 of the next observation"),
        (Maze, 3, [np.nan] * 16, ValueError, "entry 0 of the next observation"),
        (Maze, 3, None, TypeError, "must hold numbers"),
        (PuddleWorld, 3, [0, -np.inf], ValueError, "entry 1 of the next observation"),
        (Maze, 1, 8, ValueError, "from 0 to 7, not 8"),
        (Maze, 1, 1.0, TypeError, "whole number"),
        (Maze, 2, np.nan, ValueError, "reward"),
        (Maze, 2, np.inf, ValueError, "reward"),
        (Maze, 2, -(10**400), ValueError, "reward"),
        (Maze, 4, {}, TypeError, "terminated must be True or False"),
        (Maze, 4, np.ones(2, bool), TypeError, "terminated must be True or False"),
        (Maze, 2, "1", TypeError, "reward"),
        (Maze, 2, np.ones(2), TypeError, "reward"),
    ],
)
def test_a_refused_step_leaves_the_agent_as_it_was(kind, position, value, error, message):
    env = kind()
    agent = agent_for(env)
    agent.train(env, steps=50)
    before, step = saved_bytes(agent), list(next(random_steps(env, 1)))
    step[position] = value
    with pytest.raises(error, match=message):
        agent.learn(*step)
    if position == 0:
        with pytest.raises(error, match=message):
            agent.act(value)
    assert saved_bytes(agent) == before


@pytest.mark.filterwarnings("error")
def test_numpys_scalars_are_taken_but_a_mask_is_no_flag():
    agent = XCSAgent(spaces.Discrete(2), spaces.Discrete(2), seed=1)
    agent.learn(np.int8(0), np.int8(1), np.float32(2), 0, np.True_)
    assert agent.act(0, 0) == 1
    with pytest.raises(TypeError, match="explore must be True or False"):
        agent.act(0, [1, 0])


def test_a_mixers_unusable_weights_are_blamed_on_it_and_change_nothing():
    @xcsmix.mixer
    def negative(rules, weights):
        weights[:] = -1.0

    maze = Maze()
    agent = agent_for(maze, exploration=0)
    agent.train(maze, 20)
    agent.mixing = negative
    before, (here, there) = saved_bytes(agent), maze.observations[:2]
    for call in (
        lambda: agent.act(here),
        lambda: agent.q_values(here),
        lambda: agent.learn(here, 0, 0.0, there, False),
        lambda: agent.learn(here, 0, 0.0, there, True),
    ):
        with pytest.raises(ValueError, match="the mixer negative gave a negative weight"):
            call()
    assert saved_bytes(agent) == before


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"observation_space": spaces.Text(3)}, TypeError, "Tuple or Dict of those"),
        ({"observation_space": spaces.Box(0, 255, (210, 160, 3))}, ValueError, "2000 features"),
        ({"action_space": spaces.Text(3)}, TypeError, "must be Discrete, MultiDiscrete or Box"),
        ({"action_space": spaces.Box(0, np.inf)}, ValueError, "finite bounds"),
        ({"action_space": spaces.Box(0, 3, dtype=int)}, TypeError, "use MultiDiscrete"),
        ({"action_space": spaces.Box(0, 1, (40,))}, ValueError, "at most 32 numbers"),
        ({"action_space": spaces.Box(0, 1), "preset": "classic"}, ValueError, "preset='adaptive'"),
        ({"action_space": spaces.Box(0, 1), "update": "nlms"}, ValueError, "needs update='rls'"),
        ({"action_space": spaces.MultiDiscrete([40, 40])}, ValueError, "1 to 1000 actions"),
        ({"gamma": 1.1}, ValueError, "gamma must be"),
        ({"gama": 0.5}, TypeError, "no parameter 'gama'; there are: gamma"),
        ({"max_rules": 1}, ValueError, "at least 2"),
        ({"condition": "box"}, ValueError, "'ternary'"),
        ({"update": "rls", "gradient": True}, ValueError, "needs update="),
        ({"mixing": "least_squares"}, ValueError, "least_squares"),
        ({"window": 3, "lookahead": 5}, ValueError, "window must be at least lookahead"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused(arguments, error, message):
    two = spaces.Discrete(2)
    with pytest.raises(error, match=message):
        XCSAgent(**{"observation_space": two, "action_space": two} | arguments)


def test_train_keeps_its_budget_and_reports_each_episode(capsys):
    env = gymnasium.make("CartPole-v1")
    agent = agent_for(env)
    history = agent.train(env, episodes=1000, steps=200)
    assert history.steps.sum() == 200
    assert history.returns.tolist() == history.steps.tolist()
    assert capsys.readouterr().err == ""
    assert len(agent.train(env, 7, progress=True).steps) == 7
    assert "/7" in capsys.readouterr().err
    assert len(agent.train(env, 7, callback=lambda agent, done: done == 3).steps) == 3


def test_train_refuses_another_environment_or_no_budget():
    agent = agent_for(Maze("woods1"))
    with pytest.raises(ValueError, match=r"not made for observations in MultiBinary\(24\)"):
        agent.train(Maze("woods2"), 1)
    with pytest.raises(TypeError, match="episodes or of steps"):
        agent.train(Maze("woods1"))


def test_an_agent_for_a_whole_vector_of_environments_is_refused():
    vector = gymnasium.make_vec("CartPole-v1", 2)
    with pytest.raises(ValueError, match="not made for observations in Box"):
        agent_for(vector).train(vector, 1)


@pytest.mark.parametrize("seed", [0, 1, 2**70])
def test_an_environment_may_hand_its_seed_to_a_random_state(seed):
    draws = []

    class Legacy(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            draws.append(np.random.RandomState(seed).rand())
            return super().reset(seed=seed)

    agent_for(Maze(), seed=seed).train(Legacy(Maze()), 5)
    assert len(set(draws)) == 5
