"""How good are the class probabilities, beside the peers'?

    python -m benchmarks.log_loss

Prequential log loss. Every learner's scores are floored at 0.001 and normalised, since the peers
give zeros and no learner can foresee a new class.
"""

import argparse

import numpy as np

from benchmarks.peers import XCSF_VARIANTS, river_learners, river_stream, unit_scaled, xcsf_stream
from benchmarks.report import print_table
from benchmarks.streams import Stream, add_data_option, load_streams
from xcsmix import XCSClassifier


def losses(stream: Stream) -> list[str]:
    classes, truth = np.unique(stream.y, return_inverse=True)

    def loss(scores: list | np.ndarray) -> str:
        if isinstance(scores, list):
            scores = np.array([[row.get(label, 0) for label in classes] for row in scores])
        floored = np.maximum(scores, 0.001)
        shares = floored[np.arange(len(truth)), truth] / floored.sum(axis=1)
        return f"{-np.log(shares).mean():.3f}"

    model, own = XCSClassifier(seed=1), []
    for x, label in zip(stream.X, stream.y, strict=True):
        own.append(dict(zip(model.classes_, model.predict_proba([x])[0], strict=True)))
        model.learn_one(x, label)
    peers = river_learners(True, seed=1)
    scores = [
        river_stream(peers[name], unit_scaled(stream.X), stream.y, "predict_proba_one")
        for name in ("arf_mm", "ht")
    ]
    scores.append(xcsf_stream(stream, XCSF_VARIANTS["xcsf_500_fast_ea"]))
    return [stream.name, *map(loss, [own, *scores])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    streams = [s for s in load_streams(parser.parse_args().data) if s.is_classification]
    print_table(["Stream", "xcsmix", "Forest", "Tree", "xcsf"], map(losses, streams))


if __name__ == "__main__":
    main()
