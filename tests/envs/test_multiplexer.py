import numpy as np
import pytest

from xcsmix.envs import Multiplexer


@pytest.mark.parametrize(("bits", "k"), [(3, 1), (6, 2), (37, 5), (135, 7)])
def test_the_addressed_bit_is_paid(bits, k):
    env = Multiplexer(bits)
    observations, answers = [], []
    for seed in range(30):
        observation, _ = env.reset(seed=seed)
        right = observation[k + int("".join(map(str, observation[:k])), 2)]
        action = seed % 2
        assert env.step(action)[1:3] == (1000 * (action == right), True)
        observations.append(observation)
        answers.append(right)
    np.testing.assert_array_equal(env.answer(observations), answers)


@pytest.mark.parametrize("bits", [-3, 0, 1, 2, 10, 11.5])
def test_other_sizes_are_refused(bits):
    with pytest.raises(ValueError, match="3, 6, 11, 20"):
        Multiplexer(bits)
