"""Train an agent in a maze, and draw the policy that it learns."""

import argparse
import copy
from functools import partial
from pathlib import Path
from typing import Any

from xcsmix import plot
from xcsmix.agent import XCSAgent
from xcsmix.cli import pictures
from xcsmix.cli.arguments import positive
from xcsmix.cli.console import print_json, say, use_utf8
from xcsmix.cli.files import check_picture, check_writable
from xcsmix.cli.outputs import deliver
from xcsmix.cli.signals import StopRequest
from xcsmix.parameters.supervised import PRESETS
from xcsmix.tables.decoding import LineDecoder

_LARGEST_FILE = 100_000  # bytes
_CHECK_EVERY = 25  # episodes
_CHECKS_IN_A_ROW = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "maze",
        metavar="NAME|FILE",
        help="woods1, woods2, woods14, maze4, maze5, maze6, mazef4 or woods101; or a text file "
        "with . for an empty cell, O for an obstacle and F for food",
    )
    add("--episodes", type=positive, default=1000, metavar="N", help="at most; default: 1000")
    add("--slip", type=float, default=0.0, metavar="P", help="the chance that a move veers")
    add("--mixing", metavar="MIXER", help="default: precision")
    add("--preset", choices=PRESETS, default="adaptive", help="classic is the textbook system")
    add("--gamma", type=float, metavar="G", help="the discount; default: 0.9")
    add("--max-rules", type=positive, metavar="N", help="the most rules to keep")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--save", metavar="PATH", help="write the trained agent to a model file")
    add("--plot", metavar="PICTURE", help="draw the policy and values to a .png, .svg or .pdf file")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    maze = _open_maze(args.maze, args.slip)
    if args.save:
        check_writable(args.save, args.maze, args.plot)
    if args.plot:
        check_picture(args.plot, args.maze)
    options = {name: getattr(args, name) for name in ("gamma", "max_rules", "preset", "seed")}
    agent = XCSAgent(maze.observation_space, maze.action_space, args.mixing, **options)
    if maze.aliased:
        say(
            "warning: this maze is aliased. Cells that look alike need different moves, so no "
            "agent without memory can take the shortest paths"
        )
    with StopRequest() as stop:
        result = _train(agent, maze, args.episodes, stop)
        report = print_json if args.json else _print_result
        deliver(
            lambda: agent.save(args.save) if args.save else None,
            lambda: report(result | _measure(agent, maze)),
            lambda: pictures.save(plot.maze(maze, agent), args.plot) if args.plot else None,
        )
    return stop.exit_status


def demo(seed: int = 0) -> None:
    """Solve Maze5, for `xcsmix demo`."""
    maze = _open_maze("maze5", slip=0.0)
    print("Maze5: an agent that sees only its eight neighbours is paid for reaching the food, F.\n")
    agent = XCSAgent(maze.observation_space, maze.action_space, seed=seed)
    _print_result(_train(agent, maze, 1000, lambda: False) | _measure(agent, maze))


def _open_maze(name: str, slip: float) -> Any:
    from xcsmix.envs import MAZES, Maze  # Gymnasium would slow every other subcommand's start

    if name.lower() in MAZES and not Path(name).is_file():
        return Maze(name, slip=slip)
    if not Path(name).exists():
        raise ValueError(f"{name} is neither a file nor one of the mazes {', '.join(MAZES)}")
    with open(name, "rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"{name} is too large for a maze: the limit is {_LARGEST_FILE:,} bytes")
    try:
        rows = LineDecoder().decode(content, final=True)
    except UnicodeError as error:
        raise ValueError(f"{name} is damaged or cut short ({error})") from None
    # The line end keeps a file of one word from being taken for a maze's name.
    return Maze("\n".join(rows) + "\n", slip=slip)


def _greedy_steps(agent: XCSAgent, maze: Any) -> float:
    return maze.mean_steps(partial(agent.act, explore=False), limit=_step_limit(maze))


def _step_limit(maze: Any) -> int:
    """Cut a lost walk off well after the longest shortest path would have ended."""
    return max(50, round(10 * maze.optimal_steps))


def _train(agent: XCSAgent, maze: Any, episodes: int, stop: Any) -> dict[str, Any]:
    """Train until the greedy policy has been optimal at several checks in a row."""
    streak: list[int] = []

    def is_finished(agent: XCSAgent, done: int) -> bool:
        if done % _CHECK_EVERY == 0:
            is_optimal = abs(_greedy_steps(agent, maze) - maze.optimal_steps) < 1e-6
            streak[:] = [*streak, done] if is_optimal else []
        return len(streak) == _CHECKS_IN_A_ROW or stop()

    history = agent.train(maze, episodes, callback=is_finished)
    solved_at = streak[0] if len(streak) == _CHECKS_IN_A_ROW else None
    return {"episodes": len(history.steps), "solved_at": solved_at}


def _measure(agent: XCSAgent, maze: Any) -> dict[str, Any]:
    return {
        "steps": _greedy_steps(agent, maze),
        "optimal_steps": maze.optimal_steps,
        "aliased": maze.aliased,
        "policy": maze.arrows(partial(agent.act, explore=False)).splitlines(),
        "rules": agent.n_rules,
        "compacted_rules": copy.deepcopy(agent).compact().n_rules,
        "state_action_pairs": 8 * len({view.tobytes() for view in maze.observations}),
    }


def _print_result(result: dict[str, Any]) -> None:
    use_utf8()
    print("\n".join(result["policy"]), end="\n\n")
    since = f", optimal since episode {result['solved_at']:,}" if result["solved_at"] else ""
    print(f"episodes       {result['episodes']:,}{since}")
    print(f"steps to food  {result['steps']:.3f}; the optimum is {result['optimal_steps']:.3f}")
    print(
        f"rules          {result['rules']:,}, or {result['compacted_rules']:,} once compacted, "
        f"for {result['state_action_pairs']:,} state-action pairs"
    )
