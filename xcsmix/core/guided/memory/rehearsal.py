"""Going back to the stored rows, so that learning in one place does not undo another."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.lanes import in_fours
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.niche import evolve_niche
from xcsmix.core.guided.members import (
    cover_input,
    judge_members,
    mix_members,
    predict_members,
    teach_members,
)
from xcsmix.core.guided.memory.errors import Rehearsal, record_rehearsal
from xcsmix.core.guided.parts import Guided
from xcsmix.core.monitor.findings import Findings, inputs_move
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.credit import system_loss, update_errors, update_fitness
from xcsmix.core.xcs.mixing.spread import measure_spread
from xcsmix.core.xcs.models.local import make_distribution
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import random_row, recall

LEAST_FREEDOM = 0.1  # of 1 − h, which can pass 0 for a rule that did not learn the row after all


@kernel
def rehearse(p: Population, guided: Guided, rehearsal: Rehearsal, found: Findings) -> None:
    """Judge the rules on a random stored row, and breed in its niche.

    Otherwise both would happen only where the inputs now are, and a rule that is right there
    could be wrong in the rest of its box for ever.
    """
    stream = p.stream
    place = random_row(p)
    x, y = recall(stream, place, rehearsal.x), p.target
    match(p, x)
    stream.row_weight = stream.window_weight[place]
    if stream.row_weight == 0.0:
        return
    for output in range(len(y)):
        y[output] = stream.window_y[output, place]
    if p.n_members == 0:
        if p.settings.breeds:
            cover_input(p, guided, x, y)
        return
    predict_members(p, guided, x, True)
    leave_row_out(p, y)
    mix_members(p, guided, found, x)
    measure_spread(p, x, inputs_move(found))
    record_rehearsal(p, rehearsal, y)
    loss = system_loss(p, y)
    judge_members(p, guided, y, loss)
    update_errors(p, y)
    for k in p.members[: p.n_members]:
        p.rules[k].experience -= 1
    update_fitness(p)
    if p.settings.breeds:
        evolve_niche(p, guided, rehearsal.breeder, found, x)


@kernel
def leave_row_out(p: Population, y: Floats) -> None:
    """Turn what the members predict for a row that they have learned into what they would have."""
    for i in in_fours(p.n_members):
        scores = p.prediction[i]
        inflation = 1.0 / max(1.0 - p.stream.row_weight * p.leverage[i], LEAST_FREEDOM)
        p.leverage[i] *= inflation
        for output in range(len(y)):
            scores[output] = y[output] - inflation * (y[output] - p.score[i, output])
        if p.settings.one_hot:
            make_distribution(scores, len(y), p.settings.doubt)


@kernel
def teach_fair_share(p: Population, guided: Guided, x: Floats, y: Floats) -> None:
    """Teach a row to each member with the chance that earlier rows had when it was born.

    A general rule has learned only a sample of those. If it then learned every row of a sorted
    file, it would soon know only the latest.
    """
    kept = 0
    for k in p.members[: p.n_members]:
        rule = p.rules[k]
        is_sampled = rule.born > rule.first_row > 0
        if not is_sampled or chance(p.random, 1.0 - rule.first_row / rule.born):
            p.members[kept], kept = k, kept + 1
        else:
            rule.experience, rule.last_row = rule.experience + 1, p.stream.time
    p.n_members = kept
    predict_members(p, guided, x, True)
    teach_members(p, guided, y)
    match(p, x)
