"""All that a released format wrote still opens, answers as it did and goes on learning."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import xcsmix
from tests.agents import q_table
from tests.released.cases import CASES, answers, inputs_of, learn_more, others
from tests.released.write import write_case
from tests.streams import as_labels, private_rules, rmse, saved_bytes, wave, weather
from xcsmix.engine.calibration import FEWEST_ROWS
from xcsmix.envs import Maze
from xcsmix.storage.model_file import read_model_file
from xcsmix.storage.upgrades import FORMAT_VERSION, STEPS, upgrade, upgrade_rules

RELEASED = Path(__file__).parent.parent / "released"
UNDER_RULES = (".document.rules.", ".document.scales.")


def each(pattern):
    paths = sorted(path for name in CASES for path in RELEASED.glob(f"*/{name}/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: "/".join(path.parts[-3:]))


def expected(path):
    return json.loads(path.with_name("expected.json").read_text())


def is_before_3(path):
    return path.parts[-3] in ("format-1", "format-2")


def unpickled(path):
    return pickle.loads(path.read_bytes())


def assert_same(found, wanted):
    assert not np.isnan(np.array(found, float)).any()
    np.testing.assert_allclose(found, wanted, rtol=1e-9, atol=1e-12)


def model_error(model, table):
    X, y = table(200, 7)
    return rmse(model.predict(X), y)


def has_few_errors(model):
    state = model._parts.engine.state
    return state is not None and np.isfinite(state.stream.window_residual[0]).sum() < FEWEST_ROWS


def assert_widened(found, wanted, slack):
    """With few errors the intervals came from the normal curve, and covered too little."""
    (low, high), (old_low, old_high) = np.array(found), np.array(wanted)
    assert (low <= old_low + slack).all() and (high >= old_high - slack).all()
    assert (high - low < 1.4 * (old_high - old_low)).all()


def assert_answers_and_learns_on(path, model, wanted):
    case = CASES[path.parent.name]
    found, slack = answers(case, model), 0.0
    if path.parts[-3:-1] == ("format-1", "seeded"):  # which made no allowance for missing values
        slack = 0.1 * model_error(model, case.source)
    for name in wanted:
        if name == "interval" and has_few_errors(model) and is_before_3(path):
            assert_widened(found[name], wanted[name], slack)
        elif name == "std" and slack:
            np.testing.assert_allclose(found[name], wanted[name], rtol=0, atol=slack)
        else:
            assert_same(found[name], wanted[name])
    again = pickle.loads(pickle.dumps(model))
    assert answers(case, again) == found
    learn_more(case, model)
    later = answers(case, model)
    assert later != found and all(np.isfinite(values).all() for values in later.values())


@each("model.*")
def test_a_model(path):
    case = CASES[path.parent.name]
    model = xcsmix.load(path, **dict(case.given)) if path.suffix == ".xcs" else unpickled(path)
    assert model.n_rules == expected(path).get("n_rules", len(expected(path)["rules"]))
    if not is_before_3(path):
        assert json.loads(json.dumps(model.rules().to_records())) == expected(path)["rules"]
    assert_answers_and_learns_on(path, model, expected(path)["answers"])


@each("model.pickle")
def test_a_file_and_its_pickle_are_one_model(path):
    if (case := CASES[path.parent.name]).has_file:
        model = xcsmix.load(path.with_suffix(".xcs"), **dict(case.given))
        assert saved_bytes(unpickled(path)) == saved_bytes(model)


@each("export.xcs")
def test_an_export(path):
    assert_answers_and_learns_on(path, xcsmix.load(path), expected(path)["answers_from_export"])


@each("rules.json")
def test_exported_rules(path):
    case, kind = CASES[path.parent.name], getattr(xcsmix, json.loads(path.read_text())["kind"])
    if "answers_from_rules" not in expected(path):  # an agent's, before they held its spaces
        assert upgrade_rules(json.loads(path.read_text()))["version"] == FORMAT_VERSION
        return
    model = kind.from_rules(path.read_text(), seed=1, **dict(case.given))
    assert_answers_and_learns_on(path, model, expected(path)["answers_from_rules"])


@each("rules.pickle")
def test_pickled_rules_and_explanations(path):
    case, model = CASES[path.parent.name], unpickled(path.with_name("model.pickle"))
    rules, first, why = unpickled(path)
    shown = private_rules(model) if is_before_3(path) else model.rules()
    assert rules.to_records() == shown.to_records()
    assert json.loads(json.dumps(rules.to_records())) == expected(path)["rules"]
    assert first == list(rules[:1]) and pickle.loads(pickle.dumps(rules)) == rules
    if case.has_file and not isinstance(model, xcsmix.XCSAgent):  # which alone knows its visits
        assert json.loads(rules.to_json()) == json.loads(model.rules().to_json())
    assert str(why) == expected(path)["explanation"]["text"]
    assert_same(model.explain(inputs_of(case, model)[0]).weights, why.weights)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/others/*.pickle")), ids=lambda p: p.stem)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_adapters_and_other_pickles(path):
    thing, (_, question) = unpickled(path), others()[path.stem]
    assert_same(question(thing), expected(path)[path.stem])
    if path.stem.startswith(("sklearn", "river")):
        X, y = wave(30, seed=5) if "sklearn" in path.stem else weather(30, seed=5)
        y = as_labels(y) if "classifier" in path.stem else y
        for x, target in zip(X, y, strict=True):
            thing.partial_fit([x], [target]) if "sklearn" in path.stem else thing.learn_one(
                x, target
            )
        later = np.array(question(thing))
        assert np.isfinite(later).all() and not np.allclose(later, expected(path)[path.stem])


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format-1/*.xcs")), ids=lambda p: p.stem)
def test_the_larger_files_of_format_1(path):
    model, record = xcsmix.load(path), json.loads(path.with_suffix(".json").read_text())
    X = (wave if path.stem == "boxes" else weather)(8, seed=1)[0]
    if path.stem == "agent":
        found = q_table(model, Maze("woods1").observations)
    else:
        found = model.predict_proba(X) if path.stem == "classifier" else model.predict(X, True)
    assert model.n_rules == record["rules"]
    if path.stem == "classic":  # which made no allowance for a missing value
        is_whole = np.array(["wind" in row for row in X])
        assert_same(found[0], record["answers"][0])
        assert_same(found[1][is_whole], np.array(record["answers"][1])[is_whole])
        assert abs(found[1] - record["answers"][1]).max() < 0.1 * model_error(model, weather)
    else:
        assert_same(found, record["answers"])


@pytest.mark.parametrize(
    ("name", "budget"), [("woods1.xcs", 24), ("woods1.pickle", 24), ("maze4.xcs", 300)]
)
def test_an_agent_past_its_budget_opens_whole_and_sheds_the_excess_when_it_learns(name, budget):
    path = RELEASED / "format-1" / "over-budget" / name
    agent, maze = xcsmix.load(path) if path.suffix == ".xcs" else unpickled(path), Maze(path.stem)
    agent = pickle.loads(pickle.dumps(agent))
    assert agent.statistics()["micro_rules"] == budget + 1
    assert_same(q_table(agent, maze.observations), expected(path)[path.stem]["q_values"])
    agent.train(maze, steps=1)
    assert agent.statistics()["micro_rules"] <= budget


@pytest.mark.parametrize("name", ["rules.pickle", "model.pickle"])
def test_an_old_pickle_opens_before_xcsmix_is_imported(name):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    pickled = (RELEASED / "format-1" / "maze-agent" / name).read_bytes()
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert b"rules" in done.stdout, done.stderr


@each("model.pickle")
def test_the_switches_and_a_subclasss_attributes_are_kept(path):
    model, name = unpickled(path), path.parent.name
    state = model._parts.engine.state
    assert getattr(model, "label", None) == ("plant 4" if name == "subclass" else None)
    assert bool(state and state.outliers and state.outliers.is_lifted) == (name == "limit-lifted")
    assert name == "merged" or bool(state and state.stream.is_seeded) == (name == "seeded")


def fields_in(value, path=""):
    """Return the name and type of everything that a saved thing holds."""
    if isinstance(value, np.ndarray):
        kinds = {name: value.dtype[name] for name in value.dtype.names or ()} or {"": value.dtype}
        return {f"{path}.{name}: {value.ndim}-D {kind}" for name, kind in kinds.items()}
    if isinstance(value, dict):
        return {path}.union(*(fields_in(part, f"{path}.{name}") for name, part in value.items()))
    return {path}


def saved_fields(folder):
    """Return the fields of a case's file and rules, once they are upgraded."""
    header, arrays = upgrade(*read_model_file(folder / "model.xcs"))
    document = upgrade_rules(json.loads((folder / "rules.json").read_text()))
    document["rules"] = document["rules"] and document["rules"][0]
    return fields_in({"header": header, "arrays": arrays, "document": document})


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.has_file])
def test_no_saved_field_changes_without_a_new_version_and_its_step(name, tmp_path):
    """To pass: raise FORMAT_VERSION, add its step, and write its samples."""
    assert sorted(STEPS) == list(range(1, FORMAT_VERSION))
    for version in range(CASES[name].since, FORMAT_VERSION + 1):
        assert (RELEASED / f"format-{version}" / name).is_dir()
    write_case(tmp_path / name, CASES[name])
    for folder in RELEASED.glob(f"*/{name}"):
        old, new = saved_fields(folder), saved_fields(tmp_path / name)
        if name == "classic-agent":  # whose rules are all too young to be exported
            old = {field for field in old if not field.startswith(UNDER_RULES)}
        if folder.parts[-2:] == ("format-1", "classes"):  # which opens without that part
            old |= {field for field in new if ".calibration." in field}
        old |= {
            own for own in new if own.startswith((".document.observations", ".document.actions"))
        }
        assert old == new  # but that agents' rules were only for reading, and lacked their spaces


def test_a_model_of_format_1_merges_with_a_new_one():
    old = xcsmix.load(RELEASED / "format-1" / "ordered" / "model.xcs")
    given = {name: old._parts.engine.options[name] for name in ("max_rules", "window")}
    new = xcsmix.XCSFRegressor(seed=1, **given)
    learn_more(CASES["ordered"], new)
    merged = xcsmix.merge([old, new])
    assert np.isfinite(merged.predict(inputs_of(CASES["ordered"], old))).all()
