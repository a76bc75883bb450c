"""Generated regression problems. Each returns inputs and targets."""

import numpy as np


def crossed_ridge(rows: int, seed: int = 0, noise: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """max(exp(−10a²), exp(−50b²), 1.25·exp(−5(a² + b²))) on [−1, 1]²."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    a, b = X.T**2
    y = np.max([np.exp(-10 * a), np.exp(-50 * b), 1.25 * np.exp(-5 * (a + b))], axis=0)
    return X, random.normal(y, noise)


def friedman(rows: int, seed: int = 0, noise: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Friedman's first function on [0, 1]⁸: three of the features are irrelevant."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 8))
    a, b, c, d, e = X.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, random.normal(y, noise)


def sine_in_sine(rows: int, seed: int = 0, noise: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """sin(4π(a + sin πb)) on [0, 1]²."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 2))
    return X, random.normal(np.sin(4 * np.pi * (X[:, 0] + np.sin(np.pi * X[:, 1]))), noise)
