import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import xcsmix
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.cli import learn
from xcsmix.learners.base import parts_of
from xcsmix.tables import source, table


def split(name, at):
    header, *lines = Path(name).read_text(encoding="utf-8").splitlines(keepends=True)
    Path("first.csv").write_text(header + "".join(lines[:at]), encoding="utf-8")
    Path("second.csv").write_text(header + "".join(lines[at:]), encoding="utf-8")


def same_file(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


def test_it_scores_and_saves_what_the_library_learns(command, rows):
    X, y = rows
    line = "learn numbers.csv --target Y --seed 3 --mixing fitness --set forgetting=0.99"
    report = command(f"{line} --json --save model").json
    model = XCSFRegressor("fitness", seed=3, forgetting=0.99)
    errors = (model.learn_many(X, y) - y)[1:]
    assert (report["rows"], report["skipped"], report["rules"]) == (300, 0, model.n_rules)
    assert report["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert report["mae"] == pytest.approx(np.abs(errors).mean())
    assert report["rows_per_second"] > 0
    means = np.cumsum(y)[:-1] / np.arange(1, 300)
    assert report["baseline"]["mae"] == pytest.approx(np.abs(means - y[1:]).mean())
    assert np.array_equal(xcsmix.load("model").predict(X), model.predict(X))


def test_it_names_a_baseline_that_wins_and_checks_its_intervals(command):
    random = np.random.default_rng(0)
    walk = np.c_[random.normal(size=1500), random.normal(size=1500).cumsum()]
    np.savetxt("walk.csv", walk, delimiter=",", header="x,y", comments="")
    report = command("learn walk.csv --target y --json").json
    assert report["unbeaten"] == ["previous target"]
    steps = np.abs(np.diff(walk[:, 1]))
    assert report["baselines"]["previous target"]["mae"] == pytest.approx(steps.mean())
    walk[:, 1] = random.normal(walk[:, 0])
    np.savetxt("line.csv", walk, delimiter=",", header="x,y", comments="")
    report = command("learn line.csv --target y --json").json
    assert report["coverage"] == pytest.approx(0.95, abs=0.03)
    assert report["baselines"]["linear model"]["rmse"] == pytest.approx(1, abs=0.05)


def test_the_coverage_is_that_of_rows_predicted_one_at_a_time(command):
    random = np.random.default_rng(0)
    x = random.random(4000)
    walk = np.c_[x, 3 * x + random.normal(size=4000).cumsum()]
    np.savetxt("walk.csv", walk, delimiter=",", header="x,y", comments="")
    report = command("learn walk.csv --target y --json").json
    assert report["coverage"] == pytest.approx(0.945, abs=0.025)


def test_a_weekly_load_curve_is_learned_from_a_timestamp_alone(command):
    times = pd.date_range("2024-01-01", periods=24 * 7 * 9, freq="h")
    load = 10.5 + 20 * ((times.hour >= 8) & (times.hour < 18) & (times.day_of_week < 5))
    frame = pd.DataFrame({"time": times, "load": load})
    frame[: -24 * 7].to_csv("past.csv", index=False)
    frame[-24 * 7 :].to_csv("next.csv", index=False)
    command("learn past.csv --target load --save model --plot load.svg")
    forecast = np.array(command("predict model next.csv").columns["prediction"], float)
    assert np.abs(forecast - load[-24 * 7 :]).mean() < 1
    assert "2024-Feb" in Path("load.svg").read_text()


def test_a_classifier_is_scored_by_its_probabilities_from_before_each_row(command, rows):
    labels = np.where(rows[0][:, 1] > 0, "=up", "süd")
    report = command("learn classes.csv --target y --json").json
    chances = XCSClassifier(seed=0).learn_many(rows[0], labels, proba=True)[1:]
    given = np.where(labels[1:] == "süd", chances[:, 1], chances[:, 0])
    assert report["log_loss"] == pytest.approx(-np.log(given.clip(1e-15)).mean())
    expected = metrics.roc_auc_score(labels[1:], chances[:, 1])
    assert report["auc"] == pytest.approx(expected, abs=1e-3)


def test_a_warning_of_the_learner_is_one_line(command):
    Path("ids.csv").write_text("id,y\n" + "".join(f"id{i},{i % 7}.5\n" for i in range(400)))
    assert "xcsmix: warning: column 'id' has a new" in command("learn ids.csv --target y").err


def test_it_says_which_task_it_chose(command):
    result = command("learn classes.csv --target y --json")
    assert "classification, since 'y' holds classes" in result.err
    assert result.json["accuracy"] > 0.9 > 0.6 > result.json["baseline"]["accuracy"]


def test_the_task_can_be_given(command):
    Path("bits.csv").write_text("x,y\n" + "1,0\n2,1\n3,\n" * 9)
    assert "majority class" in command("learn bits.csv --target y").out
    text = command("learn bits.csv --target y --task regression").out
    assert "18 rows (9 skipped)" in text
    assert "running mean" in text


def test_one_row_gives_valid_json_without_a_score(command):
    split("numbers.csv", 1)
    assert command("learn first.csv --target y --json").json["rmse"] is None


@pytest.mark.parametrize("name", ["numbers.csv", "classes.csv"])
def test_two_halves_make_the_same_model_as_the_whole(command, name):
    split(name, 110)
    command(f"learn {name} --target y --seed 2 --save whole --checkpoint-every 64")
    command("learn first.csv --target y --seed 2 --save parts")
    command("learn second.csv --resume parts --seed 2 --save parts")
    for each in ("parts", "whole"):  # They rightly differ in the files that they have read.
        model = xcsmix.load(each)
        del parts_of(model).notes["bookmarks"]
        model.save(each)
    assert same_file("parts", "whole")


def test_a_resumed_run_still_ignores_what_the_first_did(command):
    command("learn numbers.csv --target y --ignore a --save model")
    assert "from 1 feature," in command("learn numbers.csv --resume model").out


def test_a_model_from_python_goes_on_learning(command, rows):
    X, y = rows
    split("numbers.csv", 100)
    model = XCSFRegressor(seed=1)
    model.learn_many(X[:100], y[:100])
    model.save("model")
    command("learn second.csv --target y --resume model --save model")
    model.learn_many(X[100:], y[100:])
    assert np.array_equal(xcsmix.load("model").predict(X), model.predict(X))


@pytest.fixture
def interrupted(command, monkeypatch):
    """Leave in "model" a run on numbers.csv that got Ctrl-C at its first checkpoint."""
    save = XCSFRegressor.save
    with monkeypatch.context() as patch:
        patch.setattr(
            XCSFRegressor, "save", lambda *args: (save(*args), signal.raise_signal(signal.SIGINT))
        )
        return command("learn numbers.csv --target y --save model --checkpoint-every 70", 130)


def test_an_interrupted_run_goes_on_where_it_stopped(command, interrupted):
    assert "stopped after 70 rows; the model is saved" in interrupted.err
    assert command("learn numbers.csv --resume model --save model --json").json["rows"] == 230
    command("learn numbers.csv --target y --save whole")
    assert same_file("model", "whole")


def test_an_interrupted_run_skips_nothing_of_another_file(command, interrupted):
    split("numbers.csv", 70)
    assert command("learn second.csv --resume model --json").json["rows"] == 230


def test_a_late_fault_loses_neither_the_work_nor_the_old_model(command, monkeypatch):
    monkeypatch.setattr(learn, "_ROWS_WORTH_RESCUING", 100)
    monkeypatch.setattr(table, "SAMPLE_ROWS", 50)
    monkeypatch.setattr(source, "CHUNK_BYTES", 1000)
    command("learn numbers.csv --target y --save whole")
    lines = Path("numbers.csv").read_text().splitlines(keepends=True)
    Path("faulty.csv").write_text("".join([*lines[:201], "1,oops,2\n", *lines[201:]]))
    Path("model").write_text("an older model")
    assert "line 202, column 'a'" in command("learn faulty.csv --target y --save model", 1).err
    assert Path("model").read_text() == "an older model"
    command("learn faulty.csv --resume model.partial --skip-bad-rows --save model")
    assert same_file("model", "whole")


def test_a_learners_refusal_is_placed_in_the_file(command):
    Path("bits.csv").write_text("x,y\n0,1.5\n\n1,2\n7,3\n")
    assert "line 5" in command("learn bits.csv --target y --condition ternary", 1).err


def test_too_many_classes_are_refused_before_learning(command):
    Path("ids.csv").write_text("x,y\n" + "".join(f"{i},id{i}\n" for i in range(1100)))
    assert "limit of 1,000 classes" in command("learn ids.csv --target y", 1).err


@pytest.mark.parametrize(
    "line",
    [
        "learn numbers.csv --target y",
        "learn numbers.csv --target y --ignore a",
        "learn classes.csv --target y --ignore b",
        "compare classes.csv --target y --mixing fitness,uniform",
    ],
)
def test_it_draws(command, line):
    command(f"{line} --plot picture.png")
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
