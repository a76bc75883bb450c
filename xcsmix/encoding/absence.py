"""When a name that an input lacks is no missing value: it was renamed, or it stands for 0."""

from collections.abc import Callable, Collection, Hashable

import numpy as np

from xcsmix.encoding.features import Features
from xcsmix.encoding.naming import some

# Gives the rows that a model keeps, with a row for each feature. Few calls need them.
Stored = Callable[[], np.ndarray]

FEWEST_ROWS = 50  # to judge by
# Of the rows. What is in more is no sparse flag, count or amount.
FLAG_SHARE, COUNT_SHARE, RARE_SHARE = 0.9, 0.5, 0.4
MANY_RARE = 10
TOGETHER_SHARE = 0.8  # of the rare features


def nothing_stored() -> np.ndarray:
    return np.empty((0, 0))


def refuse_renamed(
    features: Features,
    names: Collection[Hashable],
    what: str,
    stored: Stored | None,
    is_table: bool = False,
    is_frame: bool = False,
) -> None:
    """Refuse an input that brings a new name in place of a feature that it should have.

    That is one of the same name but for its spelling, any column of the frames that the model
    has learned, or one that is in all its `stored` rows. Those say little of a single row
    while they are few, since a stream's keys come and go.
    """
    strangers = [name for name in names if name not in features.positions]
    if features.absent_is_zero or features.names is None or not strangers:
        return
    if not (absent := features.awaited.difference(names)):
        return
    for name in strangers:
        if misspelt := [key for key in features.spelt_like(name) if key in absent]:
            raise _renamed_error(what, misspelt, [name])
    if stored is None:
        return
    lacking = sorted(absent, key=features.positions.__getitem__)
    if not (is_frame and features.ordered):
        fewest = 0 if is_table or features.ordered else FEWEST_ROWS
        lacking = _never_missing(features, lacking, stored(), fewest)
    if lacking:
        raise _renamed_error(what, lacking, strangers)


def refuse_sparse(features: Features, rows: np.ndarray, absent: Collection[Hashable]) -> None:
    """Refuse `absent` keys among numbers that are often missing and never 0.

    It takes two that look like flags or counts, or many rare ones of any kind.
    """
    if len(rows) < FEWEST_ROWS:
        return
    places = np.flatnonzero(np.array(features.numeric) & ~(rows == 0).any(axis=0))
    values = rows[:, places]
    is_present = ~np.isnan(values)
    share = is_present.mean(axis=0)
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    is_count = (least == 1) & ~(values % 1 > 0).any(axis=0)
    is_count &= share < np.where(most == 1, FLAG_SHARE, COUNT_SHARE)
    is_rare = share < RARE_SHARE
    # If one row has nearly all of them, they are readings that began late or were lost.
    are_scattered = is_present[:, is_rare].sum(axis=1).max() <= TOGETHER_SHARE * is_rare.sum()
    is_vocabulary = are_scattered and is_rare.sum() >= max(MANY_RARE, features.n_known / 2)
    names = [features.keys[j] for j in places[is_rare if is_vocabulary else is_count]]
    if len(names) >= 2 and any(name in absent for name in names):
        raise ValueError(
            f"the rows look sparse: {some(names)} are often absent, and never 0. If an absent key "
            'means 0, as in a bag of words, make the model with absent="zero". If its value is '
            'unknown, make it with absent="missing", or pass None'
        )


def _never_missing(
    features: Features, keys: list[Hashable], stored: np.ndarray, fewest_rows: int
) -> list[Hashable]:
    if not stored.size:  # as in a model made from rules
        return keys
    if stored.shape[1] < fewest_rows:
        return []
    places = np.array([features.positions[key] for key in keys])
    for rows in (slice(FEWEST_ROWS), slice(None)):  # The first few rows rule most of them out.
        places = places[~np.isnan(stored[places, rows]).any(axis=1)]
    return [features.keys[j] for j in places]


def _renamed_error(what: str, lacking: list[Hashable], strangers: list[Hashable]) -> ValueError:
    return ValueError(
        f"{what} lacks {some(lacking)}, and has {some(strangers)}, which the model does not know. "
        "If a column was renamed, give it its old name. If its value is missing, pass it as None"
    )
