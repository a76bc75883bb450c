"""Does Table 1 of "Mixing Independent Classifiers" reproduce, and how do the new mixers compare?

python -m benchmarks.mixing.table_1
"""

import argparse
import time
from itertools import product

import numpy as np
from scipy.stats import ttest_ind

from benchmarks.mixing import markdown
from benchmarks.mixing.problem import (
    BETWEEN,
    FUNCTIONS,
    LABELS,
    NOISE,
    SAMPLES,
    mix,
    random_widths,
    trained_rules,
)
from benchmarks.streams import geometric_mean

ADDED = ["precision", "referee", "gate"]
LEVEL = 0.001
GATE_TARGET = 0.85
ROWS = list(product(["constant", "linear"], [False, True], FUNCTIONS))

# In the order of ROWS and LABELS. Under constant models the paper prints LS and LS-f once.
PUBLISHED = np.array(
    [
        [1.0765, 1.0956, 1.1232, 1.4393, 0.8980, 0.8980, 5.0773],
        [0.8305, 0.8365, 0.9482, 1.2135, 0.5796, 0.5796, 1.9729],
        [0.0183, 0.0188, 0.0213, 0.0253, 0.0123, 0.0123, 0.0358],
        [0.1690, 0.1677, 0.3494, 0.2664, 0.2224, 0.2224, 4.3772],
        [1.1286, 1.1819, 1.1563, 1.4531, 0.9387, 0.9387, 5.2202],
        [0.8347, 0.8590, 0.9697, 1.2015, 0.5928, 0.5928, 2.0256],
        [0.0184, 0.0190, 0.0212, 0.0247, 0.0129, 0.0129, 0.0376],
        [0.2035, 0.2135, 0.3920, 0.2719, 0.2752, 0.2752, 4.5886],
        [0.5935, 0.6341, 0.6397, 0.8745, 0.6756, 0.4186, 5.7835],
        [0.4408, 0.4653, 0.5110, 0.5913, 0.3759, 0.2382, 1.3873],
        [0.0089, 0.0093, 0.0104, 0.0112, 0.0080, 0.0048, 0.0263],
        [0.0231, 0.0236, 0.0264, 0.0349, 0.1485, 0.0736, 3.9757],
        [0.6558, 0.7116, 0.8088, 0.8747, 0.7302, 0.5379, 6.6167],
        [0.0093, 0.0097, 0.0111, 0.0110, 0.0087, 0.0060, 0.0282],
        [0.0183, 0.0189, 0.0205, 0.0202, 0.0172, 0.0137, 0.0363],
        [0.0562, 0.0561, 0.0658, 0.0579, 0.2130, 0.1916, 4.6260],
    ]
)
MISPRINTED = [ROWS.index(("linear", True, name)) for name in ("Bumps", "Doppler")]


def run(local_model, is_noisy, name, random):
    """Return each mixer's MSE at the samples, between them, and against the noisy samples."""
    truth, truth_between = FUNCTIONS[name](SAMPLES), FUNCTIONS[name](BETWEEN)
    y = truth + is_noisy * random.normal(0, NOISE[name], len(SAMPLES))
    model = trained_rules(random_widths(50, random), y, local_model)
    errors = []
    for mixing in [*LABELS, *ADDED]:
        mixed = mix(model, mixing, y)
        between = model.predict(BETWEEN[:, None])
        misses = mixed - truth, between - truth_between, mixed - y
        errors.append([np.mean(miss**2) for miss in misses])
    return np.transpose(errors)


def title(local_model, is_noisy, name):
    return name + f" + N(0,{NOISE[name]})" * is_noisy + " lin" * (local_model == "linear")


def differ(one, other):
    return ttest_ind(one, other).pvalue < LEVEL


def emphasis(runs):
    """Mark the mixers that a t-test cannot tell from the best, and then from the next best."""
    marks, left = [""] * runs.shape[1], list(np.argsort(runs.mean(axis=0)))
    for mark in ("**", "*"):
        group = [mixer for mixer in left if not differ(runs[:, mixer], runs[:, left[0]])]
        for mixer in group:
            marks[mixer] = mark
            left.remove(mixer)
    return marks


def papers_table(errors):
    rows = [
        [title(*row)]
        + [
            f"{mark}{ours:.4f}{mark} ({theirs:.4f})"
            for mark, ours, theirs in zip(emphasis(runs), runs.mean(axis=0), printed, strict=True)
        ]
        for row, runs, printed in zip(ROWS, errors, PUBLISHED, strict=True)
    ]
    ratios = errors.mean(axis=1) / PUBLISHED
    heavisine = [i for i, row in enumerate(ROWS) if row[2] == "HeaviSine"]
    others = sorted(set(range(len(ROWS))) - {*heavisine, *MISPRINTED})
    for label, chosen in (("HeaviSine", heavisine), ("the ten other valid rows", others)):
        means = [f"{geometric_mean(column):.2f}" for column in ratios[chosen].T]
        rows.append([f"Ours / paper, {label}", *means])
    return markdown.table(["Function", *LABELS.values()], rows)


def added_table(errors, between):
    def cell(runs, mixer):
        mark = "†" * int(differ(runs[:, mixer], runs[:, 0]))
        return f"{runs[:, mixer].mean():.4f}{mark}"

    added = range(len(LABELS), len(LABELS) + len(ADDED))
    rows = [
        [title(*row), *(cell(at, mixer) for mixer in added), cell(off, 0), cell(off, -1)]
        for row, at, off in zip(ROWS, errors, between, strict=True)
    ]
    ratios = [over_inverse_variance(errors, mixer) for mixer in added]
    ratios += [1, over_inverse_variance(between, -1)]
    rows.append(["Over InvVar, geometric mean", *(f"{ratio:.3f}" for ratio in ratios)])
    return markdown.table(["Function", *ADDED, "InvVar, between", "gate, between"], rows)


def over_inverse_variance(errors, mixer):
    return geometric_mean(errors[..., mixer].mean(axis=1) / errors[..., 0].mean(axis=1))


def report(runs, seed):
    random = np.random.default_rng(seed)
    results = np.array([[run(*row, random) for _ in range(runs)] for row in ROWS])
    errors, between, against_noisy = np.moveaxis(results, 2, 0)  # each row, run, mixer
    papers = slice(len(LABELS))
    noisy_doppler = against_noisy[MISPRINTED[1], :, papers].mean(axis=0)
    gate = over_inverse_variance(errors, -1)
    return f"""\
Mean squared error over {runs} runs, with the paper's in brackets. Bold marks the best group
and italics the second, by two-sample t-tests at {LEVEL:.1%}.

{papers_table(errors[..., papers])}

Doppler + N(0,0.1) lin, scored against the noisy samples: {noisy_doppler.round(4)}
XCS over InvVar: {over_inverse_variance(errors, 3):.2f} \
(the paper's: {geometric_mean(PUBLISHED[:, 3] / PUBLISHED[:, 0]):.2f})

Mixers that the paper did not run. † differs from InvVar by the same test. The last two columns
are scored midway between the samples.

{added_table(errors, between)}

The gate has {gate:.3f} of InvVar's error: the target of {GATE_TARGET} is \
{"met" if gate <= GATE_TARGET else "missed"}."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments, start = parser.parse_args(), time.process_time()
    print(report(arguments.runs, arguments.seed))
    print(f"It took {time.process_time() - start:.0f} s of one core.")
