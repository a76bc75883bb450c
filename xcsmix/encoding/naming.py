"""Which column of an input is which feature, and taking up new names."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np

from xcsmix._limits import MAX_FEATURES
from xcsmix.encoding.features import Features
from xcsmix.encoding.inputs import Table, name_order, refuse_too_many_features
from xcsmix.encoding.room import room_for

Known = TypeVar("Known", bound=Features)


def align(
    features: Known, table: Table, learning: bool, shape: tuple[int, ...], row: int = 0
) -> tuple[Known, dict[int, int]]:
    """Return the features with any new ones, and each feature's column in `table`."""
    if table.names is None or goes_by_position(features, table):
        features = features if features.n_known else _unnamed(features, shape[-1])
        check_positional(features, shape)
        return features, {position: position for position in range(shape[-1])}
    features = _with_new_names(features, table, row) if learning else features
    positions = features.positions
    return features, {positions[name]: i for i, name in enumerate(table.names) if name in positions}


def goes_by_position(features: Features, table: Table) -> bool:
    """Whether a frame counts as an array, since it or the model has no names of its own."""
    names, positions = table.names or (), features.positions
    if not table.ordered or (positions and all(name in positions for name in names)):
        return False
    if features.names is None and positions:
        return True
    return list(names) == list(range(len(names))) and not any(name in positions for name in names)


def refuse_strangers(features: Features, names: Collection[Hashable], what: str) -> None:
    """An input that shares no name with the model is a mistake, unless rows are sparse."""
    is_sparse = features.absent_is_zero or features.n_known == MAX_FEATURES
    may_be_strange = is_sparse and features.names is not None
    if names and not may_be_strange and features.positions.keys().isdisjoint(names):
        raise ValueError(
            f"{what} has none of the model's features: it has {some(names)}, "
            f"and the model has {some(features.known_keys)}"
        )


def check_positional(features: Features, shape: tuple[int, ...]) -> None:
    """`shape` is that of one row, x, or of a table, X."""
    what = "x" if len(shape) == 1 else "X"
    if shape[-1] != features.n_known:
        raise shape_error(features, what, shape)
    if not features.ordered and features.known_keys != tuple(range(features.n_known)):
        raise ValueError(
            f"{what} has no feature names, but the model learned its features by name and "
            f"in no order. Pass a mapping or a data frame with {some(features.known_keys)}"
        )


def shape_error(features: Features, what: str, shape: tuple[int, ...]) -> ValueError:
    width = features.n_known or "n_features"
    needed = f"({width},)" if what == "x" else f"(n_rows, {width})"
    return ValueError(f"{what} has shape {shape}, but the model needs {needed}")


def _unnamed(features: Known, width: int) -> Known:
    if not width:
        raise ValueError("row 0 has no features")
    refuse_too_many_features(width)
    return replace(features, names=None, ordered=True).with_width(width)


def _with_new_names(features: Known, table: Table, row: int) -> Known:
    known = features.known_keys
    new = [name for name in table.names or () if name not in features.positions]
    if not new:
        # The core needs a feature, so an empty first row leaves a spare one.
        return features if features.n_features else replace(features, names=()).with_width(1)
    if features.names is None and known:
        raise ValueError(
            f"row {row}, column {new[0]!r}: the model's features have no names, "
            f"so pass a sequence of shape ({features.n_features},)"
        )
    is_cut = len(known) + len(new) > MAX_FEATURES
    if is_cut and (table.ordered or not features.absent_is_zero):  # Only a vocabulary may be cut.
        raise ValueError(
            f"row {row}: {len(known) + len(new):,} features are more than the limit of "
            f"{MAX_FEATURES:,}. Leave some out, or hash their names to fewer"
        )
    if len(known) == MAX_FEATURES and features.has_left_out_names:
        return features
    new = new if table.ordered else sorted(new, key=name_order)
    names = (*known, *map(_plain, new))[:MAX_FEATURES]
    ordered = (table.ordered and features.ordered) or len(names) == 1
    width = features.n_features
    if len(names) > width:
        width = len(names) if ordered or not known else room_for(len(names), MAX_FEATURES)
    named = replace(features, names=names, ordered=ordered, has_left_out_names=is_cut)
    return named.with_width(width)


def _plain(name: Hashable) -> Hashable:
    return name.item() if isinstance(name, np.str_ | np.integer) else name


def some(names: Collection[Hashable]) -> str:
    return ", ".join(map(repr, islice(names, 8))) + (", ..." if len(names) > 8 else "")
