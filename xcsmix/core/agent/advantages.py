"""What an action adds to a shared rule's value is fitted to advantages, not to returns.

A policy's action is a function of the observation. So in a plain fit to returns, the action's
terms take up whatever of the value the observation's terms miss, and that is often more than the
actions differ. An advantage has that value taken out, and `successors` takes out the noise.
"""

from xcsmix.core.agent.shared_rules import value_stored_action
from xcsmix.core.agent.successors import smooth_returns
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.data.algebra import add_multiple
from xcsmix.core.guided.replay.design import centre_line
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.xcs.population import Population

NEWS_SHARE = 0.4  # of an advantage; the rest is the rules' own, which averages it over many sweeps


@kernel
def set_advantage(p: Population, transitions: Transitions, place: int) -> None:
    """Note the rules' value of a step, and as its `promise` the gain over their mean actions.

    The rules must have been weighed at its observation. They are left predicting its action.
    """
    value = transitions.own_target[place] = value_stored_action(p, transitions, place)
    for i in range(p.n_members):
        value -= p.mixing_weight[i] * transitions.base_value[i]
    transitions.promise[place] = value


@summing_kernel
def fit_action_terms(
    p: Population, transitions: Transitions, replay: Replay, k: int, rows: int
) -> None:
    """Solve again the normal equations that `fit_by_replay` has just left for rule k.

    Elimination takes the observation's terms first, with the returns on the right. What then
    remains of the action's terms is orthogonal to them, and gets the advantages on the right.
    """
    gram, weights, sequence = replay.gram, p.weights[k, 0], transitions.term_order
    n_terms, ridge = len(weights), p.rules[k].ridge
    returns, advantages = 0, n_terms  # the columns of `gram` that no slope uses
    observed_terms, line = _order_terms(transitions), replay.design[n_terms]
    _lay_out_advantages(p, transitions, replay, k, rows)
    for j in range(1, n_terms):
        term, total = replay.design[j], 0.0
        for row in range(rows):
            total += term[row] * line[row]
        gram[j, returns], gram[j, advantages] = gram[n_terms, j], total
        gram[j, j] += ridge
        for other in range(1, j):
            gram[other, j] = gram[j, other]
    for i in range(1, n_terms):
        pivot = gram[sequence[i]]
        pivot[sequence[i]] = max(pivot[sequence[i]], ridge)
        for later in range(i + 1, n_terms):
            equation = gram[sequence[later]]
            multiple = equation[sequence[i]] / pivot[sequence[i]]
            for j in range(n_terms + 1):
                equation[j] -= multiple * pivot[j]
    for j in range(1, n_terms):
        weights[0] += weights[j] * replay.levels[j]
    for i in range(n_terms - 1, 0, -1):
        j = sequence[i]
        rest = gram[j, returns if i < observed_terms else advantages]
        for later in range(i + 1, n_terms):
            rest -= gram[j, sequence[later]] * weights[sequence[later]]
        weights[j] = rest / gram[j, j]
        weights[0] -= weights[j] * replay.levels[j]


@kernel
def _lay_out_advantages(
    p: Population, transitions: Transitions, replay: Replay, k: int, rows: int
) -> None:
    """Put them in the returns' line of `design`, centred and weighted like the other lines."""
    n_terms, outlook = p.weights.shape[2], transitions.outlook
    line = replay.design[n_terms, :rows]
    smooth_returns(p, transitions, replay, k, line)
    for row in range(rows):
        own = transitions.promise[replay.places[row]]
        line[row] = own + NEWS_SHARE * (line[row] - own)
    centre_line(p, replay, k, n_terms, rows)
    for i in range(1, len(outlook)):  # less the outlook before the step, or the ridge would leak it
        add_multiple(line, replay.design[transitions.term_order[i]], -NEWS_SHARE * outlook[i])


@kernel
def _order_terms(transitions: Transitions) -> int:
    """List the terms without the action first, and return how many they are."""
    features, sequence = len(transitions.query), transitions.term_order
    observed = features - len(transitions.inputs)
    products = observed * (observed + 1) // 2
    for i in range(len(sequence)):
        if observed < i <= observed + products:
            sequence[i] = i + len(transitions.inputs)
        elif observed + products < i <= features + products:
            sequence[i] = i - products
        else:
            sequence[i] = i
    return 1 + observed + products
