"""Two populations that evolve apart on one table, and are then pooled.

They err in different ways, so together they beat one population that has had all their births.
And each can have a core to itself, with the same result.
"""

from typing import Any

import numpy as np

from xcsmix.core.data.parts import SAVED, Arrays
from xcsmix.core.state.state import State
from xcsmix.core.xcs.population import EVENTS
from xcsmix.engine.packing import along, pack_state, unpack_state
from xcsmix.engine.pooling import all_rules, move_to_clock, recounted
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.parameters.supervised import ADAPTIVE, for_core

ISLANDS = 2
LEAST_SHARED_BUDGET = 2000  # rules; a smaller budget is better spent on one population
ROWS_PER_RULE, MOST_RULES = 10, 10_000  # on an island, where the user has set no budget
MOST_BYTES = 2**26  # that an island may grow to, in its rules and again in its window
MOST_TESTS = 5 * 10**6  # rules times features, unless that many bytes allow more
_KEPT = ("outliers.is_lifted", "relevance.hint")  # by the islands, of the untrained model


def split(
    engine: SupervisedEngine, rows: int, seeds: np.random.Generator
) -> list[SupervisedEngine]:
    """Return untrained islands with room for the table's rows. The first is `engine` itself."""
    state, options = engine.ready_state, engine.options
    budget = _budget_for(state, rows) if options["grows_rules"] else options["max_rules"]
    count = ISLANDS if budget >= LEAST_SHARED_BUDGET else 1
    affordable = _affordable(state, "window", options["window"])
    window = max(options["window"], min(rows, affordable))
    window = min(window, max(rows, affordable))  # of very wide rows, leave no room empty
    options = options | {"max_rules": budget // count, "window": window}
    islands = [engine, *(SupervisedEngine(options, engine.mixer, None) for _ in range(count - 1))]
    sizes, symbols = state.sizes._replace(window=window), state.stream.symbol_count
    kept = {key: state.arrays[key] for key in _KEPT if key in state.arrays}
    del state  # which is as large as both islands
    for island in islands:
        seed = int(seeds.integers(2**63))
        own = options | {"without": [*options["without"], *["boosting"] * (island is not engine)]}
        fresh = State.new(for_core(own), sizes, symbols, seed)
        for key in kept.keys() & fresh.arrays.keys():
            fresh.arrays[key][...] = kept[key]
        island.options = own
        island.adopt(fresh)
    return islands


def _budget_for(state: State, rows: int) -> int:
    usual = ADAPTIVE["max_rules"]
    wanted = min(max(rows // ROWS_PER_RULE, usual), MOST_RULES)
    least = min(usual, MOST_TESTS // state.sizes.features)
    return max(
        ISLANDS * min(wanted, _affordable(state, "slots", len(state.population.rules))), least
    )


def _affordable(state: State, axis: str, held: int) -> int:
    """Return how many rules or rows fit in `MOST_BYTES`, where this axis holds `held`."""
    return MOST_BYTES * held // sum(state.arrays[key].nbytes for key in along(axis, state.arrays))


def pool(islands: list[SupervisedEngine], options: dict[str, Any]) -> None:
    """Give the first island all the rules, and back its `options` from before the split."""
    engine = islands[0]
    if options["grows_rules"]:
        options = options | {"max_rules": engine.options["max_rules"] * len(islands)}
    sizes = engine.ready_state.sizes._replace(window=options["window"])
    others = [_take_rules(island, int(engine.ready_state.stream.time)) for island in islands[1:]]
    pooled = pack_state(engine.ready_state)
    pooled |= all_rules([pooled, *others])
    del others
    pooled = recounted(
        pooled | _latest_rows(pooled, sizes.window) | _latest_marks(pooled, sizes.window)
    )
    pooled["rules"]["last_ga"] = np.minimum(pooled["rules"]["last_ga"], pooled["turns"])
    state = unpack_state(pooled, for_core(options), sizes)
    engine.options = options
    engine.adopt(state)


def _take_rules(island: SupervisedEngine, time: int) -> Arrays:
    """Return its rules, dated by another's clock, and free its memory."""
    packed = pack_state(island.ready_state, keys=[*along("slots", SAVED), *EVENTS, "time"])
    island.forget()
    move_to_clock(packed, time)  # since each has passed over rows of its own
    return packed


def _latest_rows(packed: Arrays, room: int) -> Arrays:
    """Return a window of at most so many rows, and what points into it."""
    places: Any = slice(None)
    if len(packed["window_time"]) > room:
        places = np.roll(np.argsort(packed["window_time"])[-room:], packed["time"])
    rows = {key: packed[key][..., places] for key in along("window", packed)}
    for key, most in (("retention.next_place", 0), ("fourier.backlog", room)):
        rows |= {key: np.array(min(packed[key], most), np.int64)} if key in packed else {}
    return rows


def _latest_marks(packed: Arrays, room: int) -> Arrays:
    keys, count = along("marked", packed), int(packed.get("copies.count", 0))
    if count <= room:
        return {}
    places = np.roll(np.arange(count - room, count) % len(packed[keys[0]]), count)
    return {key: packed[key][places] for key in keys}
