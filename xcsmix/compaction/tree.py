"""A partition of the inputs, grown by cuts, with a formula in each leaf.

Its cost is the loss on the sample plus a price for each term and test that must be written.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from xcsmix.compaction.cuts import Cut, best_place
from xcsmix.compaction.formula import TRIAL_ROWS, Formula, fit_formula
from xcsmix.compaction.sample import Sample
from xcsmix.core.data.records import Floats, Integers

TERM_SHARE = 0.004  # a term's price is this share of the loss,
SHARE_POWER = 0.52  # over this power of the number of leaves,
LEAST_PRICE = 2.0  # or at least the loss of so many rows
CUT_DISCOUNT = 0.25
EXACT = 1e-6  # a loss of this share of the target's variance is none
EXACT_CLASSES = 1e-3
TEST_SIZE = 1.0  # beside a term's 1
CHANCE_CUT = 6.0  # what a cut must gain, in residual variances
LEAST_WEIGHT, LEAST_SHARE = 12.0, 0.004  # a leaf's rows must have one or the other
SLACK = 0.5  # of a term's price, for a shorter threshold

Proposer = Callable[[Sample, Integers, Formula], list[Cut]]


@dataclass(eq=False)
class Node:
    rows: Integers
    formula: Formula  # of a node that is cut, the one that it had as a leaf
    loss: float
    depth: int = 0
    cut: Cut | None = None
    sides: tuple["Node", ...] = ()
    offer: "Node | None" = None  # this leaf as it would be after its best cut; itself if none pays

    def walk(self) -> Iterator["Node"]:
        yield self
        for side in self.sides:
            yield from side.walk()

    @property
    def leaves(self) -> list["Node"]:
        return [node for node in self.walk() if not node.sides]

    @property
    def is_twig(self) -> bool:
        return bool(self.sides) and not any(side.sides for side in self.sides)

    def cost(self, price: float) -> float:
        if self.sides:
            return sum(side.cost(price) for side in self.sides)
        size = 1 + self.formula.size * self.formula.crowding + TEST_SIZE * self.depth
        return self.loss + price * size

    def uncut(self) -> "Node":
        return Node(self.rows, self.formula, self.loss, self.depth)

    def losses(self, sample: Sample, rows: Integers) -> Floats:
        """Return what each of these rows would lose here."""
        if self.cut is None:
            return self.formula.losses(sample, rows)
        is_first, losses = self.cut.goes_first(sample, rows), np.empty(len(rows))
        for side, is_own in zip(self.sides, (is_first, ~is_first), strict=True):
            losses[is_own] = side.losses(sample, rows[is_own])
        return losses

    def become(self, other: "Node") -> None:
        vars(self).update(vars(other))

    def copy(self) -> "Node":
        sides = tuple(side.copy() for side in self.sides)
        return Node(self.rows, self.formula, self.loss, self.depth, self.cut, sides)


class Tree:
    def __init__(self, sample: Sample, planned: int = 1) -> None:
        self.sample, rows = sample, sample.all_rows
        mean = Formula.mean(sample, rows)
        self.root = Node(rows, mean, float(mean.losses(sample, rows).sum()))
        self.planned = planned  # leaves, by which the price is set from the start
        for _ in range(2):
            self.root = self.fit_leaf(rows, self.root.formula, 0, self.price)

    def __len__(self) -> int:
        return len(self.root.leaves)

    @property
    def loss(self) -> float:
        return sum(leaf.loss for leaf in self.root.leaves)

    @property
    def price(self) -> float:
        """What a term must gain to enter a formula."""
        return self._price(TERM_SHARE)

    @property
    def cut_price(self) -> float:
        """What a term counts for in judging a cut, which adds rules but lengthens them little."""
        return self._price(CUT_DISCOUNT * TERM_SHARE)

    def _price(self, share: float) -> float:
        weight = self.sample.weights.sum()
        exact = EXACT_CLASSES if self.sample.one_hot else EXACT
        share /= max(len(self), self.planned) ** SHARE_POWER
        return max(self.loss, exact * weight) * max(share, LEAST_PRICE / weight)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.root = self.root.copy()
        return twin

    def grow(self, size: int, propose: Proposer) -> None:
        """Make the cut that pays best, until there are `size` leaves or none pays."""
        while len(self) < size:
            price, leaves = self.price, self.root.leaves
            for leaf in leaves:
                leaf.offer = leaf.offer or self._best_offer(leaf, propose, price)
            price = self.cut_price
            gains = [leaf.cost(price) - (leaf.offer or leaf).cost(price) for leaf in leaves]
            if max(gains) <= 0:
                return
            best = leaves[int(np.argmax(gains))]
            best.become(best.offer or best)

    def grow_blindly(self, size: int, propose: Proposer) -> None:
        """Cut the leaf of most loss as proposed, whether or not that pays at once."""
        while len(self) < size:
            price = self.price
            leaves = [leaf for leaf in self.root.leaves if leaf.offer is not leaf]
            worst = max(leaves, key=lambda leaf: leaf.loss, default=None)
            if worst is None or worst.loss < price:
                return
            cuts = propose(self.sample, worst.rows, worst.formula)
            offer = self._cut(worst, cuts[0], price) if cuts else None
            worst.offer = worst
            worst.become(offer or worst)

    def prune(self, size: int) -> None:
        """Undo the cuts that do not pay, and the least paying until there are `size` leaves."""
        price = self.cut_price
        for node in reversed(list(self.root.walk())):
            if node.sides and self._gain(node, price) <= 0:
                node.cut, node.sides = None, ()
        while self.root.sides:
            undoings = (
                undoing for node in self.root.walk() for undoing in self._undoings(node, price)
            )
            gain, node, heir = min(undoings, key=lambda undoing: undoing[0])
            if gain > 0 and len(self) <= size:
                return
            rows = node.rows
            node.become(heir)
            self._reroute(node, rows, heir.depth - bool(heir.sides))

    def _undoings(self, node: Node, price: float) -> Iterator[tuple[float, Node, Node]]:
        """Yield each way to have one leaf less here: what the cut gains, and what would replace it.

        A cut that has slid aside, or that later ones have made needless, is not the last of its
        branch. Its leaf's rows then go to the other side.
        """
        if node.is_twig:
            yield self._gain(node, price), node, node.uncut()
            return
        for leaf, other in zip(node.sides, node.sides[::-1], strict=True):
            if not leaf.sides:
                saved = other.losses(self.sample, leaf.rows).sum() - leaf.cost(price)
                chance = CHANCE_CUT * leaf.loss / self.sample.weights[leaf.rows].sum()
                yield saved - chance - price * TEST_SIZE * len(other.leaves), node, other

    def _reroute(self, node: Node, rows: Integers, depth: int) -> None:
        if len(rows) != len(node.rows):
            node.rows, node.loss = rows, float(node.formula.losses(self.sample, rows).sum())
        node.depth, node.offer = depth, None
        if node.cut is not None:
            is_first = node.cut.goes_first(self.sample, rows)
            for side, is_own in zip(node.sides, (is_first, ~is_first), strict=True):
                self._reroute(side, rows[is_own], depth + 1)

    def reset(self, sample: Sample) -> None:
        """Go over to another sample of the same rows, and fit every formula to it afresh."""
        self.sample, price = sample, self.price
        for node in self.root.walk():
            fresh = self.fit_leaf(node.rows, node.formula, node.depth, price)
            node.formula, node.loss, node.offer = fresh.formula, fresh.loss, None

    def refine(self, in_full: bool = False) -> None:
        """Move each cut to where its two sides are best told apart, and refit what that changes.

        `in_full` refits every leaf, and on all its rows.
        """
        self._refine(self.root, self.root.rows, self.price, in_full)

    def _refine(self, node: Node, rows: Integers, price: float, in_full: bool) -> None:
        if in_full or not np.array_equal(rows, node.rows):
            node.rows, node.loss = rows, float(node.formula.losses(self.sample, rows).sum())
            node.offer = None
            if not (in_full and node.sides):
                self._refit(node, price, len(rows) if in_full else TRIAL_ROWS)
        if node.cut is None:
            return
        for cut in (self._placed(node, price), node.cut):
            if parts := self._divide(rows, cut):
                node.cut = cut
                for side, part in zip(node.sides, parts, strict=True):
                    self._refine(side, part, price, in_full)
                return
        node.cut, node.sides = None, ()
        self._refit(node, price, len(rows))

    def _refit(self, node: Node, price: float, most: int) -> None:
        """Keep the old formula if the search finds no better one."""
        fresh = self.fit_leaf(node.rows, node.formula, node.depth, price, most)
        if fresh.cost(price) <= node.uncut().cost(price):
            node.formula, node.loss = fresh.formula, fresh.loss

    def _placed(self, node: Node, price: float) -> Cut:
        assert node.cut is not None
        first, second = (side.losses(self.sample, node.rows) for side in node.sides)
        return best_place(self.sample, node.rows, node.cut, first - second, SLACK * price)

    def _gain(self, node: Node, price: float) -> float:
        """Return what a node's cuts save, beyond what chance would."""
        leaves = node.leaves
        variance = sum(leaf.loss for leaf in leaves) / self.sample.weights[node.rows].sum()
        saved = node.uncut().cost(price) - node.cost(price)
        return saved - CHANCE_CUT * variance * (len(leaves) - 1)

    def _best_offer(self, leaf: Node, propose: Proposer, price: float) -> Node:
        if leaf.loss < price:
            return leaf
        cuts = propose(self.sample, leaf.rows, leaf.formula)
        offers = [offer for cut in cuts if (offer := self._cut(leaf, cut, price))]
        if not offers:
            return leaf
        best = min(offers, key=lambda offer: offer.cost(price))
        self._refine(best, best.rows, price, False)
        return best if best.sides and self._gain(best, self.cut_price) > 0 else leaf

    def _cut(self, leaf: Node, cut: Cut, price: float) -> Node | None:
        parts = self._divide(leaf.rows, cut)
        sides = tuple(self.fit_leaf(part, leaf.formula, leaf.depth + 1, price) for part in parts)
        return Node(leaf.rows, leaf.formula, leaf.loss, leaf.depth, cut, sides) if sides else None

    def _divide(self, rows: Integers, cut: Cut) -> tuple[Integers, ...]:
        """Return each side's rows, or nothing if one has too few."""
        is_first = cut.goes_first(self.sample, rows)
        parts = rows[is_first], rows[~is_first]
        weights = self.sample.weights
        least = max(min(LEAST_WEIGHT, LEAST_SHARE * weights.sum()), 1.0)
        return parts if min(weights[part].sum() for part in parts) >= least else ()

    def fit_leaf(
        self, rows: Integers, earlier: Formula, depth: int, price: float, most: int = TRIAL_ROWS
    ) -> Node:
        formula = fit_formula(self.sample, rows, price, earlier, most)
        return Node(rows, formula, float(formula.losses(self.sample, rows).sum()), depth)
