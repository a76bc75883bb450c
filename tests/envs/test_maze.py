import numpy as np
import pytest

from xcsmix.envs import MAZES, Maze

NORTH, EAST, WEST = 0, 2, 6
CORRIDOR = "OOOOOO\nO...FO\nOOOOOO"


def best_policy(maze):
    moves = maze.optimal_q_values(0.999).argmax(axis=1)
    table = {view.tobytes(): move for view, move in zip(maze.observations, moves, strict=True)}
    return lambda view: table[view.tobytes()]


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("woods1", 27 / 16),
        ("woods2", 27 / 16),
        ("maze4", 91 / 26),
        ("maze5", 166 / 36),
        ("maze6", 187 / 36),
        ("woods14", 171 / 18),
    ],
)
def test_search_and_value_iteration_find_the_published_optimum(name, published):
    maze = Maze(name)
    assert maze.optimal_steps == published
    assert maze.mean_steps(best_policy(maze)) == published


def test_which_standard_mazes_are_aliased():
    assert [name for name in MAZES if Maze(name).aliased] == [
        "mazef4",
        "woods101",
        "woods101.5",
        "woods102",
        "maze7",
        "maze10",
    ]


@pytest.mark.parametrize(
    ("name", "cell", "seen"),
    [
        ("woods1", (2, 3), "00 00 00 00 00 10 11 00"),
        ("woods1", (0, 0), "10 10 00 00 00 00 00 00"),
        ("woods2", (1, 4), "000 000 000 000 000 010 110 000"),
        ("woods2", (0, 2), "000 000 000 110 011 011 000 000"),
    ],
)
def test_neighbours_are_seen_clockwise_from_north_on_a_torus(name, cell, seen):
    observation, _ = Maze(name).reset(options={"cell": cell})
    assert "".join(map(str, observation)) == seen.replace(" ", "")


def test_a_blocked_move_stays_and_food_ends_the_episode():
    maze = Maze(CORRIDOR)
    start, _ = maze.reset(options={"cell": (1, 2)})
    observation, *outcome = maze.step(NORTH)
    assert (observation == start).all()
    assert outcome == [0, False, False, {}]
    assert maze.step(EAST)[1:4] == (0, False, False)
    assert maze.step(EAST)[1:4] == (1000, True, False)


def test_an_episode_is_truncated_at_max_steps():
    maze = Maze(CORRIDOR, max_steps=3)
    maze.reset(seed=1)
    assert [maze.step(WEST)[3] for _ in range(3)] == [False, False, True]


def test_true_values_are_the_discounted_payoff():
    q_values = Maze(CORRIDOR).optimal_q_values(0.5)
    assert q_values[:, EAST].tolist() == [250, 500, 1000]
    assert q_values[:, WEST].tolist() == [125, 125, 250]


def test_a_lost_policy_is_cut_off_at_the_limit():
    assert Maze(CORRIDOR).mean_steps(lambda _: WEST, limit=7) == 7


def test_slippery_steps_agree_with_simulation():
    maze = Maze("maze4", slip=0.3, max_steps=None)
    policy, steps = best_policy(maze), 0
    maze.reset(seed=1)
    for cell in maze.cells * 100:
        (observation, _), done = maze.reset(options={"cell": cell}), False
        while not done:
            observation, _, done, *_ = maze.step(policy(observation))
            steps += 1
    assert steps / (100 * len(maze.cells)) == pytest.approx(maze.optimal_steps, rel=0.03)
    assert maze.mean_steps(policy, limit=500) == pytest.approx(maze.optimal_steps)
    assert Maze(CORRIDOR, slip=0.2).optimal_steps == pytest.approx(2 / 0.8)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("OOO\nOF\nOOO", "ragged: row 2 has 2 cells and row 1 has 3"),
        ("OOO\nO.O\nOOO", "no food"),
        ("", "no food"),
        ("OF\nOO", "no empty cell"),
        ("OOOOOO\nO.O.FO\nOOOOOO", "reached from the cell in row 2, column 2"),
        ("..F\n.#.", "row 2, column 2 of the maze holds '#'"),
        ("maze8", "no maze is named 'maze8'; the names are woods1, "),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(layout, message):
    with pytest.raises(ValueError, match=message):
        Maze(layout)


def test_padding_and_windows_line_ends_are_ignored():
    assert Maze("\r\n  ..F \r\n  OOO\r\n\r\n").rows == ("..F", "OOO")


def test_random_mazes_are_seeded_and_every_cell_looks_different():
    mazes = [Maze.random(9, seed=seed) for seed in (1, 1, 2)]
    assert mazes[0].rows == mazes[1].rows != mazes[2].rows
    for maze in mazes:
        assert len(np.unique(maze.observations, axis=0)) == len(maze.cells) == 31


def test_drawings_show_the_agent_and_the_policy():
    maze = Maze(CORRIDOR, render_mode="rgb_array")
    maze.reset(options={"cell": (1, 1)})
    image = maze.render()
    assert image.shape == (72, 144, 3)
    assert len({tuple(image[36, 12 + 24 * column]) for column in range(6)}) == 4
    assert maze.arrows(lambda _: EAST).splitlines()[1] == "O → → → F O"
