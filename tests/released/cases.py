"""The models that are kept of each format, and the questions put to them. Public calls only.

Released pickles name the mixer and the classes here and in `plugins.kinds`, so those must stay.
"""

import enum
from collections.abc import Callable
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import TaxiEnv

import xcsmix
from tests.plugins.kinds import Ball, Plane
from tests.streams import as_labels, staircases, wave, weather
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor
from xcsmix.envs import History, Maze

SMALL = {"max_rules": 12, "window": 40, "seed": 1}
ROOMY = {"window": 240}


@xcsmix.mixer
def seasoned(rules, weights):
    for i in range(len(weights)):
        weights[i] = 1.0 + rules.experience[i]


class Level(enum.Enum):
    LOW, MIDDLE, HIGH = "low", "middle", "high"


class Labelled(XCSFRegressor):
    def __init__(self, label, **parameters):
        super().__init__(**parameters)
        self.label = label


def classes(count, seed=0):
    rows, y = weather(count, seed)
    return rows, as_labels(y)


def levels(count, seed=0):
    rows, labels = classes(count, seed)
    return rows, [Level(label) for label in labels]


def bits(count, seed=0):
    X = np.random.default_rng(seed).integers(0, 2, (count, 4))
    return X, X[:, 0] ^ X[:, 1]


def vectors(count, seed=0):
    X, y = wave(count, seed)
    return X, np.c_[y, 100 * X[:, 0]]


def in_time_order(count, seed=0):
    X, y = wave(count, seed)
    return X, y + np.random.default_rng(seed).normal(0, 0.3, count).cumsum()


