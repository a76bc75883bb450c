"""Two populations that evolve apart on one table, and are then pooled.

They err in different ways, so together they beat one population that has had all their births.
And each can have a core to itself, with the same result.
"""

from typing import Any

import numpy as np

from xcsmix.core.data.records import EVENTS
from xcsmix.core.data.state import SAVED, State
from xcsmix.core.population import allocation
from xcsmix.core.population.slots import rebuild_tables
from xcsmix.engine.packing import PER_ROW, PER_RULE, live_slots
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.parameters.supervised import ADAPTIVE, for_core

ISLANDS = 2
LEAST_SHARED_BUDGET = 2000  # rules; a smaller budget is better spent on one population
ROWS_PER_RULE, MOST_RULES = 10, 10_000  # on an island, where the user has set no budget
MOST_BYTES = 2**26  # that an island may grow to, in its rules and again in its window


def split(
    engine: SupervisedEngine, rows: int, seeds: np.random.Generator
) -> list[SupervisedEngine]:
    """Return untrained islands with room for the table's rows. The first is `engine` itself."""
    state, options = engine.ready_state, engine.options
    budget = _budget_for(state, rows) if options["grows_rules"] else options["max_rules"]
    count = ISLANDS if budget >= LEAST_SHARED_BUDGET else 1
    window = max(options["window"], min(rows, _affordable(state, PER_ROW, options["window"])))
    options = options | {"max_rules": budget // count, "window": window}
    islands = [engine, *(SupervisedEngine(options, engine.mixer, None) for _ in range(count - 1))]
    sizes = state.sizes._replace(window=window)
    for island in islands:
        seed = int(seeds.integers(2**63))
        fresh = State.new(for_core(options), sizes, state.stream.symbol_count, seed)
        fresh.outliers.is_lifted = state.outliers.is_lifted
        island.options = options
        island.adopt(fresh)
    return islands


def _budget_for(state: State, rows: int) -> int:
    usual = ADAPTIVE["max_rules"]
    wanted = min(max(rows // ROWS_PER_RULE, usual), MOST_RULES)
    return max(ISLANDS * min(wanted, _affordable(state, PER_RULE, len(state.population.rules))), usual)


def _affordable(state: State, names: tuple[str, ...], held: int) -> int:
    """Return how many rules or rows fit in `MOST_BYTES`, where these arrays hold `held`."""
    return MOST_BYTES * held // sum(state.arrays[name].nbytes for name in names)


def pool(islands: list[SupervisedEngine], options: dict[str, Any]) -> None:
    """Give the first island all the rules, and back its `options` from before the split."""
    engine, first = islands[0], islands[0].ready_state
    if options["grows_rules"]:
        options = options | {"max_rules": engine.options["max_rules"] * len(islands)}
    sizes = first.sizes._replace(window=options["window"])
    pooled = State.new(for_core(options), sizes, first.stream.symbol_count, seed=0)
    for name in SAVED.keys() - {*PER_RULE, *PER_ROW}:
        pooled.arrays[name][...] = first.arrays[name]
    _gather_rules(pooled, [island.ready_state for island in islands])
    _keep_latest_rows(pooled, first)
    pooled.rebuild()
    engine.options = options
    engine.adopt(pooled)


def _gather_rules(pooled: State, states: list[State]) -> None:
    end, rules, totals = 0, pooled.population.rules, pooled.arrays["totals"]
    for state in states:
        slots = live_slots(state)
        start, end = end, end + len(slots)
        for name in PER_RULE:
            pooled.arrays[name][start:end] = state.arrays[name][slots]
    for name, clock in (("first_row", "time"), ("last_row", "time"), ("last_ga", "turns")):
        np.minimum(rules[name], totals[clock], out=rules[name])
    for name in ("numerosity", "fitness"):
        totals[name] = rules[name][:end].sum()
    for name in EVENTS:
        totals[name] = sum(getattr(state.totals, name) for state in states)


def _keep_latest_rows(pooled: State, state: State) -> None:
    time, room = state.stream.time, pooled.sizes.window
    places = np.arange(min(time, state.sizes.window))
    if len(places) > room:
        places = np.roll(np.argsort(state.stream.window_time[places])[-room:], time)
    for name in PER_ROW:
        pooled.arrays[name][..., : len(places)] = state.arrays[name][..., places]
    pooled.retention.next_place = 0
    pooled.fourier.backlog = min(state.fourier.backlog, room)
