"""Show what xcsmix does, on made-up data and in a maze. It needs no file."""

import argparse

import numpy as np

from xcsmix.cli import maze
from xcsmix.cli.console import print_table
from xcsmix.cli.models import new_model
from xcsmix.cli.report import score_rows
from xcsmix.cli.stream import Stream
from xcsmix.evaluation.scores import loss
from xcsmix.learners.base import parts_of
from xcsmix.mixing import _names
from xcsmix.tables.batch import Batch, structured
from xcsmix.tables.schema import Schema

_ROWS = 5000
_NOISE = 5.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def run(args: argparse.Namespace) -> None:
    options = {"seed": args.seed}
    models = {name: new_model("regression", name, options) for name in _names(evolves=True)}
    print(
        f"A made-up stream of {_ROWS:,} rows: a building's power use, from the temperature, the\n"
        "hour and the kind of day. Each row is predicted and then learned, once with each way of\n"
        f"mixing the rules. Noise alone would give an RMSE of {_NOISE:g}.\n",
        flush=True,
    )
    stream = Stream(Schema([], task="regression"), models)
    stream.learn(_power_use(np.random.default_rng(args.seed)))
    scores = {name: score.measures() for name, score in stream.scores.items()}
    print_table(score_rows(dict(sorted(scores.items(), key=lambda item: loss(item[1]))), "mixer"))
    model = next(iter(models.values()))
    parts_of(model).notes["target"] = "power"
    print(f"\nThe most useful of its {model.n_rules:,} rules:\n\n{model.rules()[:3]}\n", flush=True)
    maze.demo(args.seed)
    print("\nNext, on a file of your own: xcsmix learn FILE --target COLUMN")


def _power_use(random: np.random.Generator) -> Batch:
    """Heating below 15 degrees, cooling above 22, and people at work on weekdays."""
    temperature = random.uniform(-5, 35, _ROWS).round(1)
    hour = random.integers(0, 24, _ROWS)
    day = random.choice(["weekday", "weekend"], _ROWS, p=[5 / 7, 2 / 7])
    climate = 4 * np.maximum(15 - temperature, 0) + 7 * np.maximum(temperature - 22, 0)
    people = 60 * ((day == "weekday") & (hour >= 8) & (hour <= 17))
    power = random.normal(100 + climate + people, _NOISE)
    features = {"day": day.astype(object), "hour": hour.astype(float), "temperature": temperature}
    return Batch(structured(features, _ROWS), power, np.arange(_ROWS), [])
