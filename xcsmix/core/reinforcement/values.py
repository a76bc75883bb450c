"""Q values from the rules, and the targets of stored steps."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.conditions.index import find_candidates
from xcsmix.core.conditions.matching import collect_set, fall_back
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.models.local import predict_locally
from xcsmix.core.prediction.mix import mix
from xcsmix.core.reinforcement.exploration import best_action
from xcsmix.core.reinforcement.transitions import Transitions, place_of, set_target, store
from xcsmix.core.stream.window import rows_held, track_target


@kernel
def form_prediction_array(state: State, transitions: Transitions, x: Floats) -> None:
    """Set `q_values`. Only scratch arrays change."""
    find_candidates(state, x)
    for action in range(len(transitions.q_values)):
        transitions.q_values[action] = value_action(state, x, action)


@kernel
def value_action(state: State, x: Floats, action: int) -> float:
    """Mix the candidates that advocate `action`. Where none matches, the nearest one answers."""
    collect_set(state, x, action)
    if state.work.n_members == 0:
        fall_back(state, x, action)
    if state.work.n_members == 0:
        return 0.0
    predict_locally(state, x, state.mixer.needs_leverage)
    mix(state, x)
    return state.mixed[0]


@kernel
def bootstrap(state: State, transitions: Transitions, x: Floats) -> float:
    """Return maxₐ Q(x, a), kept to what the rewards so far could add up to.

    A linear model can overshoot far from its data, and the maximum would pass that on.
    """
    form_prediction_array(state, transitions, x)
    value = transitions.q_values[best_action(state, transitions, False)]
    progress = transitions.progress
    horizon = 1.0 / max(1.0 - transitions.settings.gamma, 1.0 / (progress.steps + 1))
    return min(max(value, progress.least_reward * horizon), progress.greatest_reward * horizon)


@kernel
def take_in(
    state: State, transitions: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the new step with its target. Return the place of the step whose turn it is."""
    future = 0.0 if terminated else bootstrap(state, transitions, transitions.next_observation)
    state.target[0] = reward + transitions.settings.gamma * future
    track_target(state, state.target)
    place = store(state, transitions, action, reward, terminated)
    set_target(state, transitions, place, state.target[0])
    if terminated:
        transitions.progress.hold = 0
    if transitions.settings.lookahead > 1:
        # A step waits until all the rewards that its target sums are known.
        place = place_of(state, min(transitions.settings.lookahead, rows_held(state)) - 1)
        refresh_target(state, transitions, place)
    return place


@kernel
def refresh_target(state: State, transitions: Transitions, place: int) -> None:
    """Set a stored step's target to r₁ + γr₂ + ... + γⁿ maxₐ Q(xₙ, a), with n the lookahead."""
    last, target, discount = place, transitions.reward[place], transitions.settings.gamma
    for _ in range(transitions.settings.lookahead - 1):
        if not transitions.continues[last]:
            break
        last = (last + 1) % len(transitions.reward)
        target += discount * transitions.reward[last]
        discount *= transitions.settings.gamma
    if not transitions.terminated[last]:
        target += discount * bootstrap(state, transitions, transitions.next_x[last])
    set_target(state, transitions, place, target)
