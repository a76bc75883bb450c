"""The guided genetic algorithm, against what its description says."""

import numpy as np

from tests.core import naive
from tests.core.naive import compiled
from tests.core.test_evolution import assert_drawn_in_proportion, niche
from xcsmix.core.guided.breeding.children import breed_child
from xcsmix.core.guided.breeding.niche import _delete_weak_member
from xcsmix.core.guided.breeding.regret import regret
from xcsmix.core.xcs.conditions.matching import match


def test_thinning_takes_the_weakest_of_a_tournament():
    state, _, _ = niche("adaptive")
    p = state.population
    slots = naive.members(state)
    state.findings.last_alarm = int(np.median(p.rules["born"][slots])) + 1
    rules, regrets = (p.rules[slots], np.array([compiled(regret)(state.regrets, k) for k in slots]))
    is_outdated = rules["born"] < state.findings.last_alarm
    strengths = rules["fitness"] / regrets**3 * np.where(is_outdated, 0.01, 1)
    strengths *= np.exp(np.maximum(state.sequential.log_ratio[slots], 0) / 2)
    all_from_here_on = (np.arange(len(slots), -1, -1) / len(slots)) ** 10

    def victim():
        p.members[: len(slots)], p.n_members = slots, len(slots)
        p.rules["numerosity"][slots] = 2
        compiled(_delete_weak_member)(p, state.guided, state.breeder, state.findings)
        return slots[p.rules["numerosity"][slots] == 1].item()

    assert_drawn_in_proportion(victim, slots[strengths.argsort()], -np.diff(all_from_here_on), 5000)


def test_a_child_matches_the_input_and_is_the_ridge_fit_to_its_rows():
    state, x, _ = niche("adaptive", max_rules=3000, rows=180)
    _, places, X = naive.window_rows(state)
    children = 0
    for seed in range(30):
        trial = state.copy()
        trial.population.random[0] += np.uint64(seed << 50)
        compiled(match)(trial.population, x)
        compiled(breed_child)(trial.population, trial.guided, trial.breeder, trial.findings, x)
        for child in np.setdiff1d(naive.live(trial), naive.live(state)):
            rows = [i for i, row in enumerate(X) if naive.matches(trial, child, row)]
            design = np.array([naive.terms(trial, child, X[i]) for i in rows])
            ridge = (
                np.diag(np.r_[0, np.ones(design.shape[1] - 1)])
                / trial.population.settings.slope_prior
            )
            targets = trial.stream.window_y[0, np.array(places)[rows]]
            fit = np.linalg.solve(design.T @ design + ridge, design.T @ targets)
            assert naive.matches(trial, child, x) and trial.population.rules[
                child
            ].experience == len(rows)
            np.testing.assert_allclose(trial.population.weights[child, 0], fit, atol=1e-9)
            children += 1
    assert children > 20
