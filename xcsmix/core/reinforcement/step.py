"""One turn of an agent: Q-learning, with the rules' mixed predictions as the Q values.

`learn_step`, at the end, is the place to start reading.
"""

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.index import find_candidates
from xcsmix.core.conditions.matching import collect_set, fall_back
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.evolution.covering import cover
from xcsmix.core.evolution.selection import ga_is_due
from xcsmix.core.evolution.subsumption import subsume_set
from xcsmix.core.evolution.textbook import breed
from xcsmix.core.models.delta_rule import update_by_gradient
from xcsmix.core.models.local import count_row, predict_locally, update_models
from xcsmix.core.population.credit import error_threshold, update_errors, update_fitness
from xcsmix.core.prediction.mix import mix, teach_mixer
from xcsmix.core.reinforcement.evolution import breed_from_steps, mend
from xcsmix.core.reinforcement.exploration import best_action, random_action
from xcsmix.core.reinforcement.transitions import Transitions, place_of, set_target, store
from xcsmix.core.stream.search import recall
from xcsmix.core.stream.window import random_row, rows_held, track_target

REFUSED = -1
QUIET_REFRESH = 0.2  # the share of replays that get a fresh target when nothing is new
AVERAGING_UPDATES = 4  # of a rule's model, before the gradient term scales them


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
def form_prediction_array(state: State, memory: Transitions, x: Floats) -> None:
    """Set `q_values`. Only scratch arrays change."""
    find_candidates(state, x)
    for action in range(len(memory.q_values)):
        memory.q_values[action] = value_action(state, x, action)


@kernel
def bootstrap(state: State, memory: Transitions, x: Floats) -> float:
    """Return maxₐ Q(x, a), kept to what the rewards so far could add up to.

    A linear model can overshoot far from its data, and the maximum would pass that on.
    """
    form_prediction_array(state, memory, x)
    value = memory.q_values[best_action(state, memory, False)]
    progress = memory.progress
    horizon = 1.0 / max(1.0 - memory.plan.gamma, 1.0 / (progress.steps + 1))
    return min(max(value, progress.least_reward * horizon), progress.greatest_reward * horizon)


@kernel
def refresh_target(state: State, memory: Transitions, place: int) -> None:
    """Set a stored step's target to r₁ + γr₂ + ... + γⁿ maxₐ Q(xₙ, a), with n the lookahead."""
    last, target, discount = place, memory.reward[place], memory.plan.gamma
    for _ in range(memory.plan.lookahead - 1):
        if not memory.continues[last]:
            break
        last = (last + 1) % len(memory.reward)
        target += discount * memory.reward[last]
        discount *= memory.plan.gamma
    if not memory.terminated[last]:
        target += discount * bootstrap(state, memory, memory.next_x[last])
    set_target(state, memory, place, target)


@kernel
def reinforce(state: State, memory: Transitions, place: int, is_novel: bool) -> None:
    """Teach a stored step's target to its action set [A]."""
    x, target = recall(state, place, memory.stored_x), state.target
    find_candidates(state, x)
    collect_set(state, x, state.window_action[place])
    if state.work.n_members == 0:
        return
    target[0] = state.window_y[0, place]
    predict_locally(state, x, True)
    mix(state, x)
    teach_mixer(state, x, target)
    update_errors(state, target)
    if memory.plan.gradient:
        _update_models_by_share(state, target)
    else:
        update_models(state, target)
    update_fitness(state)
    if not is_novel:
        # A step that is learned again is no new evidence.
        for k in state.members[: state.work.n_members]:
            state.rules[k].experience -= 1


@kernel
def _take_in(
    state: State, memory: Transitions, action: int, reward: float, terminated: bool
) -> int:
    """Store the new step with its target. Return the place of the step whose turn it is."""
    future = 0.0 if terminated else bootstrap(state, memory, memory.next_observation)
    state.target[0] = reward + memory.plan.gamma * future
    track_target(state, state.target)
    place = store(state, memory, action, reward, terminated)
    set_target(state, memory, place, state.target[0])
    if terminated:
        memory.progress.hold = 0
    if memory.plan.lookahead > 1:
        # A step waits until all the rewards that its target sums are known.
        place = place_of(state, min(memory.plan.lookahead, rows_held(state)) - 1)
        refresh_target(state, memory, place)
    return place


