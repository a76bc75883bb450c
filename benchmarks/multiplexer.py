"""How many samples does the agent need for the multiplexer, from reward alone?

    python -m benchmarks.multiplexer

A check passes when the greedy action is right on every test input: all 2,048 inputs of 11 bits,
and otherwise 100,000 random ones. The agent has its defaults.
"""

import argparse
import math
import time

import numpy as np

from benchmarks.agent_runs import cached, episodes_text, new_agent, print_table
from xcsmix.envs import Multiplexer

# bits: (samples between checks, most samples)
SCHEDULE = {11: (250, 8000), 20: (1000, 30_000), 37: (10_000, 400_000)}
TEST_INPUTS = 100_000


def inputs_to_test(bits: int) -> np.ndarray:
    if 2**bits <= TEST_INPUTS:
        return np.arange(2**bits)[:, None] >> np.arange(bits) & 1
    return np.random.default_rng(0).integers(2, size=(TEST_INPUTS, bits), dtype=np.int8)


@cached
def samples_to_solve(bits: int, seed: int, interval: int, limit: int) -> tuple[float, int, float]:
    """Return the samples at the first check that passes, the compacted rules and the CPU time."""
    env = Multiplexer(bits)
    agent, inputs = new_agent(env, seed), inputs_to_test(bits)
    answers, seconds = env.answer(inputs), 0.0
    for samples in range(interval, limit + 1, interval):
        started = time.process_time()
        agent.train(env, interval, progress=False)
        seconds += time.process_time() - started
        if all(agent.act(x, explore=False) == y for x, y in zip(inputs, answers, strict=True)):
            return samples, agent.compact().n_rules, seconds
    return math.inf, agent.compact().n_rules, seconds


def describe(bits: int, seeds: range) -> list[str]:
    runs = [samples_to_solve(bits, seed, *SCHEDULE[bits]) for seed in seeds]
    samples, rules, seconds = np.transpose(runs)
    return [
        str(bits),
        f"{np.isfinite(samples).sum()} of {len(seeds)}",
        episodes_text(np.median(samples)),
        episodes_text(samples.max()),
        f"{np.median(rules):.0f}",
        str(4 * 2 ** int(math.log2(bits))),
        f"{np.median(seconds):.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(101, 101 + parser.parse_args().seeds)
    heading = [
        "Bits",
        "Solved",
        "Median samples",
        "Slowest",
        "After `compact()`",
        "Textbook solution",
        "CPU seconds",
    ]
    print_table(heading, (describe(bits, seeds) for bits in SCHEDULE))


if __name__ == "__main__":
    main()
