from pathlib import Path

import numpy as np
import pytest

from xcsmix.mixing import _BUILT_IN


def test_each_mixer_scores_the_mean_of_what_its_seeds_do_alone(command):
    common = "numbers.csv --target y --json"
    report = command(f"compare {common} --mixing precision,fitness --seed 5").json
    for name in ("precision", "fitness"):
        runs = [command(f"learn {common} --mixing {name} --seed {seed}") for seed in (5, 6, 7)]
        rmse = [run.json["rmse"] for run in runs]
        assert report["mixers"][name]["rmse"] == pytest.approx(np.mean(rmse))
        assert report["spread"][name] == pytest.approx(np.std(rmse, ddof=1))


def test_the_table_is_ranked_and_accounts_for_every_mixer(command):
    text = command("compare classes.csv --target y --seeds 1 --max-rules 50").out
    lines = [line.split() for line in text.splitlines() if "%" in line]
    accuracies = [float(words[1][:-1]) for words in lines if words[0] in _BUILT_IN]
    assert len(accuracies) > 4 and accuracies == sorted(accuracies, reverse=True)
    assert all(name in text for name in _BUILT_IN)
    assert "One seed cannot tell" in text


def test_a_tie_is_called_a_tie(command):
    Path("flat.csv").write_text("x,y\n" + "1,a\n" * 30)
    text = command("compare flat.csv --target y --mixing fitness,uniform").out
    assert "A tie for first place: fitness, uniform." in text
    assert "No mixer beats the majority class" in text
