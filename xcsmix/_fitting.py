"""Several passes over a finite table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from xcsmix._parameters import Range, check

if TYPE_CHECKING:
    from xcsmix._supervised import Callback, SupervisedLearner

SETTLING_ROWS = 50_000
PATIENCE = 3


def fit_table(
    model: "SupervisedLearner",
    X: Any,
    y: Any,
    passes: int | None,
    validation: tuple[Any, Any] | None,
    callback: "Callback | None",
) -> None:
    if passes is not None:
        passes = check("passes", passes, Range(int, 1))
    with model._undone_on_error():
        model._start_afresh()
        inputs, targets = model._encode(X, y)
        columns, known = inputs[-1][1], targets[-1][1]
        rows, Y = columns.encode_rows(X, False)[0][0], known.encode_known(y)
        if len(rows) == 0:
            raise ValueError("fit needs at least one row")
        evolves = model._options["evolves"]
        random = np.random.default_rng(model._seed)
        for _ in range(passes or (-(-SETTLING_ROWS // len(rows)) if evolves else 1)):
            order = random.permutation(len(rows)) if evolves else slice(None)
            model._learn_blocks([(rows[order], columns)], [(Y[order], known)], callback)
