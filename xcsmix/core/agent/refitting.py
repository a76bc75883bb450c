"""How shared rules learn: fitted Q iteration on the window, a little after every step.

A rule that learned each step as it came would follow the latest episode, and the policy would
swing. So one sweep runs backwards through the window and refreshes the targets, while another
runs through the rules and fits each afresh to a sample of all the steps that it matches.
"""

import math

from xcsmix.core.agent.advantages import fit_action_terms, set_advantage
from xcsmix.core.agent.exploration import best_action
from xcsmix.core.agent.retirement import retire_copy_if_due
from xcsmix.core.agent.shared_rules import code_action, weigh_shared_rules
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.agent.values import bootstrap, form_prediction_array
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.guided.replay.fitting import fit_by_replay
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.replay.search import sample_rows
from xcsmix.core.xcs.credit import update_fitness
from xcsmix.core.xcs.evolution.deletion import is_retired
from xcsmix.core.xcs.mixing.mix import teach_mixer
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import recall, rows_held

SHORTEST_SWEEP = 32  # steps that it takes to refresh even a short window
SHORT_WINDOW = 2000  # a shorter one earns no more refits than this
SAME_ACTION = 0.05  # of a continuous action's range
EMPHASIS = 1.0  # the logarithm of a step's weight, for each deviation that its value is higher
MOST_DEVIATIONS = 2.0  # that count
LEAST_SPREAD = 1e-9  # of values, as a share of their mean; less is rounding


@kernel
def credit_shared_rules(p: Population, transitions: Transitions, x: Floats, place: int) -> None:
    """Let a new step update the mixer and each member's fitness. Errors come from the fits."""
    form_prediction_array(p, transitions, x, transitions.forbidden[place])
    transitions.was_greedy[place] = _is_greedy(p, transitions, place)
    stretch = transitions.settings.gamma * transitions.stretch + transitions.reward[place]
    transitions.stretch, transitions.best_stretch = stretch, max(transitions.best_stretch, stretch)
    set_advantage(p, transitions, place)
    teach_mixer(p, transitions.query, p.target)
    for k in p.members[: p.n_members]:
        p.rules[k].experience += 1
    update_fitness(p)


@kernel
def _is_greedy(p: Population, transitions: Transitions, place: int) -> bool:
    """Compare a step's action with the best of the prediction array, which must be that step's."""
    inputs, barred, is_greedy = transitions.inputs, transitions.forbidden[place], True
    code_action(transitions, best_action(p, transitions.q_values, barred, False))
    for a in range(len(inputs)):
        taken = p.stream.window_x[len(transitions.query) - len(inputs) + a, place]
        reach = SAME_ACTION * (transitions.highest[a] - transitions.lowest[a])
        is_greedy &= abs(taken - inputs[a]) <= reach
    return is_greedy


@kernel
def sweep_window(p: Population, transitions: Transitions, replay: Replay) -> None:
    """Refresh the next few targets, and refit rules in turn, each about once in a sweep."""
    progress, held = transitions.progress, rows_held(p.stream)
    steps = min(transitions.settings.replays, held // SHORTEST_SWEEP + 1)
    for _ in range(steps):
        is_done = progress.swept_to <= p.stream.time - held
        progress.swept_to = (p.stream.time if is_done else progress.swept_to) - 1
        _refresh_step(p, transitions, progress.swept_to % len(transitions.reward))
    owed = (len(p.rules) - transitions.settings.retired_rules) * steps / max(held, SHORT_WINDOW)
    owed += progress.refits_owed
    progress.refits_owed = owed % 1.0
    fewest = transitions.settings.min_rows if p.stream.is_seeded else 1  # or it knows more already
    for _ in range(int(owed)):
        k = _next_rule(p, transitions)
        if fit_to_window(p, transitions, replay, k, fewest):
            retire_copy_if_due(p, transitions, k)


@kernel
def _refresh_step(p: Population, transitions: Transitions, place: int) -> None:
    """Refresh a step's return, and each advantage whose set of rules is formed on the way."""
    window = len(transitions.reward)
    _refresh_return(p, transitions, place)
    if transitions.continues[place]:
        set_advantage(p, transitions, (place + 1) % window)
    if not transitions.continues[(place + window - 1) % window]:  # no stored step leads here
        weigh_shared_rules(p, transitions, recall(p.stream, place, transitions.stored_x))
        set_advantage(p, transitions, place)


@kernel
def _refresh_return(p: Population, transitions: Transitions, place: int) -> None:
    """Set Peng's λ-return, G = r + γ((1 − λ) maxₐ Q(x', a) + λG'), with 1 − λ = 1/lookahead.

    A long return carries a rare disaster back to its causes, past rules too coarse to show it.

    Where the next action was not the greedy one, and still is not, the return is cut, as in
    Watkins's Q(λ). So values are the best policy's, whoever acted. But a cut lets the maximum feed
    on its own errors. So an agent that explores makes none at a value above its best stretch of
    rewards: it has to earn that much first. One that only reads a log never could, and may cut.
    """
    settings, future = transitions.settings, 0.0
    if not transitions.terminated[place]:
        x, barred = transitions.next_x[place], transitions.next_forbidden[place]
        future = bootstrap(p, transitions, x, barred)
    if transitions.continues[place]:
        after = (place + 1) % len(transitions.reward)
        is_unearned = transitions.has_explored and future > transitions.best_stretch
        if transitions.was_greedy[after] or is_unearned or _is_greedy(p, transitions, after):
            later = p.stream.window_y[0, after]
            future = later + (future - later) / settings.lookahead
    p.stream.window_y[0, place] = transitions.reward[place] + settings.gamma * future


@kernel
def _next_rule(p: Population, transitions: Transitions) -> int:
    progress = transitions.progress
    for _ in range(len(p.rules)):
        progress.refitted = (progress.refitted + 1) % len(p.rules)
        if p.rules[progress.refitted].numerosity > 0 and not is_retired(p, progress.refitted):
            break
    return progress.refitted


@kernel
def fit_to_window(
    p: Population, transitions: Transitions, replay: Replay, k: int, min_rows: int
) -> bool:
    """Fit rule k to an even sample of its stored steps, unless they are too few."""
    rows, held = sample_rows(p, replay, k, replay.replay_rows), rows_held(p.stream)
    if rows < min_rows:
        return False
    _stress_good_steps(p, transitions, replay.places[:rows])
    fit_by_replay(p, replay, k, rows)
    fit_action_terms(p, transitions, replay, k, rows)
    for place in replay.places[:rows]:
        p.stream.window_weight[place] = 1.0
    rule = p.rules[k]
    rule.experience = max(int(replay.matched_share * held + 0.5), rows)
    rule.first_row = p.stream.time - held
    return True


@kernel
def _stress_good_steps(p: Population, transitions: Transitions, places: Integers) -> None:
    """Weigh most, for one fit, the steps that the rules value most: a good policy goes there.

    Otherwise the many steps of runs that were already lost decide the shape of a rule. To weigh
    by the returns instead would favour luck, and so inflate the values.
    """
    values, mean, variance = transitions.own_target, 0.0, 0.0
    for place in places:
        mean += values[place] / len(places)
    for place in places:
        variance += (values[place] - mean) ** 2 / len(places)
    unit = max(math.sqrt(variance), LEAST_SPREAD * abs(mean), 1e-150)
    for place in places:
        deviations = min(max((values[place] - mean) / unit, -MOST_DEVIATIONS), MOST_DEVIATIONS)
        p.stream.window_weight[place] = math.exp(EMPHASIS * deviations)
