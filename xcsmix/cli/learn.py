"""Learn a table row by row, and score each prediction."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from xcsmix.cli import arguments, pictures, report
from xcsmix.cli.bookmark import (
    Bookmark,
    RepeatedRows,
    Trail,
    find_start,
    read_bookmarks,
    refusing_repeats,
    write_bookmarks,
)
from xcsmix.cli.console import print_json, say
from xcsmix.cli.files import check_picture, check_writable
from xcsmix.cli.models import Model, load_model, note_table, schema_of
from xcsmix.cli.outputs import deliver
from xcsmix.cli.reading_ahead import is_file, open_quietly
from xcsmix.cli.seasons import look_ahead_for_seasons
from xcsmix.cli.signals import StopRequest
from xcsmix.cli.stored_rows import StoredRows
from xcsmix.cli.stream import Stream
from xcsmix.evaluation.order import TargetOrder
from xcsmix.learners.base import parts_of
from xcsmix.learners.watching import Event
from xcsmix.tables.batch import Batch
from xcsmix.tables.options import ReadOptions, TableError, quoted
from xcsmix.tables.table import Table, open_table

_ROWS_WORTH_RESCUING = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_learning(parser)
    arguments.add_delay(parser)
    parser.add_argument("--mixing", metavar="MIXER", help="default: precision; see compare")
    arguments.add_file(parser)
    add = parser.add_argument_group("keeping the model").add_argument
    add("--save", metavar="MODEL", help="save at the end, and on Ctrl-C or SIGTERM")
    add("--checkpoint-every", type=arguments.positive, metavar="ROWS", help="also save this often")
    add("--resume", metavar="MODEL", help="go on from a saved model, with the rows that are new")
    add("--again", action="store_true", help="with --resume, learn every row, new or not")
    add("--in-order", action="store_true", help="rows sorted by the target are in order of time")


def run(args: argparse.Namespace) -> int:
    _check(args)
    resumed = _resume(args) if args.resume else None
    with StopRequest() as stop:
        options = arguments.read_options(args, resumed, stop)
        source = _how_to_open(args, resumed)
        if args.checkpoint_every and _must_check_order(args) and is_file(args):
            _check_order_first(args, source, options)
        try:
            rows_done, others = _find_start(args, resumed, source, options) if resumed else (0, [])
            with open_table(args.file, **source, options=options) as table:
                lesson = _Lesson(args, resumed or _start(args, table, options), table, others)
                lesson.learn(rows_done, stop)
        except RepeatedRows as repeat:
            cure = "give only the new rows" if is_file(args) else "name the file in place of a pipe"
            raise ValueError(
                f"{args.resume} has already learned the rows up to line {repeat}, or some of "
                f"them; {cure}, or give --again to learn them twice"
            ) from None
        deliver(lesson.save, lesson.report, lesson.draw)
    return stop.exit_status


def _check(args: argparse.Namespace) -> None:
    if args.target is None and not args.resume:
        raise ValueError("name the column to predict with --target")
    if args.checkpoint_every and not args.save:
        raise ValueError("--checkpoint-every needs --save, to say where")
    if args.again and not args.resume:
        raise ValueError("--again needs --resume")
    if args.save:
        check_writable(args.save, args.file)
    if args.plot:
        check_picture(args.plot, args.file, args.save, args.resume)
    if not args.resume:  # Now, since a pipe may keep us waiting for the first row.
        arguments.chosen_model(args, args.task or "regression")


def _start(args: argparse.Namespace, table: Table, options: ReadOptions) -> Model:
    report.tell_task(table)
    look_ahead_for_seasons(args, table.schema, options)
    return arguments.chosen_model(args, table.schema.task)


def _resume(args: argparse.Namespace) -> Model:
    """Load the model. Options may be repeated from the first run, but only the mixer changed."""
    model = load_model(args.resume)
    noted = parts_of(model).notes.get("options")
    earlier = {
        **parts_of(model).engine.options,
        "seed": parts_of(model).engine.seed,
        "task": schema_of(model).task,
    }
    earlier |= noted if isinstance(noted, dict) else {}
    for name, value in (arguments.model_options(args) | {"task": args.task}).items():
        if value is not None and value != earlier.get(name):
            raise ValueError(f"a resumed model keeps its {name}, so it cannot become {value}")
    if args.mixing:
        model.mixing = args.mixing
    args.weight = args.weight or schema_of(model).weight
    return model


def _how_to_open(args: argparse.Namespace, resumed: Model | None) -> dict[str, Any]:
    if resumed is None:
        return {"target": args.target, "task": args.task}
    schema = schema_of(resumed)
    target = args.target or (schema.target.name if schema.target else "")
    if not target:
        raise ValueError(f"{args.resume} does not name its target; give --target")
    return {"target": target, "schema": schema}


def _up_to_a_fault(table: Table) -> Iterator[Batch]:
    with suppress(TableError):  # The run reports it, once it has learned the rows above.
        yield from table


def _find_start(
    args: argparse.Namespace, model: Model, source: dict[str, Any], options: ReadOptions
) -> tuple[int, list[Bookmark]]:
    """Return how many of the file's rows are learned, and the bookmarks of other files."""
    earlier = read_bookmarks(parts_of(model).notes)
    if args.again or not is_file(args):
        return 0, earlier
    with open_quietly(args, source, options) as table:
        stored = StoredRows(model, table.schema)
        start = find_start(stored.watch(_up_to_a_fault(table)), earlier)
    if rows := start.rows if start else stored.rows_to_skip():
        say(f"going on after the {rows:,} rows of this file that are learned already")
    else:
        stored.refuse_repeats()
    return rows, [each for each in earlier if each != start]


