"""The best that an agent with perfect memory can do in a maze whose moves do not slip.

A belief lists where the agent now is for each start cell that fits all it has seen and done.
"""

from collections import defaultdict
from collections.abc import Iterable

from xcsmix.envs._grid import MOVES, Grid
from xcsmix.envs._history import advanced, begun

Belief = tuple[int, ...]

MOST_BELIEFS = 50_000
DEEPEST = 3  # memory that is chosen unasked


def depth_for(rows: Iterable[str]) -> int:
    """Return the depth of `History` for an aliased layout.

    Where one step is too little for the best paths, two may do for them and not for the detours
    that learning takes, as in Maze10.
    """
    try:
        return 1 if Beliefs(Grid("\n".join(rows))).is_enough(1) else DEEPEST
    except ValueError:  # too large to search
        return DEEPEST


class Beliefs:
    """Every belief that can arise, with its least total of steps to food."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._views = [view.tobytes() for view in grid.views]
        self._starts = self._split(range(len(grid.cells)))
        self._outcomes = self._explore()
        self._steps = dict.fromkeys(self._outcomes, 0)
        is_settled = False
        while not is_settled:  # value iteration, from below
            is_settled = True
            for belief, steps in self._steps.items():
                self._steps[belief] = len(belief) + min(self._remaining(belief))
                is_settled &= self._steps[belief] == steps

    @property
    def mean_steps(self) -> float:
        return sum(self._steps[belief] for belief in self._starts) / len(self._grid.cells)

    def is_enough(self, depth: int) -> bool:
        """Return whether a `History` this deep tells apart the beliefs on the best paths."""
        meanings: dict[tuple, Belief] = {}
        paths = [(start, begun(self._views[start[0]], None, depth)) for start in self._starts]
        for belief, entries in paths:
            if meanings.setdefault(entries, belief) != belief:
                return False
            remaining = self._remaining(belief)
            move = remaining.index(min(remaining))
            for after in self._outcomes[belief][move]:
                view = self._views[after[0]]
                is_new = view != entries[0]
                paths.append((after, advanced(entries, move, view) if is_new else entries))
        return True

    def _explore(self) -> dict[Belief, list[list[Belief]]]:
        successors, waiting = self._grid.successors.tolist(), list(self._starts)
        outcomes: dict[Belief, list[list[Belief]]] = {}
        while waiting:
            belief = waiting.pop()
            if belief in outcomes:
                continue
            if len(outcomes) == MOST_BELIEFS:
                raise ValueError("too many of the maze's cells look alike for an exact search")
            outcomes[belief] = [
                self._split(successors[cell][move] for cell in belief) for move in range(len(MOVES))
            ]
            waiting += [after for split in outcomes[belief] for after in split]
        return outcomes

    def _split(self, cells: Iterable[int]) -> list[Belief]:
        """Group the cells by what they see. Those who have found food drop out."""
        groups = defaultdict(list)
        for cell in sorted(cells):
            if cell != self._grid.food:
                groups[self._views[cell]].append(cell)
        return [tuple(group) for group in groups.values()]

    def _remaining(self, belief: Belief) -> list[int]:
        return [sum(self._steps[after] for after in split) for split in self._outcomes[belief]]
