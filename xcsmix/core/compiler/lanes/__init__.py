"""Code that is written for one rule, and compiled to serve four at once with vector instructions.

    for i in in_fours(p.n_members):
        rule = p.rules[p.members[i]]
        rule.count = rule.forgetting * rule.count + weight

Here `i` holds four places, `rule` four records and `rule.count` a vector of four numbers. Each
lane rounds exactly as the plain loop would, which is what runs when the compiler is off.

The last four repeat the last place, so a turn must not add to anything that rules share. A
comparison cannot steer an `if`: give it to `where`. No index may be negative.
"""

from xcsmix.core.compiler.lanes import access, arithmetic  # noqa: F401 (they teach numba)
from xcsmix.core.compiler.lanes.plain import LANES, in_fours, quick_log, side_by_side, where

__all__ = ["LANES", "in_fours", "quick_log", "side_by_side", "where"]
