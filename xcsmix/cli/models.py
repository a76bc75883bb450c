"""Makes and loads the command's models, and says how a table must be read for each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import xcsmix
from xcsmix.classifier import XCSClassifier
from xcsmix.learners.base import made_of, parts_of
from xcsmix.regressor import XCSFRegressor
from xcsmix.tables.missing_codes import ROWS_TO_SHOW_RANGE
from xcsmix.tables.schema import Column, Schema

Model = XCSFRegressor | XCSClassifier


def new_model(task: str, mixing: str | None, options: dict[str, Any]) -> Model:
    learner: Any = XCSFRegressor if task == "regression" else XCSClassifier
    try:
        return learner(mixing, **{"seed": 0} | options)
    except TypeError as error:  # A value of the wrong type, from --set.
        raise ValueError(str(error)) from None


def as_answering(model: XCSFRegressor) -> XCSFRegressor:
    """Return the model as it answers the next row: under a delay, as it was that long ago."""
    parts = parts_of(model)
    return made_of(XCSFRegressor, replace(parts, engine=parts.engine.answering))


def note_table(model: Model, schema: Schema) -> None:
    """Keep with the model how its table was read."""
    notes = parts_of(model).notes
    notes["table"] = schema.to_dict()
    notes["target"] = schema.target.name if schema.target else ""
    note_dates(model, schema)


def note_dates(model: Model, schema: Schema) -> None:
    """The table gives the model its dates as seconds, but rules should show them as dates."""
    parts = parts_of(model)
    names = {column.name for column in schema.features if column.kind == "date"}
    parts.columns = parts.columns.with_dates(
        j for j, key in enumerate(parts.columns.keys) if key in names and parts.columns.numeric[j]
    )


def load_model(path: str) -> Model:
    model = xcsmix.load(path)
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds an agent, which does not read tables")
    if not parts_of(model).columns.n_known:
        raise ValueError(f"{path} holds a model that has learned nothing")
    return model


def schema_of(model: Model) -> Schema:
    """Return what `learn` decided, or else what a model made in Python shows of its columns."""
    columns = parts_of(model).columns.without_spares()
    names = [name if isinstance(name, str) else "" for name in columns.keys]
    if "table" in parts_of(model).notes:
        schema = Schema.from_dict(parts_of(model).notes["table"])
        # Python may have taught the model other columns since.
        if sorted(schema.feature_names) == sorted(names):
            return schema
    kinds = [
        "text" if is_text else "numeric" if is_numeric else "empty"
        for is_text, is_numeric in zip(columns.categorical, columns.numeric, strict=True)
    ]
    features = [Column(name, kind) for name, kind in zip(names, kinds, strict=True)]
    if isinstance(model, XCSFRegressor):
        return Schema(features, Column("", "numeric"), "regression")
    is_numbered = model.classes_.dtype.kind in "biuf"
    return Schema(features, Column("", "numeric" if is_numbered else "text"), "classification")


def categories_of(model: Model) -> dict[str, Sequence[str]]:
    """Return the categories that the model knows of each column, its target's included."""
    columns, target = parts_of(model).columns, schema_of(model).target
    known: dict[str, Sequence[str]] = dict(
        zip(map(str, columns.keys), columns.categories, strict=True)
    )
    if isinstance(model, XCSClassifier) and target:
        known[target.name] = [str(label) for label in model.classes_]
    return known


def ranges_of(model: Model) -> dict[str, tuple[float, float]]:
    """Return the least and the greatest number that the model has learned of each column."""
    parts, target = parts_of(model), schema_of(model).target
    state = parts.engine.ready_state
    if state.stream.time < ROWS_TO_SHOW_RANGE:
        return {}
    ends = zip(
        map(str, parts.columns.keys), state.stream.lowest, state.stream.highest, strict=False
    )
    ranges = {name: (low, high) for name, low, high in ends if low < high}
    if isinstance(model, XCSFRegressor) and target:
        stored = state.stream.window_y[0, : state.stream.time]
        ranges[target.name] = stored.min(), stored.max()
    return ranges
