"""Donoho and Johnstone's four test functions, and fixed rules to learn them with.

The paper gives neither the functions' constants nor the layout of its rules. These were chosen
for their fit to its Table 1.
"""

import numpy as np

from xcsmix import XCSFRegressor

SAMPLES = np.linspace(0, 1, 1000)
BETWEEN = (SAMPLES[1:] + SAMPLES[:-1]) / 2

PLACES = np.array([0.10, 0.13, 0.15, 0.23, 0.25, 0.40, 0.44, 0.65, 0.76, 0.78, 0.81])
HEIGHTS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 5.1, -4.2])
WIDTHS = np.array([5, 5, 6, 10, 10, 30, 10, 10, 5, 8, 5]) / 1000


def blocks(x):
    return (1 + np.sign(x[:, None] - PLACES)) / 2 @ HEIGHTS


def bumps(x):
    return 1 / (1 + ((x[:, None] - PLACES) / WIDTHS) ** 4) @ np.abs(HEIGHTS)


def doppler(x):
    return np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05))


def heavisine(x):
    return 4 * np.sin(4 * np.pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x)


FUNCTIONS = {"Blocks": blocks, "Bumps": bumps, "Doppler": doppler, "HeaviSine": heavisine}
NOISE = {"Blocks": 1, "Bumps": 0.5, "Doppler": 0.1, "HeaviSine": 1}  # standard deviations

# The paper's names for the mixers.
LABELS = {
    "inverse_variance": "InvVar",
    "confidence": "Conf",
    "max_confidence": "MaxConf",
    "fitness": "XCS",
    "least_squares": "LS",
    "least_squares_features": "LS-f",
    "k1": "K1",
}


def random_widths(rules, random):
    """Return widths that let three rules match an input, on average."""
    return random.uniform(1, 5, rules) / rules


def trained_rules(widths, y, local_model):
    """Space intervals of these widths evenly over [0, 1], and fit each to its samples."""
    centres = (np.arange(len(widths)) + 0.5) / len(widths)
    lower = np.clip(centres - widths / 2, 0, 1 - widths)[:, None]
    upper = lower + widths[:, None] + 1e-12
    return XCSFRegressor.from_boxes(lower, upper, local_model=local_model).fit(SAMPLES[:, None], y)


def mix(model, mixing, y, x=SAMPLES):
    """Train a mixer on the samples, after the rules, and return its predictions at x."""
    model.mixing = mixing
    return model.fit_mixing(SAMPLES[:, None], y).predict(x[:, None])
