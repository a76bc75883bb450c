"""Retired rules have a say in greedy answers, and in nothing else."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.agents import agent_for, random_steps
from xcsmix import XCSAgent
from xcsmix.envs import Maze, PuddleWorld
from xcsmix.learners.base import parts_of

WORLD = PuddleWorld()
PLACES = np.random.default_rng(0).random((30, 2))


def population_of(agent):
    return parts_of(agent).engine.state.population


def retired(agent):
    rules = population_of(agent).rules
    return np.flatnonzero((rules["numerosity"] > 0) & (rules["action"] == 1))


@pytest.fixture(scope="module")
def trained():
    agent = agent_for(WORLD, max_rules=20, retired_rules=30)
    agent.train(WORLD, steps=6000)
    return agent


def test_copies_are_spread_over_the_last_quarter_and_stay_as_they_were_made(trained):
    agent = copy.copy(trained)
    p, slots = population_of(agent), retired(agent)
    times = np.sort(p.rules["last_row"][slots])
    assert 20 < len(slots) == p.retired <= 30 and agent.n_rules == len(slots) + 20
    assert 4450 < times[0] < 4650 and times[-1] > 5900 and np.diff(times).min() >= 4500 / 4 / 30
    newest = p.rules["last_row"][slots].argmax()
    weights, lower = p.weights[slots[newest]].copy(), p.lower[slots[newest]].copy()
    agent.train(WORLD, steps=500)
    assert_array_equal(p.weights[slots[newest]], weights)
    assert_array_equal(p.lower[slots[newest]], lower)
    assert slots[newest] in retired(agent)


def test_a_copy_is_its_rule_at_that_time():
    agent, copies = agent_for(WORLD, max_rules=5, retired_rules=5), 0
    for step in random_steps(WORLD, 1500):
        agent.learn(*step)
        p, k = population_of(agent), parts_of(agent).engine.transitions.progress.refitted
        for slot in retired(agent)[p.rules["last_row"][retired(agent)] == p.stream.time]:
            for name in ("lower", "upper", "centre", "inverse_scale", "weights", "variance"):
                assert_array_equal(getattr(p, name)[slot], getattr(p, name)[k])
            for name in ("fitness", "count", "recent_squares", "experience", "first_row"):
                assert p.rules[slot][name] == p.rules[k][name]
            copies += 1
    assert copies > 20


def test_they_change_greedy_answers_but_neither_exploration_nor_learning(trained):
    whole, bare = copy.copy(trained), copy.copy(trained)
    population_of(bare).weights[retired(bare)] = 0.0
    assert not np.allclose(whole.q_values_many(PLACES), bare.q_values_many(PLACES))
    assert_array_equal(*(agent.train(WORLD, steps=500).returns for agent in (whole, bare)))
    assert_array_equal(*(population_of(agent).stream.window_y for agent in (whole, bare)))


def test_they_are_explained_stored_exported_and_pruned_like_any_rule(trained):
    values = trained.q_values_many(PLACES)
    why = trained.explain(PLACES[0], 2)
    assert why.weights @ why.predictions == pytest.approx(values[0, 2])
    assert_array_equal(pickle.loads(pickle.dumps(trained)).q_values_many(PLACES), values)
    seeded = XCSAgent.from_rules(trained.rules().to_json())
    assert len(retired(seeded)) == len(retired(trained))
    assert_allclose(seeded.q_values_many(PLACES), values, rtol=1e-6)
    for agent in (seeded, trained.compact(copy=True)):
        agent.train(WORLD, steps=2500)
        assert agent.statistics()["micro_rules"] <= 20 and 0 < len(retired(agent)) <= 30


def test_in_a_held_population_they_fade_away_and_none_is_made(trained):
    agent = copy.copy(trained)
    agent.evolving = False
    assert_array_equal(agent.q_values_many(PLACES), trained.q_values_many(PLACES))
    agent.train(WORLD, steps=2200)
    assert len(retired(agent)) == 0 and agent.n_rules == 20


def test_a_mixer_that_does_not_average_is_given_only_the_rules_that_it_has_learned_with(trained):
    bare = copy.copy(trained)
    population_of(bare).weights[retired(bare)] = 0.0
    assert_array_equal(*(agent.q_values(PLACES[0], mixing="k1") for agent in (trained, bare)))


def test_a_budget_that_is_given_alone_bounds_all_rules_and_other_kinds_retire_none():
    env = gymnasium.make("CartPole-v1")
    usual = agent_for(env).parameters_in_force()
    assert usual["retired_rules"] == 4 * usual["max_rules"]
    assert agent_for(env, max_rules=50).parameters["retired_rules"] == 0
    with pytest.raises(ValueError, match="retired_rules needs shared rules"):
        agent_for(Maze("woods1"), retired_rules=5)
