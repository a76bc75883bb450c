"""What maze and train share: a new agent's options, and the loop that trains and tests it."""

import argparse
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal

from tqdm import tqdm

from xcsmix.agent import XCSAgent
from xcsmix.cli.arguments import positive
from xcsmix.learners.base import parts_of
from xcsmix.parameters.supervised import PRESETS

_AGENT_OPTIONS = ("mixing", "preset", "gamma", "max_rules", "seed")


def add_agent_arguments(parser: argparse.ArgumentParser, usual_gamma: str) -> None:
    add = parser.add_argument_group("a new agent").add_argument
    add("--mixing", metavar="MIXER", help="default: precision")
    add("--preset", choices=PRESETS, help="classic is the textbook system")
    add("--gamma", type=float, metavar="G", help=f"the discount; default: {usual_gamma}")
    add("--max-rules", type=positive, metavar="N", help="the most rules to keep")
    add("--seed", type=int, metavar="N", help="default: 0")


def agent_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _AGENT_OPTIONS if getattr(args, name) is not None}


def new_agent(env: Any, options: dict[str, Any]) -> XCSAgent:
    options = {"seed": 0} | options
    try:
        return XCSAgent(env.observation_space, env.action_space, **options)
    except TypeError as error:  # A space that the agent does not take.
        raise ValueError(str(error)) from None


def train_with_tests(
    agent: XCSAgent,
    env: Any,
    *,
    length: int,
    unit: Literal["steps", "episodes"],
    test_every: int | Fraction,
    test: Callable[[int], bool | None],
    stop: Callable[[], bool],
) -> int:
    """Return the episodes done. `test` is told the units done, and returns true to end the run.

    Each test waits for the end of an episode, so testing does not change what is learned.
    """
    engine = parts_of(agent).engine
    first, tested = engine.steps, 0
    with tqdm(total=length, unit=f" {unit}", disable=None, leave=False) as bar:

        def after_episode(_: XCSAgent, episodes: int) -> bool:
            nonlocal tested
            done = engine.steps - first if unit == "steps" else episodes
            bar.update(done - bar.n)
            if done // test_every > tested and not stop():
                tested = done // test_every
                if test(done):
                    return True
            return stop()

        history = agent.train(env, callback=after_episode, progress=False, **{unit: length})
    return len(history.steps)
