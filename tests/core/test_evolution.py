import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import naive
from tests.core.naive import compiled
from tests.core.populations import KINDS, evolved
from xcsmix import XCSFRegressor
from xcsmix.core.compiler import jit
from xcsmix.core.guided.breeding import cuts
from xcsmix.core.guided.replay.search import find_rows
from xcsmix.core.xcs.conditions import operators
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.evolution import deletion
from xcsmix.core.xcs.evolution.ga import inherit, merge_child
from xcsmix.core.xcs.evolution.selection import ga_is_due, select_parent
from xcsmix.core.xcs.evolution.subsumption import subsume_set

kinds, seeds = st.sampled_from(list(KINDS)), st.integers(0, 10**6)
# Python cannot pass an absent part, but another part can hold it.
cut_by_target = jit.compile_function(
    lambda p, guided, k, spare, x, rows: cuts.cut_by_target(
        p, guided.replay, guided.relevance, k, spare, x, rows
    ),
    cache=False,
    _nrt=False,
)


def niche(kind, seed=0, **options):
    """Return a state whose set is the largest among some inputs, the input, and two free slots."""
    state, X = evolved(kind, seed, **options)
    p = state.population
    sizes = []
    for x in X:
        compiled(match)(p, x)
        sizes.append(p.n_members * ~np.isnan(x).any())
    compiled(match)(p, X[np.argmax(sizes)])
    return state, X[np.argmax(sizes)], np.flatnonzero(p.rules["numerosity"] == 0)[:2]


def assert_drawn_in_proportion(draw, slots, weights, draws=20_000):
    counts = np.bincount([draw() for _ in range(draws)], minlength=slots.max() + 1)
    expected = draws * weights / weights.sum()
    assert counts[slots].sum() == draws
    assert (abs(counts[slots] - expected) <= 4.5 * np.sqrt(expected) + 2).all()


def test_roulette_selects_by_fitness():
    state, _, _ = niche("classic", selection="roulette")
    slots = naive.members(state)
    fitness = state.population.rules["fitness"][slots]
    assert_drawn_in_proportion(lambda: compiled(select_parent)(state.population), slots, fitness)


def test_a_tournament_selects_the_fittest_entrant():
    state, _, _ = niche("classic", tournament_size=0.2)
    slots = naive.members(state)
    rules = state.population.rules[slots]
    order = np.argsort(-rules["fitness"] / rules["numerosity"], kind="stable")
    absent = 0.8 ** rules["numerosity"][order]
    wins = (1 - absent) * np.r_[1, absent.cumprod()[:-1]] + absent.prod() / len(slots)
    assert_drawn_in_proportion(
        lambda: compiled(select_parent)(state.population), slots[order], wins
    )


def test_deletion_draws_by_the_textbooks_votes():
    state, _ = evolved("classic")
    p = state.population
    slots, unfit = (naive.live(state), p.rules[p.rules["experience"].argmax()])
    p.fitness, unfit.fitness = (p.fitness - unfit.fitness + 0.004, 0.004)
    for k in slots:
        compiled(deletion.refresh_vote)(p, k)
    votes = naive.deletion_votes(state, slots)
    assert (votes > (p.rules["set_size"] * p.rules["numerosity"])[slots]).any()
    votes = np.minimum(votes, deletion.MAX_VOTE / deletion.VOTE_UNIT)
    np.testing.assert_allclose(p.rules["vote"][slots] / deletion.VOTE_UNIT, votes, rtol=0.01)
    assert_drawn_in_proportion(lambda: compiled(deletion._draw_by_vote)(p), slots, votes)


@pytest.mark.parametrize(("waited", "is_due"), [(49, False), (50, True)])
def test_the_ga_waits_for_its_interval(waited, is_due):
    state, _, _ = niche("classic", ga_interval=50)
    p = state.population
    slots = naive.members(state)
    p.rules["last_ga"][slots] = p.turns - waited
    assert compiled(ga_is_due)(p, p.settings.ga_interval) == is_due
    assert (p.rules["last_ga"][slots] == p.turns).all() == is_due


@given(kinds, seeds)
def test_a_covering_condition_matches_its_input(kind, seed):
    state, X = evolved(kind, seed, rows=100)
    for x in X:
        compiled(operators.cover_condition)(state.population, 0, x)
        assert naive.matches(state, 0, x)


@given(kinds, seeds)
def test_crossover_exchanges_genes_and_keeps_the_niche(kind, seed):
    state, x, _ = niche(kind, seed, rows=200)
    p = state.population
    pair = naive.members(state)[[0, -1]]
    genes = (p.lower, p.upper, p.allowed)
    before = [np.sort(array[pair], axis=0) for array in genes]
    compiled(operators.cross_conditions)(p, *pair)
    for array, old in zip(genes, before, strict=True):
        assert (np.sort(array[pair], axis=0) == old).all()
    assert all(naive.matches(state, k, x) for k in pair)


@pytest.mark.parametrize("kind", ["ternary", "ellipsoid"])
def test_niche_mutation_changes_a_condition_but_keeps_the_input(kind):
    state, x, _ = niche(kind, mutation_probability=0.5)
    p = state.population
    k, seen = naive.members(state)[0], set()
    for _ in range(30):
        compiled(operators.mutate_condition)(p, k, x)
        seen.add(p.lower[k].tobytes() + p.allowed[k].tobytes())
        assert naive.matches(state, k, x)
    assert len(seen) > 15


