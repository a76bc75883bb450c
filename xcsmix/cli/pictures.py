"""What --plot draws."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from xcsmix import plot
from xcsmix.cli.models import Model
from xcsmix.cli.stream import Stream, target_name
from xcsmix.plot.figures import pyplot
from xcsmix.plot.sampling import can_draw
from xcsmix.regressor import XCSFRegressor
from xcsmix.storage.atomic import replacing
from xcsmix.tables.options import printable
from xcsmix.tables.table import Batch, Table

_ROWS_DRAWN = 2000


class RowSample:
    """Evenly spaced rows from a stream of any length."""

    def __init__(self) -> None:
        self.rows: list[tuple[tuple, object]] = []
        self._seen = 0
        self._step = 1

    def add(self, batch: Batch) -> None:
        chosen = batch.select(slice(-self._seen % self._step, None, self._step))
        self.rows += zip(chosen.features.tolist(), chosen.target.tolist(), strict=True)
        self._seen += len(batch.lines)
        while len(self.rows) > _ROWS_DRAWN:
            self.rows, self._step = self.rows[::2], 2 * self._step


def draw_lesson(path: str, stream: Stream, model: Model, table: Table, sample: RowSample) -> None:
    """Draw the learning curve, and the model beside it if it has one or two numeric features."""
    names = [column.name for column in table.schema.features]
    X = [dict(zip(names, cells, strict=True)) for cells, _ in sample.rows]
    shows_fit = isinstance(model, XCSFRegressor) and can_draw(model, features=1)
    shows_map = can_draw(model, features=2)
    figure, axes = _panels(1 + (shows_fit or shows_map))
    _draw_curves(axes[0], stream, list(stream.scores))
    if shows_fit and isinstance(model, XCSFRegressor):
        plot.fit(model, X, [target for _, target in sample.rows], ax=axes[1])
        axes[1].set_ylabel(printable(target_name(table)), parse_math=False)
    elif shows_map:
        plot.rule_map(model, X, ax=axes[1])
    save(figure, path)


def draw_comparison(path: str, stream: Stream) -> None:
    """Draw each mixer's learning curve, and its score over the whole table."""
    names = sorted(stream.models, key=lambda name: stream.scores[name].loss())
    figure, (curves, bars) = _panels(2)
    _draw_curves(curves, stream, names)
    curves.get_legend().remove()  # The bars have the same colours.
    losses = np.nan_to_num([stream.scores[name].loss() for name in names])
    colours = [line.get_color() for line in curves.lines]
    bars.bar_label(bars.barh(names, losses, color=colours), fmt="%#.4g", padding=3)
    bars.set(xlabel="RMSE" if stream.task == "regression" else "error rate", xmargin=0.15)
    bars.spines[["top", "right"]].set_visible(False)
    bars.invert_yaxis()
    save(figure, path)


def save(figure: Any, path: str) -> None:
    """Write a picture whole, or leave the old one."""
    content = BytesIO()  # Given a file, the JPEG encoder would hide why a write failed.
    figure.savefig(content, format=Path(path).suffix[1:], dpi=120)
    with replacing(path) as file:
        file.write(content.getvalue())


def _panels(count: int) -> tuple[Any, Any]:
    figure = pyplot().figure(figsize=(1 + 5.5 * count, 4.4), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def _draw_curves(ax: Any, stream: Stream, names: list[str]) -> None:
    plot.learning_curve(
        {name: stream.scores[name].curve() for name in names},
        label="mean absolute error" if stream.task == "regression" else "error rate",
        step=stream.scores[names[0]].rows_per_point,
        ax=ax,
    )
