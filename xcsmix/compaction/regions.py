"""A tree's leaves as rules that stand alone, and the joining of neighbours."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from xcsmix.compaction.tree import CHANCE_CUT, Node, Tree
from xcsmix.core.data.records import Floats, Words
from xcsmix.core.xcs.population import ALL_SYMBOLS, OR_MISSING
from xcsmix.core.xcs.rows.stream import MISSING_BIN

MISSING = np.uint64(1 << MISSING_BIN)


class Region(NamedTuple):
    """Of a numeric feature, `allowed` says only whether it may be missing."""

    lower: Floats
    upper: Floats
    allowed: Words
    leaf: Node

    def condition(self, is_symbolic: np.ndarray) -> tuple[Floats, Floats, Words]:
        """Return the bounds and sets as the core reads them."""
        is_empty = (self.lower > self.upper) | (self.lower == np.inf)
        is_open = (self.lower == -np.inf) & (self.upper == np.inf)
        takes_gaps = self.allowed & MISSING > 0
        allowed = np.select(
            [is_symbolic | is_open, is_empty, takes_gaps],
            [self.allowed, MISSING, OR_MISSING],
            ALL_SYMBOLS,
        )
        lower, upper = np.where(is_empty, [[-np.inf], [np.inf]], [self.lower, self.upper])
        return lower, upper, allowed


def regions_of(tree: Tree) -> list[Region]:
    features = tree.sample.features
    far, every = np.full(features, np.inf), np.full(features, ALL_SYMBOLS)
    return list(_within(Region(-far, far, every, tree.root)))


def _within(region: Region) -> Iterator[Region]:
    if (cut := region.leaf.cut) is None:
        yield region
        return
    j = cut.feature
    first, second = (
        Region(region.lower.copy(), region.upper.copy(), region.allowed.copy(), side)
        for side in region.leaf.sides
    )
    if cut.symbols is None:
        first.upper[j] = min(cut.threshold, region.upper[j])
        second.lower[j] = max(np.nextafter(cut.threshold, np.inf), region.lower[j])
        (second if cut.gaps_go_first else first).allowed[j] &= ~MISSING
    else:
        first.allowed[j] &= cut.symbols
        second.allowed[j] &= ~cut.symbols
    yield from _within(first)
    yield from _within(second)


def joined(tree: Tree, loss_of: Callable[[list[Node]], float], spare: float) -> list[Region]:
    """Join regions that make a box together, if that pays or adds no more than `spare` loss.

    This mends a first cut that fell within one true piece.
    """
    regions, price, place = regions_of(tree), tree.cut_price, 0
    is_symbolic = tree.sample.is_symbolic[: tree.sample.features]
    while place < len(regions):
        one = regions[place]
        for other in _neighbours(one, regions[place + 1 :], is_symbolic):
            union = _union(tree, one, other, tree.price)
            harm = loss_of([union.leaf]) - loss_of([one.leaf, other.leaf])
            apart = one.leaf.cost(price) + other.leaf.cost(price)
            chance = CHANCE_CUT * union.leaf.loss / tree.sample.weights[union.leaf.rows].sum()
            if union.leaf.cost(price) <= apart + chance or harm < spare:
                regions = [union if r is one else r for r in regions if r is not other]
                spare -= max(harm, 0.0)
                break
        else:
            place += 1
    return regions


def _neighbours(one: Region, others: list[Region], is_symbolic: np.ndarray) -> list[Region]:
    if not others:
        return []
    lower, upper, allowed = (np.array([other[part] for other in others]) for part in range(3))
    differs = (lower != one.lower) | (upper != one.upper) | (allowed != one.allowed)
    touches = (lower == np.nextafter(one.upper, np.inf)) | (
        one.lower == np.nextafter(upper, np.inf)
    )
    fits = (differs.sum(axis=1) == 1) & (differs & (touches | is_symbolic)).any(axis=1)
    return [others[place] for place in np.flatnonzero(fits)]


def _union(tree: Tree, one: Region, other: Region, price: float) -> Region:
    larger = max(one.leaf, other.leaf, key=lambda leaf: len(leaf.rows))
    rows = np.union1d(one.leaf.rows, other.leaf.rows)
    depth = min(one.leaf.depth, other.leaf.depth) - 1
    return Region(
        np.minimum(one.lower, other.lower),
        np.maximum(one.upper, other.upper),
        one.allowed | other.allowed,
        tree.fit_leaf(rows, larger.formula, depth, price, len(rows)),
    )
