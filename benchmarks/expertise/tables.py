"""The results as Markdown tables."""

from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np

from benchmarks.expertise.f_test import win_tie_loss
from benchmarks.expertise.scoring import COMBINERS, METHODS, Score

Results = dict[str, list[dict[str, Score]]]  # data set -> fold -> method

# The slides' wins/ties/losses of row against column, both in the order of COMBINERS.
PUBLISHED = """
    0/20/0 0/19/1 3/17/0 3/17/0 3/15/2 4/14/2
    1/19/0 0/20/0 4/16/0 3/16/1 3/16/1 2/17/1
    0/17/3 0/16/4 0/20/0 0/17/3 0/18/2 2/16/2
    0/17/3 1/16/3 3/17/0 0/20/0 2/15/3 2/16/2
    2/15/3 1/16/3 2/18/0 3/15/2 0/20/0 3/17/0
    2/14/4 1/17/2 2/16/2 2/16/2 0/17/3 0/20/0
"""


def report(results: Results, experts: Sequence[str]) -> str:
    sections = {
        "Test accuracy in %, and in brackets the experts run for a row": _accuracies(results),
        "Wins/ties/losses of row against column, and in brackets the slides'": _duels(results),
        "Each expert's share of the vote in %, and in brackets its accuracy where it was chosen": (
            _usage(results, experts)
        ),
    }
    return "\n\n".join(f"{title}\n\n{body}" for title, body in sections.items())


def _accuracies(results: Results) -> str:
    def row(title: str, sets: Results) -> list[str]:
        return [title] + [
            f"{100 * _gather(sets, method, 'accuracy').mean():.2f} "
            f"({_gather(sets, method, 'run').sum(axis=2).mean():.1f})"
            for method in METHODS
        ]

    rows = [row(name, {name: folds}) for name, folds in results.items()]
    return _markdown(["data set", *METHODS], [*rows, row("mean", results)])


def _duels(results: Results) -> str:
    accuracy = {method: _gather(results, method, "accuracy") for method in METHODS}
    counts = {(a, b): win_tie_loss(accuracy[a], accuracy[b]) for a, b in permutations(METHODS, 2)}
    cells = {pair: "/".join(map(str, count)) for pair, count in counts.items()}
    published = np.reshape(PUBLISHED.split(), (len(COMBINERS), -1))
    pairs = list(permutations(COMBINERS, 2))
    for a, b in pairs:
        cells[a, b] += f" ({published[COMBINERS.index(a), COMBINERS.index(b)]})"
    rows = [[a, *(cells.get((a, b), "") for b in METHODS)] for a in COMBINERS]
    ties = sum(counts[pair][1] for pair in pairs) // 2
    comparisons = len(pairs) * len(results) // 2
    return f"{_markdown(['', *METHODS], rows)}\n\nTies among combiners: {ties} of {comparisons}"


def _usage(results: Results, experts: Sequence[str]) -> str:
    def column(method: str) -> list[str]:
        weight = _gather(results, method, "weight").mean(axis=(0, 1))
        right = _gather(results, method, "right").mean(axis=(0, 1))
        return [
            f"{100 * w:.1f} ({100 * r / w:.0f})" if w else "0"
            for w, r in zip(weight, right, strict=True)
        ]

    return _markdown(["expert", *COMBINERS], zip(experts, *map(column, COMBINERS), strict=True))


def _gather(results: Results, method: str, field: str) -> np.ndarray:
    """Return one field of the scores, as (data sets, folds) or (data sets, folds, experts)."""
    return np.array([[getattr(f[method], field) for f in folds] for folds in results.values()])


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
