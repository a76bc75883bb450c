"""Where does a step's time go, and how far is it from the machine's floor?

    python -m benchmarks.step_profile

The step's own kernels are called with the processor's cycle counter read between them. Matching is
done once more by itself, and taken off the rest. Breeding is held until a row has been learned.
The floor is for the local models alone, which no index can avoid: the larger of the time for
their floating-point operations and for their bytes, at rates measured here.
"""

from functools import partial

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from benchmarks.functions import crossed_ridge, friedman
from benchmarks.report import print_table, seconds
from xcsmix import XCSFRegressor
from xcsmix.core.adaptive import step as adaptive
from xcsmix.core.compiler.jit import compile_function, kernel
from xcsmix.core.guided.learning import evolve_set
from xcsmix.core.xcs import step as textbook
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.rows.stream import FIRST_ROWS
from xcsmix.learners.base import parts_of

ROWS = 50_000


@intrinsic
def clock(typing_context):
    def generate(context, builder, signature, arguments):
        counter = builder.module.declare_intrinsic(
            "llvm.readcyclecounter", fnty=ir.FunctionType(ir.IntType(64), [])
        )
        return builder.call(counter, [])

    return numba.int64(), generate


def timed(predict, learn, evolve):
    def steps(system, p, X, Y, ticks):
        members = 0
        for row in range(len(X)):
            start = clock()
            match(p, X[row])
            matched = clock()
            predict(system, X[row], True)
            predicted = clock()
            members += p.n_members
            p.settings.breeds = covers = p.is_fallback
            learn(system, X[row], Y[row])
            p.settings.breeds, updated = True, clock()
            if not covers:
                evolve(system, X[row])
            ticks[0] += matched - start
            ticks[1] += predicted - matched - (matched - start)
            ticks[2] += updated - predicted
            ticks[3] += clock() - updated
        return members / len(X)

    return compile_function(steps, cache=False, _nrt=False)


@kernel
def evolve_by_defaults(system, x):
    evolve_set(system.population, system.guided, system.monitor.findings, x)


TIMED_STEPS = {
    "classic": timed(textbook.predict, textbook.learn, textbook.evolve),
    "adaptive": timed(adaptive.predict, adaptive.learn, evolve_by_defaults),
}


def machine_rates() -> tuple[float, float]:
    """Return one core's flops a second in BLAS, and bytes a second copied within the cache."""
    matrix, source, copy = np.ones((400, 400)), np.ones(2**17), np.ones(2**17)
    flops = 2 * 400**3 / min(seconds(np.dot, matrix, matrix) for _ in range(20))
    return flops, 2 * source.nbytes / min(seconds(np.copyto, copy, source) for _ in range(200))


def profile(name, problem, preset, flop_rate, byte_rate):
    X, y = problem(ROWS)
    Y, ticks = y[:, None], np.zeros(4, np.int64)
    model = XCSFRegressor(preset=preset, max_rules=2000, seed=1)
    model.learn_many(X[:FIRST_ROWS], y[:FIRST_ROWS])
    state, members = parts_of(model).engine.state, []
    p = state.population
    steps = partial(TIMED_STEPS[preset], state.adaptive or p, p)
    steps(X[:1], Y[:1], ticks.copy())
    elapsed = seconds(lambda: members.append(steps(X[FIRST_ROWS:], Y[FIRST_ROWS:], ticks)))
    elapsed *= ticks.sum() / (ticks.sum() + ticks[0])
    terms = X.shape[1] + 1
    # A rule projects and updates its triangle, and reads and writes it, its weights and its record.
    flops = 3 * terms**2 + 16 * terms
    size = 8 * (terms * (terms + 1) + 5 * terms) + 2 * p.rules.itemsize
    floor = members[0] * max(flops / flop_rate, size / byte_rate)
    shares = [f"{share:.0%}" for share in ticks / ticks.sum()]
    return (
        name,
        preset,
        f"{members[0]:.0f}",
        f"{elapsed / ROWS * 1e6:.1f}",
        f"{floor * 1e6:.1f}",
        *shares,
    )


def main() -> None:
    rates = machine_rates()
    print(f"{rates[0] / 1e9:.0f} GFLOP/s, {rates[1] / 1e9:.0f} GB/s\n")
    print_table(
        [
            "Problem",
            "Preset",
            "Match set",
            "µs a row",
            "Floor, µs",
            "Match",
            "Predict",
            "Update",
            "Evolve",
        ],
        (
            profile(name, problem, preset, *rates)
            for name, problem in {"crossed ridge": crossed_ridge, "Friedman": friedman}.items()
            for preset in ("classic", "adaptive")
        ),
    )


if __name__ == "__main__":
    main()
