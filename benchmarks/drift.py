"""How well does xcsmix recover from drift, beside river's adaptive random forest?

    python -m benchmarks.drift

river's generators make 6,000 rows, with changes at rows 2,000 and 4,000. The recovery error is
that of the 500 rows after each. Means of two seeds; RMSE or error rate.
"""

import numpy as np
from river.datasets import synth

from benchmarks.peers import from_river, river_learners, river_predictions
from benchmarks.report import print_table
from benchmarks.streams import Stream

ROWS = 6000
RECOVERY = np.r_[2000:2500, 4000:4500]


def switching(concepts: list, seed: int, width: int = 20):
    first, second, third = concepts
    later = synth.ConceptDriftStream(second, third, position=2000, width=width, seed=seed)
    return synth.ConceptDriftStream(first, later, position=2000, width=width, seed=seed)


def generators(seed: int) -> dict:
    def sea(*variants: int) -> list:
        return [synth.SEA(v, noise=0.1, seed=seed + i) for i, v in enumerate(variants)]

    def agrawal(*functions: int) -> list:
        return [synth.Agrawal(f, seed=seed + i) for i, f in enumerate(functions)]

    return {
        "Friedman, local and abrupt": synth.FriedmanDrift("lea", (2000, 4000, 5000), seed=seed),
        "Friedman, abrupt and recurring": synth.FriedmanDrift("gra", (2000, 4000), seed=seed),
        "Friedman, gradual": synth.FriedmanDrift("gsg", (2000, 4000), 1000, seed=seed),
        "SEA, abrupt and recurring": switching(sea(2, 3, 2), seed),
        "Agrawal, abrupt": switching(agrawal(0, 2, 4), seed),
        "Agrawal, gradual": switching(agrawal(0, 2, 4), seed, width=1000),
        "Hyperplane, steady turning": synth.Hyperplane(seed, n_drift_features=5, mag_change=0.002),
    }


def errors(name: str, seed: int) -> list[float]:
    X, y = from_river(generators(seed)[name], ROWS)
    is_classification = "Friedman" not in name
    stream = Stream(name, X, y, is_classification, True, {}, {})
    forest = river_learners(is_classification, seed)["arf_mm" if is_classification else "arf"]
    own, theirs = stream.learn(seed), river_predictions(forest, stream)
    return [
        stream.error(before, rows) for rows in (slice(None), RECOVERY) for before in (own, theirs)
    ]


def main() -> None:
    print_table(
        ["Stream", "xcsmix", "Forest", "xcsmix, recovering", "Forest, recovering"],
        (
            [name, *(f"{e:.3f}" for e in np.mean([errors(name, seed) for seed in (1, 2)], axis=0))]
            for name in generators(0)
        ),
    )


if __name__ == "__main__":
    main()
