"""Random numbers from SFC64, whose four words of state are saved with the model."""

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Words


def seeded(seed: int | None) -> Words:
    return np.random.SFC64(seed).state["state"]["state"].copy()


@kernel
def random_word(random: Words) -> np.uint64:
    a, b, c, counter = random[0], random[1], random[2], random[3]
    # np.add wraps around without a warning when the JIT is off.
    word = np.add(np.add(a, b), counter)
    random[0] = b ^ (b >> np.uint64(11))
    random[1] = np.add(c, c << np.uint64(3))
    random[2] = np.add((c << np.uint64(24)) | (c >> np.uint64(40)), word)
    random[3] = counter + np.uint64(1)
    return word


@kernel
def uniform(random: Words) -> float:
    """Draw from [0, 1)."""
    return np.int64(random_word(random) >> np.uint64(11)) * 2.0**-53


@kernel
def symmetric(random: Words) -> float:
    """Draw from [-1, 1)."""
    return 2.0 * uniform(random) - 1.0


@kernel
def below(random: Words, count: int) -> int:
    """Draw from 0 to count - 1."""
    return int(uniform(random) * count)


@kernel
def chance(random: Words, probability: float) -> bool:
    return uniform(random) < probability
