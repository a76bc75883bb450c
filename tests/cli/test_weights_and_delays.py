from pathlib import Path

import numpy as np
import pytest

import xcsmix
from xcsmix import XCSFRegressor
from xcsmix.tables import source


@pytest.fixture
def weights(rows):
    weights = np.random.default_rng(1).integers(0, 4, 300)
    np.savetxt("w.csv", np.c_[weights, *rows], delimiter=",", header="w,b,a,y", comments="")
    return weights


def test_a_column_of_weights_is_no_feature_and_is_remembered(command, rows, weights):
    X, y = rows
    command("learn w.csv --target y --weight W --save model")
    command("learn w.csv --resume model --again --save model")
    expected = XCSFRegressor(seed=0)
    expected.learn_many(np.r_[X, X], np.r_[y, y], weights=np.r_[weights, weights])
    predictions = command("predict model numbers.csv").columns["prediction"]
    assert list(map(float, predictions)) == expected.predict(X).tolist()


def test_fit_weighs_what_it_learns_and_needs_no_weights_to_score(command, rows, weights):
    command("fit w.csv --target y --weight w --max-rules 50 --test numbers.csv --save model")
    expected = XCSFRegressor(seed=0, max_rules=50).fit(*rows, weights=weights)
    assert np.array_equal(xcsmix.load("model").predict(rows[0]), expected.predict(rows[0]))


def test_the_weights_of_arff_rows_count(command, rows, weights):
    top = ["@relation r", *(f"@attribute {name} real" for name in "bay"), "@data"]
    lines = [f"{b},{a},{y},{{{w:E}}}" for b, a, y, w in np.c_[*rows, weights].tolist()]
    Path("w.arff").write_text("\n".join(top + lines))
    command("learn w.arff --target y --save model")
    expected = XCSFRegressor(seed=0)
    expected.learn_many(*rows, weights=weights)
    assert np.array_equal(xcsmix.load("model").predict(rows[0]), expected.predict(rows[0]))


@pytest.mark.parametrize("cell", ["-1", "", "heavy"])
def test_a_bad_weight_is_placed(command, cell):
    Path("bad.csv").write_text(f"x,w,y\n1,1,1.5\n2,{cell},2.5\n")
    error = command("learn bad.csv --target y --weight w", 1).err
    assert f"line 3, column 'w': '{cell}' is no weight" in error
    assert "cannot be the weight" in command("learn bad.csv --target y --weight y", 1).err


@pytest.mark.parametrize("chunk_bytes", [300, 1 << 16])
def test_late_targets_are_late_for_the_baselines_too(command, rows, monkeypatch, chunk_bytes):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
    X, y = rows
    report = command("learn numbers.csv --target y --delay 20 --json").json
    before = XCSFRegressor(seed=0, delay=20).learn_many(X, y)
    means = np.cumsum(y) / np.arange(1, 301)
    assert report["mae"] == pytest.approx(abs(before - y)[21:].mean())
    assert report["baseline"]["mae"] == pytest.approx(abs(means[:-21] - y[21:]).mean())
    previous = report["baselines"]["previous target"]
    assert previous["mae"] == pytest.approx(abs(y[:-21] - y[21:]).mean())
    assert 0.2 < report["baselines"]["linear model"]["r2"] < report["r2"]
    assert report["coverage"] > 0.8
