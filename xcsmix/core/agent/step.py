"""One turn of an agent: Q-learning, with the rules' mixed predictions as the Q values.

    `choose_action`:  form [M]  →  the prediction array  →  explore or exploit
    `learn_step`:     P = r + γ·max Q  →  cover  →  update [A]  →  run the genetic algorithm in [A]

This is Butz and Wilson's (2001) main loop. A call marked + is not in the textbook, and
`docs/agent.md` says what each is for.
"""

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.agent.evolution import breed_from_steps, mend
from xcsmix.core.agent.exploration import best_action, draw_by_chances, random_action, set_chances
from xcsmix.core.agent.outcomes import is_discrete, key_of, list_steps, steps_recur
from xcsmix.core.agent.refitting import credit_shared_rules, sweep_window
from xcsmix.core.agent.room import ENOUGH_ROOM, room_wanted
from xcsmix.core.agent.transitions import ADVOCATED, Transitions
from xcsmix.core.agent.values import (
    form_prediction_array,
    match_observation,
    refresh_target,
    take_in,
    value_action,
)
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.guided.breeding.cuts import cover_everything
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.xcs.conditions.index import find_candidates
from xcsmix.core.xcs.conditions.matching import collect_set
from xcsmix.core.xcs.credit import error_threshold, update_errors, update_fitness
from xcsmix.core.xcs.evolution.covering import cover
from xcsmix.core.xcs.evolution.deletion import delete_excess
from xcsmix.core.xcs.evolution.ga import run_ga
from xcsmix.core.xcs.evolution.selection import ga_is_due
from xcsmix.core.xcs.evolution.subsumption import subsume_set
from xcsmix.core.xcs.mixing.mix import mix, teach_mixer
from xcsmix.core.xcs.models.delta_rule import update_by_gradient
from xcsmix.core.xcs.models.local import count_row, predict_locally, update_models
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import random_row, recall

REFUSED = -1
QUIET_REFRESH = 0.2  # the share of replays that get a fresh target when nothing is new
AVERAGING_UPDATES = 4  # of a rule's model, before the gradient term scales them


@kernel
def choose_action(p: Population, transitions: Transitions, explores: bool) -> int:
    """Return the action for `observation`, or REFUSED. Unless it explores, set `q_values`."""
    if _is_refused(p.stream, transitions.observation):
        return REFUSED
    action = random_action(p, transitions) if explores else -1
    if action >= 0:
        return action
    transitions.is_answering = not explores
    form_prediction_array(p, transitions, transitions.observation, transitions.barred)
    if transitions.settings.gamma == 0.0:
        set_chances(p, transitions)
    if explores and transitions.settings.is_optimistic:
        return draw_by_chances(p, transitions)  # +
    return best_action(p, transitions.q_values, transitions.barred, explores)


@kernel
def learn_step(
    p: Population,
    transitions: Transitions,
    action: int,
    reward: float,
    terminated: bool,
    evolves: bool,
) -> int:
    """Learn the step from `observation` to `next_observation`. Return REFUSED or `room_wanted`."""
    if _is_refused(p.stream, transitions.observation):
        return REFUSED
    if _is_refused(p.stream, transitions.next_observation):
        return REFUSED
    time, transitions.is_answering = p.stream.time, False
    place = take_in(p, transitions, action, reward, terminated)
    is_novel = p.stream.time > time
    x = recall(p.stream, place, transitions.stored_x)
    if p.settings.breeds:
        _cover_missing_actions(p, transitions, x, transitions.forbidden[place])
    if transitions.replay and transitions.settings.action_coding != ADVOCATED:
        _learn_by_shared_rules(p, transitions, transitions.replay, x, place, evolves)  # +
        return ENOUGH_ROOM
    update_action_set(p, transitions, place, is_novel)
    if p.n_members > 0:
        is_surprise = _is_surprise(p)
        if is_surprise and transitions.replay and transitions.settings.specifies:
            _specify_best_member(p, transitions, transitions.replay, x, place)  # +
        _evolve(p, transitions, x, evolves)
        _replay_steps(p, transitions, is_novel or is_surprise)  # +
    return room_wanted(p, transitions, is_novel)  # +


@kernel
def _cover_missing_actions(
    p: Population, transitions: Transitions, x: Floats, barred: Flags
) -> None:
    find_candidates(p, x)
    for action in range(len(p.advocates)):
        collect_set(p, x, action)
        # A shared rule stands under action 0, whatever the mask says of that.
        if p.n_members == 0 and not (barred[action] and len(p.advocates) > 1):
            p.target[0] = 0.0
            if transitions.settings.cuts_at_data:
                cover_everything(p, x, action, p.target)  # +
            else:
                cover(p, x, action, p.target)
            find_candidates(p, x)


