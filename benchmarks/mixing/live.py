"""Which mixer is best while the genetic algorithm runs? The paper kept its rules fixed.

python -m benchmarks.mixing.live
"""

import argparse
import time
from functools import partial
from itertools import product

import numpy as np
from tqdm import tqdm

from benchmarks.mixing import markdown
from benchmarks.mixing.problem import FUNCTIONS, NOISE
from benchmarks.streams import ROWS, add_data_option, geometric_mean, load_streams, rmse
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.mixing import _names

MIXERS = _names(evolves=True)


def function_tasks(rows):
    """Yield the four functions at random inputs, each scored against its noise-free values."""
    random = np.random.default_rng(0)
    for is_noisy, (name, function) in product([False, True], FUNCTIONS.items()):
        x = random.uniform(size=rows)
        y = function(x) + is_noisy * random.normal(0, NOISE[name], rows)
        score = partial(rmse, truth=function(x))
        yield name + f" + N(0,{NOISE[name]})" * is_noisy, XCSFRegressor, x[:, None], y, score


def stream_tasks(data):
    for stream in load_streams(data):
        learner = XCSClassifier if stream.is_classification else XCSFRegressor
        yield stream.name, learner, stream.X, stream.y, stream.error


def measure(learner, X, y, score, preset, seeds):
    """Return each mixer's prequential error and processor time."""
    errors, seconds = [], []
    for mixing in MIXERS:
        learner(mixing, preset=preset).learn_many(X[:2], y[:2])  # compile outside the timing
        start = time.process_time()
        models = (learner(mixing, preset=preset, seed=seed) for seed in range(seeds))
        errors.append(np.mean([score(model.learn_many(X, y)) for model in models]))
        seconds.append(time.process_time() - start)
    return np.array(errors), np.array(seconds)


def report(groups, preset, seeds):
    def cells(ratios):
        return [f"**{r:.3f}**" if r == min(ratios) else f"{r:.3f}" for r in ratios]

    rows, seconds = [], np.zeros(len(MIXERS))
    for group, tasks in groups.items():
        ratios = []
        for name, *task in tqdm(list(tasks), group, disable=None, leave=False):
            errors, times = measure(*task, preset, seeds)
            seconds += times
            ratios.append(errors / errors[0])
            rows.append([name, f"{errors[0]:.4g}", *cells(ratios[-1])])
        means = [geometric_mean(column) for column in np.transpose(ratios)]
        rows.append([f"**{group}, geometric mean**", "", *cells(means)])
    rows.append(["Time to learn", "", *(f"{ratio:.2f}" for ratio in seconds / seconds[0])])
    return markdown.table(["Task", f"Error of {MIXERS[0]}", *MIXERS], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--preset", choices=["adaptive", "classic"], default="adaptive")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    groups = {"Functions": function_tasks(ROWS), "Streams": stream_tasks(arguments.data)}
    print(
        f"Prequential RMSE or error rate, as a multiple of {MIXERS[0]}'s: the {arguments.preset} "
        f"preset, at most {ROWS:,} rows, and the mean of {arguments.seeds} seeds.\n"
    )
    print(report(groups, arguments.preset, arguments.seeds))
