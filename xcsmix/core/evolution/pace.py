"""How often the guided genetic algorithm breeds: often at first, and then only while it pays.

Births pay while young rules predict better than old ones, as they do under a slow drift. Once
they do not, births grow rarer with the model's age, and niches shrink. But a row that is far off
earns births at any age, or a change in one small place would never be learned.

A grown classifier whose loss still falls has borders left to find, and errs too often for a row
to count as far off. So its niches wait less. On real tables, a regressor lost accuracy by this.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.data.random import uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.population.credit import REGRET_PRIOR, regret_prior, squared_error
from xcsmix.core.stream.movement import is_moving

MOST_WHILE_MOVING = 2  # births a row; more would crowd out the rules of where the inputs have been
MOST_SURPRISE = 10.0  # in typical losses
PATIENT_AGE = 2000.0  # rows; patience grows by 1 with each such stretch,
MOST_PATIENCE = 30.0  # up to this
YOUTHFUL_PATIENCE = 2.5
PAYING_LEAD = 0.1  # in typical losses
LEAD_MEMORY = 1000
YOUNG_SHARE, OLDEST_YOUNG = 0.2, 4000  # of the model's age; rows
NICHE_POWER = 0.33
GROWN_AGE = 10_000  # rows; until then the loss falls whether or not there are births
EARLY_SPAN, LATE_SPAN = 1 / 2, 1 / 6  # the memories of two means of the loss, as shares of the age
IDLE_FALL, BRISK_FALL = 0.04, 0.06  # from one mean to the other; most noisy tables fall less
EASY_LOSS = 0.05  # in typical losses; the niche of such a row has little left to find


@kernel
def earned_births(state: State, loss: float) -> int:
    """Return the births that a row earns by coming early, and by how wrong it was."""
    surprise, most = loss / _unit(state), state.settings.most_births
    if is_moving(state):
        most = min(most, MOST_WHILE_MOVING)
    if surprise > MOST_SURPRISE:
        return most
    rate = state.settings.youth / _age(state) * (1.0 + surprise) / 2.0
    rate /= max(patience(state) / YOUTHFUL_PATIENCE, 1.0)
    return min(int(rate + uniform(state.random)), most)


@kernel
def patience(state: State) -> float:
    """Return 1 while births pay, and otherwise a number that grows with the model's age."""
    futility = min(1.0 - state.totals.newborn_lead / PAYING_LEAD, 1.0)
    return max(futility * min(_age(state) / PATIENT_AGE, MOST_PATIENCE), 1.0)


@kernel
def wait_for_birth(state: State, loss: float) -> float:
    waits = patience(state) * root(patience(state))
    if state.settings.one_hot and loss > EASY_LOSS * _unit(state):
        waits = max(waits / (1.0 + MOST_PATIENCE * progress(state)), 1.0)
    return state.settings.ga_interval * waits


@kernel
def progress(state: State) -> float:
    """Return 1 while the loss of a grown model falls briskly, and 0 while it hardly does."""
    totals = state.totals
    if _age(state) <= GROWN_AGE or totals.late_loss >= totals.early_loss:
        return 0.0
    fall = 1.0 - totals.late_loss / totals.early_loss
    return min(max((fall - IDLE_FALL) / (BRISK_FALL - IDLE_FALL), 0.0), 1.0)


@kernel
def niche_size(state: State) -> float:
    """Old rules are surer than young ones, so fewer of them make as good an average."""
    return state.settings.max_match_set * math.exp(-NICHE_POWER * math.log(patience(state)))


@kernel
def thin_niche(state: State) -> int:
    """Return the size below which a niche breeds without waiting."""
    return min(state.settings.min_match_set, int(niche_size(state) / 2.0))


@kernel
def watch_newborns(state: State, y: Floats) -> None:
    """Track the old members' mean loss less the young ones', each weighted as in the mix."""
    old, young, young_share = 0.0, 0.0, 0.0
    since = state.totals.time - min(YOUNG_SHARE * _age(state), OLDEST_YOUNG)
    for i in range(state.work.n_members):
        loss = state.precision[i] * min(squared_error(state, i, y), 1e300)
        if state.rules[state.members[i]].born < since:
            old += loss
        else:
            young, young_share = young + loss, young_share + state.precision[i]
    if 0.001 < young_share < 0.999:
        lead = (old / (1.0 - young_share) - young / young_share) / _unit(state)
        lead = min(max(lead, -MOST_SURPRISE), MOST_SURPRISE)
        state.totals.newborn_lead += (lead - state.totals.newborn_lead) / LEAD_MEMORY


@kernel
def watch_progress(state: State) -> None:
    """Average the loss over a long and a short stretch, without the first rows' wild losses."""
    totals, rows = state.totals, _age(state) - PATIENT_AGE
    totals.early_loss += (totals.uncapped_loss - totals.early_loss) / max(EARLY_SPAN * rows, 1.0)
    totals.late_loss += (totals.uncapped_loss - totals.late_loss) / max(LATE_SPAN * rows, 1.0)


@kernel
def _age(state: State) -> int:
    return max(state.totals.time - state.totals.changed_at, 1)


@kernel
def _unit(state: State) -> float:
    return regret_prior(state) / REGRET_PRIOR
