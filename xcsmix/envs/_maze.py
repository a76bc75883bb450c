"""The woods and maze environments."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from xcsmix.envs import _common
from xcsmix.envs._beliefs import Beliefs
from xcsmix.envs._grid import FOODS, MOVES, Cell, Grid
from xcsmix.envs._history import advanced, begun, check_depth, labelled
from xcsmix.envs._layouts import LAYOUTS

Policy = Callable[[Any], int]

_ARROWS = "↑↗→↘↓↙←↖"
_COLOURS = {
    ".": _common.BACKGROUND,
    "O": (70, 70, 80),
    "Q": (120, 120, 135),
    "F": _common.GOAL,
    "G": (130, 200, 90),
    "*": _common.AGENT,
}
_CELL_PIXELS = 24

MAX_RANDOM_SIZE = 50  # eight neighbours tell only a few hundred cells apart


class Maze(gymnasium.Env):
    """A grid on a torus, in which an agent looks for food.

    The agent starts on a random empty cell, or on ``options={"cell": (row, column)}`` of `reset`.
    It sees its eight neighbours clockwise from north, and has eight moves in the same order.
    A blocked move costs a step. Food pays 1000 and ends the episode.

    A neighbour is two bits: empty 00, obstacle 10, food 11. In a layout with ``Q`` or ``G`` it is
    three: empty 000, O 010, Q 011, F 110, G 111.

    Parameters
    ----------
    layout : str
        A name from `MAZES`, or lines of ``.`` (empty), ``O`` or ``Q`` (obstacles) and ``F`` or
        ``G`` (food).
    slip : float
        The probability that a move veers by 45 degrees, to either side alike.
    max_steps : int or None
        An episode is truncated after this many steps.
    render_mode : {None, "ansi", "rgb_array"}

    Examples
    --------
    >>> maze = Maze('''
    ...     OOOOO
    ...     O..FO
    ...     OOOOO''', render_mode="ansi")
    >>> maze.optimal_steps
    1.5
    >>> observation, info = maze.reset(options={"cell": (1, 1)})
    >>> print(maze.render())
    OOOOO
    O*.FO
    OOOOO
    >>> east = 2
    >>> maze.mean_steps(lambda observation: east)
    1.5
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        layout: str = "maze4",
        *,
        slip: float = 0.0,
        max_steps: int | None = 50,
        render_mode: str | None = None,
    ) -> None:
        if not 0 <= slip < 1:
            raise ValueError(f"slip must be at least 0 and less than 1, not {slip!r}")
        self._grid = Grid(_layout_text(layout))
        self._slip = slip
        self._max_steps = _common.check_max_steps(max_steps)
        self.render_mode = _common.check_render_mode(render_mode, self.metadata)
        self.observation_space = gymnasium.spaces.MultiBinary(self._grid.views.shape[1])
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))
        self._successors = self._grid.successors.tolist()  # lists index faster than arrays
        self._cell: Cell | None = None
        self._steps = 0

    @classmethod
    def random(
        cls, size: int = 9, *, obstacles: float = 0.35, seed: int | None = None, **options: Any
    ) -> "Maze":
        """Draw a walled square maze with one food, in which no two cells look alike.

        `size` includes the wall, and `obstacles` is the share of the inner cells that are blocked.
        Other keywords go to the constructor.

        Examples
        --------
        >>> Maze.random(9, seed=1).aliased
        False
        """
        if not (4 <= size <= MAX_RANDOM_SIZE and 0 <= obstacles < 1):
            raise ValueError(
                f"size must be at least 4 and at most {MAX_RANDOM_SIZE}, and obstacles in [0, 1), "
                f"not {size} and {obstacles}"
            )
        generator = np.random.default_rng(seed)
        for _ in range(2000):
            try:
                grid = Grid(_random_layout(size, obstacles, generator))
            except ValueError:  # a cell is cut off
                continue
            if len(np.unique(grid.views, axis=0)) == len(grid.cells):
                return cls("\n".join(grid.rows), **options)
        raise ValueError(
            f"found no connected {size}×{size} maze with obstacles={obstacles} in which all cells "
            "look different; try a smaller size, or obstacles near 0.4"
        )

    @property
    def rows(self) -> tuple[str, ...]:
        """The layout, one string a row."""
        return self._grid.rows

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The (row, column) of each empty cell, row by row."""
        return self._grid.cells

    @property
    def observations(self) -> NDArray[np.int8]:
        """What the agent sees from each of `cells`."""
        return self._grid.views.copy()

    @cached_property
    def optimal_steps(self) -> float:
        """The least mean number of steps to food over all start cells, expected if moves slip.

        It is that of an agent that is told its cell. See also `reachable_steps`.
        """
        if not self._slip:
            return float(self._grid.distances.mean())
        return float(-self._value_iteration(1.0, step=-1.0, food=-1.0).max(axis=1).mean())

    @cached_property
    def aliased(self) -> bool:
        """Whether some cells look alike and share no move that is on a shortest path from each.

        No agent without memory reaches `optimal_steps` in such a maze.
        """
        remaining = np.append(self._grid.distances, 0)[self._grid.successors]
        shortest = remaining < self._grid.distances[:, None]
        shared: dict[bytes, NDArray[np.bool_]] = {}
        for view, moves in zip(self._grid.views, shortest, strict=True):
            shared[view.tobytes()] = moves & shared.get(view.tobytes(), moves)
        return not all(moves.any() for moves in shared.values())

    @cached_property
    def reachable_steps(self) -> float:
        """The least mean number of steps for an agent that remembers all it has seen and done.

        It may exceed `optimal_steps` in an aliased maze, where it is known only without slip.

        Examples
        --------
        >>> maze = Maze("woods101")
        >>> maze.optimal_steps, maze.reachable_steps
        (2.7, 2.9)
        """
        if not self.aliased:
            return self.optimal_steps
        if self._slip:
            raise ValueError("the reachable optimum of an aliased maze is known only without slip")
        return Beliefs(self._grid).mean_steps

    def optimal_q_values(self, gamma: float) -> NDArray[np.float64]:
        """Return the true value of each move from each of `cells`, by value iteration."""
        if not 0 <= gamma <= 1:
            raise ValueError(f"gamma must be between 0 and 1, not {gamma!r}")
        return self._value_iteration(gamma, step=0.0, food=_common.PAYOFF)

    def mean_steps(self, policy: Policy, limit: int = 50, *, depth: int = 0) -> float:
        """Return the exact mean steps to food of a deterministic policy, over all start cells.

        `policy` maps an observation to a move. A walk is cut off at `limit` steps. With a
        `depth`, the policy is given the observations of ``History(maze, depth)``.
        """
        if depth:
            check_depth(depth)
            return self._mean_steps_with_memory(policy, limit, depth)
        chosen = np.arange(len(self.cells)), self._moves(policy)
        steps = np.zeros(len(self.cells) + 1)
        for _ in range(limit):
            steps[:-1] = 1 + self._expected(steps)[chosen]
        return float(steps[:-1].mean())

    def arrows(self, policy: Policy, *, depth: int = 0) -> str:
        """Return the layout with the move of `policy` drawn in each empty cell.

        With a `depth`, as in `mean_steps`, it is the first move of an episode that starts there.
        """
        moves = zip(self.cells, self._moves(policy, depth), strict=True)
        return "\n".join(map(" ".join, self._marked({cell: _ARROWS[m] for cell, m in moves})))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int8], dict[str, Any]]:
        super().reset(seed=seed)
        if options and "cell" in options:
            start = self._grid.index.get(tuple(options["cell"]))
            if start is None:
                raise ValueError(f"{options['cell']} is not the (row, column) of an empty cell")
        else:
            start = int(self.np_random.integers(len(self.cells)))
        self._cell, self._steps = self.cells[start], 0
        return self._grid.views[start].copy(), {}

    def step(self, action: int) -> tuple[NDArray[np.int8], float, bool, bool, dict[str, Any]]:
        grid = self._grid
        move = _common.check_action(action, len(MOVES))
        if self._cell not in grid.index:
            raise gymnasium.error.ResetNeeded(_common.RESET_NEEDED)
        if self._slip and (draw := self.np_random.random()) < self._slip:
            move = (move + (1 if draw < self._slip / 2 else -1)) % len(MOVES)
        arrival = self._successors[grid.index[self._cell]][move]
        self._steps += 1
        if arrival == grid.food:
            self._cell = grid.neighbour(self._cell, move)
            return grid.view(self._cell), _common.PAYOFF, True, False, {}
        self._cell = grid.cells[arrival]
        return grid.views[arrival].copy(), 0.0, False, self._steps >= self._max_steps, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        rows = self._marked({self._cell: "*"} if self._cell else {})
        if self.render_mode == "ansi":
            return "\n".join(map("".join, rows))
        image = np.array([[_COLOURS[symbol] for symbol in row] for row in rows], np.uint8)
        return image.repeat(_CELL_PIXELS, axis=0).repeat(_CELL_PIXELS, axis=1)

    def _marked(self, marks: dict[Cell, str]) -> list[list[str]]:
        return [
            [marks.get((r, c), symbol) for c, symbol in enumerate(row)]
            for r, row in enumerate(self.rows)
        ]

    def _moves(self, policy: Policy, depth: int = 0) -> list[int]:
        if depth:
            check_depth(depth)
        shown = (labelled(begun(v, len(MOVES), depth)) if depth else v for v in self.observations)
        return [_common.check_action(policy(view), len(MOVES)) for view in shown]

    def _mean_steps_with_memory(self, policy: Policy, limit: int, depth: int) -> float:
        """Follow the walkers from all cells at once, as weights on pairs of a cell and a memory."""
        views = [view.tobytes() for view in self._grid.views]
        turns = {0: 1 - self._slip, 1: self._slip / 2, -1: self._slip / 2} if self._slip else {0: 1}

        @cache
        def move_after(entries: tuple[Any, ...]) -> int:
            shown = [np.frombuffer(e, np.int8).copy() if type(e) is bytes else e for e in entries]
            return _common.check_action(policy(labelled(shown)), len(MOVES))

        walkers = {(cell, begun(view, len(MOVES), depth)): 1.0 for cell, view in enumerate(views)}
        steps = 0.0
        for _ in range(limit):
            steps += sum(walkers.values())
            before, walkers = walkers, defaultdict(float)
            for (cell, entries), weight in before.items():
                move = move_after(entries)
                for turn, share in turns.items():
                    end = self._successors[cell][(move + turn) % len(MOVES)]
                    if end != self._grid.food:
                        is_new = views[end] != entries[0]
                        after = advanced(entries, move, views[end]) if is_new else entries
                        walkers[end, after] += weight * share
        return steps / len(views)

    def _expected(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each cell and move, the mean of `values` over the places where the move may end."""
        straight = values[self._grid.successors]
        if not self._slip:
            return straight
        veered = (np.roll(straight, 1, axis=1) + np.roll(straight, -1, axis=1)) / 2
        return (1 - self._slip) * straight + self._slip * veered

    def _value_iteration(self, gamma: float, *, step: float, food: float) -> NDArray[np.float64]:
        q_values = np.zeros(self._grid.successors.shape)
        while True:
            updated = self._expected(np.append(step + gamma * q_values.max(axis=1), food))
            if np.allclose(updated, q_values, rtol=1e-13, atol=0):
                return updated
            q_values = updated


def _layout_text(layout: str) -> str:
    if not isinstance(layout, str):
        raise TypeError(f"layout must be a name or text, not {type(layout).__name__}")
    if layout.lower() in LAYOUTS:
        return LAYOUTS[layout.lower()]
    if "\n" not in layout and not set(layout.strip()) <= set(".OQ" + FOODS):
        raise ValueError(f"no maze is named {layout!r}; the names are {', '.join(LAYOUTS)}")
    return layout.replace("*", ".")  # as xcsf writes an empty cell


def _random_layout(size: int, obstacles: float, generator: np.random.Generator) -> str:
    inner = np.full((size - 2) ** 2, ".")
    inner[: round(obstacles * len(inner))] = "O"
    inner[-1] = "F"
    walled = np.pad(generator.permutation(inner).reshape(size - 2, -1), 1, constant_values="O")
    return "\n".join(map("".join, walled))
