"""Ranks predictors by their scores over several seeds, and tells a lead from a tie."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xcsmix.evaluation.scores import Measures, Score, loss

# Student's t at 5%, two-sided, for two groups of so many seeds. Later values lie below the last.
_CRITICAL_T = {2: 4.30, 3: 2.78, 4: 2.45, 5: 2.31, 6: 2.23, 10: 2.10, 20: 2.02}


class Standing(NamedTuple):
    """Means over the seeds. `leads` holds for the best, and for all that tie with it."""

    measures: Measures
    curve: np.ndarray
    spread: float  # The standard deviation of the main score.
    leads: bool = False


def rank(runs: Mapping[str, Sequence[Score]]) -> dict[str, Standing]:
    """Return each predictor's standing, from the best down."""
    standings = {name: _averaged(scores) for name, scores in runs.items()}
    names = sorted(standings, key=lambda name: loss(standings[name].measures))
    best, seeds = standings[names[0]], len(runs[names[0]])
    return {
        name: standings[name]._replace(leads=not _is_behind(standings[name], best, seeds))
        for name in names
    }


def _averaged(scores: Sequence[Score]) -> Standing:
    each = [score.measures() for score in scores]
    means = {key: float(np.mean([measures[key] for measures in each])) for key in each[0]}
    spread = float(np.std(list(map(loss, each)), ddof=1)) if len(each) > 1 else math.nan
    return Standing(means, np.mean([score.curve() for score in scores], axis=0), spread)


def _is_behind(other: Standing, best: Standing, seeds: int) -> bool:
    gap = loss(other.measures) - loss(best.measures)
    if seeds == 1:
        return gap > 0
    critical = _CRITICAL_T[max(count for count in _CRITICAL_T if count <= seeds)]
    return gap > critical * math.hypot(other.spread, best.spread) / math.sqrt(seeds)