@kernel
def _cover_missing_actions(state: State, x: Floats) -> None:
    find_candidates(state, x)
    for action in range(len(state.advocates)):
        collect_set(state, x, action)
        if state.work.n_members == 0:
            state.target[0] = 0.0
            cover(state, x, action, state.target)
            find_candidates(state, x)


@kernel
def _update_models_by_share(state: State, target: Floats) -> None:
    """Scale each member's step by its mixing weight, which is ∂Q/∂prediction.

    This is Butz, Goldberg and Lanzi's gradient term. An overgeneral rule has little weight, so
    it stops chasing each target, and its error shows it for what it is.
    """
    for i in range(state.work.n_members):
        k = state.members[i]
        rule, rate = state.rules[k], state.settings.step_size
        if rule.experience <= AVERAGING_UPDATES:
            rate = max(rate, 1.0 / rule.experience)
        else:
            rate *= abs(state.mixing_weight[i])
        update_by_gradient(state, i, target, rate)
        count_row(state, k, state.weights.shape[2])


@kernel
def _evolve(state: State, memory: Transitions, x: Floats) -> None:
    if state.settings.set_subsumption:
        subsume_set(state)
    if ga_is_due(state):
        if state.settings.replay_rows > 0:
            breed_from_steps(state, memory, x)
        else:
            breed(state, x)


@kernel
def _replay_steps(state: State, memory: Transitions, is_news: bool) -> None:
    """Learn random stored steps again.

    A fresh target costs a whole prediction array. After a known step that went as expected,
    values have hardly moved, so the stored target will mostly do.
    """
    for _ in range(memory.plan.replays):
        place = random_row(state)
        if is_news or chance(state.random, QUIET_REFRESH):
            refresh_target(state, memory, place)
        reinforce(state, memory, place, False)


@kernel
def _is_refused(state: State, x: Floats) -> bool:
    """Look for an infinite number or an unknown symbol, many times quicker than numpy can."""
    is_refused = False
    for j in range(len(x)):
        if state.symbol_count[j] > 0:
            is_refused |= not (0.0 <= x[j] < state.symbol_count[j] and x[j] == int(x[j]))
        else:
            is_refused |= abs(x[j]) > MAX_MAGNITUDE
    return is_refused


@entry
def choose_action(state: State, memory: Transitions, explores: bool) -> int:
    """Return the action for `observation`, or REFUSED. Unless it explores, set `q_values`."""
    if _is_refused(state, memory.observation):
        return REFUSED
    action = random_action(state, memory) if explores else -1
    if action >= 0:
        return action
    form_prediction_array(state, memory, memory.observation)
    return best_action(state, memory, explores)


@entry
def form_action_set(state: State, memory: Transitions, action: int) -> float:
    """Return an action's value at `observation`, and leave its rules in the scratch arrays."""
    find_candidates(state, memory.observation)
    return value_action(state, memory.observation, action)


@entry
def learn_step(
    state: State, memory: Transitions, action: int, reward: float, terminated: bool
) -> bool:
    """Learn the step from `observation` to `next_observation`, unless one is refused."""
    if _is_refused(state, memory.observation) or _is_refused(state, memory.next_observation):
        return False
    time = state.totals.time
    place = _take_in(state, memory, action, reward, terminated)
    x = recall(state, place, memory.stored_x)
    _cover_missing_actions(state, x)
    is_novel = state.totals.time > time
    reinforce(state, memory, place, is_novel)
    if state.work.n_members == 0:
        return True
    is_surprise = abs(state.target[0] - state.mixed[0]) > error_threshold(state)
    if is_surprise and memory.plan.specifies:
        mend(state, memory, x, state.target[0])
        find_candidates(state, x)
        collect_set(state, x, state.window_action[place])
    _evolve(state, memory, x)
    _replay_steps(state, memory, is_novel or is_surprise)
    return True