def reversal(count, seed=0):
    X, y = wave(count, seed)
    return X, np.where(np.arange(count) < count * 2 // 3, y, -3 * y)


def shops(count, seed=0):
    (X, y), codes = wave(count, seed), np.random.default_rng(seed).integers(20, size=count)
    return [
        {"load": x[0], "shop": f"shop {code}"} for x, code in zip(X, codes, strict=True)
    ], y + codes


def branches(count, seed=0):
    """So many categories that each gets a slope of its own."""
    (X, y), codes = wave(count, seed), np.random.default_rng(seed).integers(70, size=count)
    rows = [{"load": x[0], "branch": f"no. {code}"} for x, code in zip(X, codes, strict=True)]
    return rows, y + X[:, 0] * (codes % 7)


def meters(count, seed=0):
    """Three interleaved series with a daily cycle, a row number and a glitch."""
    random, rows = np.random.default_rng(seed), np.arange(count)
    levels = random.normal(0, 0.1, (count, 3)).cumsum(axis=0) + np.array([0, 10, 20])
    y = levels[rows // 3, rows % 3] + np.sin(rows // 3 * np.pi / 12) + 1e4 * (rows == 1000)
    return [{"row": at, "hour": at // 3 % 24, "meter": "abc"[at % 3]} for at in rows.tolist()], y


def twice(count, seed=0):
    X, y = wave(count, seed)
    return X[np.arange(count) // 2], y[np.arange(count) // 2]


def checkers(count, seed=0):
    X = np.random.default_rng(seed).uniform(size=(count, 2))
    return X, (3 * X).astype(int).sum(axis=1) % 2


def bags(count, seed=0):
    """More words and classes than are given room one at a time."""
    words = np.random.default_rng(seed).integers(35, size=(count, 2)).tolist()
    return [{f"word {a}": 1, f"word {b}": 2} for a, b in words], [a for a, _ in words]


def spikes(count, seed=0):
    X, y = wave(count, seed)
    return X, y + 30 * (X[:, 0] > 0.98)


def stairs(count, seed=0):
    return staircases(count, seed, n_features=2)


def line(count, seed=0):
    return wave(count, seed, n_features=1)


def streamed(model, table, count=200, seed=0):
    model.learn_many(*table(count, seed))
    return model


def trained(env, steps=300, **parameters):
    agent = XCSAgent(env.observation_space, env.action_space, **SMALL | parameters)
    agent.train(env, steps=steps)
    return agent


class Case(NamedTuple):
    make: Callable
    source: Callable  # of rows, or for an agent of an environment
    has_file: bool = True
    given: tuple = ()  # the keywords that `load` and `from_rules` need, as pairs
    since: int = 2  # every format from this one on has it


def stream_case(kind, table, *arguments, **parameters):
    return Case(lambda: streamed(kind(*arguments, **SMALL | parameters), table), table)


def agent_case(make_env, **parameters):
    return Case(lambda: trained(make_env(), **parameters), make_env)


def woods():
    return Maze("woods1")


def costly_lake():
    """It has more states than a feature has symbols."""
    lake = gymnasium.make("FrozenLake-v1", map_name="8x8")
    return gymnasium.wrappers.TransformReward(lake, lambda reward: reward - 1)


def tilted_pole():
    return gymnasium.wrappers.TransformReward(
        env := gymnasium.make("CartPole-v1"), lambda _: env.unwrapped.state[2]
    )


def steered_woods():
    pairs = gymnasium.spaces.MultiDiscrete([4, 2])
    return gymnasium.wrappers.TransformAction(woods(), lambda pair: 2 * pair[0] + pair[1], pairs)


def shards():
    return [streamed(XCSFRegressor(**SMALL), weather, seed=seed) for seed in (3, 4)]


def seeded():
    rules = streamed(XCSFRegressor(**SMALL), weather).rules()
    return streamed(XCSFRegressor.from_rules(rules, seed=2), weather, 5)


def boxes():
    lower, upper = [[0, 0], [0.3, -np.inf]], [[0.7, np.inf], [1, 1]]
    return XCSFRegressor.from_boxes(lower, upper, mixing="least_squares", window=40)


CASES = {
    "gate": stream_case(XCSFRegressor, weather, "gate"),
    "ordered": stream_case(XCSFRegressor, in_time_order, window=120),
    "vectors": stream_case(XCSFRegressor, vectors, local_model="quadratic", forgetting=0.99),
    "ellipsoids": stream_case(XCSFRegressor, wave, preset="classic", condition="ellipsoid"),
    "roulette": stream_case(XCSFRegressor, wave, update="nlms", selection="roulette"),
    "classes": stream_case(XCSClassifier, classes),
    "ternary": stream_case(XCSClassifier, bits, preset="classic", condition="ternary"),
    "enum-labels": stream_case(XCSClassifier, levels)._replace(has_file=False),
    "own-mixer": stream_case(XCSFRegressor, wave, seasoned)._replace(given=(("mixing", seasoned),)),
    "subclass": stream_case(Labelled, wave, "plant 4"),
    "untrained": Case(lambda: XCSFRegressor(**SMALL), wave),
    "fixed": Case(lambda: streamed(boxes(), wave), wave),
    "limit-lifted": Case(
        lambda: XCSFRegressor(**SMALL | {"max_rules": 30, "window": 200}).fit(
            *spikes(3000), passes=2
        ),
        spikes,
    ),
    "delayed": stream_case(XCSFRegressor, in_time_order, delay=3),
    "dormant": Case(lambda: streamed(XCSFRegressor(**SMALL), reversal, 900), wave),
    "effects": stream_case(XCSFRegressor, shops),
    "profiles": Case(lambda: streamed(XCSFRegressor(**SMALL), stairs, 3000), stairs),
    "waves": Case(lambda: streamed(XCSFRegressor(smooth=True, **SMALL), line, 900), line),
    "wide": stream_case(XCSFRegressor, weather, max_inputs=2),
    "compacted": Case(lambda: streamed(XCSFRegressor(**SMALL), weather).compact(3), weather),
    "sparse": stream_case(XCSClassifier, bags, absent="zero", local_model="constant", drift=False),
    "merged": Case(lambda: xcsmix.merge(shards()), weather),
    "seeded": Case(seeded, weather),
    "maze-agent": agent_case(woods, max_rules=24),
    "classic-agent": agent_case(woods, max_rules=24, preset="classic"),
    "box-agent": agent_case(lambda: gymnasium.make("CartPole-v1"), local_model="linear"),
    "spelled-agent": agent_case(costly_lake),
    "shared-agent": agent_case(lambda: gymnasium.make("CartPole-v1")),
    "continuous-agent": agent_case(lambda: gymnasium.make("Pendulum-v1")),
    "remembering-agent": agent_case(lambda: History(Maze("woods101")), max_rules=24),
    "masked-agent": agent_case(lambda: gymnasium.wrappers.TimeLimit(TaxiEnv(), 50)),
    "combining-agent": agent_case(steered_woods, max_rules=24),
}
_PLUG_INS = {"condition": Ball, "local_model": Plane}
_SINCE_3 = {
    "boosted": Case(lambda: XCSClassifier(**SMALL | ROOMY).fit(*checkers(900)), checkers),
    "slopes": Case(lambda: streamed(XCSFRegressor(**SMALL), branches, 900), branches),
    "series": Case(lambda: streamed(XCSFRegressor(**SMALL | ROOMY), meters, 1500), meters),
    "copies": stream_case(XCSFRegressor, twice, feature_weights=[2, 1]),
    "plug-ins": stream_case(XCSFRegressor, wave, **_PLUG_INS)._replace(given=(*_PLUG_INS.items(),)),
    "bandit": agent_case(tilted_pole, gamma=0),
    "retiring-agent": agent_case(lambda: gymnasium.make("Pendulum-v1"), retired_rules=6),
}
CASES |= {name: case._replace(since=3) for name, case in _SINCE_3.items()}
# A pickle holds what a file does, so only those with something more are kept, and one of each kind.
PICKLED = {"enum-labels", "own-mixer", "subclass", "plug-ins", "untrained", "delayed", "maze-agent"}
EXPORTED = {"gate", "boosted"}


def inputs_of(case, model):
    if not isinstance(model, XCSAgent):
        return list(case.source(6, 1)[0])
    env = case.source()
    if isinstance(env, Maze):
        return list(env.observations[:6])
    if isinstance(env.observation_space, gymnasium.spaces.Discrete):
        return [0, 1, 2, 8, 9, 63]
    if env.observation_space.shape != (4,):
        return [env.reset(seed=seed)[0] for seed in range(6)]
    return list(np.linspace(-0.1, 0.1, 24).reshape(6, 4))


def answers(case, model):
    """Return every kind of number that the model gives, as JSON holds it."""
    X = inputs_of(case, model)
    if isinstance(model, XCSAgent):
        found = {"q_values": [model.q_values(x) for x in X]}
    elif isinstance(model, XCSClassifier):
        found = {"probabilities": model.predict_proba(X)}
    else:
        mean, std = model.predict(X, return_std=True)
        found = {"mean": mean, "std": std, "interval": model.predict_interval(X, 0.9)}
    return {name: np.array(values).tolist() for name, values in found.items()}


def learn_more(case, model):
    if isinstance(model, XCSAgent):
        model.train(case.source(), steps=60)
    else:
        model.learn_many(*case.source(60, 2))


def others():
    """Return the other things that people pickle, each with a function that questions it."""
    from sklearn.datasets import load_iris
    from sklearn.naive_bayes import GaussianNB

    from xcsmix import river, sklearn
    from xcsmix.ensemble import ExpertiseEnsemble

    (X, y), (rows, labels), iris = wave(100), classes(100), load_iris(return_X_y=True)
    small = {"max_rules": 12, "parameters": {"window": 40}, "passes": 2, "random_state": 1}

    def taught(model, targets):
        for row, target in zip(rows, targets, strict=True):
            model.learn_one(row, target)
        return model

    return {
        "sklearn-regressor": (
            lambda: sklearn.XCSFRegressor(**small).fit(X, y),
            lambda model: model.predict(X[:6]),
        ),
        "sklearn-classifier": (
            lambda: sklearn.XCSClassifier(**small).fit(X, as_labels(y)),
            lambda model: model.predict_proba(X[:6]),
        ),
        "river-regressor": (
            lambda: taught(river.XCSFRegressor(**SMALL), y),
            lambda model: [model.predict_one(row) for row in rows[:6]],
        ),
        "river-classifier": (
            lambda: taught(river.XCSClassifier(**SMALL), labels),
            lambda model: [list(model.predict_proba_one(row).values()) for row in rows[:6]],
        ),
        "ensemble": (
            lambda: ExpertiseEnsemble([("a", GaussianNB())], random_state=0).fit(*iris),
            lambda model: model.predict_proba(iris[0][::30]),
        ),
        "maze": (woods, lambda maze: [maze.optimal_steps, *maze.reset(seed=1)[0]]),
        "history": (
            lambda: trained(woods(), steps=0).train(woods(), episodes=3),
            lambda history: [history.returns, history.steps],
        ),
    }