def test_a_mutated_ellipsoid_turns_and_keeps_its_inverse_and_a_tight_box():
    state, x, _ = niche("ellipsoid")
    p = state.population
    k = naive.members(state)[0]
    for _ in range(20):
        compiled(operators.mutate_condition)(p, k, x)
    to_ball, from_ball = state.ellipsoids.to_ball[k, :2, :2], state.ellipsoids.from_ball[k, :2, :2]
    np.testing.assert_allclose(to_ball @ from_ball, np.eye(2), atol=1e-9)
    assert (to_ball.T @ to_ball)[0, 1] != 0
    angles = np.linspace(0, 2 * np.pi, 2000)
    rim = state.ellipsoids.centre[k, :2] + (from_ball @ [np.cos(angles), np.sin(angles)]).T
    width = np.ptp(rim, axis=0)
    assert (abs(rim.max(axis=0) - p.upper[k, :2]) < 1e-4 * width).all()
    assert (abs(rim.min(axis=0) - p.lower[k, :2]) < 1e-4 * width).all()


def test_interval_mutation_moves_a_bound_by_at_most_its_size():
    state, x, _ = niche("classic", mutation_probability=1.0, mutation_size=0.001)
    p = state.population
    k = next(k for k in naive.members(state) if np.isfinite(p.lower[k, 0]))
    steps = []
    for _ in range(100):
        before = p.lower[k, 0]
        compiled(operators.mutate_condition)(p, k, x)
        steps.append((p.lower[k, 0] - before) / state.stream.span[0])
    assert -0.001 <= min(steps) < -0.0008
    assert 0.0008 < max(steps) <= 0.001


@pytest.mark.parametrize("kind", KINDS)
def test_a_rule_that_contains_another_matches_all_its_rows(kind):
    state, _ = evolved(kind)
    slots, X = naive.live(state)[:60], naive.window_rows(state)[2][:150]
    holds = {k: np.array([naive.matches(state, k, x) for x in X]) for k in slots}
    pairs = [
        (a, b) for a in slots for b in slots if compiled(operators.contains)(state.population, a, b)
    ]
    assert any(a != b for a, b in pairs)
    assert all((holds[a] >= holds[b]).all() for a, b in pairs)


@given(seeds)
def test_a_guided_cut_keeps_the_input_and_lists_the_rows_left(seed):
    state, x, (child, spare) = niche("adaptive", seed, rows=150)
    compiled(operators.open_condition)(state.population, child)
    rows = compiled(find_rows)(state.population, state.replay, child, 150, 0)
    left = cut_by_target(state.population, state.guided, child, spare, x, rows)
    _, places, X = naive.window_rows(state)
    inside = [p for p, row in zip(places, X, strict=True) if naive.matches(state, child, row)]
    assert naive.matches(state, child, x)
    assert state.replay.places[:left].tolist() == inside[::-1]
    assert (left < rows) != naive.is_open(state, child)
    compiled(cuts.drop_bound)(state.population, child)
    assert naive.is_open(state, child)


def test_guided_cuts_prefer_the_feature_that_matters():
    X = np.random.default_rng(0).uniform(size=(600, 20))
    model = XCSFRegressor(local_model="constant", seed=0)
    model.learn_many(X, X[:, 7])
    state = model._parts.engine.state
    bounded = np.isfinite(state.population.lower) | np.isfinite(state.population.upper)
    counts = bounded[naive.live(state)].sum(axis=0)
    assert counts[7] > 2 * np.delete(counts, 7).max()


@pytest.mark.parametrize("is_accurate", [True, False])
def test_a_child_becomes_a_copy_of_its_twin_or_of_a_parent_that_subsumes_it(is_accurate):
    state, x, (child, _) = niche("classic")
    p = state.population
    parent = naive.members(state)[0]
    rule, copies = p.rules[parent], int(p.rules[parent].numerosity)
    rule.experience, rule.error = 1000, 0.0 if is_accurate else 1e9
    compiled(inherit)(p, child, parent)
    assert compiled(merge_child)(p, child, parent, parent)
    p.lower[child, 0] = x[0]
    assert compiled(merge_child)(p, child, parent, parent) == is_accurate
    assert rule.numerosity == copies + 1 + is_accurate


def test_set_subsumption_folds_contained_rules_into_the_most_general():
    model = XCSFRegressor.from_boxes([[2], [0], [1], [-1]], [[4], [9], [5], [4]])
    model.learn_many(np.full((60, 1), 3.0), np.zeros(60))
    state = model._parts.engine.state
    compiled(subsume_set)(state.population)
    assert state.population.rules["numerosity"][:4].tolist() == [0, 3, 0, 1]
    assert naive.members(state).tolist() == [1, 3]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_rules", [1, 3, 150])
def test_the_running_totals_stay_true(kind, max_rules):
    state, _ = evolved(kind, max_rules=max_rules, set_subsumption=True)
    p = state.population
    rules = p.rules[naive.live(state)]
    assert 0 < rules["numerosity"].sum() == p.numerosity <= max_rules
    assert rules["fitness"].sum() == pytest.approx(p.fitness)
    assert rules["vote"].sum() == p.block_votes.sum()
