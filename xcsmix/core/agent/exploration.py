"""ε-greedy exploration, in which a random action may be held for several steps."""

from xcsmix.core.agent.curiosity import rate_appeal
from xcsmix.core.agent.optimism import weigh_hopes
from xcsmix.core.agent.transitions import CONTINUOUS, Transitions
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import chance, symmetric, uniform
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.xcs.population import Population

OVERREACH = 1.5  # a continuous action is drawn from so much more than its range, and clipped


@kernel
def _scheduled(p: Population, transitions: Transitions, first: float, final: float) -> float:
    """Return a setting that moves in a straight line to its final value as steps are learned."""
    done = min(transitions.progress.steps / transitions.settings.exploration_steps, 1.0)
    return final if p.stream.is_seeded else first + done * (final - first)


@kernel
def random_action(p: Population, transitions: Transitions) -> int:
    """Return an action to explore with, or -1 if this step is to be greedy.

    A new one lasts n steps or more with probability 1/n. Where a step is a small push, pushes
    drawn one by one cancel out and the agent goes nowhere.
    """
    progress, settings = transitions.progress, transitions.settings
    transitions.has_explored = True
    if progress.hold <= 0 or transitions.barred[progress.held_action]:
        progress.hold = 0
        rate = _scheduled(p, transitions, settings.exploration, settings.final_exploration)
        if not chance(p.random, rate):
            return -1
        progress.held_action = _draw_action(p, transitions)
        longest = _scheduled(p, transitions, settings.longest_hold, settings.final_hold)
        progress.hold = int(min(1.0 / (1.0 - uniform(p.random)), longest))
    progress.hold -= 1
    for j in range(len(transitions.inputs)):
        transitions.inputs[j] = transitions.held_inputs[j]
    return progress.held_action


@kernel
def _draw_action(p: Population, transitions: Transitions) -> int:
    if transitions.settings.action_coding == CONTINUOUS:
        for j in range(len(transitions.inputs)):
            low, high = transitions.lowest[j], transitions.highest[j]
            drawn = (low + high + OVERREACH * symmetric(p.random) * (high - low)) / 2.0
            transitions.held_inputs[j] = min(max(drawn, low), high)
        return 0
    if transitions.settings.merges_repeats:  # otherwise every appeal stays 0
        rate_appeal(p.stream, transitions, transitions.observation, transitions.barred)  # +
    return best_action(p, transitions.appeal, transitions.barred, True)


@kernel
def best_action(p: Population, values: Floats, barred: Flags, draws_lots: bool) -> int:
    """Return the allowed action of highest value: the first of equals, or any of them by lot."""
    best, equals = -1, 1
    for action in range(len(values)):
        if barred[action]:
            continue
        if best < 0 or values[action] > values[best]:
            best, equals = action, 1
        elif draws_lots and values[action] == values[best]:
            equals += 1
            if chance(p.random, 1.0 / equals):
                best = action
    return max(best, 0)


@kernel
def set_chances(p: Population, transitions: Transitions) -> None:
    """Set each action's chance of being explored with, from the prediction array.

    It leaves out that a random action may be held.
    """
    settings, chances = transitions.settings, transitions.chances
    if settings.is_optimistic:
        weigh_hopes(p, transitions)
    else:
        rate = _scheduled(p, transitions, settings.exploration, settings.final_exploration)
        if settings.merges_repeats:
            rate_appeal(p.stream, transitions, transitions.observation, transitions.barred)
        for action in range(len(chances)):
            chances[action] = 0.0
        _share_among_best(p, transitions, transitions.appeal, rate)
        _share_among_best(p, transitions, transitions.q_values, 1.0 - rate)
    total = 0.0
    for own in chances:
        total += own
    for action in range(len(chances)):
        chances[action] /= total


@kernel
def _share_among_best(p: Population, transitions: Transitions, values: Floats, mass: float) -> None:
    barred, equals = transitions.barred, 0
    highest = values[best_action(p, values, barred, False)]
    for action in range(len(values)):
        equals += values[action] == highest and not barred[action]
    for action in range(len(values)):
        transitions.chances[action] += (
            mass / equals * (values[action] == highest and not barred[action])
        )


@kernel
def draw_by_chances(p: Population, transitions: Transitions) -> int:
    point = uniform(p.random)
    for action, own in enumerate(transitions.chances):
        point -= own
        if point < 0.0:
            return action
    return best_action(p, transitions.chances, transitions.barred, False)
