"""Does linear mixing keep its lead with more rules? Figure 2 of "Mixing Independent Classifiers".

python -m benchmarks.mixing.figure_2
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import sem

from benchmarks.mixing import markdown
from benchmarks.mixing.problem import LABELS, SAMPLES, bumps, mix, random_widths, trained_rules

MIXERS = ["inverse_variance", "fitness", "least_squares", "least_squares_features"]
SIZES = range(20, 421, 20)


def run(rules, random):
    y = bumps(SAMPLES)
    model = trained_rules(random_widths(rules, random), y, "linear")
    return [np.mean((mix(model, mixing, y) - y) ** 2) for mixing in MIXERS]


def measure(sizes, runs, seed):
    """Return the mean squared errors, by size, run and mixer."""
    random = np.random.default_rng(seed)
    return np.array([[run(rules, random) for _ in range(runs)] for rules in sizes])


def draw(sizes, errors):
    figure = Figure(figsize=(7, 4), layout="constrained")
    ax = figure.subplots()
    for mixing, runs in zip(MIXERS, np.moveaxis(errors, 2, 0), strict=True):
        style = "--" if mixing == "fitness" else "-"
        means, bars = runs.mean(axis=1), sem(runs, axis=1)
        ax.errorbar(sizes, means, bars, linestyle=style, capsize=2, label=LABELS[mixing])
    ax.set(xlabel="rules", ylabel="mean squared error", yscale="log")
    ax.set_title("Bumps with linear local models; bars are standard errors")
    ax.legend(frameon=False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default="docs/images/mixing-figure-2.png")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    errors = measure(SIZES, arguments.runs, arguments.seed)
    draw(SIZES, errors).savefig(arguments.output, dpi=90)
    rows = [
        [str(size), *(f"{mean:.3g}" for mean in means)]
        for size, means in zip(SIZES, errors.mean(axis=1), strict=True)
    ]
    print(markdown.table(["Rules", *(LABELS[mixing] for mixing in MIXERS)], rows))
    print(f"Wrote {arguments.output}")
