"""Doubling an agent's budget or window, in its saved form."""

import numpy as np

from xcsmix.core.reinforcement.transitions import SAVED
from xcsmix.engine.packing import PER_ROW
from xcsmix.storage.model_file import Arrays, Header

MOST_RULES = 96_000
LONGEST_WINDOW = 64_000


def with_more_rules(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    budget = min(2 * header["options"]["max_rules"], MOST_RULES)
    options = header["options"] | {"max_rules": budget, "grows_rules": budget < MOST_RULES}
    return header | {"options": options}, arrays


def with_longer_window(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """The window must be full. Its oldest step moves to place 0, and the clocks start there."""
    held = header["sizes"]["window"]
    window = min(2 * held, LONGEST_WINDOW)
    options = header["options"] | {"window": window, "grows_window": window < LONGEST_WINDOW}
    totals, rules = arrays["totals"].copy(), arrays["rules"].copy()
    dropped = int(totals["time"]) - held
    totals["time"] = held
    for clock in ("born", "first_row", "last_row"):
        rules[clock] -= dropped
    per_step = [name for name, field in SAVED.items() if field.axes[:1] == ("window",)]
    moved = {name: np.roll(arrays[name], -dropped, axis=-1) for name in PER_ROW}
    moved |= {name: np.roll(arrays[name], -dropped, axis=0) for name in per_step}
    moved["window_time"] -= dropped
    header = header | {"options": options, "sizes": header["sizes"] | {"window": window}}
    return header, arrays | moved | {"totals": totals, "rules": rules}