@kernel
def update_action_set(p: Population, transitions: Transitions, place: int, is_novel: bool) -> None:
    """Teach a stored step's target to its action set [A]."""
    x, target = recall(p.stream, place, transitions.stored_x), p.target
    find_candidates(p, x)
    collect_set(p, x, p.stream.window_action[place])
    if p.n_members == 0:
        return
    target[0] = p.stream.window_y[0, place]
    predict_locally(p, x, True)
    mix(p, x)
    teach_mixer(p, x, target)  # +
    if transitions.settings.measures_updated_error:
        update_models(p, target)
        predict_locally(p, x, True)
        update_errors(p, target)
    elif transitions.settings.gradient:
        update_errors(p, target)
        _update_models_by_share(p, target)  # +
    else:
        update_errors(p, target)
        update_models(p, target)
    update_fitness(p)
    if not is_novel:
        # A step that is learned again is no new evidence.
        for k in p.members[: p.n_members]:
            p.rules[k].experience -= 1


@kernel
def _is_surprise(p: Population) -> bool:
    return abs(p.target[0] - p.mixed[0]) > error_threshold(p)


@kernel
def _evolve(p: Population, transitions: Transitions, x: Floats, runs_ga: bool) -> None:
    if not p.settings.breeds:
        return
    if p.settings.set_subsumption:
        subsume_set(p)
    is_thin = p.n_members < transitions.settings.min_match_set  # +
    if runs_ga and ga_is_due(p, -1.0 if is_thin else p.settings.ga_interval):
        if transitions.replay:
            breed_from_steps(p, transitions, transitions.replay, x)  # +
        else:
            run_ga(p, x)
    delete_excess(p)


@kernel
def _update_models_by_share(p: Population, target: Floats) -> None:
    """Scale each member's step by its mixing weight, which is ∂Q/∂prediction.

    This is Butz, Goldberg and Lanzi's gradient term. An overgeneral rule has little weight, so
    it stops chasing each target, and its error shows it for what it is.
    """
    for i in range(p.n_members):
        k = p.members[i]
        rule, rate = p.rules[k], p.settings.step_size
        if rule.experience <= AVERAGING_UPDATES:
            rate = max(rate, 1.0 / rule.experience)
        else:
            rate *= abs(p.mixing_weight[i])
        update_by_gradient(p, i, target, rate)
        count_row(p, k, p.weights.shape[2])


@kernel
def _specify_best_member(
    p: Population, transitions: Transitions, replay: Replay, x: Floats, place: int
) -> None:
    """Mend an action set that has no accurate rule, and form it again."""
    mend(p, transitions, replay, x, place)
    find_candidates(p, x)
    collect_set(p, x, p.stream.window_action[place])


@kernel
def _replay_steps(p: Population, transitions: Transitions, is_news: bool) -> None:
    """Learn random stored steps again.

    A fresh target costs a whole prediction array. After a known step that went as expected,
    values have hardly moved, so the stored target will mostly do.
    """
    for _ in range(transitions.settings.replays):
        place = random_row(p)
        if is_news or chance(p.random, QUIET_REFRESH):
            refresh_target(p, transitions, place)
        update_action_set(p, transitions, place, False)
        # Deletion may take a rare step's only accurate rule, long before the step comes again.
        is_full = p.numerosity >= p.settings.max_rules
        may_mend = is_full and transitions.settings.specifies and steps_recur(transitions)
        if transitions.replay and may_mend and p.n_members > 0 and _is_surprise(p):
            mend(p, transitions, transitions.replay, transitions.stored_x, place)


@kernel
def _learn_by_shared_rules(
    p: Population, transitions: Transitions, replay: Replay, x: Floats, place: int, evolves: bool
) -> None:
    p.target[0] = p.stream.window_y[0, place]
    credit_shared_rules(p, transitions, x, place)
    _evolve(p, transitions, x, evolves)
    sweep_window(p, transitions, replay)


@entry
def recall_mask(stream: Stream, transitions: Transitions) -> None:
    """Bar the actions that a stored step from `observation` had barred: no rule learns them."""
    x = transitions.observation
    if (
        is_discrete(stream)
        and not _is_refused(stream, x)
        and list_steps(stream, transitions, key_of(x))
    ):
        for action in range(len(transitions.barred)):
            transitions.barred[action] = transitions.forbidden[transitions.places[0], action]


@entry
def form_action_set(p: Population, transitions: Transitions, action: int) -> float:
    """Return an action's value at `observation`, and leave its rules in the scratch arrays."""
    transitions.is_answering = True
    match_observation(p, transitions, transitions.observation)
    return value_action(p, transitions, transitions.observation, action)


@kernel
def _is_refused(stream: Stream, x: Floats) -> bool:
    """Look for an infinite number or an unknown symbol, many times quicker than numpy can."""
    is_refused = False
    for j in range(len(x)):
        if stream.symbol_count[j] > 0:
            is_refused |= not (0.0 <= x[j] < stream.symbol_count[j] and x[j] == int(x[j]))
        else:
            is_refused |= abs(x[j]) > MAX_MAGNITUDE
    return is_refused
