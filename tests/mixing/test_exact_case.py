"""Mean squared errors from an independent batch implementation of the paper."""

import numpy as np
import pytest

from benchmarks.mixing.problem import SAMPLES, doppler, mix, trained_rules

EXPECTED = {
    "inverse_variance": (0.01866646991, 0.007947620736),
    "confidence": (0.01939593519, 0.009131070114),
    "max_confidence": (0.02241057770, 0.008968857739),
    "fitness": (0.01921690950, 0.007956122565),
    "least_squares": (0.01389383931, 0.01153722610),
    "least_squares_features": (0.01389383931, 0.007352498929),
    "k1": (0.04007529779, 0.03597732741),
}
WIDTHS = (1 + 4 * (0.6180339887498949 * np.arange(50) % 1)) / 50


@pytest.mark.parametrize("mixing", EXPECTED)
@pytest.mark.parametrize(("column", "local_model"), list(enumerate(["constant", "linear"])))
def test_doppler_with_fifty_rules(mixing, column, local_model):
    y = doppler(SAMPLES)
    model = trained_rules(WIDTHS, y, local_model)
    assert model._parts.engine.state.population.rules["experience"].sum() == 2925
    error = np.mean((mix(model, mixing, y) - y) ** 2)
    assert error == pytest.approx(EXPECTED[mixing][column], rel=1e-6)
