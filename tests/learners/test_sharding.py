import os
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from tests.streams import as_labels, rmse, saved_bytes, wave, weather
from xcsmix import XCSClassifier, XCSFRegressor, learn_shards

SHARDS = [wave(500, seed) for seed in range(4)]


def new_model(seed=1):
    return XCSFRegressor(max_rules=100, seed=seed)


@pytest.fixture(scope="module")
def alone():
    return learn_shards(new_model(), SHARDS, n_jobs=1)


def test_the_result_depends_on_the_seed_and_not_on_the_workers(alone):
    X, y = wave(500, seed=9)
    others = [learn_shards(new_model(seed), SHARDS, n_jobs=1) for seed in (2, 3)]
    assert np.median([rmse(model.predict(X), y) for model in [alone, *others]]) < 0.1
    assert saved_bytes(learn_shards(new_model(), SHARDS, n_jobs=2)) == saved_bytes(alone)
    assert (others[0].predict(X) != alone.predict(X)).any()


def test_a_dask_cluster_gives_the_same_though_a_worker_dies(alone, tmp_path):
    marker, home, rows = tmp_path / "died", os.getpid(), SHARDS[2][0]

    class FatalOnce:
        """Rows that end the first worker to read them."""

        def __array__(self, dtype=None, copy=None):
            if os.getpid() != home and not Path(marker).exists():
                Path(marker).touch()
                os._exit(1)
            return rows

    shards = [*SHARDS[:2], (FatalOnce(), SHARDS[2][1]), SHARDS[3]]
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        merged = learn_shards(new_model(), shards)
    assert marker.exists()
    assert saved_bytes(merged) == saved_bytes(alone)


def test_workers_read_their_own_files(tmp_path):
    frames = [
        pd.DataFrame(rows).assign(y=as_labels(y), id=0) for rows, y in map(weather, (700, 900))
    ]
    frames[0].to_csv(tmp_path / "a.csv", index=False)
    frames[1].iloc[:, ::-1].to_csv(tmp_path / "b.csv.gz", index=False, sep=";")
    files = sorted(tmp_path.iterdir())
    model = learn_shards(
        XCSClassifier(max_rules=200, seed=1), files, target="y", ignore=["id"], n_jobs=1
    )
    assert set(model._parts.columns.names) == {"load", "season", "wind"}
    assert np.mean(model.predict(frames[1]) == frames[1].y) > 0.8


@pytest.mark.parametrize(
    ("shards", "error", "message"),
    [
        ([], ValueError, "no shards"),
        ("a.csv", TypeError, "not one file"),
        (["a.csv"], ValueError, "target="),
        ([SHARDS[0][0]], TypeError, "shard 0 must be"),
        ([SHARDS[0], ([[1, 2]], [np.nan])], ValueError, "shard 1: the target in row 0"),
    ],
)
def test_bad_shards_are_named(shards, error, message):
    with pytest.raises(error, match=message):
        learn_shards(new_model(), shards, n_jobs=1)


def test_a_trained_model_is_refused(alone):
    with pytest.raises(ValueError, match="learned already"):
        learn_shards(alone, SHARDS)
