"""What do the mixers' predictions look like? Figure 1 of "Mixing Independent Classifiers".

python -m benchmarks.mixing.figure_1
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

from benchmarks.mixing.problem import LABELS, SAMPLES, blocks, mix, random_widths, trained_rules

PANELS = {
    "Heuristic mixing": ["inverse_variance", "confidence", "max_confidence", "fitness"],
    "Linear mixing, and the gate": ["least_squares", "least_squares_features", "k1", "gate"],
}


def draw(seed):
    y, shown = blocks(SAMPLES), (SAMPLES >= 0.2) & (SAMPLES <= 0.5)
    model = trained_rules(random_widths(50, np.random.default_rng(seed)), y, "linear")
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for ax, (title, mixers) in zip(figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True):
        ax.plot(SAMPLES[shown], y[shown], color="0.8", linewidth=4, label="Blocks")
        for mixing in mixers:
            mixed = mix(model, mixing, y)
            ax.plot(SAMPLES[shown], mixed[shown], linewidth=1, label=LABELS.get(mixing, mixing))
        ax.set(title=title, xlabel="x")
        ax.legend(loc="upper right", frameon=False)
    figure.axes[0].set_ylabel("prediction")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default="docs/images/mixing-figure-1.png")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    draw(arguments.seed).savefig(arguments.output, dpi=90)
    print(f"Wrote {arguments.output}")
