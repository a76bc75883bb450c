"""One scored pass over a table, by one model or by several side by side."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
from numba.core import event

from xcsmix.cli.console import Progress, print_table, say
from xcsmix.cli.models import Model
from xcsmix.cli.scores import Score, make_baseline
from xcsmix.tables.options import TableError, printable, quoted
from xcsmix.tables.table import Batch, Table


class Stream:
    """Feeds rows to named models, and scores each beside a baseline."""

    def __init__(self, task: str, models: Mapping[str, Model]) -> None:
        self.task = task
        self.models = models
        self.rows = 0
        self.seconds = 0.0
        self.baseline = make_baseline(task)
        self.scores = {name: Score(task) for name in [*models, self.baseline.name]}

    def learn(self, features: Any, targets: np.ndarray) -> None:
        for name, model in self.models.items():
            self.scores[name].add(model.learn_many(features, targets), targets)
        self.scores[self.baseline.name].add(self.baseline.learn_many(targets), targets)
        self.rows += len(targets)

    def learn_batches(self, table: Table, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Learn each batch and then yield it, under a progress bar. Compiling is not timed."""
        started, compiling = time.perf_counter(), event.TimingListener()
        with Progress(table) as progress, event.install_listener("numba:compiler_lock", compiling):
            for batch in batches:
                try:
                    self.learn(batch.features, batch.target)
                except ValueError as error:
                    raise blame_lines(batch, error) from None
                self.seconds = time.perf_counter() - started
                self.seconds -= compiling.duration if compiling.done else 0
                score = next(iter(self.scores.values()))
                progress.show(f"{self.rows:,} rows, {score.headings()[0]} {score.cells()[0]}")
                yield batch

    def summary(self, table: Table) -> dict[str, Any]:
        baseline = self.scores[self.baseline.name].measures()
        return {
            "task": self.task,
            "target": target_name(table),
            "rows": self.rows,
            "skipped": table.skipped,
            "rows_per_second": self.rows / self.seconds if self.rows else 0.0,
            "baseline": {"name": self.baseline.name, **baseline},
        }

    def print_scores(self, heading: str = "") -> None:
        """Print the models from the best down, and then the baseline."""
        names = sorted(self.models, key=lambda name: self.scores[name].loss())
        rows = [[heading, *self.scores[self.baseline.name].headings()]]
        print_table(
            rows + [[name, *self.scores[name].cells()] for name in [*names, self.baseline.name]]
        )

    def print_heading(self, table: Table) -> None:
        skipped = f" ({table.skipped:,} skipped)" if table.skipped else ""
        features = len(table.schema.features)
        print(
            f"{self.task.capitalize()} of {printable(target_name(table))} from {features} "
            f"feature{'s' * (features != 1)}, {self.rows:,} row{'s' * (self.rows != 1)}{skipped}. "
            "Each row was predicted before it was learned.\n"
        )


def blame_lines(batch: Batch, error: ValueError) -> ValueError:
    """Place a learner's error in the file, since the learner counts rows within the batch."""
    message = re.sub(
        r"\brow (\d+)",
        lambda found: f"line {batch.lines[min(int(found[1]), len(batch.lines) - 1)]}",
        str(error),
    )
    return ValueError(message)


def target_name(table: Table) -> str:
    return table.schema.target.name if table.schema.target else ""


def tell_task(table: Table) -> None:
    """Say what was recognised, where the user may have meant the other task."""
    schema = table.schema
    if schema.task_was_guessed and schema.task == "classification":
        is_numbered = schema.target is not None and schema.target.kind == "number"
        other = "; if they are amounts, give --task regression" if is_numbered else ""
        say(f"classification, since {quoted(target_name(table))} holds classes{other}")
    elif schema.task_was_guessed:
        say(
            f"regression, since {quoted(target_name(table))} holds amounts; "
            "if they are classes, give --task classification"
        )


def refuse_no_rows(table: Table) -> NoReturn:
    if table.skipped:
        raise TableError(f"no row has a usable value of {quoted(target_name(table))}")
    raise TableError("there are no rows below the header")
