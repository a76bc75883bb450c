"""The parts of this folder together."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.parts import Part
from xcsmix.core.guided.breeding.breeder import Breeder
from xcsmix.core.guided.breeding.rate import GaRate
from xcsmix.core.guided.breeding.regret import OWN, SYSTEM, Regrets
from xcsmix.core.guided.breeding.sequential import SequentialTest
from xcsmix.core.guided.breeding.trends import Trends
from xcsmix.core.guided.memory.errors import Rehearsal
from xcsmix.core.guided.memory.retention import Retention
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.weighing.extrapolation import Extrapolation
from xcsmix.core.guided.weighing.fading import Fading
from xcsmix.core.guided.weighing.pooling import Pooling
from xcsmix.core.guided.weighing.powers import Powers
from xcsmix.core.guided.wide.linear import GlobalModel
from xcsmix.core.guided.wide.relevance import Relevance


class Guided(Part, name="guided"):
    replay: Replay | None
    regrets: Regrets | None
    sequential: SequentialTest | None
    ga_rate: GaRate | None
    breeder: Breeder | None
    trends: Trends | None
    powers: Powers | None
    extrapolation: Extrapolation | None
    fading: Fading | None
    pooling: Pooling | None
    linear: GlobalModel | None
    relevance: Relevance | None
    retention: Retention | None
    rehearsal: Rehearsal | None


@kernel
def clear_evidence(guided: Guided, k: int) -> None:
    """Ready slot k for a new rule."""
    if guided.regrets:
        guided.regrets.losses[k, OWN] = guided.regrets.losses[k, SYSTEM] = 0.0
    if guided.sequential:
        guided.sequential.log_ratio[k] = 0.0
    if guided.trends:
        guided.trends.is_trend[k] = False
