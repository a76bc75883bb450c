"""Is xcsmix, on raw columns and at its defaults, more accurate than the best peer?

    python -m benchmarks.accuracy [--rerun-peers]

Each row is predicted and then learned. The error ratio is xcsmix's RMSE or error rate, as a
mean over seeds, over that of the best peer on the same stream.
"""

import argparse

import numpy as np

from benchmarks.peers import peer_errors
from benchmarks.report import print_table
from benchmarks.streams import Stream, add_data_option, geometric_mean, load_streams

FAMILIES = {
    "xcsf": ("xcsf",),
    "Forest": ("arf",),
    "Tree": ("ht",),
    "AMRules": ("amrules",),
    "k-NN": ("knn",),
    "Linear": ("linear", "bayes"),
}


def mean_error(stream: Stream, seeds: int) -> float:
    return float(np.mean([stream.error(stream.learn(seed)) for seed in range(1, seeds + 1)]))


def compare(streams: list[Stream], seeds: int) -> None:
    """Print each stream's errors, with the best of each family of peers, and then the summary."""
    ratios = {}

    def row(stream: Stream) -> list[str]:
        error = mean_error(stream, seeds)
        ratios[stream.name] = error / stream.best_peer_error
        bests = [
            min((e for peer, e in stream.peer_errors.items() if peer.startswith(names)), default=0)
            for names in FAMILIES.values()
        ]
        errors = [f"{value:.4g}" if value else "" for value in (error, *bests)]
        return [stream.name, f"{ratios[stream.name]:.2f}", *errors]

    print_table(["Stream", "Ratio", "xcsmix", *FAMILIES], map(row, streams))
    for task, is_classification in (("Regression", False), ("Classification", True)):
        own = [ratios[s.name] for s in streams if s.is_classification == is_classification]
        print(f"{task}: geometric mean {geometric_mean(own):.3f}, worst {max(own):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rerun-peers", action="store_true", help="do not use the stored scores")
    options = parser.parse_args()
    streams = load_streams(options.data)
    if options.rerun_peers:
        streams = [stream._replace(peer_errors=peer_errors(stream)) for stream in streams]
    compare(streams, options.seeds)


if __name__ == "__main__":
    main()
