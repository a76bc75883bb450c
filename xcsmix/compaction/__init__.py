"""Replacing a population by a few rules that divide the inputs between them.

`sample` gathers rows to fit. `search` grows a `tree` of `cuts`, with a `formula` of a few `terms`
in each leaf. Its `regions` are installed as rules, and `recalibration` fits the intervals to them.
If no size is given and no partition is good enough, `thinning` keeps overlapping rules instead.
`agent` does the same job for an agent.
"""

from collections.abc import Collection

from xcsmix.compaction.borders import Borders
from xcsmix.compaction.errors import expected_loss
from xcsmix.compaction.install import add_default, install
from xcsmix.compaction.recalibration import recalibrate
from xcsmix.compaction.sample import draw_sample
from xcsmix.compaction.search import Search
from xcsmix.compaction.thinning import distance_between, draw_probes, thin
from xcsmix.compaction.tree import EXACT
from xcsmix.core.state.state import State
from xcsmix.engine.losses import population_losses
from xcsmix.engine.packing import live_slots

KEPT_SHARE = 0.2  # of a population's rules: the most, if no size is given
SMALL_POPULATION = 64
TOO_MUCH = 0.15  # added to the loss, which is 7% of an RMSE: such a partition is not about as good


def compacted(state: State, max_rules: int | None, dates: Collection[int]) -> State:
    """Return a copy with few rules. The bounds of the features in `dates` fall on round times."""
    whole, count = state.copy(), len(live_slots(state))
    sample, before = draw_sample(whole, dates, max_rules), population_losses(whole).new
    search = Search(sample, Borders(whole), before)
    most = max(int(KEPT_SHARE * count), min(count, SMALL_POPULATION), 1)
    if max_rules is None:
        regions = search.smallest(most)
    else:
        regions = search.best(min(max_rules, int(whole.population.settings.max_rules)))
    leaves, short = [region.leaf for region in regions], state.copy()
    after = expected_loss(sample, leaves, before)
    install(short, sample, regions, before, after)
    recalibrate(short, sample, leaves, after)
    can_thin = (
        whole.population.settings.evolves
        and whole.population.mixer.averages
        and sample.has_enough_rows
    )
    if max_rules is not None or not can_thin or after <= before + EXACT:
        return short
    probes = draw_probes(whole)
    distance = distance_between(whole, short, probes)
    # Its own estimate is too low, and the distance too high, as it counts the population's errors.
    if (distance + after - before) / 2 <= TOO_MUCH * before:
        return short
    thinned = state.copy()
    thin(thinned, probes, add_default(thinned, sample, search.best(1)[0], before), before, most)
    return thinned if distance_between(whole, thinned, probes) < distance / 2 else short
