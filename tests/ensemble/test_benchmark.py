import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.expertise import folds
from benchmarks.expertise.__main__ import main
from benchmarks.expertise.f_test import combined_f_test, win_tie_loss
from benchmarks.expertise.pool import make_pool


def test_the_f_test_on_a_worked_example():
    differences = [(0.02, 0.03), (0.01, 0.04), (0.03, 0.02), (0, 0.02), (0.03, 0.03)]
    assert combined_f_test(differences) == pytest.approx((13 / 3, 0.059606), abs=1e-6)


def test_outcomes_include_differences_without_spread():
    steady, erratic = np.full(10, 0.1), np.tile([0.3, -0.1], 5)
    ours = np.array([steady, steady, -steady, 0 * steady, erratic])
    assert win_tie_loss(ours, np.zeros_like(ours)) == (2, 2, 1)


def test_the_pool_has_21_classifiers():
    assert len(make_pool(100)) == 21


def test_a_stopped_run_resumes_and_prints_the_same_tables(tmp_path, monkeypatch, capsys):
    x = np.random.default_rng(0).normal(size=120)
    table = pd.DataFrame(
        {"x": x, "text": ["a", "b", None] * 40, "class": np.where(x > 0, "p", "n")}
    )
    (tmp_path / "ensemble").mkdir()
    table.to_csv(tmp_path / "ensemble" / "toy.csv.gz", index=False)
    small = {"gaussian": GaussianNB, "5nn": KNeighborsClassifier}
    monkeypatch.setattr(folds, "make_pool", lambda rows: {k: new() for k, new in small.items()})

    def run():
        main(["--data", str(tmp_path), "--cache", str(tmp_path / "cache")])
        files = sorted((tmp_path / "cache").iterdir())
        return capsys.readouterr().out, {file: file.stat().st_mtime_ns for file in files}

    first, written = run()
    lost, _ = written.popitem()
    lost.unlink()
    second, rewritten = run()
    assert "| toy |" in first
    assert second == first
    assert len(rewritten) == 10
    assert rewritten.items() > written.items()
