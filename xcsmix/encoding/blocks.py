"""Encoded rows in blocks, within which the core need not take up a new or a text feature.

Each block comes with the features as they are after its last row.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from xcsmix.encoding.features import Features
from xcsmix.encoding.naming import Known


def grouped(rows: Iterable[tuple[np.ndarray, Known]]) -> list[tuple[np.ndarray, Known]]:
    """Stack rows that were encoded one by one."""
    blocks = []
    for _, group in groupby(rows, lambda pair: (pair[1].n_known, pair[1].categorical)):
        encoded, features = zip(*group, strict=True)
        blocks.append((np.array(encoded), features[-1]))
    return blocks


def split(encoded: np.ndarray, first: Known, final: Known) -> list[tuple[np.ndarray, Known]]:
    """Cut a table that was encoded column by column, before each feature's first text."""
    first_values = np.isnan(encoded).argmin(axis=0)
    turned = first_values[np.greater(final.categorical, first.categorical)]
    blocks, features = [], first
    for start, stop in pairwise(sorted({0, len(encoded), *turned})):
        block = encoded[start:stop]
        features = final if stop == len(encoded) else _after(features, block, final)
        blocks.append((block, features))
    return blocks


def joined(blocks: list[tuple[np.ndarray, Known]], final: Features) -> np.ndarray:
    """Stack the blocks as if the `final` features had been known from the start."""
    whole, done = np.tile(final.absent_row, (sum(len(block) for block, _ in blocks), 1)), 0
    for block, features in blocks:
        table, done = whole[done : done + len(block)], done + len(block)
        was_text = np.array(features.with_width(final.n_features).categorical)
        is_kept = (was_text == final.categorical)[: block.shape[1]]
        np.copyto(table[:, : len(is_kept)], block[:, : len(is_kept)], where=is_kept)
    return whole


def _after(features: Known, block: np.ndarray, final: Known) -> Known:
    """Return the part of `final` that is known once `block` has followed these features."""
    numeric, categories = list(features.numeric), list(features.categories)
    for position, largest in enumerate(np.fmax.reduce(block, axis=0)):
        if not np.isnan(largest):
            numeric[position] = final.numeric[position]
        if not np.isnan(largest) and final.categorical[position]:
            known = max(len(categories[position]), int(largest) + 1)
            categories[position] = final.categories[position][:known]
    dates = frozenset(j for j in final.dates if numeric[j])
    return replace(final, numeric=tuple(numeric), categories=tuple(categories), dates=dates)
