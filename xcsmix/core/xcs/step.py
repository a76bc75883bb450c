"""One turn of XCSF, in the order of Butz and Wilson's (2001) main loop.

form [M]  →  predict  →  update the rules of [M]  →  run the genetic algorithm in [M]
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.matching import fall_back_if_empty, match
from xcsmix.core.xcs.credit import update_errors, update_fitness
from xcsmix.core.xcs.evolution.covering import cover, delete_all, has_covered_blindly
from xcsmix.core.xcs.evolution.ga import run_ga
from xcsmix.core.xcs.evolution.selection import ga_is_due
from xcsmix.core.xcs.evolution.slots import refresh_feature, refresh_votes
from xcsmix.core.xcs.evolution.subsumption import subsume_set
from xcsmix.core.xcs.mixing.mix import mix, teach_mixer
from xcsmix.core.xcs.mixing.spread import measure_spread, predict_mean
from xcsmix.core.xcs.models.local import predict_locally, update_models
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import FIRST_ROWS
from xcsmix.core.xcs.rows.survey import share_of_survey
from xcsmix.core.xcs.rows.window import record_error, remember, track_range, track_target


@kernel
def predict(p: Population, x: Floats, in_full: bool) -> None:
    """Form [M] and set `mixed`: if `in_full`, with its spread and all that learning needs."""
    match(p, x)
    fall_back_if_empty(p, x)
    if p.n_members == 0:
        predict_mean(p)
        return
    predict_locally(p, x, in_full or p.mixer.needs_leverage)
    mix(p, x)
    if in_full and not p.settings.one_hot:
        measure_spread(p, x, False)


@kernel
def learn(p: Population, x: Floats, y: Floats) -> None:
    """Teach the target to the mixer and to every matching rule, covering first if there is none."""
    record_error(p.stream, y, p.mixed, p.spread)
    teach_mixer(p, x, y)
    track_target(p, y)
    if p.is_fallback:
        if p.settings.breeds:
            cover(p, x, 0, y)
        match(p, x)
        predict_locally(p, x, True)
    update_errors(p, y)
    update_models(p, y)
    update_fitness(p)
    track_range(p.stream, x, y)
    remember(p.stream, x, y, 0)
    if p.settings.breeds:
        evolve(p, x)
    for j in share_of_survey(p.stream, len(x)):
        refresh_feature(p, j)
    refresh_votes(p)


@kernel
def evolve(p: Population, x: Floats) -> None:
    if p.stream.time == FIRST_ROWS and has_covered_blindly(p.stream):
        delete_all(p)
        p.rules[cover(p, x, 0, p.stream.target_mean)].experience = 1  # so that it may answer
    if p.n_members > 0 and p.settings.set_subsumption:
        subsume_set(p)
    if p.n_members > 0 and ga_is_due(p, p.settings.ga_interval):
        run_ga(p, x)
