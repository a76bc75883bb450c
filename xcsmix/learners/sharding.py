"""Training on shards through joblib, so that one call serves local cores and a Dask cluster."""

import copy
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from xcsmix.learners.base import kind_of, parts_of
from xcsmix.learners.merge import merge
from xcsmix.learners.supervised import SupervisedLearner

_TASKS = {"XCSFRegressor": "regression", "XCSClassifier": "classification"}


def learn_shards(
    model: Any,
    shards: Iterable[Any],
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    n_jobs: int | None = -1,
) -> Any:
    """Stream each shard through its own copy of `model`, in parallel, and merge the copies.

    The result depends on the model's seed and on the shards, not on the workers. Inside
    ``joblib.parallel_config(backend="dask")`` the work goes to a Dask cluster.

    Parameters
    ----------
    model : XCSFRegressor or XCSClassifier
        One that has learned nothing yet. It stays as it is.
    shards : iterable
        Each a pair ``(X, y)``, or the path of a table, which its worker reads as the command would.
    target : str, optional
        The target column of the files.
    ignore : sequence of str
        Columns of the files to leave out.
    n_jobs : int or None, default -1
        As in joblib: -1 is every core.

    Examples
    --------
    >>> import numpy as np
    >>> import xcsmix
    >>> tables = np.random.default_rng(0).uniform(0, 3, (4, 500, 1))
    >>> shards = [(X, np.sin(X[:, 0])) for X in tables]
    >>> model = xcsmix.learn_shards(xcsmix.XCSFRegressor(seed=1), shards, n_jobs=1)
    >>> round(model.predict_one([np.pi / 2]), 1)
    1.0
    """
    import joblib

    _check_untrained(model)
    shards = _checked_shards(shards, target)
    files = [shard for shard in shards if isinstance(shard, str)]
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    seed, kind = parts_of(model).engine.seed, kind_of(type(model))
    seeds = np.random.SeedSequence(seed).generate_state(len(shards)).tolist()
    with joblib.Parallel(n_jobs=n_jobs) as parallel:
        # Read alike, a column cannot be a number in one shard and text in another.
        schema = None
        if files:
            [schema] = parallel([joblib.delayed(_recognise)(files[0], target, kind, ignore)])
        # Dask would scatter an array or a model passed bare, and lose it with its worker.
        jobs = [(i, model, seeds[i], shard, target, schema) for i, shard in enumerate(shards)]
        merged = merge(parallel(joblib.delayed(_learn_shard)(job) for job in jobs))
    parts_of(merged).engine.seed = seed
    if schema is not None:
        parts_of(merged).notes |= {"table": schema.to_dict(), "target": schema.target.name}
    return merged


def _check_untrained(model: Any) -> None:
    if not isinstance(model, SupervisedLearner):
        raise TypeError(f"model must be an XCSFRegressor or an XCSClassifier, not {model!r:.80}")
    if parts_of(model).engine.state is not None:
        raise ValueError(
            "the model has learned already, and each shard would count that again. "
            "Pass a new one, and merge the result with this"
        )


def _checked_shards(shards: Iterable[Any], target: str | None) -> list[Any]:
    if isinstance(shards, str | os.PathLike):
        raise TypeError("shards must be a list of files or of (X, y) pairs, not one file")
    checked: list[Any] = []
    for index, shard in enumerate(shards):
        if isinstance(shard, str | os.PathLike):
            if target is None:
                raise ValueError(f"shard {index} is a file, so name its target column with target=")
            # A worker that is reused keeps the folder that it started in.
            checked.append(os.path.abspath(shard))
        elif isinstance(shard, tuple | list) and len(shard) == 2:
            checked.append(tuple(shard))
        else:
            raise TypeError(f"shard {index} must be a file or a pair (X, y), not {shard!r:.80}")
    if not checked:
        raise ValueError("there are no shards")
    return checked


def _recognise(path: str, target: str, kind: str, ignore: list[str]) -> Any:
    from xcsmix.tables.options import ReadOptions
    from xcsmix.tables.table import open_table

    options = ReadOptions(ignore=ignore)
    with open_table(path, target=target, task=_TASKS[kind], options=options) as table:
        return table.schema


def _learn_shard(job: tuple[Any, ...]) -> Any:
    from xcsmix.tables.table import open_table

    index, template, seed, shard, target, schema = job
    model = copy.copy(template)
    parts_of(model).engine.seed = seed
    try:
        if isinstance(shard, str):
            with open_table(shard, target=target, schema=schema) as table:
                for batch in table:
                    model.learn_many(batch.features, batch.target, weights=batch.weights)
        else:
            model.learn_many(*shard)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"shard {index}: {error}") from error
    return model
