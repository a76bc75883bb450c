"""Learn a table with every mixer, and rank them."""

import argparse

from xcsmix.cli import arguments, pictures
from xcsmix.cli.console import print_json, say
from xcsmix.cli.files import check_picture
from xcsmix.cli.models import Model, new_model
from xcsmix.cli.outputs import deliver
from xcsmix.cli.signals import StopRequest
from xcsmix.cli.stream import Stream, refuse_no_rows, tell_task
from xcsmix.mixing import _names
from xcsmix.tables.table import Table, open_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_learning(parser)
    parser.add_argument(
        "--mixing", action="append", default=[], metavar="MIXERS", help="only these: a,b"
    )
    arguments.add_file(parser)


def run(args: argparse.Namespace) -> int:
    if args.target is None:
        raise ValueError("name the column to predict with --target")
    if args.plot:
        check_picture(args.plot, args.file)
    names = [name for item in args.mixing for name in item.split(",")] or _names(evolves=True)
    _models(args.task or "regression", names, args)  # Refuse a mistake before any waiting.
    with StopRequest() as stop:
        options = arguments.read_options(args, stop=stop)
        with open_table(args.file, target=args.target, task=args.task, options=options) as table:
            tell_task(table)
            stream = Stream(table.schema.task, _models(table.schema.task, names, args))
            for _ in stream.learn_batches(table, table):
                if stop():
                    break
            if stop():
                say(f"stopped after {stream.rows:,} rows")
            elif not stream.rows:
                refuse_no_rows(table)
    deliver(lambda: _report(args, stream, table), lambda: _draw(args, stream))
    return stop.exit_status


def _draw(args: argparse.Namespace, stream: Stream) -> None:
    if args.plot and stream.rows:
        pictures.draw_comparison(args.plot, stream)


def _report(args: argparse.Namespace, stream: Stream, table: Table) -> None:
    if args.json:
        scores = {name: stream.scores[name].measures() for name in stream.models}
        print_json(stream.summary(table) | {"mixers": scores})
    else:
        stream.print_heading(table)
        stream.print_scores("mixer")
        left_out = [name for name in _names(evolves=False) if name not in stream.models]
        if left_out and not args.mixing:
            print(f"\nLeft out, since they need a fixed population: {', '.join(left_out)}.")


def _models(task: str, names: list[str], args: argparse.Namespace) -> dict[str, Model]:
    return {name: new_model(task, name, arguments.model_options(args)) for name in names}
