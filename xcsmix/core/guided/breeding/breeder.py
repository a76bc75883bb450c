"""The guided genetic algorithm's settings."""

from typing import Annotated

from xcsmix.core.data.fields import Scratch, Setting
from xcsmix.core.data.parts import Part
from xcsmix.core.guided.breeding.regret import Regrets
from xcsmix.core.guided.replay.part import Replay


class Breeder(Part, name="breeder"):
    replay: Replay
    regrets: Regrets
    cuts_at_data: Annotated[bool, Setting()]  # or it mutates as the textbook does
    min_match_set: Annotated[int, Setting()]  # a smaller set breeds at once
    max_match_set: Annotated[int, Setting()]  # a larger one is thinned when it breeds
    is_revisit: Annotated[bool, Scratch()]  # a stored row stands in for the stream
