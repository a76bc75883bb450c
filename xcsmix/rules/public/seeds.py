"""What the rules that seed a model have made known, which it may show before it has rows."""

from collections.abc import Hashable, Sequence

import numpy as np

from xcsmix.core.xcs.rows.stream import NUMERIC_BINS, SURVEY_ROWS
from xcsmix.core.xcs.rows.window import TARGET_MEMORY
from xcsmix.encoding.columns import Columns
from xcsmix.rules.public.evidence import inner_range
from xcsmix.rules.public.provenance import Provenance, tag
from xcsmix.rules.reader import FEWEST_ROWS, MISSING
from xcsmix.storage.model_file import Arrays

FORMER_ROWS = 20  # of a class in old rules, whose rows cannot be told from their copies


def provenance_of_seed(
    arrays: Arrays,
    columns: Columns,
    labels: Sequence[Hashable],
    window: int,
    age: int,
    is_public: bool,
) -> Provenance:
    """Rules that are not public may hold rows and rare names, and say little of their counts."""
    if is_public:
        names = [tag(key, None) for key in columns.keys] + [tag(label) for label in labels]
        for key, known in zip(columns.keys, columns.categories, strict=True):
            names += [tag(key, name) for name in known]
    else:
        names = _frequent_categories(arrays, columns, min(age // 2, window, SURVEY_ROWS))
        names += _frequent_classes(arrays, labels, age)
    ranges = set()
    for j in np.flatnonzero((arrays["span"] > 0) & (arrays["symbol_count"] == 0)):
        edges = arrays["bin_edges"][j]
        ends = edges[[0, -1]].tolist() if is_public else inner_range(edges)
        ranges.add((tag(columns.keys[j], None), min(ends), max(ends)))
    return Provenance(0, frozenset(names), frozenset(ranges), is_public)


def _frequent_categories(arrays: Arrays, columns: Columns, sampled: int) -> list[str]:
    """The edges are evenly spaced in a sorted sample, so a run of them is a count of rows."""
    names = []
    for j, known in enumerate(columns.categories):
        if arrays["symbols_seen"][j] & MISSING:  # then the sample may have been of a single row
            continue
        edges = arrays["bin_edges"][j]
        for code, name in enumerate(known):
            if 1 + (np.count_nonzero(edges == code) - 1) * sampled // NUMERIC_BINS >= FEWEST_ROWS:
                names.append(tag(columns.keys[j], name))
    return names


def _frequent_classes(arrays: Arrays, labels: Sequence[Hashable], age: int) -> list[str]:
    """A class's mean target is its share of the latest rows, unless those had weights."""
    if arrays["mean_weight"] not in (0, 1):
        return []
    rows = arrays["target_mean"] * min(age, TARGET_MEMORY)
    return [tag(label) for label, count in zip(labels, rows, strict=False) if count >= FORMER_ROWS]
