"""What the adaptive preset adds to the step, a function for each call that `step` makes."""

from xcsmix.core.adaptation.tails import has_heavy_tail
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.matching import match
from xcsmix.core.data.records import TEXTBOOK, Floats
from xcsmix.core.data.state import State
from xcsmix.core.evolution.absorption import absorb_into, find_host, forget_leads, update_leads
from xcsmix.core.evolution.covering import start_again
from xcsmix.core.evolution.guided import renew_niche
from xcsmix.core.evolution.pace import (
    earned_births,
    thin_niche,
    wait_for_birth,
    watch_newborns,
    watch_progress,
)
from xcsmix.core.evolution.selection import has_waited
from xcsmix.core.models.summary import forget_summary
from xcsmix.core.population.credit import generality, system_loss, update_fitness, update_regret
from xcsmix.core.prediction.precision import tune_powers, weigh_by_precision
from xcsmix.core.stream.change import date_change, run_cusum_test
from xcsmix.core.stream.movement import follows_path
from xcsmix.core.stream.outliers import clip_first_rows
from xcsmix.core.stream.search import recall
from xcsmix.core.stream.survey import forget_profile
from xcsmix.core.stream.window import random_row
from xcsmix.core.supervised.paths import excused_loss, favour_general_rules

LITTER = 2  # `SPARE_SLOTS` must hold so many children and a scratch condition
SETTLED_GENERALITY = 0.2  # revisits pass over the rows of a host as general as this


@kernel
def learn_from_mixed_error(state: State, x: Floats, y: Floats) -> None:
    """Tune the mixer, and watch for change. The local models themselves never see this error."""
    if not state.mixer.needs_precision:
        weigh_by_precision(state, x)
    loss = system_loss(state, y)
    is_on_path = follows_path(state)
    if is_on_path:
        favour_general_rules(state)
    else:
        tune_powers(state, y)
    judge_members(state, y, loss)
    watch_newborns(state, y)
    watch_progress(state)
    run_cusum_test(state, loss, has_heavy_tail(state), excused_loss(state) if is_on_path else 0.0)


@kernel
def remove_effects(state: State, y: Floats) -> None:
    """Leave the rules only what the categories' effects do not explain. Classes stay 0 or 1."""
    for output in range(len(y)):
        state.effect[output] *= not state.settings.one_hot
        y[output] -= state.effect[output]


@kernel
def judge_members(state: State, y: Floats, loss: float) -> None:
    """Set each member's loss against the system's."""
    update_regret(state, y, loss)
    update_leads(state, y, loss)


@kernel
def breed_with_window(state: State, x: Floats) -> None:
    """Absorb, and run the guided genetic algorithm, at the pace that still pays."""
    host, fewest = find_host(state), thin_niche(state)
    if host >= 0:
        absorb_into(state, host)
        fewest = 0
    loss = system_loss(state, state.target)
    is_due = has_waited(state, wait_for_birth(state, loss), fewest)
    births = max(earned_births(state, loss), int(is_due))
    for born in range(0, births, LITTER):
        if born > 0:
            match(state, x)  # so that the last litter can be parents
        if state.work.n_members > 0:
            renew_niche(state, x, min(births - born, LITTER))


@kernel
def review_first_rows(state: State, x: Floats) -> None:
    """Start again if the first rules learned a wild target, or if they keep covering from running.

    The textbook covers within a radius, but the first rule had no span to measure one by, so it
    matches everything.
    """
    has_numbers = len(state.symbolic_features) < len(x)
    is_misled = clip_first_rows(state) or (has_numbers and state.settings.evolution == TEXTBOOK)
    if is_misled and not state.totals.is_seeded:
        start_again(state, x)


@entry
def start_new_concept(state: State) -> bool:
    """Act on an alarm. Return whether the model has been moved to a new level of the target."""
    forget_leads(state)
    forget_summary(state)
    for j in range(len(state.profiles)):
        forget_profile(state, j)
    return date_change(state)


@entry
def revisit_rows(state: State, count: int) -> None:
    """Evolve in the niches of random rows of the window. The models have learned them already."""
    state.work.is_revisit = True
    for _ in range(count):
        x = recall(state, random_row(state), state.recalled_x)
        match(state, x)
        host = find_host(state)
        is_settled = host >= 0 and generality(state, host) > SETTLED_GENERALITY
        if state.work.n_members > 0 and not is_settled:
            update_fitness(state)
            renew_niche(state, x, 1)
    state.work.is_revisit = False
