"""What do ellipsoids, quadratic models and NLMS reach on the XCSF literature's functions?

    python -m benchmarks.shapes

Test RMSE after 50,000 rows with 2,000 rules, beside xcsf with the same, on one seed.
"""

from benchmarks.functions import crossed_ridge, sine_in_sine
from benchmarks.peers import XCSF_FAST_EA, Xcsf
from benchmarks.report import print_table
from benchmarks.streams import rmse
from xcsmix import XCSFRegressor

ROWS = 50_000
CONDITIONS = {"box": "hyperrectangle_csr", "ellipsoid": "hyperellipsoid"}
SHAPES = [
    ("box", "linear", "rls"),
    ("box", "linear", "nlms"),
    ("box", "quadratic", "rls"),
    ("ellipsoid", "linear", "rls"),
    ("ellipsoid", "quadratic", "rls"),
]


def errors(problem, condition: str, local_model: str, update: str, seed: int) -> list[float]:
    (X, y), (fresh, truth) = problem(ROWS, seed), problem(10_000, seed + 50)
    shape = {"condition": condition, "local_model": local_model, "update": update}
    learners = [
        XCSFRegressor(max_rules=2000, seed=seed, **shape),
        XCSFRegressor(max_rules=2000, seed=seed, preset="classic", **shape),
        # xcsf's default, slower evolution stalls on sine-in-sine.
        Xcsf(
            X,
            y,
            seed,
            condition={"type": CONDITIONS[condition]},
            prediction={"type": f"{update}_{local_model}"},
            ea=XCSF_FAST_EA,
        ),
    ]
    for learner in learners:
        learner.learn_many(X, y)
    return [rmse(learner.predict(fresh), truth) for learner in learners]


def main() -> None:
    print_table(
        ["Function", "Rules", "xcsmix", "xcsmix, classic", "xcsf"],
        (
            [
                problem.__name__.replace("_", " "),
                ", ".join(shape),
                *(f"{e:.3g}" for e in errors(problem, *shape, seed=1)),
            ]
            for problem in (crossed_ridge, sine_in_sine)
            for shape in SHAPES
        ),
    )


if __name__ == "__main__":
    main()
