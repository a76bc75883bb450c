"""ε-greedy exploration, in which a random action may be held for several steps."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import below, chance, uniform
from xcsmix.core.data.state import State
from xcsmix.core.reinforcement.transitions import Transitions


@kernel
def exploration_rate(transitions: Transitions) -> float:
    """Return ε, which moves in a straight line to its final value as steps are learned."""
    settings = transitions.settings
    done = min(transitions.progress.steps / settings.exploration_steps, 1.0)
    return settings.exploration + done * (settings.final_exploration - settings.exploration)


@kernel
def random_action(state: State, transitions: Transitions) -> int:
    """Return an action to explore with, or -1 if this step is to be greedy.

    A new one lasts n steps or more with probability 1/n. Where a step is a small push, pushes
    drawn one by one cancel out and the agent goes nowhere.
    """
    progress = transitions.progress
    if progress.hold <= 0:
        if not chance(state.random, exploration_rate(transitions)):
            return -1
        progress.held_action = below(state.random, len(transitions.q_values))
        progress.hold = int(
            min(1.0 / (1.0 - uniform(state.random)), transitions.settings.longest_hold)
        )
    progress.hold -= 1
    return progress.held_action


@kernel
def best_action(state: State, transitions: Transitions, draws_lots: bool) -> int:
    """Return the action of highest `q_values`: the first of equals, or any of them by lot."""
    values, best, equals = transitions.q_values, 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, equals = action, 1
        elif draws_lots and values[action] == values[best]:
            equals += 1
            if chance(state.random, 1.0 / equals):
                best = action
    return best
