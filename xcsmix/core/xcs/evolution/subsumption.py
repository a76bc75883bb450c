"""Subsumption: an accurate, experienced rule absorbs the rules that it makes redundant."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.xcs.conditions.operators import contains
from xcsmix.core.xcs.credit import error_threshold
from xcsmix.core.xcs.evolution.deletion import change_numerosity
from xcsmix.core.xcs.population import Population


@kernel
def may_subsume(p: Population, k: int) -> bool:
    rule = p.rules[k]
    is_experienced = rule.experience > p.settings.subsumption_experience
    return is_experienced and rule.error < error_threshold(p)


@kernel
def subsumes(p: Population, general: int, specific: int) -> bool:
    return (
        p.rules[general].action == p.rules[specific].action
        and may_subsume(p, general)
        and contains(p, general, specific)
    )


@kernel
def subsume_set(p: Population) -> None:
    """Fold into the set's most general subsumer the members that it contains."""
    general = -1
    for k in p.members[: p.n_members]:
        if may_subsume(p, k) and (general < 0 or contains(p, k, general)):
            general = k
    if general < 0:
        return
    kept = 0
    for k in p.members[: p.n_members]:
        if k != general and contains(p, general, k):
            copies = p.rules[k].numerosity
            change_numerosity(p, general, copies)
            change_numerosity(p, k, -copies)
            p.subsumptions += copies
            p.deletions -= copies  # they have only moved
        else:
            p.members[kept] = k
            kept += 1
    p.n_members = kept
