"""Rules carry no row, no id and no rare name, in any form, and still predict."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from numpy.testing import assert_allclose

import xcsmix
from tests.streams import private_rules, rmse, wave
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor
from xcsmix.envs import Maze
from xcsmix.plot.sampling import class_names
from xcsmix.rules.sequence import whole_document

pytestmark = pytest.mark.filterwarnings("ignore:.*like an id")

RELEASED = Path(__file__).parent.parent / "released"


def streamed(X, y, kind=XCSFRegressor, weights=None, **options):
    model = kind(seed=1, **{"max_rules": 500} | options)
    model.learn_many(X, y, weights=weights)
    return model


def seeded(model):
    return type(model).from_rules(model.rules().to_json(), seed=2)


def every_form(rules):
    pickled = pickle.dumps(rules).decode("latin-1")
    return "\n".join([str(rules), str(rules.to_records()), rules.to_json(), pickled])


def numbers_in(rules):
    found = re.findall(r"-?\d+\.\d+(?:e-?\d+)?", rules.to_json() + str(rules))
    return np.unique(np.abs(np.array(found, float)))


def assert_none_is_given_away(rules, *columns):
    """Only a number with many digits can be told from a round one that a row happens to have."""
    values, shown = np.abs(np.concatenate(list(map(np.ravel, columns)))), numbers_in(rules)
    shown = shown[shown != shown.round(6)]
    assert not set(shown.round(13)) & set(values.round(13))
    pickled = pickle.dumps(rules)
    assert not any(value.tobytes() in pickled for value in np.ravel(columns[0])[:20])


def passed_five_times(X, y):
    model = streamed(X, y)
    for _ in range(4):
        model.learn_many(X, y)
    return model


def learned_on(X, y):
    model = seeded(streamed(X, y))
    model.learn_many(X, y)
    return model


WAYS = {
    "streamed": streamed,
    "fitted": lambda X, y: XCSFRegressor(seed=1, max_rules=500).fit(X, y, passes=3),
    "classic": lambda X, y: streamed(X, y, preset="classic"),
    "classic fit": lambda X, y: XCSFRegressor(preset="classic", seed=1).fit(X, y, passes=30),
    "five times": passed_five_times,
    "heavy": lambda X, y: streamed(X, y, weights=1 + 99 * (np.arange(len(y)) == 300)),
    "small window": lambda X, y: streamed(X, y, window=100),
    "ellipsoids": lambda X, y: streamed(X, y, condition="ellipsoid"),
    "smooth": lambda X, y: streamed(X, y, smooth=True),
    "delayed": lambda X, y: streamed(X, y, delay=5),
    "compacted": lambda X, y: streamed(X, y).compact(3),
    "merged": lambda X, y: xcsmix.merge([streamed(X, y)] * 5),
    "seeded": learned_on,
}


@pytest.mark.parametrize("way", WAYS)
def test_no_row_id_or_rare_category_is_shown(way):
    random = np.random.default_rng(0)
    x, z = random.random((2, 600))
    x[300], z[300] = -0.12345678912, -0.45678912345
    job = random.choice(["clerk", "nurse"], 600).astype(object)
    job[300] = "mayor"
    y = x + (job == "nurse") + 5 * (job == "mayor") + random.normal(0, 0.1, 600)
    X = {"x": x, "z": z, "job": job, "email": [f"user{i}@example.com" for i in range(600)]}
    model = WAYS[way](X, y)
    why = model.explain({name: column[300] for name, column in X.items()})
    for rules in (model.rules(), model.rules()[:1], why.rules):
        text = every_form(rules) + str(why)
        assert "mayor" not in text and "example.com" not in text
        assert_none_is_given_away(rules, x, z, y)
    document = json.loads(model.rules().to_json())
    assert ["clerk", "nurse"] in document["features"]["categories"]
    assert not np.any(document["scales"].get("effects.means", 0))
    assert np.min(document["scales"]["bin_edges"]) > -0.1
    X["email"], is_usual = ["new"] * 600, job != "mayor"
    errors = [rmse(one.predict(X)[is_usual], y[is_usual]) for one in (model, seeded(model))]
    assert errors[1] < 1.25 * errors[0]


@pytest.mark.parametrize("way", ["streamed", "compacted"])
def test_the_extremes_and_clamps_do_not_depend_on_a_lone_outlier(way):
    X = np.random.default_rng(0).random((1000, 2))
    X[500] = -0.123, -0.456
    rules = WAYS[way](X, X.sum(axis=1)).rules()
    scales = json.loads(rules.to_json())["scales"]
    assert (scales["lowest"], scales["highest"]) == ([0, 0], [1, 1])
    assert scales["least_target"] != pytest.approx([-0.579], abs=0.1)
    assert np.min(scales["bin_edges"]) >= 0 and not any(scales["tails.sums"][0][-3:])
    if way == "compacted":
        assert_allclose(list(rules[0].clamps.values()), [(-1, 2)] * 2)


@pytest.mark.parametrize("rows", [1, 2, 4, 5, 7, 12, 40])
@pytest.mark.parametrize("kind", ["adaptive", "classic", "wide", "boxes"])
def test_a_young_model_shows_none_of_its_rows(rows, kind):
    X, y = wave(rows, n_features=30 if kind == "wide" else 2)
    if kind == "boxes":
        model = XCSFRegressor.from_boxes([[0, -np.inf]], [[1, np.inf]]).fit(X, y, passes=6)
    else:
        model = streamed(X, y, preset="classic" if kind == "classic" else "adaptive")
    assert_none_is_given_away(model.rules(), X, y, np.ptp(X, axis=0) + (rows == 1))
    if rows < 5:
        assert {rule.formula for rule in model.rules()} <= {"<withheld>"}
        assert seeded(model).n_rules == (kind == "boxes")
        assert_none_is_given_away(model.rules(), [y.mean()])
    assert np.isfinite(seeded(model).learn_many(X, y)).all()


def test_a_list_says_how_many_rules_it_lacks_and_an_explanation_keeps_their_places():
    model = streamed([[1.0]], [17.0])
    assert str(model.rules()) == "1 rule is withheld, for having learned fewer than 5 rows."
    assert str(model.explain([3.0])) == "17, from 1 matching rule\n  1.000 * 17  <withheld>"


@pytest.mark.parametrize("rows", [4, 5])
def test_a_category_is_named_from_five_rows_on_however_often_fit_passes(rows):
    job = ["mayor"] * rows + ["clerk", "nurse"] * 50
    for preset in ("adaptive", "classic"):
        model = XCSFRegressor(seed=1, preset=preset)
        model.fit({"job": job}, [len(set(name)) + (name == "mayor") for name in job], passes=20)
        assert ("mayor" in every_form(pickle.loads(pickle.dumps(model)).rules())) == (rows == 5)


@pytest.mark.parametrize("others", [2, 30])
def test_a_common_category_keeps_its_name_after_it_has_left_the_window(others):
    random = np.random.default_rng(0)
    job = np.array([f"job {code}" for code in random.integers(others, size=2000)], object)
    job[:900:3], job[50] = "typist", "mayor"
    X = {"x": random.random(2000), "job": job}
    model = streamed(X, X["x"] + 3 * (job == "typist") + random.normal(0, 0.1, 2000), window=500)
    assert "typist" in every_form(model.rules()) and "mayor" not in every_form(model.rules())
    x = {"x": 0.5, "job": "typist"}
    assert seeded(model).predict_one(x) == pytest.approx(model.predict_one(x), abs=0.05)


@pytest.mark.parametrize("others", [2, 30])
@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
def test_epochs_beyond_the_window_make_no_name_common(others, kind):
    random = np.random.default_rng(0)
    job = np.array([f"job {code}" for code in random.integers(others, size=400)], object)
    job[:4], job[4:9] = "mayor", "typist"
    rows = [{"x": x, "job": name} for x, name in zip(random.random(400).tolist(), job, strict=True)]
    y = job if kind is XCSClassifier else 5.0 * (job == "mayor")
    model, other = (kind(seed=1, window=100, max_rules=200) for _ in range(2))
    for _ in range(12):
        order = np.r_[random.permutation(200), 200:400]
        model.learn_many([rows[i] for i in order], y[order])
        model = pickle.loads(pickle.dumps(model))
    for x, target in zip(rows[::-1] + rows[200:], [*y[::-1], *y[200:]], strict=True):
        other.learn_one(x, target)
    for one in (model, other, xcsmix.merge([other, model])):
        assert "typist" in every_form(one.rules()) and "mayor" not in every_form(one.rules())


def test_shards_add_up_their_rows_and_fit_forgets_them():
    def shard(seed):
        job = ["mayor"] * 3 + ["clerk"] * 200
        x = np.random.default_rng(seed).random(203)
        return {"x": x, "job": job}, x

    model = xcsmix.merge([streamed(*shard(seed), window=50) for seed in (1, 2)])
    assert "mayor" in every_form(model.rules())
    assert "mayor" not in every_form(model.fit(*shard(3), passes=2).rules())


def test_a_call_that_fails_counts_no_row():
    def fail(model, rows):
        raise RuntimeError

    x = np.random.default_rng(0).random(50)
    model = streamed({"x": x, "job": ["clerk"] * 46 + ["mayor"] * 4}, x)
    with pytest.raises(RuntimeError):
        model.learn_many([{"x": 2, "job": "mayor"}, {"z": 1}], [1, 2], callback=fail)
    assert "mayor" not in every_form(model.rules())


def test_weighted_categories_keep_their_effects_unless_one_row_is_most_of_one():
    random = np.random.default_rng(0)
    codes, weights = random.integers(300, size=3000), random.uniform(0.5, 2, 3000)
    X = {"x": random.random(3000), "shop": [f"shop {code}" for code in codes]}
    y = X["x"] + random.normal(size=300)[codes] + random.normal(0, 0.1, 3000)
    weights[1000] = 100
    model, rows = streamed(X, y, weights=weights, window=300), np.bincount(codes)
    document = json.loads(model.rules().to_json())
    names = document["features"]["categories"][0]
    assert set(names) == {f"shop {code}" for code in np.flatnonzero(rows >= 5)}
    assert document["scales"]["effects.means"][0][names.index(X["shop"][1000])] == [0]
    is_usual = (rows[codes] > 6) & (codes != codes[1000])
    errors = [rmse((one.predict(X) - y)[is_usual]) for one in (model, seeded(model))]
    assert errors[1] < 1.05 * errors[0]


def test_a_seeded_model_keeps_the_names_that_it_was_given_and_judges_new_ones():
    random = np.random.default_rng(0)
    X = {"x": random.random(300), "job": random.choice(["clerk", "nurse"], 300)}
    model = seeded(streamed(X, X["x"]))
    model.learn_one({"x": -7.654321987, "job": "mayor"}, 0.5)
    for later in (pickle.loads(pickle.dumps(model)), xcsmix.merge([model, model])):
        document = json.loads(later.rules().to_json())
        assert ["clerk", "nurse"] in document["features"]["categories"]
        assert all((low or 0) >= 0 for low in document["scales"]["lowest"])


@pytest.mark.parametrize("rows", [1, 5, 12])
def test_a_seeded_model_keeps_its_slopes_while_its_window_is_short(rows):
    X, y = wave(1500)
    model = seeded(streamed(X[:1000], y[:1000]).compact(4))
    model.learn_many(X[1000:][:rows], y[1000:][:rows])
    assert rmse(seeded(model).predict(X), y) < 1.02 * rmse(model.predict(X), y)


def test_many_categories_are_named_from_five_rows_on_though_those_have_left_the_window():
    random = np.random.default_rng(0)
    codes = random.integers(400, size=3000)
    X = {"x": random.random(3000), "shop": [f"shop {code}" for code in codes]}
    y = X["x"] + random.normal(size=400)[codes] + random.normal(0, 0.1, 3000)
    model, rows = streamed(X, y, window=500), np.bincount(codes)
    named = set(re.findall(r"shop (\d+)", model.rules().to_json()))
    assert named <= set(map(str, np.flatnonzero(rows >= 5)))
    assert len(named) > 0.97 * np.count_nonzero(rows >= 5)
    errors = [rmse((one.predict(X) - y)[rows[codes] > 5]) for one in (model, seeded(model))]
    assert errors[1] < 1.05 * errors[0]


@pytest.mark.parametrize("features", [2, 30])
def test_a_rare_class_has_no_name(features):
    X = wave(800, n_features=features)[0]
    labels = np.where(X[:, 0] > 0.5, "well", "ill").astype(object)
    labels[[0, 400]] = "leprosy"
    model = streamed(X, labels, XCSClassifier)
    for one in (model, model.compact(3, copy=True)):
        assert "leprosy" not in every_form(one.rules())
        assert np.mean(seeded(one).predict(X) == one.predict(X)) > 0.98
    assert class_names(model) == ["ill", "<rare>", "well"]


def test_a_rare_key_has_no_name_and_no_slope():
    random = np.random.default_rng(0)
    rows = [{"x": x, f"word {random.integers(3)}": 1.0} for x in random.random(500)]
    rows[200]["ann@example.com"] = 1.0
    y = [row["x"] + row.get("word 1", 0) + 3 * len(row) for row in rows]
    model = streamed(rows, y, absent="zero")
    assert "example.com" not in every_form(model.rules()) and "word 1" in str(model.rules())
    assert not any("<rare" in rule.formula for rule in model.rules())
    assert rmse(seeded(model).predict(rows[:200]), model.predict(rows[:200])) < 0.01


def test_a_bound_that_a_merge_puts_on_a_row_is_moved_off_it():
    X, y = wave(1000)
    halves = X[:, 0] < 0.5, X[:, 0] >= 0.5
    model = xcsmix.merge([streamed(X[half], y[half]) for half in halves], max_rules=2000)
    state = model._parts.engine.state
    assert np.isin([state.population.lower, state.population.upper], X).any()
    bounds = np.array([rule.bounds[0] for rule in model.rules() if 0 in rule.bounds])
    assert not np.isin(bounds, X).any()


def test_the_bins_of_a_profile_share_their_means_among_five_rows_or_more():
    random = np.random.default_rng(0)
    X = random.random((2000, 3))
    y = random.normal(size=60)[(60 * X).astype(int)].sum(axis=1)
    scales = json.loads(streamed(X, y).rules().to_json())["scales"]
    means, counts = np.ravel(scales["additive.means"]), np.ravel(scales["additive.counts"])
    rows = np.bincount(np.unique(means, return_inverse=True)[1], counts)
    assert len(rows) > 300 and (rows.round(6) >= 5).sum() == len(rows) - 1 == np.count_nonzero(rows)


@pytest.mark.parametrize("preset", ["adaptive", "classic"])
def test_an_agent_shows_none_of_its_steps(preset):
    X, rewards = wave(300)
    agent = XCSAgent(Box(0, 1, (2,), float), Discrete(2), seed=1, preset=preset)
    for step, (x, reward) in enumerate(zip(X, rewards, strict=True)):
        agent.learn(x, step % 2, reward, x, True)
        if step in (0, 3, 299):
            assert_none_is_given_away(agent.rules(), X, rewards)
            assert bool(agent.rules()) == (step == 299)


def test_an_agent_counts_each_visit_of_a_stored_step():
    maze = Maze("woods1")
    agent = XCSAgent(maze.observation_space, maze.action_space, seed=1)
    agent.train(maze, steps=5000)
    assert len(agent.compact().rules()) == agent.n_rules


def test_rules_that_an_old_version_exported_are_judged_when_they_are_exported_again():
    text = (RELEASED / "format-2" / "ordered" / "rules.json").read_text()
    old = json.loads(text)["scales"]
    rules = XCSFRegressor.from_rules(text).rules()
    assert len(rules) > 0
    assert_none_is_given_away(rules, old["lowest"], old["highest"], old["bin_edges"])


@pytest.mark.parametrize("case", ["compacted", "classes"])
def test_old_exported_rules_keep_their_common_names(case):
    text = (RELEASED / "format-2" / case / "rules.json").read_text()
    old = json.loads(text)
    new = json.loads(getattr(xcsmix, old["kind"]).from_rules(text).rules().to_json())
    assert new["targets"] == old["targets"]
    assert new["features"]["categories"] == list(map(sorted, old["features"]["categories"]))


@pytest.mark.parametrize("preset", ["adaptive", "classic"])
def test_ids_in_rules_that_were_not_public_stay_unnamed_also_in_a_merge(preset):
    random = np.random.default_rng(0)
    X = {"x": random.random(300), "email": [f"user{i}@example.com" for i in range(300)]}
    model = XCSFRegressor(seed=1, preset=preset).fit(X, random.normal(size=300), passes=30)
    text = whole_document(private_rules(model))
    assert "user7@example.com" in text
    old = XCSFRegressor.from_rules(text)
    for later in (old, xcsmix.merge([seeded(model), old])):
        assert "example.com" not in every_form(later.rules())
