"""Draws docs/images/fit.png. From the project's root: python -m scripts.draw_fit"""

from pathlib import Path

import numpy as np

from xcsmix import XCSFRegressor, plot

random = np.random.default_rng(1)
x = random.uniform(0, 10, 6000)
signal = np.where(x < 6, np.sin(1.6 * x), 1.5 - 0.5 * (x - 6))
y = random.normal(signal, np.where(x < 6, 0.08, 0.25))

model = XCSFRegressor(seed=1)
model.learn_many({"x": x}, y)

figure = plot.fit(model, {"x": x}, y)
figure.axes[0].set_ylabel("y")
figure.set_size_inches(8, 3.8)
figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "fit.png", dpi=110)
