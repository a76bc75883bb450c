"""How a bandit explores: by what its rules do not know, and not by a schedule.

An action's value is raised by its standard error, as in LinUCB (Li and others, 2010). The actions
that come near the best then share the choice, as in Maillard's sampling (Bian and Jun, 2022). So
each has a known chance, and a log of the choices can judge another policy.

A standard error comes from the rewards so far, and is near 0 if those have been alike. So, as in
UCB1-NORMAL (Auer and others, 2002), an action comes first while it has had too few tries near the
observation. The number that is due grows with the logarithm of the steps.
"""

import math

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.xcs.population import Population

OPTIMISM = 1.0  # standard errors
SOFTNESS = 0.15  # a gap of so many standard errors leaves an action 60% of the best one's chance
TRIES = 0.6  # times that logarithm; a leverage of 1/n is worth n tries
UNKNOWN = 1e6  # a leverage


@kernel
def mixed_leverage(p: Population) -> float:
    """Return the variance of the action set's mixed value, in units of the reward's."""
    total = UNKNOWN if p.is_fallback or p.n_members == 0 else 0.0
    for i in range(p.n_members):
        total += abs(p.mixing_weight[i]) * p.leverage[i]
    return min(total, UNKNOWN)


@kernel
def weigh_hopes(p: Population, transitions: Transitions) -> None:
    """Set `chances` from the prediction array, up to a common factor."""
    if _favour_untried(p, transitions):
        return
    chances, leverages, best = transitions.chances, transitions.leverages, -1
    values, deviation = transitions.q_values, math.sqrt(p.stream.pooled_variance)
    deviation = max(deviation, 1e-9 * abs(p.stream.target_mean[0]))  # all rewards may be alike
    for action in range(len(chances)):
        chances[action] = values[action] / deviation + OPTIMISM * math.sqrt(leverages[action])
        if not transitions.barred[action] and (best < 0 or chances[action] > chances[best]):
            best = action
    highest = chances[best]
    for action in range(len(chances)):
        variance = SOFTNESS**2 * (leverages[action] + leverages[best]) + 1e-300
        chance = math.exp(-((highest - chances[action]) ** 2) / (2.0 * variance))
        chances[action] = 0.0 if transitions.barred[action] else chance


@kernel
def _favour_untried(p: Population, transitions: Transitions) -> bool:
    """Give equal chances to the actions that lack tries, and return whether there are any."""
    due, has_any = TRIES * math.log(p.stream.time + 2.0), False
    for action, leverage in enumerate(transitions.leverages):
        lacks = due * leverage > 1.0 and not transitions.barred[action]
        transitions.chances[action] = 1.0 if lacks else 0.0
        has_any |= lacks
    return has_any
