"""Compare the six combiners of ExpertiseEnsemble by the protocol of Kilic and Alpaydin (2011)."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from benchmarks.expertise.folds import folds
from benchmarks.expertise.scoring import score_fold
from benchmarks.expertise.tables import Results, report


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(argv)
    folder = options.data / "ensemble"
    files = {path.name.removesuffix(".csv.gz"): path for path in sorted(folder.glob("*.csv.gz"))}
    if not files:
        parser.error(f"no *.csv.gz in {folder}")
    if unknown := [name for name in options.sets if name not in files]:
        parser.error(f"no data set {unknown[0]!r} in {folder}, only {', '.join(files)}")
    if options.max_rows < 100:
        parser.error("--max-rows must be at least 100, to leave rows for every part of the split")

    results: Results = {}
    for name in tqdm(options.sets or files, unit="set", disable=None):
        results[name] = []
        for seed, fold in enumerate(folds(files[name], options.max_rows, options.cache)):
            results[name].append(score_fold(fold, seed, options.gate_label))
    print(report(results, experts=fold.names))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.expertise", description=__doc__)
    add = parser.add_argument
    add("sets", nargs="*", help="the data sets to run (default: all)")
    add("--data", type=Path, default=Path("../shared/data"), help="holds ensemble/*.csv.gz")
    add("--max-rows", type=int, default=sys.maxsize, help="sample larger sets down to this size")
    add("--gate-label", choices=["highest_posterior", "correct"], default="highest_posterior")
    add(
        "--cache",
        type=Path,
        default=Path(__file__).parents[1] / "results" / "expertise",
        help="where the pool's outputs are kept, so that a stopped run resumes",
    )
    return parser


if __name__ == "__main__":
    main()
