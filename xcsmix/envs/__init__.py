"""Gymnasium environments from the classifier system literature.

Importing this module registers them, so that ``gymnasium.make`` knows ``xcsmix/Maze4-v0`` and
the other standard mazes, ``xcsmix/Maze-v0`` (which takes ``layout=``), ``xcsmix/Multiplexer-v0``
and ``xcsmix/PuddleWorld-v0``.

Examples
--------
>>> import gymnasium
>>> env = gymnasium.make("xcsmix.envs:xcsmix/Maze4-v0")
>>> env.unwrapped.optimal_steps
3.5
"""

import gymnasium
from gymnasium.envs.registration import WrapperSpec as _WrapperSpec

from xcsmix.envs._history import History
from xcsmix.envs._layouts import LAYOUTS as _LAYOUTS
from xcsmix.envs._maze import Maze
from xcsmix.envs._multiplexer import Multiplexer
from xcsmix.envs._puddle_world import PuddleWorld

__all__ = ["MAZES", "History", "Maze", "Multiplexer", "PuddleWorld"]

#: The names that `Maze` accepts in place of a layout.
MAZES = tuple(_LAYOUTS)


def _register() -> None:
    maze = "xcsmix.envs:Maze"
    last_step = _WrapperSpec("OneTimeLimit", "xcsmix.envs._common:keep_one_time_limit", {})
    gymnasium.register("xcsmix/Maze-v0", maze, additional_wrappers=(last_step,))
    for name in MAZES:
        title = name.capitalize().replace("Mazef", "MazeF")
        gymnasium.register(
            f"xcsmix/{title}-v0", maze, kwargs={"layout": name}, additional_wrappers=(last_step,)
        )
    gymnasium.register("xcsmix/Multiplexer-v0", "xcsmix.envs:Multiplexer")
    gymnasium.register(
        "xcsmix/PuddleWorld-v0", "xcsmix.envs:PuddleWorld", additional_wrappers=(last_step,)
    )


_register()
