"""Code that is written for one rule, and compiled to serve four at once with vector instructions.

    for i in in_fours(p.n_members):
        rule = p.rules[p.members[i]]
        rule.count = rule.forgetting * rule.count + weight

Here `i` holds four places, `rule` four records and `rule.count` a vector of four numbers. Each
lane rounds exactly as the plain loop would, which is what an untested numba compiles, and what runs
when the compiler is off.

The last four repeat the last place, so a sum takes each value through `once`, and ends with
`add_up`. Its order is the same on every processor, but not the plain loop's. Numbers at `i` are
moved as one vector, so their array needs three spare places. A comparison cannot steer an `if`:
give it to `where`. No index may be negative.
"""

from numba.extending import register_jitable

from xcsmix.core.compiler.jit import ENABLED
from xcsmix.core.compiler.lanes.plain import (
    LANES,
    add_up,
    in_fours,
    once,
    quick_exp,
    quick_log,
    side_by_side,
    where,
)
from xcsmix.core.compiler.release import IS_TESTED

if ENABLED and IS_TESTED:
    from xcsmix.core.compiler.lanes import access, arithmetic  # noqa: F401 (they teach numba)
elif ENABLED:
    for _word in (add_up, in_fours, once, quick_exp, quick_log, where):
        register_jitable(forceinline=True)(_word)
    # numba lets a function return a row only if it counts references.
    register_jitable(forceinline=True, _nrt=True)(side_by_side)

__all__ = ["LANES", "add_up", "in_fours", "once", "quick_exp", "quick_log", "side_by_side", "where"]