def _must_check_order(args: argparse.Namespace) -> bool:
    """The new rows of a resumed model are a short stretch, which may well rise throughout."""
    return bool(args.save) and not (args.in_order or args.resume)


def _check_order_first(
    args: argparse.Namespace, source: dict[str, Any], options: ReadOptions
) -> None:
    """Judge the whole file before a checkpoint can replace a saved model."""
    with open_quietly(args, source, options) as table:
        order = TargetOrder(table.schema)
        for batch in _up_to_a_fault(table):
            order.add_rows(batch)
        if not options.stop():
            _refuse_order(order, table)


def _refuse_order(order: TargetOrder, table: Table) -> None:
    if verdict := order.verdict():
        raise TableError(
            f"the rows are {verdict} by {quoted(report.target_name(table))}, so the model would "
            "lean to the last ones; use xcsmix fit, or give --in-order if that is their order "
            "in time"
        )


class _Lesson:
    """One model's pass over one table, with its checkpoints and its report."""

    def __init__(
        self, args: argparse.Namespace, model: Model, table: Table, others: list[Bookmark]
    ) -> None:
        self._args = args
        self._model = model
        self._table = table
        self._stream = Stream(table.schema, {"xcsmix": model}, checks_intervals=True)
        self._trail = Trail()
        self._other_bookmarks = others
        self._sample = pictures.RowSample()
        self._first_row = parts_of(model).engine.journal.rows
        self._saved = False
        self._stopped = False

    def learn(self, rows_done: int, stop: StopRequest) -> None:
        args, batches = self._args, self._trail.skip(self._table, rows_done)
        if args.resume and not (args.again or is_file(args)):
            batches = refusing_repeats(batches, self._other_bookmarks)
            batches = StoredRows(self._model, self._table.schema).refusing_repeats(batches)
        try:
            self._learn_all(batches, stop)
            if _must_check_order(args) and not (args.checkpoint_every or stop()):
                state = parts_of(self._model).engine.state
                if not (state and state.findings and state.findings.is_sorted):
                    _refuse_order(self._stream.order, self._table)
        except (ValueError, OSError) as error:
            # Stopping may cut the input anywhere, such as inside a quote.
            if not (stop() and isinstance(error, TableError)):
                self._rescue()
                raise
        if not (self._trail.rows or self._stream.rows or stop()):
            report.refuse_no_rows(self._table)
        self._stopped = stop()

    def save(self) -> None:
        if self._args.save and (self._stream.rows or not self._stopped):
            self._save(self._args.save)
            self._saved = True

    def _learn_all(self, batches: Iterable[Batch], stop: StopRequest) -> None:
        every = self._args.checkpoint_every
        batches = _cut(batches, every) if every else batches
        for batch in self._stream.learn_batches(self._table, batches):
            if self._args.save:
                self._trail.advance(batch)
            if self._args.plot:
                self._sample.add(batch)
            if every and self._stream.rows % every == 0:
                self._save(self._args.save)
            # A file can be read again, but what a pipe has delivered is learned now or never.
            if stop() and self._table.source.size is not None:
                break

    def _save(self, path: str) -> None:
        note_table(self._model, self._table.schema)
        own = self._trail.bookmark()
        others = [each for each in self._other_bookmarks if each != own]
        write_bookmarks(parts_of(self._model).notes, [*others, own])
        self._model.save(path)

    def _rescue(self) -> None:
        """Keep the work of a run that failed, without replacing a good model by half of one."""
        is_pipe = self._table.source.size is None
        if self._args.save and self._stream.rows >= (1 if is_pipe else _ROWS_WORTH_RESCUING):
            path = f"{self._args.save}.partial"
            self._save(path)
            say(f"the {self._stream.rows:,} rows before the error are kept: --resume {path}")

    def draw(self) -> None:
        if (path := self._args.plot) and (rows := self._sample.rows):
            marks = [(event.row - self._first_row, event.kind) for event in self._events()]
            pictures.draw_lesson(path, self._stream, self._model, self._table, rows, marks)

    def _events(self) -> list[Event]:
        """Return those of this run. A resumed model goes on counting its rows."""
        return [event for event in self._model.events() if event.row >= self._first_row]

    def report(self) -> None:
        args, stream, stopped = self._args, self._stream, self._stopped
        if stopped:
            fate = f"saved to {args.save}" if self._saved else "not saved"
            say(f"stopped after {stream.rows:,} rows; the model is {fate}")
        warned_of_order = not args.in_order and stream.warn_of_order(self._table)
        score, baselines = stream.scores["xcsmix"], stream.baseline_measures()
        own = score.measures()
        summary = report.summary(self._table, stream.rows, stream.seconds, own, baselines)
        if args.json:
            events = {"events": list(map(report.describe_event, self._events()))}
            print_json(summary | report.describe(self._model, score) | events)
            return
        report.print_heading(self._table, stream.rows, report.how_predicted(stream.delay))
        report.print_scores(score, baselines)
        report.print_findings(self._model, warned_of_order)
        report.print_events(self._events())
        print(f"\n{self._model.n_rules:,} rules; {summary['rows_per_second']:,.0f} rows a second.")
        if self._saved:
            report.print_saved(args.save)
        elif args.resume and not (stopped or args.save):
            print(f"{args.resume} is unchanged; --save keeps what was learned.")


def _cut(batches: Iterable[Batch], every: int) -> Iterator[Batch]:
    """Split batches so that one ends at each multiple of `every` rows."""
    rows = 0
    for batch in batches:
        while len(batch.lines):
            count = min(every - rows % every, len(batch.lines))
            yield batch.select(slice(count))
            batch, rows = batch.select(slice(count, None)), rows + count
