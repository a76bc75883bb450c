"""Doubling an agent's budget or window, in its saved form."""

import numpy as np

from xcsmix.core.data.parts import SAVED
from xcsmix.engine.packing import along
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
    rules, dropped = arrays["rules"].copy(), int(arrays["time"]) - held
    for clock in ("born", "first_row", "last_row"):
        rules[clock] -= dropped
    moved = {
        key: np.roll(arrays[key], -dropped, SAVED[key].axes.index("window"))
        for key in along("window", arrays)
    }
    moved["window_time"] -= dropped
    header = header | {"options": options, "sizes": header["sizes"] | {"window": window}}
    return header, arrays | moved | {"time": np.array(held, np.int64), "rules": rules}
