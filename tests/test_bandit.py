"""With gamma=0 the agent is a contextual bandit."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary
from numpy.testing import assert_allclose

from xcsmix import XCSAgent

SPACE = Box(0, 1, (3,), float)


def means(X):
    return np.c_[0.2 + 0.6 * X[:, 0], 0.8 - 0.6 * X[:, 0], 0.3 + 0.5 * (X[:, 1] > 0.7)]


def played(agent, X, truth, random):
    """Return the log, with each choice's regret."""
    rows = []
    for x, own in zip(X, truth, strict=True):
        chances, action = agent.action_chances(x), agent.act(x)
        reward = float(random.random() < own[action])
        agent.learn(x, action, reward, x, True)
        rows.append((action, reward, chances[action], own.max() - own[action]))
    return pd.DataFrame(rows, columns=["action", "reward", "chance", "regret"])


@pytest.fixture(scope="module")
def lesson():
    random, agent = np.random.default_rng(0), XCSAgent(SPACE, Discrete(3), gamma=0, seed=1)
    X = random.random((4000, 3))
    return agent, X, played(agent, X, means(X), random)


def test_its_regret_soon_falls_far_below_that_of_random_choices(lesson):
    _, X, log = lesson
    assert log.regret[1000:].mean() < 0.15 * np.mean(means(X).max(axis=1)[:, None] - means(X))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_it_finds_the_best_arm_of_each_few_contexts_in_any_units(scale):
    random, agent = np.random.default_rng(0), XCSAgent(Discrete(6), Discrete(4), gamma=0, seed=1)
    for context in random.integers(6, size=3000).tolist():
        action = agent.act(context)
        agent.learn(
            context, action, scale * random.normal(50 + (action == context % 4), 0.5), 0, True
        )
    assert agent.act_many(range(6), explore=False).tolist() == [0, 1, 2, 3, 0, 1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "pays", [lambda x: [1, 2, 3], lambda x: [0.5, x[0], x[1]]], ids=["fixed", "one fixed"]
)
def test_an_arm_that_always_pays_the_same_hides_no_better_one(pays, seed):
    agent = XCSAgent(SPACE, Discrete(3), gamma=0, seed=seed)
    X = np.random.default_rng(seed).random((1500, 3))
    for x in X[:1000]:
        action = agent.act(x)
        agent.learn(x, action, pays(x)[action], x, True)
    assert np.mean(agent.act_many(X[1000:]) == [np.argmax(pays(x)) for x in X[1000:]]) > 0.85


@pytest.mark.parametrize("parameters", [{}, {"exploration": 0.3}, {"preset": "classic"}])
def test_the_chances_are_those_with_which_it_acts(parameters):
    random = np.random.default_rng(0)
    agent = XCSAgent(MultiBinary(3), Discrete(4), gamma=0, seed=1, **parameters)
    played(agent, random.integers(2, size=(300, 3)), np.full((300, 4), 0.5), random)
    for x, mask in [([0, 1, 1], None), ([1, 0, 0], [1, 0, 1, 1])]:
        taken = agent.act_many([x] * 4000, action_masks=[mask] * 4000)
        chances = agent.action_chances(x, action_mask=mask)
        assert_allclose(np.bincount(taken, minlength=4) / 4000, chances, atol=0.025)
    assert chances[1] == 0 and chances.sum() == pytest.approx(1)


def test_the_chances_follow_from_the_values_and_their_standard_errors(lesson):
    from xcsmix.core.agent.optimism import OPTIMISM, SOFTNESS, TRIES

    agent, X, _ = lesson
    engine = agent._parts.engine
    found = engine.choose_many(X[:200], None)
    hopes = found.values / engine.state.stream.pooled_variance**0.5
    hopes += OPTIMISM * np.sqrt(found.leverages)
    best = np.take_along_axis(found.leverages, hopes.argmax(axis=1)[:, None], 1)
    gaps = (hopes.max(axis=1, keepdims=True) - hopes) / np.sqrt(found.leverages + best)
    lacks = 1 / found.leverages < TRIES * np.log(len(X) + 2)
    weights = np.where(lacks.any(axis=1)[:, None], lacks, np.exp(-((gaps / SOFTNESS) ** 2) / 2))
    assert_allclose(found.chances, weights / weights.sum(axis=1, keepdims=True), atol=1e-9)


def test_its_own_log_estimates_the_greedy_reward(lesson):
    agent, X, log = lesson
    truth = means(X)[np.arange(len(X)), agent.act_many(X, explore=False)].mean()
    found = agent.estimate_reward(X, log.action, log.reward, log.chance, coverage=0.99)
    assert found.low < truth < found.high and found.high - found.low < 0.1
    frame = log.drop(columns="regret").join(pd.DataFrame(X).add_prefix("x"))
    assert agent.estimate_reward(frame, coverage=0.99) == found


def test_a_log_of_pure_luck_that_it_has_learned_promises_nothing():
    random, estimates = np.random.default_rng(0), []
    for seed in range(20):
        log = random.random((500, 10)), random.integers(3, size=500), random.integers(2, size=500)
        agent = XCSAgent(Box(0, 1, (10,), float), Discrete(3), gamma=0, seed=seed)
        agent.learn_many(*log)
        estimates.append(agent.estimate_reward(*log, [1 / 3] * 500).reward)
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("chance", [0, 1.5, np.nan, None])
def test_a_bad_chance_names_its_row(lesson, chance):
    agent, X, log = lesson
    with pytest.raises((TypeError, ValueError), match="row 2: a chance must be"):
        agent.estimate_reward(X[:3], log.action[:3], log.reward[:3], [0.5, 0.5, chance])


def test_only_a_bandit_has_chances():
    with pytest.raises(ValueError, match="gamma=0"):
        XCSAgent(SPACE, Discrete(2)).action_chances([0, 0, 0])


def test_it_is_stored_compacted_and_made_again_like_any_agent(lesson):
    agent, X, _ = lesson
    greedy = agent.act_many(X, explore=False)
    assert (pickle.loads(pickle.dumps(agent)).act_many(X, explore=False) == greedy).all()
    for twin in (agent.compact(copy=True), XCSAgent.from_rules(agent.rules())):
        assert np.mean(twin.act_many(X, explore=False) == greedy) > 0.95
    again = XCSAgent(SPACE, Discrete(3), **agent.parameters)
    assert again._parts.engine.options == agent._parts.engine.options


def test_an_edited_rule_changes_the_policy(lesson):
    agent, X, _ = lesson
    document = json.loads(agent.rules().to_json())
    for rule in document["rules"]:
        rule["model"]["weights"][0][0] += 5 * (rule["statistics"]["action"] == 2)
    assert set(XCSAgent.from_rules(json.dumps(document)).act_many(X[:50], explore=False)) == {2}
