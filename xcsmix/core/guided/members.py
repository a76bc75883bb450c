"""What is done with a set of rules, be it the present row's or a stored one's."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import prefetch
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.cuts import cover_everything
from xcsmix.core.guided.breeding.regret import update_regret
from xcsmix.core.guided.breeding.sequential import update_ratios
from xcsmix.core.guided.parts import Guided, clear_evidence
from xcsmix.core.guided.replay.hinge import excuse_scores
from xcsmix.core.guided.weighing.extrapolation import favour_wide_rules
from xcsmix.core.guided.weighing.fading import fade_weights
from xcsmix.core.guided.weighing.powers import score_by_powers
from xcsmix.core.guided.wide.linear import predict_globally
from xcsmix.core.monitor.findings import Findings, follows_change
from xcsmix.core.xcs.credit import update_errors
from xcsmix.core.xcs.evolution.covering import cover
from xcsmix.core.xcs.mixing.mix import ask_mixer, combine
from xcsmix.core.xcs.mixing.precision import normalise_precisions, score_precisions
from xcsmix.core.xcs.models.local import predict_locally, update_models
from xcsmix.core.xcs.population import Population

STALE_DISCOUNT = 8.0  # in logs, for a rule whose rows are all from before a change


@kernel
def predict_members(p: Population, guided: Guided, x: Floats, with_leverage: bool) -> None:
    for k in p.members[: p.n_members]:  # thousands of rules do not fit the processor's cache
        prefetch(p.centre, k)
        prefetch(p.inverse_scale, k)
        prefetch(p.weights, k)
        prefetch(p.factor, k)
        prefetch(p.rules, k)
    if guided.linear:
        predict_globally(p.stream, guided.linear, x)
    predict_locally(p, x, with_leverage)


@kernel
def mix_members(p: Population, guided: Guided, found: Findings, x: Floats) -> None:
    """As `mix`."""
    if p.mixer.needs_precision:
        weigh_by_precision(p, guided, found, x)
    ask_mixer(p, x, p.is_fallback and not guided.fading)
    if guided.fading:
        fade_weights(p, x)
    combine(p)


@kernel
def weigh_by_precision(p: Population, guided: Guided, found: Findings, x: Floats) -> None:
    if guided.powers:
        score_by_powers(p, guided.powers)
    else:
        score_precisions(p)
    if guided.extrapolation:
        favour_wide_rules(p, guided.extrapolation, guided.powers, guided.trends, x)
    if follows_change(found, x):
        for i in range(p.n_members):
            if p.rules[p.members[i]].last_row <= found.changed_at:
                p.precision[i] -= STALE_DISCOUNT
    normalise_precisions(p)


@kernel
def judge_members(p: Population, guided: Guided, y: Floats, loss: float) -> None:
    """Set each member's loss against the system's."""
    if guided.regrets:
        update_regret(p, guided.regrets, y, loss)
    if guided.sequential:
        update_ratios(p, guided.sequential, y, loss)


@kernel
def teach_members(p: Population, guided: Guided, y: Floats) -> None:
    update_errors(p, y)
    if guided.replay and guided.replay.hinge_loss:
        excuse_scores(p, y)
    update_models(p, y)


@kernel
def cover_input(p: Population, guided: Guided, x: Floats, y: Floats) -> int:
    """As `cover`."""
    if guided.breeder and guided.breeder.cuts_at_data:
        k = cover_everything(p, x, 0, y)
    else:
        k = cover(p, x, 0, y)
    clear_evidence(guided, k)
    return k
