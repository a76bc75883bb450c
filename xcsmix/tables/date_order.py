"""Tells from the order of the rows which part of 19.03.01 is the day, where no cell shows it."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from xcsmix.tables.dates import orders_for, parse_date

_MOST_JUDGED = 1000
_FEWEST_MOMENTS = 13  # Twelve may as well be months as days.
_MOST_TURNS = 0.1  # of the steps, as where each station's series starts anew
_LEAP = 10  # usual steps
_DAY = 86_400
_DAY_FIRST = re.compile(r"\d\d?\W[a-zA-Z]{3,9}\W\d{4}")


def order_shown_by_rows(cells: Sequence[str]) -> str | None:
    """Return the one order under which the rows run steadily, forwards or backwards."""
    cells = [cell for cell, _ in groupby(cells)][:_MOST_JUDGED]
    # A cell such as 05.05.05 is the same in any order.
    if not (orders := next(filter(None, map(orders_for, cells[:_FEWEST_MOMENTS])), ())):
        return None
    if "mdy" not in orders and any(map(_DAY_FIRST.match, cells)):
        return "dmy"
    found = {order: _moments(cells, order) for order in orders}
    most = max(map(len, found.values()))
    found = {order: moments for order, moments in found.items() if len(moments) == most}
    if len(found) == 1:
        return next(iter(found))
    if min(len(np.unique(moments)) for moments in found.values()) < _FEWEST_MOMENTS:
        return None
    # Days that are taken for years run in order too, but over decades and on an odd day.
    tightest = min(np.ptp(moments) for moments in found.values())
    ranked = sorted(
        (_unsteadiness(moments), order)
        for order, moments in found.items()
        if np.ptp(moments) <= 2 * tightest or _mark_months(moments)
    )
    (turns, leaps), order = ranked[0]
    is_tied = len(ranked) > 1 and ranked[1][0] == (turns, leaps)
    return None if is_tied or turns > _MOST_TURNS else order


def _moments(cells: Sequence[str], order: str) -> np.ndarray:
    found = (parse_date(cell, order) for cell in cells)
    return np.array([moment for moment in found if moment is not None])


def _unsteadiness(moments: np.ndarray) -> tuple[float, float]:
    """Return the shares of the steps that go against the others, and that are far longer."""
    steps = np.diff(moments)
    steps = steps[steps != 0]
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    leaps = np.count_nonzero(abs(steps) > _LEAP * np.median(abs(steps)))
    return float(turns / len(steps)), float(leaps / len(steps))


def _mark_months(moments: np.ndarray) -> bool:
    """Whether each is the first day of its month, or each the last."""
    days = (moments // _DAY).astype("datetime64[D]")
    return any(
        (each == each.astype("datetime64[M]")).all()
        for each in (days, days + np.timedelta64(1, "D"))
    )
