"""Which stored row a new one displaces.

Among steady inputs it is the oldest. Where they move, rows from the regions that they have left
are kept, since nothing will come to replace them.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.conditions.matching import match
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.stream.movement import is_idle, is_moving, may_drift
from xcsmix.core.stream.search import recall
from xcsmix.core.stream.window import random_row, store_row

REMOTE_SHARE = 0.7  # the most of the window that is kept from the present
SHARE_MEMORY = 200
MOST_DRAWS = 12


@kernel
def keep_row(state: State, x: Floats, y: Floats) -> None:
    """Store a row, and advance the time.

    Without drift no row is fresher than another, so each has the same chance, as in a reservoir.
    """
    totals, capacity = state.totals, state.window_x.shape[1]
    if totals.time < capacity or not is_moving(state):
        store_row(state, totals.time % capacity, x, y, 0)
    elif may_drift(state):
        store_row(state, totals.next_place, x, y, 0)
    elif chance(state.random, capacity / (totals.time + 1)):
        store_row(state, random_row(state), x, y, 0)
    totals.time += 1


@kernel
def choose_next_place(state: State) -> None:
    """Choose at random an outdated row, or one from where the inputs are. The set is then stale.

    If remote rows have more than their share, the newer of two goes instead, which leaves every
    part of the stream about as many.
    """
    totals = state.totals
    wants_remote, found = totals.remote_share > REMOTE_SHARE, 0
    for draw in range(MOST_DRAWS):
        place = random_row(state)
        if state.window_weight[place] == 0.0:
            totals.next_place = place
            return
        is_remote = _is_remote(state, place)
        if draw == 0:
            totals.remote_share += (is_remote - totals.remote_share) / SHARE_MEMORY
        is_newer = state.window_time[place] > state.window_time[totals.next_place]
        if found == 0 or (is_remote and is_newer):
            totals.next_place = place
        found += is_remote == wants_remote
        if found > wants_remote:
            return


@kernel
def _is_remote(state: State, place: int) -> bool:
    match(state, recall(state, place, state.recalled_x))
    is_remote = False
    for k in state.members[: state.work.n_members]:
        is_remote |= is_idle(state, k)
    return is_remote
