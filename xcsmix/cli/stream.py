"""One scored pass over a table, by one model or by several side by side."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from xcsmix.cli import baselines
from xcsmix.cli.console import Progress, Stopwatch, say
from xcsmix.cli.models import Model
from xcsmix.cli.order import TargetOrder
from xcsmix.cli.report import blaming_lines, main_score, target_name
from xcsmix.cli.scores import COVERAGE, AmountScore, Answers, Measures, joined, new_score
from xcsmix.regressor import XCSFRegressor
from xcsmix.tables.options import quoted
from xcsmix.tables.table import Batch, Table, concatenated

LATEST_ROWS = 300
# An interval costs a call of its own, so a few rows stand for each stretch of the stream.
_ROWS_CHECKED = 8
_SHORTEST_STRETCH, _STRETCHES = 32, 64


class Stream:
    """Feeds rows to named models, and scores each beside the baselines, but for the first row."""

    def __init__(
        self, task: str, models: Mapping[str, Model], checks_intervals: bool = False
    ) -> None:
        self.task = task
        self.models = models
        self.rows = 0
        self.seconds = 0.0
        self._baselines = baselines.for_stream(task)
        self.scores = {name: new_score(task) for name in [*models, *self._baselines]}
        self._order = TargetOrder()
        self._latest: list[tuple[Batch, np.ndarray]] = []
        self._checks_intervals = checks_intervals
        self._next_check = _SHORTEST_STRETCH

    def learn(self, batch: Batch) -> None:
        features, targets = batch.features, batch.target
        answers = {name: self._teach(name, batch) for name in self.models}
        for name, baseline in self._baselines.items():
            answers[name] = baseline.learn_many(features, targets)
        scored = slice(0 if self.rows else 1, None)
        if len(targets[scored]):
            for name, (predictions, chances) in answers.items():
                chances = None if chances is None else chances[scored]
                self.scores[name].add(Answers(predictions[scored], chances), targets[scored])
        self._order.add(targets)
        self.rows += len(targets)
        self._latest.append((batch, next(iter(answers.values())).predictions))
        while sum(len(predictions) for _, predictions in self._latest[1:]) >= LATEST_ROWS:
            del self._latest[0]

    def latest(self) -> tuple[Batch, np.ndarray]:
        """Return the last rows, and what the first model predicted for them."""
        batches, predictions = zip(*self._latest, strict=True)
        last = slice(-min(LATEST_ROWS, max(1, self.rows - 1)), None)
        return concatenated(batches).select(last), np.concatenate(predictions)[last]

    def learn_batches(self, table: Table, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Learn each batch and then yield it, under a progress bar."""
        with Progress(table) as progress, Stopwatch() as stopwatch:
            for batch in batches:
                self.learn(batch)
                self.seconds = stopwatch.seconds
                measures = next(iter(self.scores.values())).measures()
                progress.show(f"{self.rows:,} rows, {main_score(measures)}")
                yield batch

    def _teach(self, name: str, batch: Batch) -> Answers:
        model, score = self.models[name], self.scores[name]
        parts, done = [], 0
        if self._checks_intervals and isinstance(model, XCSFRegressor):
            assert isinstance(score, AmountScore)
            while (start := self._next_check - self.rows) < len(batch.lines):
                if start > done:
                    parts.append(_answer_and_learn(model, batch.select(slice(done, start))))
                checked, done = batch.select(slice(start, start + _ROWS_CHECKED)), start
                stretch = max(_SHORTEST_STRETCH, self._next_check // _STRETCHES)
                ends = model.predict_interval(checked.features, COVERAGE)
                score.add_intervals(ends, checked.target, weight=stretch)
                self._next_check += stretch
        return joined([*parts, _answer_and_learn(model, batch.select(slice(done, None)))])

    def baseline_measures(self) -> dict[str, Measures]:
        return {name: self.scores[name].measures() for name in self._baselines}

    def warn_of_order(self, table: Table) -> None:
        if verdict := self._order.verdict():
            say(
                f"warning: the rows are {verdict} by {quoted(target_name(table))}, so these "
                "scores flatter, and the model leans to the last rows. Unless that is their "
                "order in time, use xcsmix fit"
            )


def _answer_and_learn(model: Model, batch: Batch) -> Answers:
    with blaming_lines(batch):
        return Answers(model.learn_many(batch.features, batch.target))
